"""One mailbox's settings, and where its files live."""
