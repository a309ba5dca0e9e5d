"""Backtests: the daemon's own round, run over a recorded mailbox."""
