"""The mailbox on an IMAP server."""

import re
import select
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache

from imapclient import DELETED, SEEN
from imapclient.datetime_util import parse_to_datetime
from imapclient.exceptions import IMAPClientReadOnlyError, ProtocolError

from mailimmune.batches import batched, grouped
from mailimmune.config.schema import Config
from mailimmune.imap.connection import close_client, open_client
from mailimmune.imap.failures import BrokenReplyError, translated
from mailimmune.imap.fetching import UIDS_PER_COMMAND, Fetch, Rests
from mailimmune.imap.mailbox import Abilities, FolderStatus, Listed, RefusedError, TryLaterError
from mailimmune.imap.names import FolderNames
from mailimmune.imap.replies import Counts, Items
from mailimmune.imap.session import Session
from mailimmune.imap.structure import Abridgement
from mailimmune.immune.innate.receptors import HEADER_FIELDS
from mailimmune.mail.envelope import ENVELOPE_FIELDS
from mailimmune.mail.limits import FETCH_BYTES
from mailimmune.policy.flags import Flags
from mailimmune.policy.lessons import INBOX

_INDEXED_FIELDS = " ".join(dict.fromkeys(map(str.title, ENVELOPE_FIELDS + HEADER_FIELDS)))
_FOLDERS_AT_ONCE = 50  # few enough that a command stays short, and neither side's socket buffer fills
_SHARERS, _YOUNG_MODSEQ = 3, 10  # fewer folders, or hardly used ones, may agree by chance
_POLL_SECONDS = 15  # without IDLE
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
        self._reported: dict[str, FolderStatus] = {}
        self._uidvalidity: dict[str, int] = {}
        self._selected: str | None = None
        self._when_selected: Counts = {}
        self._view_is_fresh = False
        self._written: set[str] = set()  # opened for writing from then on, which saves reopening them
        self._modseq_is_shared = False
        self.rests = Rests()
        self._watching = False  # the inbox has been selected ever since its last status
        self._quiet = False  # a long wait has just passed with no news, so counts that agree are believed
        try:
            with translated(config):
                has = self._client.has_capability
                self.capabilities = sorted(
                    name.decode(errors="replace") for name in self._client.capabilities()
                )
                self.abilities = Abilities(
                    has("MOVE"), has("UIDPLUS"), has("IDLE"), has("CONDSTORE"), labels=has("X-GM-EXT-1")
                )
                self._names = self._read_namespaces()
        except BaseException:
            self.close()
            raise

    def folders(self) -> dict[str, frozenset[str]]:
        self._quiet = False
        with translated(self._config):
            listing = self._client.listing()
        if not listing:
            raise TryLaterError("The server lists no folders, not even the inbox.")
        named = self._config.folder_names
        return self._names.learn(listing, [name for name in named if name.strip() not in named])

    def create(self, folder: str, *, subscribe: bool = True) -> None:
        with translated(self._config):
            self._client.create_folder(self._names.remote(folder))
        if subscribe:
            self._subscribe(folder)

    def rename(self, folder: str, name: str) -> None:
        with translated(self._config):
            self._client.rename_folder(self._names.remote(folder), self._names.remote(name))

    def status(self, folders: Sequence[str]) -> dict[str, FolderStatus]:
        # RFC 9051 6.3.11: STATUS is not for the selected folder, where some servers give stale counts.
        others = sorted((name for name in folders if name != INBOX), key=lambda name: name != self._selected)
        counts = self._ask_status([name for name in others if name != self._selected])
        statuses = {}
        for name in others:
            with suppress(RefusedError):
                statuses[name] = self._completed(name, counts.get(name, {}))
        if INBOX in folders:
            told = {} if self._selected == INBOX else self._ask_status([INBOX]).get(INBOX, {})
            statuses[INBOX] = self._completed(INBOX, told)
        self._quiet = False
        self._reported |= statuses
        self._uidvalidity |= {name: status.uidvalidity for name, status in statuses.items()}
        return self._own_modseqs({name: statuses[name] for name in folders if name in statuses})

    def uids(self, folder: str, first: int, last: int) -> list[int]:
        if first > last:
            return []
        with self._in(folder) as client:
            return [uid for uid in client.find(f"UID {first}:{last}") if first <= uid <= last]

    def changed_uids(self, folder: str, modseq: int) -> list[int]:
        with self._in(folder) as client:
            return client.find(f"MODSEQ {modseq + 1}")

    def flags(self, folder: str, uids: Collection[int]) -> dict[int, Flags]:
        return Fetch(self, folder, "FLAGS", lambda items: _flags(items) if b"FLAGS" in items else None).of(
            uids
        )

    def headers(self, folder: str, uids: Collection[int]) -> list[Listed]:
        server_id = " X-GM-MSGID" if self.abilities.labels else ""
        fields = f"BODY.PEEK[HEADER.FIELDS ({_INDEXED_FIELDS})]<0.{FETCH_BYTES}>"
        return list(Fetch(self, folder, f"FLAGS INTERNALDATE{server_id} {fields}", _listed).of(uids).values())

    def bodies(self, folder: str, uids: Collection[int]) -> dict[int, bytes]:
        return Fetch(
            self, folder, f"BODY.PEEK[]<0.{FETCH_BYTES}>", lambda items: _sections(items).get("")
        ).of(uids)

    def texts(self, folder: str, uids: Collection[int]) -> dict[int, bytes]:
        texts = self.bodies(folder, uids)
        starts = {uid: texts.pop(uid) for uid, start in list(texts.items()) if len(start) >= FETCH_BYTES}
        plans = {}
        with suppress(RefusedError):  # the short ones are still good
            structures = Fetch(self, folder, "BODYSTRUCTURE", lambda items: items.get(b"BODYSTRUCTURE"))
            for uid, structure in structures.of(starts).items():
                try:
                    plans[uid] = Abridgement(starts[uid], structure)
                except ValueError:
                    texts[uid] = starts[uid]
        for items, alike in grouped(plans, lambda uid: plans[uid].items).items():
            with suppress(RefusedError):
                parts = (
                    Fetch(self, folder, items, _sections).of(alike) if items else {uid: {} for uid in alike}
                )
                texts |= {
                    uid: plans[uid].message(parts[uid]) for uid in parts if plans[uid].is_met(parts[uid])
                }
        return texts

    def append(self, folder: str, message: bytes) -> None:
        with translated(self._config):
            self._client.append(self._names.remote(folder), message)

    def move(self, folder: str, uids: Collection[int], destination: str) -> None:
        self._subscribe(destination)
        with self._in(folder, writable=True) as client:
            for batch in batched(uids, UIDS_PER_COMMAND):
                client.move(batch, self._names.remote(destination))

    def copy(self, folder: str, uids: Collection[int], destination: str) -> None:
        self._subscribe(destination)
        with self._in(folder) as client:
            for batch in batched(uids, UIDS_PER_COMMAND):
                client.copy(batch, self._names.remote(destination))

    def remove(self, folder: str, uids: Collection[int]) -> None:
        with self._in(folder, writable=True) as client:
            for batch in batched(uids, UIDS_PER_COMMAND):
                client.add_flags(batch, [DELETED], silent=True)
                client.uid_expunge(batch)  # RFC 4315 2.1: only these, whatever else is marked deleted

    def mark_unread(self, folder: str, uids: Collection[int]) -> None:
        with self._in(folder, writable=True) as client:
            for batch in batched(uids, UIDS_PER_COMMAND):
                client.remove_flags(batch, [SEEN], silent=True)

    def wait(self, seconds: float, wake: int) -> bool:
        self._quiet = False
        if not self._watching and self._completed(INBOX, {}) != self._reported.get(INBOX):
            return True
        started = time.monotonic()
        if self.abilities.idle and not self._client.has_news():
            try:
                with translated(self._config):
                    self._client.idle_for(seconds, wake)
            except RefusedError as error:  # polling serves, for this wait or for good
                self.abilities = replace(self.abilities, idle=isinstance(error, TryLaterError))
            else:
                seconds = 0
        with translated(self._config):
            self._poll(started + seconds, wake)
        self._quiet = not self._client.has_news() and time.monotonic() - started > _POLL_SECONDS
        return self._client.has_news()

    def close(self) -> None:
        close_client(self._client)

    def fetch_once(self, folder: str, uids: list[int], items: str) -> tuple[dict[int, Items], str | None]:
        try:
            with self._in(folder) as client:
                fetched, words = client.fetch_some(uids, f"(UID {items})")
        except BrokenReplyError as error:
            self.close()
            self._client, self._selected, self._watching = open_client(self._config), None, False
            return {}, error.problem
        self._view_is_fresh = len(fetched) == len(
            uids
        )  # for the SEARCH that tells whether the rest have gone
        return fetched, words

    def oldest_uids(self, folder: str, count: int) -> list[int]:
        with self._in(folder) as client:
            last = min(count, self._when_selected["MESSAGES"])
            return client.find(f"1:{last}") if last else []

    def filled_folders(self) -> list[str]:
        return [name for name, status in self._reported.items() if status.messages]

    def _poll(self, deadline: float, wake: int) -> None:
        while not self._client.has_news():
            left = max(0, deadline - time.monotonic())
            if select.select([wake], [], [], min(left, _POLL_SECONDS))[0] or left <= _POLL_SECONDS:
                break
            self._client.poll()

    def _read_namespaces(self) -> FolderNames:
        with suppress(ProtocolError, ValueError, TypeError):  # a reply that cannot be read
            if self._client.has_capability("NAMESPACE") and (spaces := self._client.namespace()).personal:
                prefix, separator = spaces.personal[0]
                foreign = tuple(name for name, _ in (*(spaces.other or ()), *(spaces.shared or ())) if name)
                return FolderNames(prefix, (separator or "/").encode(), foreign)
        separators = [folder.separator for folder in self._client.listing(INBOX.encode())]
        return FolderNames(b"", next(filter(None, separators), b"/"))

    def _subscribe(self, folder: str) -> None:
        """Many clients show only subscribed folders. Some servers have no subscriptions, and refuse."""
        if folder != INBOX:
            with suppress(RefusedError), translated(self._config):
                self._client.subscribe_folder(self._names.remote(folder))

    def _ask_status(self, folders: Sequence[str]) -> dict[str, Counts]:
        items = f"(UIDVALIDITY UIDNEXT MESSAGES UNSEEN{' HIGHESTMODSEQ' if self.abilities.condstore else ''})"
        told: dict[str, Counts] = {}
        spelt = {self._names.remote(name): name for name in folders}

        def ask(command: Callable[[list[bytes], str], list[tuple[bytes, Counts]]], names: list[str]) -> None:
            for remote, counts in command([self._names.remote(name) for name in names], items):
                told[names[0] if len(names) == 1 else spelt.get(remote) or self._names.ours(remote)] = counts

        with translated(self._config):
            for batch in batched(folders, _FOLDERS_AT_ONCE):
                if len(batch) > 1 and self._client.has_capability("LIST-STATUS"):
                    ask(self._client.listed_statuses, batch)
                ask(self._client.statuses, [name for name in batch if name not in told])
            if told.keys() - set(folders):  # a reply spells its folder otherwise than LIST did
                for name in set(folders) - told.keys():
                    ask(self._client.statuses, [name])
        return {name: told[name] for name in folders if name in told}

    def _own_modseqs(self, statuses: dict[str, FolderStatus]) -> dict[str, FolderStatus]:
        """Gmail has one HIGHESTMODSEQ for all folders. That is worth following only in the inbox."""
        modseqs = [status.modseq for name, status in statuses.items() if name != INBOX]
        is_chance = len(modseqs) < _SHARERS or modseqs[0] <= _YOUNG_MODSEQ
        self._modseq_is_shared |= self.abilities.labels or (len(set(modseqs)) == 1 and not is_chance)
        if not self._modseq_is_shared:
            return statuses
        return {name: each if name == INBOX else replace(each, modseq=0) for name, each in statuses.items()}

    def _completed(self, folder: str, counts: Counts) -> FolderStatus:
        """What STATUS has not told is learned by selecting the folder, afresh if it is selected."""
        last = self._reported.get(folder)
        unchanged = last and self._quiet and counts.items() >= _counts_of(last).items()
        if counts.keys() >= {"UIDVALIDITY", "UIDNEXT", "MESSAGES"}:
            return _status(counts)
        if last and unchanged:
            return last
        with translated(self._config):
            counts = self._select(folder)
            status = _status(counts)
            if last and last.uidvalidity != status.uidvalidity:
                last = None
            if "UIDNEXT" not in counts:  # NetEase, and Courier, which also finds nothing for "UID *"
                highest = max(self._client.find(str(status.messages)), default=0) if status.messages else 0
                status = replace(status, uidnext=max(highest + 1, last.uidnext if last else 1), guessed=True)
            is_told = status.modseq or (self._quiet and folder == INBOX)  # of any change of flags
            if last and is_told and replace(status, unseen=last.unseen) == last:
                status = last
            elif status.messages:
                status = replace(status, unseen=self._client.count("UNSEEN"))
        self._watching = folder == INBOX
        return status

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
            uidvalidity = self._when_selected.get("UIDVALIDITY", 0)
            if uidvalidity != self._uidvalidity.setdefault(folder, uidvalidity):
                raise RefusedError(f"The server has renumbered {folder}.", "It will be read again.")
            yield self._client
            self._view_is_fresh = True
        self._on_answer()

    def _select(self, folder: str) -> Counts:
        """Selecting another folder expunges nothing, unlike CLOSE (RFC 3501 6.4.2)."""
        self._selected, self._watching = None, False
        try:
            counts = self._client.open(self._names.remote(folder), readonly=folder not in self._written)
        except IMAPClientReadOnlyError:
            self._written.discard(folder)
            self._select(folder)  # imaplib allows no other command until then
            raise RefusedError(f"{folder} is read-only.", "Check its permissions.") from None
        self._selected, self._when_selected, self._view_is_fresh = folder, counts, True
        return counts


def _status(counts: Counts) -> FolderStatus:
    keys = ("UIDVALIDITY", "UIDNEXT", "MESSAGES", "UNSEEN", "HIGHESTMODSEQ")
    uidvalidity, uidnext, messages, unseen, modseq = (counts.get(key, 0) for key in keys)
    return FolderStatus(uidvalidity, uidnext, messages, unseen, modseq)


def _counts_of(status: FolderStatus) -> Counts:
    return {"UIDVALIDITY": status.uidvalidity, "MESSAGES": status.messages, "UNSEEN": status.unseen}


def _listed(items: Items) -> Listed | None:
    header = next(iter(_sections(items).values()), None)
    arrived = 0.0
    with suppress(KeyError, ValueError, TypeError, AttributeError, OverflowError):
        arrived = parse_to_datetime(items[b"INTERNALDATE"], normalise=False).timestamp()
    if header is None:
        return None
    return Listed(items[b"UID"], _flags(items), arrived, header, str(items.get(b"X-GM-MSGID", "")))


def _flags(items: Items) -> Flags:
    marks = items.get(b"FLAGS")
    return _system_flags(marks) if isinstance(marks, tuple) else Flags.NONE


@lru_cache(maxsize=256)
def _system_flags(marks: tuple[object, ...]) -> Flags:
    """Keywords with brackets can swallow the flags between them, so these are sought in all the text."""
    text = b" ".join(mark for mark in marks if isinstance(mark, bytes)).lower()
    return Flags(sum({_FLAGS.get(word, 0) for word in re.findall(rb"\\\w+", text)}))


def _sections(items: Items) -> dict[str, bytes]:
    return {
        key[len("BODY[") :].partition(b"]")[0].decode(errors="replace"): value
        for key, value in items.items()
        if key.startswith(b"BODY[") and isinstance(value, bytes)
    }
