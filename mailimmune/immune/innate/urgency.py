"""Mail that loses its value within days."""

import re
from typing import NamedTuple

from mailimmune.immune.innate.cues import Cue
from mailimmune.immune.innate.kinds import Kind
from mailimmune.immune.innate.lexicon import NEAR, Found, cues_in
from mailimmune.immune.innate.reading import Reading
from mailimmune.immune.innate.selling import pitches


class Danger(NamedTuple):
    kind: Kind
    reason: str
    cue: Cue
    partner: Cue | None = None
    unless: tuple[Cue, ...] = ()
    mimicked: bool = False  # promotions use these words too
    compensated: bool = False  # the real thing may come with a voucher


CODE = Danger(Kind.SECURITY, "a sign-in code", Cue.CODE, unless=(Cue.BOOKED,))
SIGN_IN = Danger(Kind.SECURITY, "a sign-in request", Cue.SIGN_IN)
ALERT = Danger(Kind.SECURITY, "a security alert", Cue.ALERT)
FAILED = Danger(Kind.RECEIPT, "a failed payment", Cue.PAYMENT, Cue.FAILED, compensated=True)
UNPAID = Danger(Kind.RECEIPT, "a payment due", Cue.UNPAID, mimicked=True)
DUE = UNPAID._replace(cue=Cue.PAYMENT, partner=Cue.DUE, unless=(Cue.SETTLED,))
REROUTED = Danger(Kind.RECEIPT, "a changed journey", Cue.REROUTED, compensated=True)
CHECK_IN = Danger(Kind.RECEIPT, "a check-in", Cue.CHECK_IN)
UNDELIVERED = Danger(Kind.RECEIPT, "a delivery that needs action", Cue.UNDELIVERED)
APPOINTMENT = Danger(Kind.NOTIFICATION, "an appointment", Cue.APPOINTMENT, Cue.SOON, mimicked=True)
EXPIRING = Danger(Kind.NOTIFICATION, "something about to expire", Cue.RENEWABLE, Cue.EXPIRING, mimicked=True)
PROBLEM = Danger(Kind.RECEIPT, "a problem that needs action", Cue.TROUBLE)

SECURITY = (
    CODE,
    ALERT,
    Danger(Kind.SECURITY, "a change to your sign-in", Cue.PASSWORD, Cue.RESET),
    ALERT._replace(cue=Cue.LOGIN, partner=Cue.UNUSUAL),
    Danger(Kind.SECURITY, "an address to confirm", Cue.CONFIRM),
    SIGN_IN,
    SIGN_IN._replace(cue=Cue.DISOWN),
    CODE._replace(cue=Cue.SOME_CODE, mimicked=True),
)
DEADLINES = (
    FAILED,
    UNPAID,
    DUE,
    REROUTED._replace(cue=Cue.JOURNEY, partner=Cue.CHANGED),
    REROUTED,
    CHECK_IN,
    UNDELIVERED._replace(cue=Cue.DELIVERY, partner=Cue.STUCK),
    UNDELIVERED,
    Danger(Kind.NOTIFICATION, "a changed appointment", Cue.APPOINTMENT, Cue.CHANGED),
    APPOINTMENT,
    EXPIRING,
)
DANGERS = SECURITY + DEADLINES
PLAIN_SECURITY = {danger for danger in SECURITY if not (danger.partner or danger.mimicked)}

# Four to eight digits that are no year, and no part of a price, a date, a reference or a telephone number.
_LONE_NUMBER = re.compile(
    r"\d(?<![A-Za-z0-9#$€£+/.,=_]\d)(?<![\d#$€£)][ -]\d)(?<![A-Z]{2}[ -]\d)"
    r"(?:\d{3,7}|\d\d[ -]\d{3})(?![A-Za-z0-9%/@]|[ .,:-]\d| ?[$€£])"
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_IN_AN_ADDRESS = re.compile(r"(?<=[,·•|] )\d{4,5} [A-Z][a-z]")
_BARE = 300  # characters of a mail that holds little but its code
_OTHER_NUMBERS = {Cue.PURCHASE, Cue.PAYMENT, Cue.JOURNEY, Cue.RECEIPT, Cue.PAID, Cue.IDIOM}


def danger_in(found: Found, dangers: tuple[Danger, ...] = DANGERS) -> Danger | None:
    for danger in dangers:
        if (
            danger.cue in found
            and found.keys().isdisjoint(danger.unless)
            and found.states(danger.cue, danger.partner)
        ):
            return danger
    return None


def holds_code(reading: Reading) -> bool:
    """A number that stands alone. With six digits or more in a bare message, it needs no language."""
    text = f"{reading.title}\n{reading.lead}"
    numbers = [
        (found[0], cues_in(text[max(found.start() - NEAR, 0) : found.end() + NEAR]))
        for found in _LONE_NUMBER.finditer(text)
        if not (_YEAR.fullmatch(found[0]) or _IN_AN_ADDRESS.match(text, found.start()))
    ]
    vouchers = {number for number, around in numbers if pitches(around)}
    for number, around in numbers:
        if Cue.CODE in around and not pitches(around):
            return True
        if number in vouchers or not _OTHER_NUMBERS.isdisjoint(around):
            continue
        if not reading.impersonal or pitches(reading.subject):
            continue
        if (Cue.CODE_HINT in around or Cue.FLEETING in around) and reading.short:
            return True
        bare = 0 < len(reading.prose) < _BARE and Cue.SERVICE not in reading.subject
        bare &= Cue.SERVICE not in around or reading.lead.startswith(number)
        if bare and sum(map(str.isdigit, number)) >= 6 and _OTHER_NUMBERS.isdisjoint(reading.subject):
            return True
    return False
