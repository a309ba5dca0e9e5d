"""Whether mass mail sells, informs or reports."""

import re

from mailimmune.immune.innate.cues import Cue, Role
from mailimmune.immune.innate.kinds import Kind
from mailimmune.immune.innate.reading import Reading

# One plain offer in the text, or a hint in the subject. With less, the mail stays.
ENOUGH = 2
ARTICLE = 4000  # characters

_SUBJECT_SELLING = {Cue.OFFER: 6, Cue.APPEAL: 6, Cue.PITCH: 2}
_TEXT_SELLING = {Cue.OFFER: 2, Cue.APPEAL: 3, Cue.PITCH: 1}
_SENDER_SELLING = {Role.SELLER: 5, Role.SHOP: 2}
_SUBJECT_INFORMING = {Cue.EDITORIAL: 4, Cue.SERVICE: 4, Cue.HEADLINE: 1}
_TEXT_INFORMING = {Cue.EDITORIAL: 1}
_SENDER_INFORMING = {Role.PUBLISHER: 4, Role.INSTITUTION: 5, Role.TILL: 2, Role.GUARD: 4}
_PLATFORM = 8
_SHOUTING = re.compile(r"[!%$€£\u2600-\u27bf\U0001f300-\U0001faff]")


def sells(reading: Reading) -> bool:
    selling = _weigh(reading, _SUBJECT_SELLING, _TEXT_SELLING, _SENDER_SELLING) + bool(
        _SHOUTING.search(reading.title)
    )
    informing = _weigh(reading, _SUBJECT_INFORMING, _TEXT_INFORMING, _SENDER_INFORMING)
    informing += _PLATFORM * reading.origin.platform + (len(reading.prose) > ARTICLE)
    return selling - informing >= ENOUGH


def _weigh(reading: Reading, subject: dict[Cue, int], text: dict[Cue, int], sender: dict[Role, int]) -> int:
    return (
        sum(weight for cue, weight in subject.items() if cue in reading.subject)
        + sum(
            weight * (reading.opening.variety(cue) + reading.closing.variety(cue))
            for cue, weight in text.items()
        )
        + sum(sender.get(role, 0) for role in reading.origin.roles)
    )


def is_editorial(reading: Reading) -> bool:
    return (
        reading.origin.platform or Role.PUBLISHER in reading.origin.roles or Cue.EDITORIAL in reading.subject
    )


def staying_kind(reading: Reading, mass: bool) -> Kind:
    if Cue.SERVICE in reading.subject and not reading.origin.platform:
        return Kind.NOTIFICATION
    return Kind.NEWSLETTER if mass or is_editorial(reading) else Kind.NOTIFICATION
