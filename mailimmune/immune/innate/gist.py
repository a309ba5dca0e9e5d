"""Short notices in everyday words. Each is about one event, so its cues need not stand together."""

from math import inf

from mailimmune.immune.innate.cues import EVENTS, OWN_AFFAIRS, Cue, Role
from mailimmune.immune.innate.reading import Reading
from mailimmune.immune.innate.selling import SALES_TALK, pitches, sells
from mailimmune.immune.innate.urgency import (
    ALERT,
    APPOINTMENT,
    CHECK_IN,
    DUE,
    EXPIRING,
    FAILED,
    PROBLEM,
    REROUTED,
    SIGN_IN,
    UNDELIVERED,
    Danger,
)

_BOUGHT = {Cue.PAYMENT, Cue.PURCHASE}
_DONE = {Cue.BOOKED, Cue.CARRIAGE, Cue.PAID, Cue.PAPERWORK, Cue.RECEIPT, Cue.SETTLED}

# A danger is implied by a cue together with any of its partners, unless one of the last set occurs.
_Rules = tuple[tuple[Danger, Cue, set[Cue], set[Cue]], ...]
_IMPLIED: _Rules = (
    (ALERT, Cue.SAFETY, {Cue.ACCOUNT, Cue.DEVICE, Cue.LOGIN, Cue.PASSWORD, Cue.PAYMENT, Cue.UNUSUAL}, set()),
    (ALERT, Cue.UNUSUAL, {Cue.ACCOUNT, Cue.LOGIN, Cue.PASSWORD}, set()),
    (ALERT, Cue.UNUSUAL, {Cue.PAYMENT}, {Cue.FAILED, Cue.STUCK}),
    (ALERT, Cue.DEVICE, {Cue.ACCOUNT, Cue.LOGIN, Cue.UNUSUAL}, _BOUGHT),
    (SIGN_IN, Cue.APPROVE, {Cue.ACCOUNT, Cue.ADDRESS, Cue.LINK, Cue.LOGIN, Cue.PASSWORD}, _BOUGHT),
    (SIGN_IN, Cue.LINK, {Cue.ENTRY, Cue.FLEETING, Cue.LOGIN, Cue.PASSWORD, Cue.SAFETY}, set()),
    (SIGN_IN, Cue.FLEETING, {Cue.LOGIN, Cue.PASSWORD, Cue.SAFETY}, set()),
    (SIGN_IN, Cue.PASSWORD, {Cue.RESET}, set()),
    (REROUTED, Cue.JOURNEY, {Cue.CHANGED, Cue.TROUBLE}, set()),
    (UNDELIVERED, Cue.DELIVERY, {Cue.STUCK}, set()),
    (FAILED, Cue.PAYMENT, {Cue.ACT, Cue.FAILED, Cue.TROUBLE}, set()),
    (DUE, Cue.PAYMENT, {Cue.DUE}, {Cue.SETTLED}),
    (DUE, Cue.PAY, {Cue.AMOUNT, Cue.DEADLINE}, {Cue.SETTLED}),
    (UNDELIVERED, Cue.DELIVERY, {Cue.ACT, Cue.FAILED, Cue.TROUBLE}, set()),
    (UNDELIVERED, Cue.CARRIAGE, {Cue.ACT, Cue.STUCK, Cue.TROUBLE}, set()),
    (CHECK_IN, Cue.JOURNEY, {Cue.ACT}, set()),
    (APPOINTMENT, Cue.APPOINTMENT, {Cue.ACT, Cue.CHANGED, Cue.SOON, Cue.TROUBLE}, set()),
    (EXPIRING, Cue.RENEWABLE, {Cue.EXPIRING}, set()),
    (PROBLEM, Cue.ACT, {Cue.CHANGED, Cue.DEADLINE, Cue.FAILED, Cue.TROUBLE}, set()),
)
# What is not written to record something is written because something is to be done.
_SUSPECTED: _Rules = (
    (DUE, Cue.PAYMENT, {Cue.DEADLINE, Cue.SOON}, {Cue.CARRIAGE, Cue.DELIVERY, Cue.PAID, Cue.SETTLED}),
    (REROUTED, Cue.CLOCK, {Cue.CHANGED, Cue.JOURNEY}, {*_DONE, Cue.SERVICE}),
    (PROBLEM, Cue.STUCK, {Cue.CHANGED, Cue.DEADLINE, Cue.PURCHASE}, _DONE),
    (UNDELIVERED, Cue.DELIVERY, {Cue.DEADLINE}, {Cue.PAID, Cue.PROGRESS, Cue.RECEIPT}),
    (CHECK_IN, Cue.JOURNEY, {Cue.SOON}, set()),
    (APPOINTMENT, Cue.CLOCK, {Cue.APPOINTMENT, Cue.SOON}, _DONE),
)

_TRADE = {*_BOUGHT, Cue.BOOKED, Cue.CARRIAGE, Cue.DELIVERY}
_RECORDS = (
    {Cue.PAID, Cue.PAYMENT},
    {Cue.AMOUNT, Cue.PROGRESS},
    {Cue.PURCHASE, Cue.PROGRESS},
    {Cue.CARRIAGE},
    {Cue.BOOKED},
)
_NEWS = (Cue.BOOKED, Cue.CARRIAGE, Cue.PAID)
_TALE = 2  # words of storytelling


def is_about_one_event(reading: Reading) -> bool:
    if reading.origin.tracker or pitches(reading.subject):
        return False
    if not (reading.impersonal and (reading.addresses_the_user or _is_bare_receipt(reading))):
        return False
    if reading.brief and _warns_before_it_sells(reading):
        return True  # whatever its form
    if sells(reading):
        return reading.brief and _comes_to_the_point_first(reading)
    if reading.mailshot and not reading.referenced:
        return not _tells(reading) and (Cue.YOURS in reading.gist or not reading.gist.isdisjoint(OWN_AFFAIRS))
    return True


def danger_implied(reading: Reading) -> Danger | None:
    return _first(_IMPLIED + _SUSPECTED, reading.gist)


def records_a_purchase(reading: Reading) -> bool:
    """With a reference, or in a few sentences without a footer, one word of trade is enough."""
    gist = reading.gist
    if Cue.SERVICE in reading.subject and Cue.AMOUNT not in gist:
        return False
    if reading.referenced:
        return Cue.PROGRESS in gist or not gist.isdisjoint(_TRADE)
    plain = reading.brief and not (reading.mailshot or _tells(reading))
    if plain and Role.INSTITUTION not in reading.origin.roles:
        return not gist.isdisjoint(_TRADE)
    return any(record <= gist for record in _RECORDS)


def _first(rules: _Rules, gist: set[Cue]) -> Danger | None:
    for danger, cue, partners, unless in rules:
        if cue in gist and not gist.isdisjoint(partners) and gist.isdisjoint(unless):
            return danger
    return None


def _is_bare_receipt(reading: Reading) -> bool:
    """Publishers take money too."""
    if not reading.brief or reading.mailshot or _tells(reading):
        return False
    return Cue.AMOUNT in reading.gist and (Cue.PAID in reading.gist or reading.referenced)


def _warns_before_it_sells(reading: Reading) -> bool:
    subject, opening = reading.subject, reading.opening
    if Cue.PITCH in subject or _tells(reading):
        return False
    advertisement = opening.first(*SALES_TALK)
    advertised = {cue for cue in opening if cue not in subject and opening.first(cue) >= advertisement}
    if advertisement < inf and Cue.PAYMENT not in subject and Cue.PAYMENT not in opening:  # only a price
        advertised.add(Cue.PAYMENT)
    return bool(_first(_IMPLIED, reading.gist - advertised))


def _comes_to_the_point_first(reading: Reading) -> bool:
    """Notices carry advertisements too, but after their news."""
    if Cue.PITCH not in reading.subject and not reading.subject.keys().isdisjoint(_NEWS):
        return True
    opening = reading.opening
    advertisement = opening.first(*SALES_TALK)
    if reading.mailshot:
        return not _tells(reading) and opening.first(*_NEWS) < advertisement < inf
    happened = not reading.gist.isdisjoint((*EVENTS, Cue.CLOCK))
    return happened and opening.first(*EVENTS, Cue.JOURNEY, Cue.ORDER) < advertisement


def _tells(reading: Reading) -> bool:
    return reading.opening.variety(Cue.STORY) >= _TALE
