"""Mail that loses its value within days."""

import re
from typing import NamedTuple

from mailimmune.immune.innate.cues import Cue, Role
from mailimmune.immune.innate.kinds import Kind
from mailimmune.immune.innate.lexicon import NEAR, Found, cues_in
from mailimmune.immune.innate.reading import Reading


class Danger(NamedTuple):
    kind: Kind
    reason: str
    cue: Cue
    partner: Cue | None = None


CODE = Danger(Kind.SECURITY, "a sign-in code", Cue.CODE)
SECURITY = (
    CODE,
    Danger(Kind.SECURITY, "a sign-in request", Cue.SIGN_IN),
    Danger(Kind.SECURITY, "a security alert", Cue.ALERT),
    Danger(Kind.SECURITY, "an address to confirm", Cue.CONFIRM),
    Danger(Kind.SECURITY, "a change of password or sign-in", Cue.PASSWORD, Cue.RESET),
    Danger(Kind.SECURITY, "a security alert", Cue.LOGIN, Cue.UNUSUAL),
)
DEADLINES = (
    Danger(Kind.RECEIPT, "a failed payment", Cue.PAYMENT, Cue.FAILED),
    Danger(Kind.RECEIPT, "a payment due", Cue.UNPAID),
    Danger(Kind.RECEIPT, "a payment due", Cue.PAYMENT, Cue.DUE),
    Danger(Kind.RECEIPT, "a changed journey", Cue.JOURNEY, Cue.CHANGED),
    Danger(Kind.RECEIPT, "a check-in", Cue.CHECK_IN),
    Danger(Kind.RECEIPT, "a delivery that needs action", Cue.DELIVERY, Cue.STUCK),
    Danger(Kind.NOTIFICATION, "a changed appointment", Cue.APPOINTMENT, Cue.CHANGED),
    Danger(Kind.NOTIFICATION, "an appointment", Cue.APPOINTMENT, Cue.SOON),
    Danger(Kind.NOTIFICATION, "something about to expire", Cue.RENEWABLE, Cue.EXPIRING),
)

# Four to eight digits that are no year, and no part of a price, a date, a reference or a telephone number.
_LONE_NUMBER = re.compile(
    r"(?=\d)(?<![A-Za-z0-9#$€£+/.,=_])(?<![\d#$€£)][ -])(?<![A-Z]{2}-)"
    r"(?!(?:19|20)\d\d(?!\d))(?:\d{4,8}|\d{3}[ -]\d{3})(?![A-Za-z0-9%/@]|[ .,:-]\d| ?[$€£])"
)


def danger_in(found: Found, dangers: tuple[Danger, ...]) -> Danger | None:
    for danger in dangers:
        if danger.cue in found and found.states(danger.cue, danger.partner):
            return danger
    return None


def holds_code(reading: Reading) -> bool:
    """A number that stands alone, which needs no language if it has six digits and the mail little else."""
    text = f"{reading.title}\n{reading.lead}"
    number = _LONE_NUMBER.search(text)
    if not number:
        return False
    around = cues_in(text[max(number.start() - NEAR, 0) : number.end() + NEAR])
    if Cue.CODE in around or Role.GUARD in reading.origin.roles:
        return True
    if (
        not around.keys().isdisjoint({Cue.OFFER, Cue.APPEAL, Cue.PURCHASE, Cue.SERVICE, Cue.IDIOM})
        or Cue.OFFER in reading.subject
    ):
        return False
    if Cue.CODE_HINT in around:
        return reading.short
    return (
        len(number[0]) == 6
        and 0 < len(reading.prose) < 300
        and not reading.subject.keys() - {Cue.YOURS, Cue.ENTRY}
    )
