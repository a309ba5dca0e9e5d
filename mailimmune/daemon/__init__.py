"""Only the process: its loop, schedule, lock, signals, systemd and health."""
