"""Decide on mail in the inbox, and move it."""
