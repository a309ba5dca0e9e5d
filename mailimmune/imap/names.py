"""Between the server's folder names and ours."""

import unicodedata
from dataclasses import dataclass, field

from mailimmune.policy.lessons import INBOX


@dataclass
class FolderNames:
    prefix: str
    separator: str
    foreign_prefixes: tuple[str, ...] = ()  # shared folders and other people's (RFC 2342)
    _listed: dict[str, str] = field(default_factory=dict)

    def is_own(self, remote: str) -> bool:
        return not (remote + self.separator).startswith(self.foreign_prefixes)

    def ours(self, remote: str) -> str:
        if remote.upper() == INBOX:
            return INBOX
        levels = remote.removeprefix(self.prefix).split(self.separator)
        name = unicodedata.normalize("NFC", "/".join(levels))
        if name.upper() == INBOX:  # a folder INBOX.INBOX is not the inbox
            name = f"{INBOX}/{name}"
        self._listed[name] = remote
        return name

    def remote(self, name: str) -> str:
        if name == INBOX:
            return INBOX
        return self._listed.get(name) or self.prefix + name.replace("/", self.separator)
