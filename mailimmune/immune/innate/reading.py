"""The parts of a message that say what it is, each searched for cues only if need be."""

import re
from functools import cached_property

from mailimmune.immune.innate.lexicon import Found, cues_in
from mailimmune.immune.innate.origin import origin_of
from mailimmune.mail.message import Mail

SUBJECT = 200
# Mail says what it is at once. Further down, footers and articles use the same words.
OPENING = 450
# Appeals and small print come last.
CLOSING = 650
# A notice has one thing to say. Articles are longer.
SHORT = 1500

_LINK = re.compile(r"http[^\s>)\]]*")
_PADDING = "\u200c"  # fills the preview line


class Reading:
    def __init__(self, mail: Mail) -> None:
        self.mail = mail
        self.origin = origin_of(mail)
        self.title = mail.envelope.subject[:SUBJECT]
        self.subject = cues_in(self.title)

    @cached_property
    def prose(self) -> str:
        return _LINK.sub("", self.mail.text).replace(_PADDING, "")

    @cached_property
    def lead(self) -> str:
        return " ".join(self.prose[: 4 * OPENING].split())[:OPENING]

    @cached_property
    def opening(self) -> Found:
        return cues_in(self.lead)

    @cached_property
    def closing(self) -> Found:
        return cues_in(self.prose[OPENING:][-CLOSING:])

    @property
    def short(self) -> bool:
        return len(self.prose) < SHORT
