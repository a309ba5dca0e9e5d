"""The systemd units and the example config, shipped as package data."""
