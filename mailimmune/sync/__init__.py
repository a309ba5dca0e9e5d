"""One round over a mailbox, a store and a clock: scan, learn, decide, move. Start reading at `round`."""
