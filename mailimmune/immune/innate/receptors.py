"""A message's kind and urgency. The receptors are tried in order, and the first that binds decides."""

from mailimmune.immune.innate.cues import EVENTS, Cue, Label, Role
from mailimmune.immune.innate.kinds import Kind, Nature, Verdict
from mailimmune.immune.innate.notices import (
    is_receipt,
    notice_by_gist,
    notice_by_hints,
    notice_by_subject,
    notice_by_text,
)
from mailimmune.immune.innate.origin import HEADER_FIELDS
from mailimmune.immune.innate.reading import Reading
from mailimmune.immune.innate.selling import pitches, sells
from mailimmune.immune.innate.spelling import fold
from mailimmune.immune.innate.urgency import danger_in, holds_code
from mailimmune.mail.message import Mail

__all__ = ["HEADER_FIELDS", "nature_of", "recognise"]

_CHANGES_OF_PLAN = ("CANCEL", "COUNTER", "REPLY")  # RFC 5546, 1.4
_SIGNATURE = 200  # characters


def nature_of(mail: Mail) -> Nature:
    nature: Nature = mail.memo.get("nature") or mail.memo.setdefault("nature", recognise(mail))
    return nature


def recognise(mail: Mail) -> Nature:
    """Also for a Mail without text, which needs only the ENVELOPE_FIELDS and HEADER_FIELDS."""
    reading = Reading(mail)
    verdict = (
        _bounce(reading)
        or _invitation(reading)
        or _conversation(reading)
        or _letter(reading)
        or notice_by_subject(reading)
        or _relayed(reading)
        or notice_by_text(reading)
        or _social(reading)
        or notice_by_gist(reading)
        or _promotion(reading)
        or notice_by_hints(reading)
        or Verdict(_remainder(reading))
    )
    return Nature(verdict.kind, reading.origin.bulk, verdict.urgent)


def _bounce(reading: Reading) -> Verdict | None:
    origin = reading.origin
    if origin.bounce or (not origin.bulk and not origin.individual and Cue.BOUNCE in reading.subject):
        return Verdict(Kind.NOTIFICATION, "a bounce")
    return None


def _invitation(reading: Reading) -> Verdict | None:
    """Tickets and advertised webinars come with calendar files too."""
    origin = reading.origin
    if origin.meeting:
        invited = (
            origin.label is Label.CALENDAR
            or origin.individual
            or reading.mail.calendar_method in _CHANGES_OF_PLAN
            or not (is_receipt(reading) or (origin.bulk and sells(reading)))
        )
    else:
        is_dated = any(character.isdigit() for character in reading.mail.envelope.subject.partition("@")[2])
        invited = origin.label is Label.CALENDAR and (is_dated or not reading.mass)
        invited &= Cue.PURCHASE not in reading.subject
    return Verdict(Kind.CALENDAR, "an invitation") if invited else None


def _conversation(reading: Reading) -> Verdict | None:
    origin = reading.origin
    if origin.discussion:
        return Verdict(Kind.LIST)
    if origin.tracker and origin.label is Label.REPLY:
        return Verdict(Kind.NOTIFICATION)
    # Campaigns write "Re:" too, but they answer nothing.
    if origin.threaded or (origin.label is Label.REPLY and not (origin.machine and reading.mass)):
        return Verdict(Kind.NOTIFICATION if origin.auto_reply or Role.ROBOT in origin.roles else Kind.PERSON)
    return None


def _letter(reading: Reading) -> Verdict | None:
    """One person's own mail, whatever it is about."""
    origin = reading.origin
    if not (origin.individual or _is_typed_at_a_firm(reading)):
        return None
    if origin.machine:
        cold = (
            reading.short and reading.says(Cue.COLD) and not reading.says(Cue.APPEAL) and not origin.platform
        )
        return Verdict(Kind.PERSON) if cold else None
    danger = danger_in(reading.subject)
    return Verdict(Kind.PERSON, danger.reason if danger else "")


def _is_typed_at_a_firm(reading: Reading) -> bool:
    """People with a domain of their own write from hello@ and office@."""
    origin = reading.origin
    if origin.machine or origin.roles - {Role.ROLE} or reading.mass or reading.says(Cue.AUTOMATED):
        return False
    if reading.referenced or is_receipt(reading) or holds_code(reading):
        return False
    if Cue.PERSONAL in reading.opening:
        return True
    signed = origin.first_name in fold(reading.prose[-_SIGNATURE:]).split()[1:]
    return signed and reading.gist.isdisjoint(EVENTS) and not notice_by_text(reading)


def _relayed(reading: Reading) -> Verdict | None:
    """Someone wrote to the user through a network or a marketplace."""
    origin = reading.origin
    if origin.tracker or pitches(reading.subject) or reading.says(Cue.APPEAL):
        return None
    notifier = origin.network or Role.NOTIFIER in origin.roles
    announced = Cue.MESSAGE in reading.subject or (notifier and Cue.MESSAGE in reading.opening)
    return Verdict(Kind.PERSON) if announced or origin.direct_message else None


def _social(reading: Reading) -> Verdict | None:
    origin, subject = reading.origin, reading.subject
    if origin.tracker or not (origin.machine or origin.organisation):
        return None
    if Cue.SOCIAL in subject:
        social = origin.network or not reading.editorial or Cue.YOURS in subject
    elif origin.network:
        social = origin.bulk and not (origin.guard or Cue.SERVICE in subject or pitches(subject))
    else:
        social = Cue.SOCIAL in reading.opening and reading.mass and reading.short and not reading.editorial
    return Verdict(Kind.SOCIAL) if social else None


def _promotion(reading: Reading) -> Verdict | None:
    origin = reading.origin
    if origin.tracker or origin.answers or not reading.impersonal:
        return None
    return Verdict(Kind.PROMOTION) if (reading.mass or not origin.individual) and sells(reading) else None


def _is_service_message(reading: Reading) -> bool:
    origin = reading.origin
    if not reading.short or reading.editorial:
        return False
    if origin.generated or not origin.roles.isdisjoint({Role.NOTIFIER, Role.INSTITUTION}):
        return True
    if reading.brief and not reading.mailshot and Cue.YOURS in reading.subject:
        return Cue.HEADLINE not in reading.subject
    told = Cue.STORY in reading.opening or Cue.EDITORIAL in reading.opening
    return not told and (reading.referenced or Cue.SERVICE in reading.opening or reading.says(Cue.AUTOMATED))


def _remainder(reading: Reading) -> Kind:
    origin = reading.origin
    if origin.tracker or origin.auto_reply:
        return Kind.NOTIFICATION
    if reading.mass:
        service = Cue.SERVICE in reading.subject and not origin.platform
        return Kind.NOTIFICATION if service or _is_service_message(reading) else Kind.NEWSLETTER
    if not reading.impersonal or (origin.individual and Cue.SERVICE not in reading.subject):
        return Kind.PERSON
    return Kind.NEWSLETTER if reading.editorial and Cue.SERVICE not in reading.subject else Kind.NOTIFICATION
