"""Mail stored on disk, as mbox files or a Maildir tree, in order of arrival."""

import mailbox
import os
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from pathlib import Path
from typing import Any

from mailimmune.errors import MailimmuneError
from mailimmune.mail.limits import FETCH_BYTES
from mailimmune.mail.mime import read_headers
from mailimmune.policy.lessons import INBOX, LATER

# Nobody receives 50 messages in 30 seconds: such times were left by a copy, an export or a first sync.
BURST_MESSAGES, BURST_SECONDS = 50, 30
MAILDIR_PARTS = ("cur", "new", "tmp")

_UNREADABLE_REMEDY = "Check its permissions, and that no other program is changing the mail meanwhile."
_HEADER = re.compile(rb"[!-9;-~]+:(?!//)|>From ")
_SHIFTED = re.compile(r"&([A-Za-z0-9+,]{3,})?-")
_QUOTED_FROM = re.compile(rb"\n>(>*From )")


@dataclass(slots=True)
class Stored:
    """Where one message lies. Only these are held in memory, never the mail."""

    folder: str
    arrived: float | None
    open: Callable[[], Any]  # the binary file that holds it
    start: int
    size: int

    def read(self, limit: int = FETCH_BYTES) -> bytes:
        try:
            with self.open() as file:
                file.seek(self.start)
                raw = file.read(min(self.size, limit))
        except OSError as error:
            raise _unreadable(error) from error
        except KeyError as error:
            raise MailimmuneError(f"The message {error} has left its Maildir.", _UNREADABLE_REMEDY) from error
        return _QUOTED_FROM.sub(rb"\n\1", raw) if self.start else raw


def stored_mail(root: Path) -> list[Stored]:
    """Every message under `root`, oldest first."""
    if not root.is_dir():
        raise MailimmuneError(
            f"{root} is not a folder.", "Name a folder of <Folder>.mbox files, or a Maildir."
        )
    try:
        folders = [messages for messages in _folders(root) if messages]
    except OSError as error:
        raise _unreadable(error) from error
    if not folders:
        raise MailimmuneError(
            f"There is no mail in {root}.",
            "It should hold files such as INBOX.mbox and Later.mbox, or Maildir folders with cur/ and new/.",
        )
    return _in_arrival_order(folders)


def _unreadable(error: OSError) -> MailimmuneError:
    return MailimmuneError(f"Cannot read {error.filename}: {error.strerror}.", _UNREADABLE_REMEDY)


def _folders(root: Path, within: tuple[str, ...] = ()) -> Iterator[list[Stored]]:
    is_maildir = (root / "cur").is_dir() or (root / "new").is_dir()
    if is_maildir:
        yield _maildir_messages(root, _folder_name(within))
    for child in sorted(root.iterdir()):
        if child.suffix == ".mbox" and (child / "mbox").is_file():  # as Apple Mail exports them
            yield _mbox_messages(child / "mbox", _folder_name((*within, child.stem)))
        elif child.suffix == ".mbox" and child.is_file() and not child.name.startswith("._"):
            yield _mbox_messages(child, _folder_name((*within, child.stem)))
        elif child.is_dir() and not child.is_symlink() and not (is_maildir and child.name in MAILDIR_PARTS):
            yield from _folders(child, (*within, *_levels(child.name)))


def _levels(directory: str) -> list[str]:
    """Maildir++ spells Work/Büro as .Work.B&APw-ro, in the modified UTF-7 of RFC 3501."""
    if not directory.startswith("."):
        return [directory]
    return [_SHIFTED.sub(_unshifted, level) for level in directory.split(".")[1:]]


def _unshifted(run: re.Match[str]) -> str:
    return f"+{run[1].replace(',', '/')}-".encode().decode("utf-7", "replace") if run[1] else "&"


def _folder_name(levels: tuple[str, ...]) -> str:
    if levels and levels[0].upper() == INBOX:
        levels = levels[1:]
    name = os.fsencode("/".join(levels)).decode(errors="replace")
    return LATER if name.lower() == LATER.lower() else name or INBOX


def _maildir_messages(root: Path, folder: str) -> list[Stored]:
    """The mailbox module follows a file that a client renames, but parses all of it to tell its time."""
    maildir = mailbox.Maildir(root, create=False)
    is_whole = (root / "cur").is_dir() and (root / "new").is_dir()  # a copy may lack the empty one
    messages = []
    for path in sorted([*root.glob("cur/[!.]*"), *root.glob("new/[!.]*")]):
        if path.is_file():
            key, stat = path.name.partition(maildir.colon)[0], path.stat()
            opener = partial(maildir.get_file, key) if is_whole else partial(path.open, "rb")
            # The file's time is what IMAP servers report as a message's arrival.
            messages.append(Stored(folder, stat.st_mtime, opener, 0, stat.st_size))
    return messages


def _mbox_messages(path: Path, folder: str) -> list[Stored]:
    messages: list[Stored] = []
    if path.stat().st_size <= len(b"\r\n"):
        return messages
    opener = partial(path.open, "rb", buffering=0)
    with closing(mailbox.mbox(path, create=False)) as mbox, path.open("rb") as file:
        for key in mbox.iterkeys():
            # Positions are kept: an open mailbox for each folder would use up the process's files.
            entry = mbox.get_bytes(key, from_=True)
            line = next(line for line in file if line.startswith(b"From "))
            start = file.tell()
            end = file.seek(start - len(line) + len(entry))
            after_sender = " ".join(line.decode("latin-1").split()[2:])
            arrived = _timestamp(after_sender)
            # The mailbox module also splits at a sentence that starts with "From ".
            if not messages or (
                _HEADER.match(entry, len(line)) and (arrived is not None or not after_sender)
            ):
                messages.append(Stored(folder, arrived, opener, start, 0))
            messages[-1].size = end - messages[-1].start
    if not messages:
        raise MailimmuneError(
            f'{path} is not an mbox file: no message in it starts with a "From " line.',
            "Export that folder again as mbox, or move the file away.",
        )
    return messages


def _timestamp(text: str) -> float | None:
    fields = parsedate_tz(text)
    try:
        return datetime.fromtimestamp(mktime_tz(fields), UTC).timestamp() if fields else None
    except (ValueError, OverflowError, OSError):  # no such date
        return None


def _in_arrival_order(folders: list[list[Stored]]) -> list[Stored]:
    copied = _times_in_bursts([m.arrived for messages in folders for m in messages if m.arrived is not None])
    keyed = []
    for messages in folders:
        previous = 0.0
        for position, message in enumerate(messages):
            arrived = message.arrived
            if arrived is None or arrived in copied:
                arrived = _date_header(message) or arrived or previous
            message.arrived = previous = arrived
            # Among equal times, folders take turns in proportion to their size.
            keyed.append((arrived, (position + 0.5) / len(messages), message))
    return [message for *_, message in sorted(keyed, key=lambda entry: entry[:2])]


def _times_in_bursts(times: list[float]) -> set[float]:
    times = sorted(times)
    bursts: set[float] = set()
    for first, last in enumerate(range(BURST_MESSAGES, len(times))):
        if times[last] - times[first] < BURST_SECONDS:
            bursts.update(times[first : last + 1])
    return bursts


def _date_header(message: Stored) -> float | None:
    return _timestamp(str(read_headers(message.read()).get("date", "")))
