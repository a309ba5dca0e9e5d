"""Whether mail sells: the signs for and against are weighed, and in doubt it does not."""

import re

from mailimmune.immune.innate.cues import OWN_AFFAIRS, Cue, Role
from mailimmune.immune.innate.lexicon import Found, calls_in, has_pronouns
from mailimmune.immune.innate.reading import BRIEF, Reading

ENOUGH = 3  # one plain offer in the opening, or a few hints
ENOUGH_IF_PERSONAL = 7  # a tradesman's quote has offers too, and a friend's mail an advertising footer

SALES_TALK = (Cue.OFFER, Cue.APPEAL, Cue.PITCH)

# What a phrase weighs in the subject, the opening and the closing. Any mail from a shop ends in offers.
_PHRASES: dict[Cue, tuple[float, float, float]] = {
    Cue.OFFER: (7, 3, 2),
    Cue.APPEAL: (7, 5, 5),
    Cue.PITCH: (3, 2, 1),
    Cue.HINT: (1, 0.5, 0.25),
    Cue.EDITORIAL: (-4, -2, -1),
    Cue.HEADLINE: (-1, 0, 0),
    Cue.SPONSOR: (0, -4, -3),
    Cue.TROUBLE: (-2, -1, 0),
    Cue.SAFETY: (-2, -1, 0),
    Cue.PAID: (-2, -2.5, 0),
    Cue.CARRIAGE: (-2, -2, 0),
    Cue.BOOKED: (-2, -2, 0),
    Cue.SERVICE: (-5, -1, 0),
    Cue.DUE: (-1, -1, 0),
    Cue.FAILED: (-2, -1, 0),
    Cue.RECEIPT: (-3, -3, -1),
    Cue.PURCHASE: (-1, 0, 0),
}
_MOST_PHRASES = 3  # of one cue in one part, so that a newsletter's advertisement does not outweigh it
_SENDER = {
    Role.SELLER: 5,
    Role.SHOP: 2,
    Role.TILL: -2,
    Role.NOTIFIER: -2,
    Role.PUBLISHER: -5,
    Role.INSTITUTION: -5,
}
_REDUCTION = re.compile(r"[-–−](?<!\w.)\d[05] ?%")
_SIGNS_IN_SUBJECT = {
    re.compile(r"[!\u23f0-\u23f3\u2600-\u27bf\U0001f300-\U0001faff]"): 1,  # shouting and emoji
    _REDUCTION: 5,
    re.compile(r"^\[.{8,40}\]|\[.{8,40}\]$"): -3,  # a publication's name
    re.compile(r"(?:#|№|\bN[or°º]\.? ?)\d{1,3}\b"): -4,  # an issue's number
}
_PRICE = re.compile(r"[.,](?:99|95|90|49)\b")
_PRICE_LIST = 2
_PLATFORM = -10
_AUTHOR = -2  # writers mail from their own address
_OFFER_TYPES = {"DiscountOffer", "PromotionCard"}  # of schema.org, for Gmail's Promotions tab
_MARKED_OFFER = 7
_REFERENCED = -2
_CALL = 1.25
_MOST_CALLS = 2
_STORY = -0.75
_BULK = 0.75  # short mass mail has little room to inform
_FLYER = 1  # and a mailshot of a few sentences has none
_ON_A_FLYER = {Cue.AMOUNT: 1, Cue.YOURS: 0.25, Cue.DEADLINE: 0.5}
_PRONOUNS = 1
_CHARACTERS_A_POINT = 2500  # the longer it is, the likelier an article


def sells(reading: Reading) -> bool:
    weight = _words(reading) + _form(reading) + _sender(reading)
    mailing = reading.mass and (reading.origin.machine or reading.origin.organisation)
    return weight >= (ENOUGH if mailing else ENOUGH_IF_PERSONAL)


def pitches(found: Found) -> bool:
    return Cue.OFFER in found or Cue.APPEAL in found


def _words(reading: Reading) -> float:
    # An appeal tells a story first.
    story = 0 if reading.says(Cue.APPEAL) else min(reading.opening.variety(Cue.STORY), _MOST_PHRASES)
    return _STORY * story + sum(
        _PHRASES[cue][place] * min(found.variety(cue), _MOST_PHRASES)
        for place, found in enumerate((reading.subject, reading.opening, reading.closing))
        for cue in found
        if cue in _PHRASES
    )


def _form(reading: Reading) -> float:
    return (
        sum(weight for sign, weight in _SIGNS_IN_SUBJECT.items() if sign.search(reading.title))
        + _PRICE_LIST * (len(_PRICE.findall(reading.lead)) > 1 or bool(_REDUCTION.search(reading.lead)))
        + _MARKED_OFFER * bool(_OFFER_TYPES & reading.mail.schema_types)
        + (_short_form(reading) if reading.short else 0)
        - len(reading.prose) // _CHARACTERS_A_POINT
    )


def _short_form(reading: Reading) -> float:
    # Notices give instructions too.
    instructs = reading.brief and not reading.mailshot and not reading.gist.isdisjoint(OWN_AFFAIRS)
    calls = 0 if instructs else min(calls_in(f"{reading.title}. {reading.lead}"), _MOST_CALLS)
    return _CALL * calls + _BULK * reading.mass + _REFERENCED * reading.referenced + _flyer(reading)


def _flyer(reading: Reading) -> float:
    """Some senders put their footer on notices too, so nothing may have happened to the reader."""
    if not (reading.brief and reading.mailshot) or reading.subject.states(Cue.PURCHASE, Cue.YOURS):
        return 0
    gist = reading.gist
    if not gist.isdisjoint(OWN_AFFAIRS) or (Cue.PROGRESS in gist and gist & {Cue.PAYMENT, Cue.PURCHASE}):
        return 0
    before_the_footer = reading.lead[: int(min(reading.opening.first(Cue.FOOTER), BRIEF))]
    addresses = has_pronouns(f"{reading.title} {before_the_footer}")
    return _FLYER + _PRONOUNS * addresses + sum(_ON_A_FLYER.get(cue, 0) for cue in gist)


def _sender(reading: Reading) -> int:
    origin = reading.origin
    by_role = sum(_SENDER.get(role, 0) for role in origin.roles)
    return by_role + _PLATFORM * origin.platform + _AUTHOR * origin.individual
