"""Bytes to a Mail: its headers, text and identity, within limits."""
