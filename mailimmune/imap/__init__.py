"""The mailbox: a narrow interface over a server or over memory."""
