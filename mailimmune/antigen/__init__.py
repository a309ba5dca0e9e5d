"""Bytes to weighted genes, and the message's identity."""
