"""The mailbox on an IMAP server."""

import select
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from imapclient import DELETED
from imapclient.exceptions import IMAPClientAbortError, IMAPClientReadOnlyError

from mailimmune.batches import batched
from mailimmune.config.schema import Config
from mailimmune.imap.connection import close_client, open_client
from mailimmune.imap.failures import translated
from mailimmune.imap.mailbox import Abilities, FolderStatus, Listed, RefusedError
from mailimmune.imap.names import FolderNames
from mailimmune.imap.session import Fetched, Session
from mailimmune.mail.envelope import ENVELOPE_FIELDS
from mailimmune.mail.limits import FETCH_BYTES
from mailimmune.policy.flags import Flags
from mailimmune.policy.lessons import INBOX

# RFC 7162 section 4 asks clients to keep commands under 8,192 bytes, and a UID takes up to 11.
_UIDS_PER_COMMAND = 700
_PIPELINE_DEPTH = 100  # few enough that neither side's socket buffer fills
_UNSELECTABLE = {"\\noselect", "\\nonexistent"}
_FLAGS = {
    b"\\seen": Flags.SEEN,
    b"\\answered": Flags.ANSWERED,
    b"\\flagged": Flags.FLAGGED,
    b"\\deleted": Flags.DELETED,
}


def connect(config: Config, on_answer: Callable[[], None] = lambda: None) -> "ImapMailbox":
    """`on_answer` is called whenever work in a folder has got a step further."""
    return ImapMailbox(config, on_answer)


class ImapMailbox:
    def __init__(self, config: Config, on_answer: Callable[[], None]) -> None:
        self._config = config
        self._on_answer = on_answer
        self._client = open_client(config)
        self._uidvalidity: dict[str, int] = {}
        self._selected: str | None = None
        self._selected_uidvalidity = self._inbox_uidnext = 0
        self._view_is_fresh = False
        self._written: set[str] = set()  # opened for writing from then on, which saves reopening them
        with translated(config):
            has = self._client.has_capability
            self.abilities = Abilities(
                has("MOVE"), has("UIDPLUS"), has("IDLE"), has("CONDSTORE"), labels=has("X-GM-EXT-1")
            )
            self._names = self._read_namespaces()

    def folders(self) -> dict[str, frozenset[str]]:
        with translated(self._config):
            listed = self._client.list_folders()
        folders = {INBOX: frozenset[str]()}
        for marks, _, remote in listed:
            attributes = frozenset(mark.decode(errors="replace").lower() for mark in marks)
            if self._names.is_own(remote) and not attributes & _UNSELECTABLE:
                folders[self._names.ours(remote)] = attributes
        return folders

    def create(self, folder: str) -> None:
        with translated(self._config):
            self._client.create_folder(self._names.remote(folder))
            self._client.subscribe_folder(self._names.remote(folder))

    def status(self, folders: Sequence[str]) -> dict[str, FolderStatus]:
        items = f"(UIDVALIDITY UIDNEXT MESSAGES UNSEEN{' HIGHESTMODSEQ' if self.abilities.condstore else ''})"
        replies: dict[str, dict[bytes, int]] = {}
        with translated(self._config):
            if self._selected:
                # Or its STATUS would be stale. Not pipelined: Dovecot syncs only after the last command.
                self._client.poll()
            for batch in batched(map(self._names.remote, folders), _PIPELINE_DEPTH):
                replies |= self._client.pipelined_status(batch, items)
        statuses = {
            self._names.ours(remote): FolderStatus(
                reply[b"UIDVALIDITY"],
                reply[b"UIDNEXT"],
                reply[b"MESSAGES"],
                reply.get(b"UNSEEN", 0),
                reply.get(b"HIGHESTMODSEQ", 0),
            )
            for remote, reply in replies.items()
            if reply.keys() >= {b"UIDVALIDITY", b"UIDNEXT", b"MESSAGES"}
        }
        self._uidvalidity |= {folder: status.uidvalidity for folder, status in statuses.items()}
        if INBOX in statuses:
            self._inbox_uidnext = statuses[INBOX].uidnext
        self._view_is_fresh &= self._uidvalidity.get(self._selected or "") == self._selected_uidvalidity
        return statuses

    def uids(self, folder: str, first: int, last: int) -> list[int]:
        if first > last:
            return []
        was_selected = folder == self._selected and self._view_is_fresh
        with self._in(folder) as client:
            found = sorted(client.search(["UID", f"{first}:{last}"]))
        if was_selected and last not in found[-1:]:
            # On some servers the selected folder's view lags behind STATUS, in spite of a NOOP.
            self._view_is_fresh = False
            return self.uids(folder, first, last)
        return found

    def changed_uids(self, folder: str, modseq: int) -> list[int]:
        with self._in(folder) as client:
            return client.changed_since(modseq)

    def flags(self, folder: str, uids: Collection[int]) -> dict[int, Flags]:
        fetched = self._fetch(folder, uids, "(UID FLAGS)")
        return {uid: _flags(reply[b"FLAGS"]) for uid, reply in fetched if b"FLAGS" in reply}

    def headers(self, folder: str, uids: Collection[int]) -> list[Listed]:
        server_id = " X-GM-MSGID" if self.abilities.labels else ""
        fields = f"BODY.PEEK[HEADER.FIELDS ({' '.join(ENVELOPE_FIELDS)})]<0.{FETCH_BYTES}>"
        return [
            Listed(
                uid,
                _flags(reply.get(b"FLAGS", ())),
                reply[b"INTERNALDATE"].timestamp() if reply.get(b"INTERNALDATE") else 0,
                header,
                str(reply.get(b"X-GM-MSGID", "")),
            )
            for uid, reply in self._fetch(folder, uids, f"(UID FLAGS INTERNALDATE{server_id} {fields})")
            if (header := _section(reply)) is not None
        ]

    def bodies(self, folder: str, uids: Collection[int]) -> dict[int, bytes]:
        fetched = self._fetch(folder, uids, f"(UID BODY.PEEK[]<0.{FETCH_BYTES}>)")
        return {uid: body for uid, reply in fetched if (body := _section(reply)) is not None}

    def append(self, folder: str, message: bytes) -> None:
        with translated(self._config):
            self._client.append(self._names.remote(folder), message)

    def move(self, folder: str, uids: Collection[int], destination: str) -> None:
        with self._in(folder, writable=True) as client:
            for batch in batched(uids, _UIDS_PER_COMMAND):
                client.move(batch, self._names.remote(destination))

    def copy(self, folder: str, uids: Collection[int], destination: str) -> None:
        with self._in(folder) as client:
            for batch in batched(uids, _UIDS_PER_COMMAND):
                client.copy(batch, self._names.remote(destination))

    def remove(self, folder: str, uids: Collection[int]) -> None:
        with self._in(folder, writable=True) as client:
            for batch in batched(uids, _UIDS_PER_COMMAND):
                client.add_flags(batch, [DELETED], silent=True)
                client.uid_expunge(batch)  # RFC 4315 2.1: only these, whatever else is marked deleted

    def wait(self, seconds: float, wake: int) -> None:
        if not self.abilities.idle:
            select.select([wake], [], [], seconds)
            return
        with translated(self._config):
            if self._selected != INBOX:
                self._select(INBOX)
            # Mail that came since the last STATUS would be told with the go-ahead, and hide in our buffer.
            known = self._inbox_uidnext
            self.status([INBOX])
            if self._inbox_uidnext != known:
                return
            # IDLE is only a hint. Nothing is read until DONE, which fails on a dead connection.
            if not self._client.start_idle():
                select.select([self._client.socket(), wake], [], [], seconds)
            self._client.idle_done()

    def close(self) -> None:
        close_client(self._client)

    def _read_namespaces(self) -> FolderNames:
        if self._client.has_capability("NAMESPACE") and (spaces := self._client.namespace()).personal:
            prefix, separator = spaces.personal[0]
            foreign = tuple(name for name, _ in (*(spaces.other or ()), *(spaces.shared or ())) if name)
            return FolderNames(prefix, separator or "/", foreign)
        separators = [separator for _, separator, _ in self._client.list_folders("", INBOX) if separator]
        return FolderNames("", separators[0].decode() if separators else "/")

    @contextmanager
    def _in(self, folder: str, writable: bool = False) -> Iterator[Session]:
        with translated(self._config):
            if writable and folder not in self._written:
                self._written.add(folder)
                self._view_is_fresh = False
            if folder != self._selected or not self._view_is_fresh:
                self._select(folder)
            # After a failure the view may hold messages that are gone.
            self._view_is_fresh = False
            if self._selected_uidvalidity != self._uidvalidity.setdefault(folder, self._selected_uidvalidity):
                raise RefusedError(f"The server has renumbered {folder}.", "It will be read again.")
            yield self._client
            self._view_is_fresh = True
        self._on_answer()

    def _select(self, folder: str) -> None:
        """Selecting another folder expunges nothing, unlike CLOSE (RFC 3501 6.4.2)."""
        self._selected = None
        try:
            reply = self._client.select_folder(
                self._names.remote(folder), readonly=folder not in self._written
            )
        except IMAPClientReadOnlyError:
            self._written.discard(folder)
            raise RefusedError(f"{folder} is read-only.", "Check its permissions.") from None
        self._selected, self._view_is_fresh = folder, True
        self._selected_uidvalidity = reply.get(b"UIDVALIDITY", 0)

    def _fetch(
        self, folder: str, uids: Collection[int], items: str
    ) -> Iterator[tuple[int, dict[bytes, Any]]]:
        """A batch that fails is halved, so that one bad message holds up no other."""
        for batch in batched(sorted(uids), _UIDS_PER_COMMAND):
            fetched, complete = self._fetch_once(folder, batch, items)
            yield from fetched.items()
            missing = [uid for uid in batch if uid not in fetched]
            if not complete and len(batch) > 1:
                yield from self._fetch(folder, missing[: len(missing) // 2], items)
                yield from self._fetch(folder, missing[len(missing) // 2 :], items)

    def _fetch_once(self, folder: str, uids: list[int], items: str) -> tuple[Fetched, bool]:
        with self._in(folder) as client:
            try:
                return client.fetch_some(uids, items)
            except IMAPClientAbortError as error:
                if "FETCH failed" not in str(error):  # Dovecot hangs up on a message that it cannot read
                    raise
        self.close()
        self._client, self._selected = open_client(self._config), None
        return {}, False


@lru_cache(maxsize=256)
def _flags(marks: tuple[bytes | int, ...]) -> Flags:
    return Flags(sum({_FLAGS.get(mark.lower(), 0) for mark in marks if isinstance(mark, bytes)}))


def _section(reply: dict[bytes, Any]) -> bytes | None:
    return next((value for key, value in reply.items() if key.startswith(b"BODY[")), None)
