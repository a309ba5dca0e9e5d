"""The parts of a message that say what it is, each searched for cues only if need be."""

import re
from functools import cached_property

from mailimmune.immune.innate.cues import Cue, Role
from mailimmune.immune.innate.lexicon import Found, cues_in
from mailimmune.immune.innate.origin import Origin
from mailimmune.mail.message import Mail

# In characters.
SUBJECT = 200
OPENING = 450  # mail says what it is at once; further down, footers and articles use the same words
CLOSING = 800  # appeals and small print come last
SHORT = 1500  # a notice has one thing to say, and articles are longer

MANY_LINKS = 25  # more than a notice and its footer have

_LINK = re.compile(r"http[^\s>)\]]*")
_PADDING = "\u200c"  # fills the preview line
# In a subject, the number of an order, an invoice or a flight.
_REFERENCE = re.compile(r"(?<![$€£\d])\d{5}|#\s?\w*\d{4}|\b[A-Z]{2,3}[ -]?(?!20\d\d\b)\d{3}")
# In a text, postcodes and telephones have five digits or more too, so it takes letters or a sign.
_TEXT_REFERENCE = re.compile(r"#\s?\w*\d{4}|\b[A-Z]{1,4}-?\d{5}|\b[A-Z]+\d+[A-Z](?<=\w{4})[A-Z\d]{1,4}\b")
_FLIGHT = re.compile(r"\b[A-Z]{2} ?(?!20[23]\d)\d{3,4}\b")
_AMOUNT = re.compile(r"[$€£] ?\d|\d ?[$€£]|\d[.,]\d\d ?(?:EUR|USD|GBP|CHF)|(?:EUR|USD|GBP|CHF) ?\d")


class Reading:
    def __init__(self, mail: Mail) -> None:
        self.mail = mail
        self.origin = Origin(mail)
        self.title = mail.envelope.subject[:SUBJECT]

    @cached_property
    def prose(self) -> str:
        return _LINK.sub("", self.mail.text).replace(_PADDING, "")

    @cached_property
    def lead(self) -> str:
        return " ".join(self.prose[: 3 * OPENING].split())[:OPENING]

    @cached_property
    def subject(self) -> Found:
        return cues_in(self.title)

    @cached_property
    def opening(self) -> Found:
        return cues_in(self.lead)

    @cached_property
    def closing(self) -> Found:
        return cues_in(self.prose[OPENING:][-CLOSING:])

    @cached_property
    def gist(self) -> set[Cue]:
        """All that the subject and the opening state, in words or in numbers."""
        gist = self.subject.stated() | self.opening.stated()
        if _FLIGHT.search(self.title):
            gist.add(Cue.JOURNEY)
        if _AMOUNT.search(f"{self.title} {self.lead}"):
            gist |= {Cue.AMOUNT, Cue.PAYMENT}
        return gist

    @cached_property
    def referenced(self) -> bool:
        """It quotes a number that only this reader was given."""
        return self.numbered or bool(_TEXT_REFERENCE.search(self.lead))

    @property
    def short(self) -> bool:
        return len(self.prose) < SHORT

    @property
    def numbered(self) -> bool:
        return bool(_REFERENCE.search(self.title))

    @property
    def mailshot(self) -> bool:
        """The text is laid out as mass mail. Shops put the header on receipts too, but seldom the footer."""
        return self.mail.links > MANY_LINKS or self.says(Cue.FOOTER)

    @property
    def mass(self) -> bool:
        """It went to many, by its headers or its small print."""
        return self.origin.bulk or self.says(Cue.FOOTER)

    @property
    def impersonal(self) -> bool:
        return self.origin.machine or self.origin.organisation or self.mass or self.says(Cue.AUTOMATED)

    @property
    def editorial(self) -> bool:
        return self.origin.platform or Role.PUBLISHER in self.origin.roles or Cue.EDITORIAL in self.subject

    def says(self, cue: Cue) -> bool:
        return cue in self.opening or cue in self.closing
