"""The loop that keeps a mailbox sorted."""
