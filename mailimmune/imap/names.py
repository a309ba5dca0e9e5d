"""Between the server's folder names and ours."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from imapclient import imap_utf7

from mailimmune.imap.replies import ListedFolder
from mailimmune.policy.lessons import INBOX

_UNSELECTABLE = {"\\noselect", "\\nonexistent"}
_SHIFTED = re.compile(r"&[A-Za-z0-9+,]*-")


@dataclass
class FolderNames:
    """A listed folder is always addressed by the very bytes that the server gave."""

    prefix: bytes
    separator: bytes
    foreign_prefixes: tuple[bytes, ...] = ()  # shared folders and other people's (RFC 2342)
    _spellings: dict[str, bytes] = field(default_factory=dict)

    def learn(self, listing: Iterable[ListedFolder], configured: Iterable[str]) -> dict[str, frozenset[str]]:
        """The user's own selectable folders, with their attributes."""
        self._spellings = {}
        folders = {INBOX: frozenset[str]()}
        for attributes, _, remote in filter(self._is_usable, listing):
            name = self.ours(remote)
            # Of two spellings of one name, the regular one wins.
            if name not in self._spellings or remote == self._regular(name):
                self._spellings[name], folders[name] = remote, attributes
        # A space at the end of a configured name may be the folder's, or a slip.
        for name in configured:
            if name not in folders and name.strip() in folders:
                self._spellings[name], folders[name] = (
                    self._spellings[name.strip()],
                    folders.pop(name.strip()),
                )
        return folders

    def ours(self, remote: bytes) -> str:
        if remote.upper() == INBOX.encode():
            return INBOX
        levels = remote.removeprefix(self.prefix).split(self.separator)
        name = unicodedata.normalize("NFC", "/".join(map(_decoded, levels)))
        return f"{INBOX}/{name}" if name.upper() == INBOX else name  # a folder INBOX.INBOX is not the inbox

    def remote(self, name: str) -> bytes:
        parent, _, leaf = name.rpartition("/")
        if name not in self._spellings and parent in self._spellings and parent != INBOX:
            return self._spellings[parent] + self.separator + bytes(imap_utf7.encode(leaf))
        return self._spellings.get(name) or self._regular(name)

    def _regular(self, name: str) -> bytes:
        if name == INBOX:
            return INBOX.encode()
        return self.prefix + self.separator.join(map(imap_utf7.encode, name.split("/")))

    def _is_usable(self, folder: ListedFolder) -> bool:
        is_foreign = (folder.name + self.separator).startswith(self.foreign_prefixes)
        can_be_quoted = re.fullmatch(rb"[^\0\r\n]+", folder.name)
        return bool(can_be_quoted) and not is_foreign and not folder.attributes & _UNSELECTABLE


def _decoded(level: bytes) -> str:
    """What is not modified UTF-7 (RFC 3501 5.1.3), such as a bare "&" or raw UTF-8, stands for itself."""

    def unshifted(run: re.Match[str]) -> str:
        with suppress(UnicodeError):
            text: str = imap_utf7.decode(run[0].encode())
            if imap_utf7.encode(text) == run[0].encode():
                return text
        return run[0]

    return _SHIFTED.sub(unshifted, level.decode(errors="backslashreplace"))
