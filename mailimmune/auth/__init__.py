"""Passwords and OAuth tokens."""
