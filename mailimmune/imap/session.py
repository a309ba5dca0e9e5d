"""One connection, with the commands that imapclient cannot send or read as we need them.

Only this module uses private names of imapclient and imaplib. pyproject.toml bounds imapclient's version for
it, and tests/imap/test_session.py checks each name.
"""

import re
import select
import ssl
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientError

from mailimmune.imap import replies
from mailimmune.imap.failures import raise_if_unavailable
from mailimmune.imap.replies import Counts, Items

# A SEARCH reply is one line, and imaplib's own cap is too low for a folder of 150,000 messages.
_LONGEST_LINE = 64 * 1024 * 1024
# An empty line, the tail of a reply that was closed too early, or news that imaplib cannot read.
_STRAY_LINE = re.compile(rb"\s*|([ )].*)?\)\s*|\* (?!(\d+ )?[A-Z]).*[^}]")


class Session(IMAPClient):  # type: ignore[misc]
    """Folders are named in bytes, as the server spells them."""

    def __init__(self, host: str, port: int, tls: ssl.SSLContext | None, timeout: float) -> None:
        super().__init__(host, port, ssl=bool(tls), ssl_context=tls, timeout=timeout)
        self.folder_encode = False
        self._imap.debug = 0  # imapclient formats every line for a log that nobody reads
        self._exists = 0
        self._flags_changed = False
        self._take_over_reading()

    def starttls(self, ssl_context: ssl.SSLContext) -> None:
        self._input.close()
        del self._imap.read, self._imap.readline
        super().starttls(ssl_context)
        self._take_over_reading()

    def shutdown(self) -> None:
        self._input.close()
        super().shutdown()

    def listing(self, pattern: bytes = b"*") -> list[replies.ListedFolder]:
        self._run("LIST", b'""', self._normalise_folder(pattern))
        return replies.folders(self._take("LIST"))

    def statuses(self, folders: Sequence[bytes], items: str) -> list[tuple[bytes, Counts]]:
        """One round trip for all the folders (RFC 3501 5.5). Those that are refused are left out."""
        for tag in [self._imap._command("STATUS", self._normalise_folder(name), items) for name in folders]:
            self._refusal("STATUS", tag)
        return replies.statuses(self._take("STATUS"))

    def listed_statuses(self, folders: Sequence[bytes], items: str) -> list[tuple[bytes, Counts]]:
        """One command for all the folders (RFC 5819)."""
        patterns = b"(%s)" % b" ".join(map(self._normalise_folder, folders))
        self._refusal("LIST", self._imap._command("LIST", b'""', patterns, f"RETURN (STATUS {items})"))
        self._take("LIST")
        return replies.statuses(self._take("STATUS"))

    def open(self, folder: bytes, readonly: bool) -> Counts:
        """Select a folder, and give what the server tells of it under the names that STATUS uses."""
        self._checkok("select", *self._imap.select(self._normalise_folder(folder), readonly))
        told = {key: self._take(key) for key in ("EXISTS", "UIDVALIDITY", "UIDNEXT", "HIGHESTMODSEQ")}
        counts = {key: int(lines[-1]) for key, lines in told.items() if lines and lines[-1].isdigit()}
        self._exists = counts["MESSAGES"] = counts.pop("EXISTS", 0)
        self._imap.untagged_responses.clear()
        self._flags_changed = False
        return counts

    def find(self, criteria: str) -> list[int]:
        """UID SEARCH. imapclient cannot read a reply of several lines, or Cyrus's empty one for MODSEQ."""
        self._take("SEARCH")
        self._run("UID", "SEARCH", criteria)
        lines = (line.partition(b"(")[0] for line in self._take("SEARCH"))
        return sorted({int(word) for line in lines for word in line.split() if word.isdigit()})

    def count(self, criteria: str) -> int:
        if self.has_capability("ESEARCH"):  # RFC 4731
            self._run("UID", "SEARCH", "RETURN (COUNT)", criteria)
            if found := re.search(rb"COUNT (\d+)", b" ".join(self._take("ESEARCH"))):
                return int(found[1])
        return len(self.find(criteria))

    def fetch_some(self, uids: Sequence[int], items: str) -> tuple[dict[int, Items], str | None]:
        """What the server handed over, and its words if it refused the rest."""
        self._flags_changed |= bool(self._take("FETCH"))
        refusal = self._refusal("UID", self._imap._command("UID", "FETCH", _sequence_set(uids), items))
        fetched = replies.messages(self._take("FETCH"))
        asked = {uid: fetched[uid] for uid in uids if uid in fetched}
        self._flags_changed |= len(asked) < len(fetched)
        return asked, refusal

    def has_news(self) -> bool:
        """Whether the server has told of a change since the folder was selected."""
        told = self._imap.untagged_responses
        grew = any(count != b"%d" % self._exists for count in told.get("EXISTS", ()))
        return grew or self._flags_changed or "EXPUNGE" in told or "FETCH" in told

    def poll(self) -> None:
        """NOOP. imapclient's own parses the news, and fails on any that is odd."""
        self._run("NOOP")

    def idle_for(self, seconds: float, wake: int) -> None:
        """IDLE until there is news, `wake` is readable or time is up. DONE fails on a dead connection."""
        imap, deadline = self._imap, time.monotonic() + seconds
        tag = imap._command("IDLE")
        while imap._get_response() is not None:  # news may come before the go-ahead
            imap._check_bye()
            if imap.tagged_commands[tag]:
                raise IMAPClientError(self._refusal("IDLE", tag))
        while not self.has_news() and not imap.tagged_commands[tag]:
            if not self._has_input():
                select.select([self.socket(), wake], [], [], max(0, deadline - time.monotonic()))
            if not self._has_input() or time.monotonic() > deadline:
                break
            imap._get_response()
            imap._check_bye()
        if not imap.tagged_commands[tag]:
            imap.send(b"DONE\r\n")
        self._checkok("idle", *imap._command_complete("IDLE", tag))

    def _normalise_folder(self, name: bytes) -> bytes:
        """imapclient's would fail on a name that is not ASCII."""
        return b'"%s"' % re.sub(rb'["\\]', rb"\\\g<0>", name)

    def _run(self, command: str, *arguments: str | bytes) -> None:
        if refusal := self._refusal(command, self._imap._command(command, *arguments)):
            raise IMAPClientError(refusal)

    def _refusal(self, command: str, tag: bytes) -> str | None:
        """Wait for a command's end. NO and BAD are alike, since servers use both for an outage."""
        outcome, [words] = self._imap._get_tagged_response(tag)
        self._imap._check_bye()
        if outcome == "OK":
            return None
        refusal: str = words.decode(errors="replace") or outcome
        raise_if_unavailable(refusal)
        return refusal

    def _take(self, kind: str) -> list[Any]:
        return [line for line in self._imap.untagged_responses.pop(kind, ()) if line is not None]

    def _take_over_reading(self) -> None:
        """imaplib's own buffer cannot be looked into, so news that hid there would wait for a whole IDLE."""
        self._input = self.socket().makefile("rb")
        self._in_reply = False
        self._imap.read, self._imap.readline = self._read_literal, self._read_line

    def _read_literal(self, size: int) -> bytes:
        self._in_reply = True
        literal: bytes = self._input.read(size)
        return literal

    def _read_line(self) -> bytes:
        """imaplib gives the connection up at any line that it does not expect."""
        while True:
            line: bytes = self._input.readline(_LONGEST_LINE)
            continues, self._in_reply = self._in_reply, False
            if continues or not line.endswith(b"\r\n") or not _STRAY_LINE.fullmatch(line[:-2]):
                return line
            if not line.startswith(b"*") and (fetched := self._imap.untagged_responses.get("FETCH")):
                fetched[-1] += b" " + line.strip()

    def _has_input(self) -> bool:
        connection = self.socket()
        timeout = connection.gettimeout()
        connection.setblocking(False)
        try:
            with suppress(BlockingIOError, ssl.SSLWantReadError):
                return bool(self._input.peek(1))
            return False
        finally:
            connection.settimeout(timeout)


def _sequence_set(ascending: Sequence[int]) -> str:
    runs = (
        [uid for _, uid in run] for _, run in groupby(enumerate(ascending), lambda pair: pair[1] - pair[0])
    )
    return ",".join(f"{run[0]}:{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
