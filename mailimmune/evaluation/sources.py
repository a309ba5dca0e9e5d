"""Mail on disk, however a mail program laid it out: each message's folder, in order of arrival."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from mailimmune.errors import MailimmuneError
from mailimmune.evaluation.formats import (
    Stored,
    eml_messages,
    is_mbox,
    maildir_messages,
    mbox_messages,
    unreadable,
)
from mailimmune.mail.mime import header_text, read_headers
from mailimmune.policy.lessons import INBOX, LATER

__all__ = ["Stored", "stored_mail"]

# Nobody receives 50 messages in 30 seconds: such times were left by a copy, an export or a first sync.
BURST_MESSAGES, BURST_SECONDS = 50, 30
MAILDIR_PARTS = ("cur", "new", "tmp")

_HEADER_BYTES = 16 * 1024
_SHIFTED = re.compile(r"&([A-Za-z0-9+,]{3,})?-")
# Thunderbird's "expunged" and "deleted on the server" bits, and the flag of mutt and Dovecot.
_DELETED = re.compile(
    rb"\nX-(?i:Mozilla-Status: \w{3}[89a-f]|Mozilla-Status2: \w\w[2367abef]\w{5}|Status: [RAFT]*D[RAFT]*)\s"
)
_EMPTY_LINE = re.compile(rb"\n\r?\n")
_GMAIL_BINS = ("Trash", "Bin", "Spam", "Drafts", "Draft", "Chat")
_GMAIL_STATES = re.compile(
    r"inbox|archived|opened|unread|important|starred|snoozed|muted|sent|category[ _].*|imap_.*", re.IGNORECASE
)


def stored_mail(root: Path) -> list[Stored]:
    """Every message in the folder or mbox file `root`, oldest first."""
    try:
        found = list(filter(None, _folders(root))) if root.is_dir() else [mbox_messages(root, INBOX)]
    except OSError as error:
        raise unreadable(error) from error
    folders: dict[str, list[Stored]] = defaultdict(list)
    for messages in found:
        # Labels stay on mail that was imported from Gmail and has been filed elsewhere since.
        if len(found) == 1 or "all mail" in messages[0].folder.lower():
            _file_by_labels(messages)
        for message in filter(_is_kept, messages):
            folders[message.folder].append(message)
    if not folders:
        raise MailimmuneError(
            f"There is no mail in {root}.", "It should hold mbox files, Maildirs or folders of .eml files."
        )
    return _in_arrival_order([folders[name] for name in sorted(folders)])


def _folders(root: Path, within: Sequence[str] = (), in_account: bool = False) -> Iterator[list[Stored]]:
    children = sorted(child for child in root.iterdir() if not child.name.startswith("._"))
    # Folders are named from their account down, wherever in a profile or a backup that lies.
    if not in_account and any(map(_marks_account, children)):
        within, in_account = (), True
    if is_maildir := _is_maildir(root):
        yield maildir_messages(root, _folder_name(within))
    files = [child for child in children if child.is_file()]
    yield eml_messages([file for file in files if file.suffix.lower() == ".eml"], _folder_name(within))
    for file in files:
        if file.name == "mbox" and root.suffix == ".mbox":  # as Apple Mail exports them
            yield mbox_messages(file, _folder_name(within))
        elif file.suffix.lower() != ".eml" and is_mbox(file):
            yield mbox_messages(file, _folder_name([*within, file.name.removesuffix(".mbox")]))
    for child in children:
        if child.is_dir() and not child.is_symlink() and not (is_maildir and child.name in MAILDIR_PARTS):
            yield from _folders(child, [*within, *_levels(child)], in_account or is_maildir)


def _marks_account(path: Path) -> bool:
    return _folder_name([path.name.removesuffix(".mbox")]) in (INBOX, LATER) or path.suffix == ".msf"


def _is_maildir(path: Path) -> bool:
    return (path / "cur").is_dir() or (path / "new").is_dir()


def _levels(directory: Path) -> list[str]:
    """Work/Büro may be Work.sbd/Büro, Work/Büro.mbox, .Work.B&APw-ro or INBOX.Work.B&APw-ro."""
    name = directory.name
    if directory.suffix in (".sbd", ".mbox"):
        return [directory.stem]
    if not name.startswith(".") and not _is_maildir(directory):
        return [name]
    first = name.partition(".")[0]
    # In "Tax 2.0" and "example.org" the dot is part of the name.
    is_path = not first or first.upper() == INBOX or _is_maildir(directory.with_name(first))
    levels = name.split(".") if is_path else re.split(r"\.(?=[A-Z&])", name)
    return [_SHIFTED.sub(_unshifted, level) for level in levels if level]


def _unshifted(run: re.Match[str]) -> str:
    """The modified UTF-7 of RFC 3501."""
    return f"+{run[1].replace(',', '/')}-".encode().decode("utf-7", "replace") if run[1] else "&"


def _folder_name(levels: Sequence[str]) -> str:
    if levels and levels[0].upper() == INBOX:
        levels = levels[1:]
    name = "/".join(levels).encode(errors="surrogateescape").decode(errors="replace")
    return LATER if name.lower() == LATER.lower() else name or INBOX


def _head(message: Stored) -> bytes:
    return _EMPTY_LINE.split(b"\n" + message.read(_HEADER_BYTES), maxsplit=1)[0] + b"\n"


def _is_kept(message: Stored) -> bool:
    """A deleted or moved message stays in its file until the folder is compacted."""
    return not _DELETED.search(_head(message))


def _file_by_labels(messages: list[Stored]) -> None:
    """Google Takeout puts all mail in one file, and its folders in a header."""
    heads = map(_head, messages)
    labels = [read_headers(h[1:])["x-gmail-labels"] if b"\nx-gmail-l" in h.lower() else None for h in heads]
    if any(labels):
        for message, value in zip(messages, labels, strict=True):
            names = next(csv.reader([header_text(value or "", "")], skipinitialspace=True))
            message.folder = _labelled_folder(list(filter(None, names)))


def _labelled_folder(labels: list[str]) -> str:
    """Mail that was archived with no label is wanted mail of no topic, like that in the inbox."""
    if binned := next((name for name in _GMAIL_BINS if name in labels), None):
        return binned
    in_inbox = INBOX in map(str.upper, labels)
    if "Sent" in labels and not in_inbox:  # it bears the labels of its thread
        return "Sent"
    own = {_folder_name(label.split("/")) for label in labels if not _GMAIL_STATES.fullmatch(label)}
    if LATER in own and not in_inbox:
        return LATER
    return min(own - {LATER}, key=lambda name: (-name.count("/"), name), default=INBOX)


def _in_arrival_order(folders: list[list[Stored]]) -> list[Stored]:
    copied = _times_in_bursts([m.arrived for messages in folders for m in messages if m.arrived is not None])
    keyed = []
    for messages in folders:
        previous = 0.0
        for position, message in enumerate(messages):
            arrived = message.arrived
            if arrived is None or arrived in copied:
                arrived = message.written() or arrived or previous
            message.arrived = previous = arrived
            # Among equal times, folders take turns in proportion to their size.
            keyed.append((arrived, (position + 0.5) / len(messages), message))
    return [message for *_, message in sorted(keyed, key=lambda entry: entry[:2])]


def _times_in_bursts(times: list[float]) -> set[float]:
    times = sorted(times)
    bursts: set[float] = set()
    span = max(min(BURST_MESSAGES, len(times) - 1), 1)  # a small store may be all one burst
    for first, last in enumerate(range(span, len(times))):
        if times[last] - times[first] < BURST_SECONDS:
            bursts.update(times[first : last + 1])
    return bursts
