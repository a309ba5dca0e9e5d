"""Options that make Dovecot pass for a lesser server."""

NO_MOVE = {"capabilities": "IMAP4rev1 LITERAL+ NAMESPACE UIDPLUS IDLE"}
NO_CONDSTORE = {"capabilities": "IMAP4rev1 LITERAL+ NAMESPACE UIDPLUS IDLE MOVE"}
NO_IDLE = {"capabilities": "IMAP4rev1 LITERAL+ MOVE"}
BARE = {"capabilities": "IMAP4rev1 LITERAL+"}
COURIER_LIKE = {**NO_MOVE, "prefix": "INBOX.", "special_use": False}
