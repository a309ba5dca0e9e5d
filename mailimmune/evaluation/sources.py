"""Mail stored on disk, as mbox files or a Maildir tree, in order of arrival."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from email.parser import BytesHeaderParser
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path

from mailimmune.errors import MailimmuneError
from mailimmune.mail.limits import FETCH_BYTES
from mailimmune.policy.lessons import INBOX, LATER

SCAN_BYTES = 1 << 20  # an mbox is searched in pieces, so its size costs no memory
# Nobody receives 50 messages in 30 seconds: such times were left by a copy, an export or a first sync.
BURST_MESSAGES, BURST_SECONDS = 50, 30
MAILDIR_PARTS = ("cur", "new", "tmp")

_FROM_LINE = re.compile(rb"\nFrom (?=\S*([^\n]*)\n([!-9;-~]+:)?)")
_SHIFTED = re.compile(r"&([A-Za-z0-9+,]{3,})?-")
_QUOTED_FROM = re.compile(rb"\n>(>*From )")


@dataclass(slots=True)
class Stored:
    """Where one message lies. Only these are held in memory, never the mail."""

    folder: str
    arrived: float | None
    path: Path
    start: int
    size: int

    def read(self, limit: int = FETCH_BYTES) -> bytes:
        try:
            with self.path.open("rb", buffering=0) as file:
                file.seek(self.start)
                raw = file.read(min(self.size, limit))
        except OSError as error:
            raise _unreadable(error) from error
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
    return MailimmuneError(
        f"Cannot read {error.filename}: {error.strerror}.",
        "Check its permissions, and that no other program is changing the mail meanwhile.",
    )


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


def _maildir_messages(maildir: Path, folder: str) -> list[Stored]:
    paths = sorted(
        path for part in ("cur", "new") for path in (maildir / part).glob("[!.]*") if path.is_file()
    )
    # The file's time is what IMAP servers report as a message's arrival.
    return [Stored(folder, (stat := path.stat()).st_mtime, path, 0, stat.st_size) for path in paths]


def _mbox_messages(path: Path, folder: str) -> list[Stored]:
    messages: list[Stored] = []
    for line_start, line_end, arrived in _separators(path):
        if messages:
            messages[-1].size = line_start - messages[-1].start
        messages.append(Stored(folder, arrived, path, line_end, 0))
    size = path.stat().st_size
    if messages:
        messages[-1].size = size - messages[-1].start
    elif size > len(b"\r\n"):
        raise MailimmuneError(
            f'{path} is not an mbox file: no message in it starts with a "From " line.',
            "Export that folder again as mbox, or move the file away.",
        )
    return messages


def _separators(path: Path) -> Iterator[tuple[int, int, float | None]]:
    """Start, end and time of each "From " line. The mailbox module takes ten times as long to find them."""
    with path.open("rb") as file:
        offset = 0
        while piece := file.read(SCAN_BYTES) + file.readline(SCAN_BYTES):
            for line in _FROM_LINE.finditer(b"\n" + piece):
                arrived = _timestamp(line[1].decode("latin-1"))
                if arrived is not None or line[2]:  # with neither a time nor a header, it is a sentence
                    yield offset + line.start(), offset + line.end(1), arrived
            offset += len(piece)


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
    return _timestamp(str(BytesHeaderParser().parsebytes(message.read()).get("date", "")))
