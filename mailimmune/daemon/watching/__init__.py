"""Keep our picture of the mailbox in step with the server."""
