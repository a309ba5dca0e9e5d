"""Options that make Dovecot pass for a lesser server."""

NO_MOVE = {"capabilities": "IMAP4rev1 LITERAL+ NAMESPACE UIDPLUS IDLE"}
NO_CONDSTORE = {"capabilities": "IMAP4rev1 LITERAL+ NAMESPACE UIDPLUS IDLE MOVE"}
NO_IDLE = {"capabilities": "IMAP4rev1 LITERAL+ MOVE"}
BARE = {"capabilities": "IMAP4rev1 LITERAL+"}
COURIER_LIKE = {**NO_MOVE, "prefix": "INBOX.", "special_use": False}
GMAIL_LIKE = {
    "capabilities": "IMAP4rev1 LITERAL+ NAMESPACE UIDPLUS IDLE MOVE CONDSTORE X-GM-EXT-1",
    "extra": 'namespace inbox {\n mailbox "All Mail" {\n auto = subscribe\n special_use = \\All\n }\n}\n',
}
