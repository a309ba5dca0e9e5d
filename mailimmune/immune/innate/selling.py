"""Whether mail sells: the signs for and against are weighed, and in doubt it does not."""

import re
from collections.abc import Mapping

from mailimmune.immune.innate.cues import Cue, Role
from mailimmune.immune.innate.lexicon import Found
from mailimmune.immune.innate.reading import Reading

ENOUGH = 3  # one plain offer in the opening, or a few hints
ENOUGH_IF_NOT_MASS = 7  # a tradesman's quote has offers too

# Each different phrase counts. Offers count less at the end, where any mail from a shop has them.
_SUBJECT = {
    Cue.OFFER: 7,
    Cue.APPEAL: 7,
    Cue.PITCH: 3,
    Cue.HINT: 1,
    Cue.EDITORIAL: -4,
    Cue.SERVICE: -5,
    Cue.HEADLINE: -1,
    Cue.PURCHASE: -1,
}
_OPENING = {
    Cue.OFFER: 3,
    Cue.APPEAL: 5,
    Cue.PITCH: 2,
    Cue.HINT: 0.5,
    Cue.EDITORIAL: -2,
    Cue.SERVICE: -1,
    Cue.RECEIPT: -3,
}
_CLOSING = {Cue.OFFER: 2, Cue.APPEAL: 4, Cue.PITCH: 1, Cue.HINT: 0.5, Cue.EDITORIAL: -1, Cue.RECEIPT: -1}
_SENDER = {
    Role.SELLER: 5,
    Role.SHOP: 2,
    Role.PUBLISHER: -4,
    Role.INSTITUTION: -5,
    Role.TILL: -2,
    Role.NOTIFIER: -1,
}
_SIGNS_IN_SUBJECT = {
    re.compile(r"[!%$€£\u2600-\u27bf\U0001f300-\U0001faff]"): 1,
    re.compile(r"(?<!\w)[-–−]\d[05] ?%"): 5,
    re.compile(r"(?:#|№|\bN[or°º]\.? ?)\d{1,3}\b"): -4,  # an issue's number
}
_PLATFORM = -10
_AUTHOR = -2  # writers mail from their own address
_FLYER = 1  # brief mass mail has little room to inform
_ARTICLE, _ARTICLE_LENGTH = -2, 4000


def sells(reading: Reading) -> bool:
    weight = (
        _weigh(reading.subject, _SUBJECT)
        + _weigh(reading.opening, _OPENING)
        + _weigh(reading.closing, _CLOSING)
        + sum(_SENDER.get(role, 0) for role in reading.origin.roles)
        + sum(weight for sign, weight in _SIGNS_IN_SUBJECT.items() if sign.search(reading.title))
        + _PLATFORM * reading.origin.platform
        + _AUTHOR * reading.origin.individual
        + _FLYER * (reading.origin.bulk and reading.short)
        + _ARTICLE * (len(reading.prose) > _ARTICLE_LENGTH)
    )
    return weight >= (ENOUGH if reading.mass else ENOUGH_IF_NOT_MASS)


def pitches(found: Found) -> bool:
    return Cue.OFFER in found or Cue.APPEAL in found


def _weigh(found: Found, weights: Mapping[Cue, float]) -> float:
    return sum(weight * found.variety(cue) for cue, weight in weights.items() if cue in found)
