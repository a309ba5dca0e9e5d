"""The running daemon, over a Dovecot on loopback."""
