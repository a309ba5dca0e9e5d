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
BRIEF = 600  # a few sentences and a footer

MANY_LINKS = 25  # more than a notice and its footer have

_LINK = re.compile(r"http[^\s>)\]]*")
_PADDING = "\u200c"  # fills the preview line
# In a subject, the number of an order, an invoice or a flight.
_REFERENCE = re.compile(r"(?<![$€£\d])\d{5}|#\s?\w*\d{4}|\b[A-Z]{2,3}[ -]?(?!20\d\d\b)\d{3}")
# In a text, postcodes have five digits too, so it takes a sign, letters, or more digits near the start.
# Each pattern begins with a set of characters, which is found several times faster than a word's edge.
_TEXT_REFERENCE = re.compile(
    r"[#A-Z](?:(?<=#)\s?\w*\d{4}|(?<=\b[A-Z])(?:[A-Z]{0,3}-?\d{5}|(?=\w{4})[A-Z]*\d+[A-Z][A-Z\d]{1,4}\b))"
)
_LONG_NUMBER = re.compile(r"\d{7}")
_NEAR_THE_START = 130
_NUMBERS = {
    Cue.JOURNEY: re.compile(r"[A-Z](?<!\w.)[A-Z] ?(?!20[23]\d)\d{3,4}\b"),
    Cue.CLOCK: re.compile(r"[0-9](?:[:h][0-5]\d\b| ?[ap]m\b| Uhr)"),
}
_IN_SMALL_PRINT = {
    Cue.ACCOUNT,
    Cue.ACT,
    Cue.EDITORIAL,
    Cue.HINT,
    Cue.LINK,
    Cue.PROGRESS,
    Cue.RESET,
    Cue.STORY,
    Cue.TROUBLE,
    Cue.YOURS,
}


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
        found = cues_in(self.lead)
        small_print = found.first(Cue.FOOTER, Cue.AUTOMATED)
        if self.brief and len(self.lead) / 4 < small_print < len(self.lead):
            found.forget(_IN_SMALL_PRINT, after=small_print)
        return found

    @cached_property
    def closing(self) -> Found:
        return cues_in(self.prose[OPENING:][-CLOSING:])

    @cached_property
    def gist(self) -> set[Cue]:
        """All that the subject and the opening state, in words or in numbers."""
        gist = self.subject.stated() | self.opening.stated()
        for outcome in (Cue.PAID, Cue.PROGRESS):
            if self.subject.denies(outcome) or self.opening.denies(outcome):
                gist = gist - {outcome} | {Cue.TROUBLE}
        text = f"{self.title} {self.lead}"
        gist.update(cue for cue, number in _NUMBERS.items() if number.search(text))
        return gist | {Cue.PAYMENT} if Cue.AMOUNT in gist else gist

    @cached_property
    def referenced(self) -> bool:
        """It quotes a number that only this reader was given."""
        return self.numbered or bool(
            _TEXT_REFERENCE.search(self.lead) or _LONG_NUMBER.search(self.lead, 0, _NEAR_THE_START)
        )

    @property
    def short(self) -> bool:
        return len(self.prose) < SHORT

    @property
    def brief(self) -> bool:
        return 0 < len(self.prose) < BRIEF

    @cached_property
    def numbered(self) -> bool:
        return bool(_REFERENCE.search(self.title))

    @property
    def mailshot(self) -> bool:
        """The text is laid out as mass mail. Shops put the header on receipts too, but seldom the footer."""
        return self.mail.links > MANY_LINKS or self._has_small_print

    @property
    def mass(self) -> bool:
        """It went to many, by its headers or its small print."""
        return self.origin.bulk or self._has_small_print

    @property
    def impersonal(self) -> bool:
        return self.origin.machine or self.origin.organisation or self.mass or self.says(Cue.AUTOMATED)

    @property
    def editorial(self) -> bool:
        return self.origin.platform or Role.PUBLISHER in self.origin.roles or Cue.EDITORIAL in self.subject

    @cached_property
    def _has_small_print(self) -> bool:
        return self.says(Cue.WEB_VERSION) or self.says(Cue.FOOTER)

    @property
    def addresses_the_user(self) -> bool:
        """It is a short word to its reader, and no article."""
        if not self.short or self.editorial or Cue.HEADLINE in self.subject:
            return False
        return Cue.EDITORIAL not in self.opening or Cue.YOURS in self.subject

    def says(self, cue: Cue) -> bool:
        return cue in self.opening or cue in self.closing
