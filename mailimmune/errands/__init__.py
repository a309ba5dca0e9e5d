"""One-off jobs that commands run, on the daemon's own steps."""
