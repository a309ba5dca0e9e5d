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
    mimicked: bool = False  # promotions use these words too
    compensated: bool = False  # the real thing may come with a voucher


CODE = Danger(Kind.SECURITY, "a sign-in code", Cue.CODE)
SIGN_IN = Danger(Kind.SECURITY, "a sign-in request", Cue.SIGN_IN)
ALERT = Danger(Kind.SECURITY, "a security alert", Cue.ALERT)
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
    Danger(Kind.RECEIPT, "a failed payment", Cue.PAYMENT, Cue.FAILED, compensated=True),
    Danger(Kind.RECEIPT, "a payment due", Cue.UNPAID, mimicked=True),
    Danger(Kind.RECEIPT, "a payment due", Cue.PAYMENT, Cue.DUE, mimicked=True),
    Danger(Kind.RECEIPT, "a changed journey", Cue.JOURNEY, Cue.CHANGED, compensated=True),
    Danger(Kind.RECEIPT, "a changed journey", Cue.REROUTED, compensated=True),
    Danger(Kind.RECEIPT, "a check-in", Cue.CHECK_IN),
    Danger(Kind.RECEIPT, "a delivery that needs action", Cue.DELIVERY, Cue.STUCK),
    Danger(Kind.RECEIPT, "a delivery that needs action", Cue.UNDELIVERED),
    Danger(Kind.NOTIFICATION, "a changed appointment", Cue.APPOINTMENT, Cue.CHANGED),
    Danger(Kind.NOTIFICATION, "an appointment", Cue.APPOINTMENT, Cue.SOON, mimicked=True),
    Danger(Kind.NOTIFICATION, "something about to expire", Cue.RENEWABLE, Cue.EXPIRING, mimicked=True),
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
_OTHER_NUMBERS = {Cue.OFFER, Cue.APPEAL, Cue.PURCHASE, Cue.PAYMENT, Cue.JOURNEY, Cue.RECEIPT, Cue.IDIOM}


def danger_in(found: Found, dangers: tuple[Danger, ...] = DANGERS) -> Danger | None:
    for danger in dangers:
        if danger.cue in found and found.states(danger.cue, danger.partner):
            if danger.partner is Cue.DUE and Cue.SETTLED in found:
                continue
            return danger
    return None


def holds_code(reading: Reading) -> bool:
    """A number that stands alone. With six digits in a bare message, it needs no language."""
    text = f"{reading.title}\n{reading.lead}"
    for number in _LONE_NUMBER.finditer(text):
        if _YEAR.fullmatch(number[0]) or _IN_AN_ADDRESS.match(text, number.start()):
            continue
        around = cues_in(text[max(number.start() - NEAR, 0) : number.end() + NEAR])
        if Cue.CODE in around and not pitches(around):
            return True
        if not reading.impersonal or pitches(reading.subject) or not _OTHER_NUMBERS.isdisjoint(around):
            continue
        if Cue.CODE_HINT in around and reading.short:
            return True
        bare = (
            0 < len(reading.prose) < _BARE
            and Cue.SERVICE not in reading.subject
            and Cue.SERVICE not in around
        )
        if bare and len(number[0]) == 6 and _OTHER_NUMBERS.isdisjoint(reading.subject):
            return True
    return False
