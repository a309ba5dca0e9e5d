"""Mail about the user's own accounts, money, journeys and parcels, as against articles and offers."""

from mailimmune.immune.innate.cues import Cue, Role
from mailimmune.immune.innate.gist import danger_implied, is_about_one_event, records_a_purchase
from mailimmune.immune.innate.kinds import Kind, Verdict
from mailimmune.immune.innate.reading import Reading
from mailimmune.immune.innate.selling import SALES_TALK, pitches, sells
from mailimmune.immune.innate.urgency import (
    ALERT,
    CODE,
    DEADLINES,
    PLAIN_SECURITY,
    SIGN_IN,
    Danger,
    danger_in,
    holds_code,
)

# Of schema.org, as Gmail documents them.
_RECEIPT_TYPES = {"Order", "Invoice", "ParcelDelivery"} | {
    f"{what}Reservation"
    for what in ("Bus", "Event", "Flight", "FoodEstablishment", "Lodging", "RentalCar", "Train")
}
_TERSE = 3  # words in a subject such as "Refund issued"


def notice_by_subject(reading: Reading) -> Verdict | None:
    subject = reading.subject
    danger = danger_in(subject)
    if not _RECEIPT_TYPES.isdisjoint(reading.mail.schema_types):
        return _warning(danger) if danger else _receipt(reading)
    if not (danger or is_receipt(reading)) or not _concerns_the_user(reading):
        return None
    if danger and not _is_lure(danger, reading):
        return _warning(danger)
    return _receipt(reading) if is_receipt(reading) and not _poses_as_a_receipt(reading) else None


def notice_by_text(reading: Reading) -> Verdict | None:
    if holds_code(reading):
        return _warning(CODE)
    if not reading.impersonal or pitches(reading.subject):
        return None
    if reading.mass and not reading.addresses_the_user:
        return None
    opening = reading.opening
    advertises = pitches(opening) and sells(reading)
    if (danger := danger_in(opening)) and (not advertises or _outweighs_an_offer(danger, reading)):
        return _warning(danger)
    # A shop's menu of offers is on its receipts too.
    of_a_purchase = reading.subject.states(Cue.PURCHASE, Cue.YOURS) or opening.variety(Cue.RECEIPT) > 1
    return _receipt(reading) if Cue.RECEIPT in opening and (of_a_purchase or not advertises) else None


def notice_by_gist(reading: Reading) -> Verdict | None:
    if not is_about_one_event(reading):
        return None
    if danger := danger_implied(reading):
        return _warning(danger)
    return _receipt(reading) if records_a_purchase(reading) else None


def notice_by_hints(reading: Reading) -> Verdict | None:
    """For mail that has been found not to sell."""
    subject, origin = reading.subject, reading.origin
    if not reading.impersonal or (reading.mass and reading.editorial):
        return None
    if Cue.ENTRY in subject and reading.short:
        return _warning(SIGN_IN)
    if origin.guard and Cue.SERVICE not in subject:
        return _warning(ALERT)
    if Role.TILL in origin.roles or Cue.RECEIPT in reading.opening or subject.states(Cue.PURCHASE, Cue.YOURS):
        return _receipt(reading)
    names_one = Cue.PAPERWORK in subject or subject.states(Cue.PURCHASE, Cue.PROGRESS)
    return _receipt(reading) if names_one and (reading.short or not reading.mass) else None


def is_receipt(reading: Reading) -> bool:
    subject = reading.subject
    if Cue.RECEIPT in subject:
        return True
    if Cue.PURCHASE not in subject or Cue.SERVICE in subject or pitches(subject):
        return False
    if reading.numbered or subject.states(Cue.PAPERWORK, Cue.YOURS):
        return True
    if Cue.PITCH in subject:
        return False
    plain = Cue.YOURS in subject or len(reading.title.split()) <= _TERSE
    return Cue.ORDER in subject or (plain and subject.states(Cue.PURCHASE, Cue.PROGRESS))


def _concerns_the_user(reading: Reading) -> bool:
    """Newsletters also write of passwords and cancelled flights."""
    if not reading.origin.bulk:
        return True
    subject = reading.subject
    if Cue.HEADLINE in subject and Cue.RECEIPT not in subject:
        return False
    if reading.editorial:
        return Cue.YOURS in subject and reading.short
    return (
        Cue.YOURS in subject
        or reading.numbered
        or not reading.origin.roles.isdisjoint({Role.NOTIFIER, Role.GUARD, Role.TILL})
        or reading.addresses_the_user
    )


def _poses_as_a_receipt(reading: Reading) -> bool:
    """As "Your order is waiting" does, of a basket that was never paid for."""
    if Cue.RECEIPT in reading.subject or reading.referenced or not reading.mailshot:
        return False
    proofs = {Cue.RECEIPT, Cue.PAID, Cue.CARRIAGE, Cue.BOOKED, Cue.TROUBLE}
    if reading.subject.states(Cue.PURCHASE, Cue.PROGRESS) or Cue.PAPERWORK in reading.subject:
        return False
    return proofs.isdisjoint(reading.gist) and pitches(reading.opening) and sells(reading)


def _outweighs_an_offer(danger: Danger, reading: Reading) -> bool:
    """Airlines and carriers advertise too, but after their news."""
    opening, is_plain = reading.opening, not (danger.partner or danger.mimicked)
    return danger in PLAIN_SECURITY or (is_plain and opening.first(danger.cue) < opening.first(*SALES_TALK))


def _is_lure(danger: Danger, reading: Reading) -> bool:
    if pitches(reading.subject):
        return not (danger.compensated and Cue.YOURS in reading.subject)
    return danger.mimicked and (pitches(reading.opening) or reading.says(Cue.APPEAL)) and sells(reading)


def _warning(danger: Danger) -> Verdict:
    return Verdict(danger.kind, danger.reason)


def _receipt(reading: Reading) -> Verdict:
    danger = danger_in(reading.opening, DEADLINES)
    if not danger and reading.short and (implied := danger_implied(reading)):
        danger = implied if implied.kind is Kind.RECEIPT else None
    return Verdict(Kind.RECEIPT, danger.reason if danger else "")
