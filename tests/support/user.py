"""A second IMAP client, playing the user."""

import re
import time
from collections import Counter
from datetime import UTC, datetime

from imapclient import DELETED, IMAPClient

RECENT = b"\\Recent"


def message_id(raw):
    return re.search(rb"(?im)^message-id: *(<.*?>)", raw)[1].decode()


class MailClient:
    """Messages are named by their bytes, so that a changed or doubled one shows."""

    def __init__(self, port, login, password, prefix=""):
        self.imap = IMAPClient("127.0.0.1", port, ssl=False, timeout=30)
        self.imap.plain_login(login, password)
        self.imap._imap.debug = 0
        # Whatever the server hides from mailimmune, it still does.
        self.imap._cached_capabilities = (*self.imap.capabilities(), b"MOVE", b"UIDPLUS")
        self._prefix = prefix

    def remote(self, folder):
        return self._prefix + folder.replace("/", ".") if self._prefix and folder != "INBOX" else folder

    def folders(self):
        names = [name for marks, _, name in self.imap.list_folders() if b"\\Noselect" not in marks]
        return [name.removeprefix(self._prefix).replace(".", "/") if self._prefix else name for name in names]

    def create(self, *folders):
        for folder in set(folders) - set(self.folders()):
            self.imap.create_folder(self.remote(folder))

    def deliver(self, raw, folder="INBOX", flags=(), age=0):
        when = datetime.fromtimestamp(time.time() - age, UTC)
        self.imap.append(self.remote(folder), raw, flags, when)
        return raw

    def read(self, folder):
        """UID to bytes and flags."""
        self.imap.select_folder(self.remote(folder), readonly=True)
        uids = self.imap.search()
        found = {}
        for start in range(0, len(uids), 2000):
            for uid, reply in self.imap.fetch(uids[start : start + 2000], ["BODY.PEEK[]", "FLAGS"]).items():
                if reply.get(b"BODY[]") is not None:
                    found[uid] = (reply[b"BODY[]"], frozenset(reply[b"FLAGS"]) - {RECENT})
        return found

    def holds(self, folder):
        return [raw for raw, _ in self.read(folder).values()]

    def where(self, raw):
        return sorted(folder for folder in self.folders() for held in self.holds(folder) if held == raw)

    def everything(self):
        """Every message with its folder and flags."""
        return Counter((folder, *entry) for folder in self.folders() for entry in self.read(folder).values())

    def select(self, folder, *raws):
        wanted = set(raws)
        uids = [uid for uid, (raw, _) in self.read(folder).items() if raw in wanted]
        assert uids, f"not in {folder}"
        self.imap.select_folder(self.remote(folder))
        return uids

    def move(self, source, destination, *raws):
        self.imap.move(self.select(source, *raws), self.remote(destination))

    def copy(self, source, destination, *raws):
        self.imap.copy(self.select(source, *raws), self.remote(destination))

    def flag(self, folder, flag, *raws):
        self.imap.add_flags(self.select(folder, *raws), [flag])

    def purge(self, folder, *raws):
        uids = self.select(folder, *raws)
        self.imap.add_flags(uids, [DELETED])
        self.imap.uid_expunge(uids)

    def close(self):
        self.imap.shutdown()
