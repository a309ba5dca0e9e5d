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
    unless: Cue | None = None
    mimicked: bool = False  # promotions use these words too
    compensated: bool = False  # the real thing may come with a voucher


def _each(danger: Danger, cue: Cue, *partners: Cue) -> list[Danger]:
    return [danger._replace(cue=cue, partner=partner) for partner in partners]


CODE = Danger(Kind.SECURITY, "a sign-in code", Cue.CODE, unless=Cue.BOOKED)
SIGN_IN = Danger(Kind.SECURITY, "a sign-in request", Cue.SIGN_IN)
ALERT = Danger(Kind.SECURITY, "a security alert", Cue.ALERT)
FAILED = Danger(Kind.RECEIPT, "a failed payment", Cue.PAYMENT, Cue.FAILED, compensated=True)
UNPAID = Danger(Kind.RECEIPT, "a payment due", Cue.UNPAID, mimicked=True)
DUE = UNPAID._replace(cue=Cue.PAYMENT, partner=Cue.DUE, unless=Cue.SETTLED)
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
# A brief notice is about one event, so its words need not stand together.
IMPLIED = (
    *_each(ALERT, Cue.SAFETY, Cue.ACCOUNT, Cue.PAYMENT, Cue.PASSWORD, Cue.LOGIN, Cue.UNUSUAL),
    *_each(ALERT, Cue.UNUSUAL, Cue.LOGIN, Cue.ACCOUNT),
    *_each(SIGN_IN, Cue.LINK, Cue.FLEETING, Cue.LOGIN, Cue.PASSWORD, Cue.SAFETY, Cue.ENTRY),
    *_each(SIGN_IN, Cue.FLEETING, Cue.LOGIN, Cue.PASSWORD, Cue.SAFETY),
    *_each(REROUTED, Cue.JOURNEY, Cue.CHANGED, Cue.TROUBLE),
    *_each(UNDELIVERED, Cue.DELIVERY, Cue.STUCK),
    *_each(FAILED, Cue.PAYMENT, Cue.FAILED, Cue.TROUBLE, Cue.ACT),
    DUE,
    *_each(DUE, Cue.PAY, Cue.AMOUNT, Cue.DEADLINE),
    *_each(UNDELIVERED, Cue.CARRIAGE, Cue.STUCK, Cue.TROUBLE, Cue.ACT),
    *_each(CHECK_IN, Cue.JOURNEY, Cue.SOON, Cue.ACT),
    *_each(APPOINTMENT, Cue.APPOINTMENT, Cue.SOON, Cue.CHANGED, Cue.TROUBLE, Cue.ACT),
    *_each(EXPIRING, Cue.RENEWABLE, Cue.EXPIRING),
    *_each(PROBLEM, Cue.TROUBLE, Cue.ACT, Cue.DELIVERY),
    *_each(PROBLEM, Cue.ACT, Cue.DEADLINE, Cue.FAILED, Cue.CHANGED),
)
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
        if danger.cue in found and danger.unless not in found and found.states(danger.cue, danger.partner):
            return danger
    return None


def danger_implied(gist: set[Cue]) -> Danger | None:
    for danger in IMPLIED:
        if danger.cue in gist and danger.partner in gist and danger.unless not in gist:
            return danger
    return None


def holds_code(reading: Reading) -> bool:
    """A number that stands alone. With six digits in a bare message, it needs no language."""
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
        bare = (
            0 < len(reading.prose) < _BARE
            and Cue.SERVICE not in reading.subject
            and Cue.SERVICE not in around
        )
        if bare and sum(map(str.isdigit, number)) == 6 and _OTHER_NUMBERS.isdisjoint(reading.subject):
            return True
    return False
