"""Simulated people living with the sorter, on invented modern mail."""
