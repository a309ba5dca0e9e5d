"""The messages in an mbox file, a Maildir or a folder of .eml files."""

import mailbox
import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from mailimmune.errors import MailimmuneError
from mailimmune.mail.limits import READ_BYTES
from mailimmune.mail.mime import read_headers

_LONGEST_DELIVERY = 24 * 3600
_UNREADABLE_REMEDY = "Check its permissions, and that no other program is changing the mail meanwhile."
_FIELD = rb"[!-9;-~]++:(?!//)"
_ONE_HEADER = re.compile(rb"%s|>From " % _FIELD)
_TWO_HEADERS = re.compile(rb"%s.*+\n(?:[ \t]|%s)" % (_FIELD, _FIELD))
_QUOTED_FROM = re.compile(rb"\n>(>*From )")


@dataclass(slots=True)
class Stored:
    """Where one message lies. Only these are held in memory, never the mail."""

    folder: str
    arrived: float | None
    open: Callable[[], Any]  # the binary file that holds it
    start: int
    size: int

    def read(self, limit: int = READ_BYTES) -> bytes:
        try:
            with self.open() as file:
                file.seek(self.start)
                raw = file.read(min(self.size, limit))
        except OSError as error:
            raise unreadable(error) from error
        except KeyError as error:
            raise MailimmuneError(f"The message {error} has left its Maildir.", _UNREADABLE_REMEDY) from error
        return _QUOTED_FROM.sub(rb"\n\1", raw) if self.start else raw

    def written(self) -> float | None:
        """The time in its Date header."""
        return _timestamp(read_headers(self.read()).get("date", ""))


def unreadable(error: OSError) -> MailimmuneError:
    return MailimmuneError(f"Cannot read {error.filename}: {error.strerror}.", _UNREADABLE_REMEDY)


def is_mbox(path: Path) -> bool:
    """Thunderbird and mutt give theirs no suffix."""
    if path.suffix == ".mbox":
        return True
    with path.open("rb") as file:
        return file.read(5) == b"From " and bool(_ONE_HEADER.match(file.read(1000).partition(b"\n")[2]))


def mbox_messages(path: Path, folder: str) -> list[Stored]:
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
            is_sentence = after_sender and arrived is None
            headers = _ONE_HEADER if after_sender else _TWO_HEADERS
            if not messages or (not is_sentence and headers.match(entry, len(line))):
                messages.append(Stored(folder, arrived, opener, start, 0))
            messages[-1].size = end - messages[-1].start
    if not messages:
        raise MailimmuneError(
            f'{path} is not an mbox file: no message in it starts with a "From " line.',
            "Export that folder again as mbox, or move the file away.",
        )
    return messages


def maildir_messages(root: Path, folder: str) -> list[Stored]:
    """The mailbox module follows a file that a client renames, but parses all of it to tell its flags."""
    maildir = mailbox.Maildir(root, create=False)
    is_whole = (root / "cur").is_dir() and (root / "new").is_dir()  # a copy may lack the empty one
    messages = []
    for path in sorted([*root.glob("cur/[!.]*"), *root.glob("new/[!.]*")]):
        is_trashed = re.search("[:;!]2,[A-Z]*T", path.name)  # some file systems forbid the colon
        if path.is_file() and not is_trashed:
            messages.append(message := _whole_file(path, folder))
            if is_whole:
                message.open = partial(maildir.get_file, path.name.partition(maildir.colon)[0])
    return messages


def eml_messages(paths: list[Path], folder: str) -> list[Stored]:
    """Some programs date each file by its arrival, and others leave the time at which it was saved."""
    messages = [_whole_file(path, folder) for path in paths]
    dates = [message.written() for message in messages]
    delays = [abs((m.arrived or 0) - date) for m, date in zip(messages, dates, strict=True) if date]
    if delays and median(delays) > _LONGEST_DELIVERY:
        for message, date in zip(messages, dates, strict=True):
            message.arrived = date
    return messages


def _whole_file(path: Path, folder: str) -> Stored:
    stat = path.stat()  # its time is what IMAP servers report as a message's arrival
    return Stored(folder, stat.st_mtime, partial(path.open, "rb"), 0, stat.st_size)


def _timestamp(text: str) -> float | None:
    try:
        fields = parsedate_tz(text)
        return datetime.fromtimestamp(mktime_tz(fields), UTC).timestamp() if fields else None
    except (ValueError, OverflowError, OSError, IndexError):  # no such date
        return None
