"""Turn the mailbox's history and the user's actions into lessons."""
