"""The commands that imapclient cannot send as we need them.

Only this module uses private names of imapclient and imaplib. pyproject.toml bounds imapclient's version for
it, and tests/imap/test_session.py checks each name.
"""

import imaplib
import re
import ssl
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from imapclient import IMAPClient, imap_utf7
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError
from imapclient.response_parser import parse_fetch_response, parse_response

from mailimmune.imap.failures import raise_if_unavailable

Fetched = dict[int, dict[bytes, Any]]

# A SEARCH reply is one line, and imaplib's own cap is too low for a folder of 150,000 messages.
imaplib._MAXLINE = 64 * 1024 * 1024  # type: ignore[attr-defined]

_RESPONSE_START = re.compile(rb"\d+ \(")


class Session(IMAPClient):  # type: ignore[misc]
    def __init__(self, host: str, port: int, tls: ssl.SSLContext | None, timeout: float) -> None:
        super().__init__(host, port, ssl=bool(tls), ssl_context=tls, timeout=timeout)
        self._imap.debug = 0  # imapclient formats every line for a log that nobody reads

    def poll(self) -> None:
        """NOOP. imapclient's own parses the news, and fails on any that is odd."""
        self._imap.noop()

    def pipelined_status(self, folders: Sequence[str], items: str) -> dict[str, dict[bytes, int]]:
        """One round trip for all the folders (RFC 3501 5.5)."""
        imap = self._imap
        tags = [imap._command("STATUS", self._normalise_folder(folder), items) for folder in folders]
        for tag in tags:
            try:
                outcome, reply = imap._command_complete("STATUS", tag)
            except IMAPClientAbortError:
                raise
            except IMAPClientError as error:
                outcome, reply = "BAD", error
            if outcome != "OK":
                raise_if_unavailable(str(reply))
        parsed = parse_response([line for line in imap.untagged_responses.get("STATUS", ()) if line])
        imap.untagged_responses.clear()  # news of the selected folder would pile up here
        return {
            str(name) if isinstance(name, int) else imap_utf7.decode(name): {
                key.upper(): number for key, number in zip(values[::2], values[1::2], strict=True)
            }
            for name, values in zip(parsed[::2], parsed[1::2], strict=True)
        }

    def fetch_some(self, uids: Sequence[int], items: str) -> tuple[Fetched, bool]:
        """What the server handed over, and whether it says that this was all."""
        imap = self._imap
        outcome, reply = imap._simple_command("UID", "FETCH", _sequence_set(uids), items)
        if outcome != "OK":
            raise_if_unavailable(str(reply))
        # News of other messages has no UID, and imapclient would file it under its sequence number.
        lines = [
            line
            for line in imap.untagged_responses.pop("FETCH", ())
            if isinstance(line, tuple) or not _RESPONSE_START.match(line) or b"UID " in line.upper()
        ]
        fetched = parse_fetch_response(lines, normalise_times=False)
        return {uid: fetched[uid] for uid in uids if uid in fetched}, outcome == "OK"

    def changed_since(self, modseq: int) -> list[int]:
        """imapclient cannot parse Cyrus's reply when no message has changed."""
        lines = self._command_and_check("SEARCH", "MODSEQ", str(modseq + 1), uid=True)
        return sorted(int(uid) for line in lines if line for uid in line.partition(b"(")[0].split())

    def start_idle(self) -> bool:
        """Whether the server had news before it agreed to idle, which makes imapclient's own `idle` fail."""
        imap = self._imap
        tag = self._idle_tag = imap._command("IDLE")
        news = False
        while imap._get_response() is not None:
            imap._check_bye()
            if refusal := imap.tagged_commands[tag]:
                raise IMAPClientError(str(refusal[1]))
            news = True
        return news


def _sequence_set(ascending: Sequence[int]) -> str:
    runs = (
        [uid for _, uid in run] for _, run in groupby(enumerate(ascending), lambda pair: pair[1] - pair[0])
    )
    return ",".join(f"{run[0]}:{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
