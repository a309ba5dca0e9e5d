"""A message's kind and urgency. The receptors are tried in order, and the first that binds decides."""

from mailimmune.immune.innate.cues import Cue, Label, Role
from mailimmune.immune.innate.kinds import Kind, Nature
from mailimmune.immune.innate.mailings import is_editorial, sells, staying_kind
from mailimmune.immune.innate.origin import HEADER_FIELDS
from mailimmune.immune.innate.reading import Reading
from mailimmune.immune.innate.urgency import CODE, DEADLINES, SECURITY, danger_in, holds_code
from mailimmune.mail.message import Mail

__all__ = ["HEADER_FIELDS", "recognise"]

Verdict = tuple[Kind, str] | None


def recognise(mail: Mail) -> Nature:
    """Also for a Mail of headers alone, if it has the ENVELOPE_FIELDS and HEADER_FIELDS."""
    reading = Reading(mail)
    for receptor in (_bounce, _invitation, _conversation, _subject_notice, _network, _opening_notice):
        if verdict := receptor(reading):
            return Nature(verdict[0], reading.origin.bulk, verdict[1])
    return Nature(_mailing(reading), reading.origin.bulk)


def _bounce(reading: Reading) -> Verdict:
    origin = reading.origin
    if origin.bounce or (Role.POSTMASTER in origin.roles and not origin.bulk):
        return Kind.NOTIFICATION, "a bounce"
    return None


def _invitation(reading: Reading) -> Verdict:
    origin = reading.origin
    if (origin.meeting and not _is_receipt(reading)) or (origin.label is Label.CALENDAR and not origin.bulk):
        return Kind.CALENDAR, "an invitation"
    return None


def _conversation(reading: Reading) -> Verdict:
    origin = reading.origin
    if origin.discussion:
        return Kind.LIST, ""
    if origin.auto_reply or (origin.tracker and origin.reply):
        return Kind.NOTIFICATION, ""
    if origin.label is Label.REPLY and not origin.bulk:
        return Kind.PERSON, ""
    if not origin.machine and not origin.organisation and not _is_mass(reading):
        if Cue.YOURS in reading.subject and not origin.individual and _subject_notice(reading):
            return None
        return Kind.PERSON, ""
    return None


def _subject_notice(reading: Reading) -> Verdict:
    subject = reading.subject
    if Cue.OFFER in subject and Cue.RECEIPT not in subject:
        return None
    if reading.origin.bulk and (is_editorial(reading) or Cue.HEADLINE in subject):
        return None
    if danger := danger_in(subject, SECURITY + DEADLINES):
        return danger.kind, danger.reason
    if _is_receipt(reading):
        danger = danger_in(reading.opening, DEADLINES)
        return Kind.RECEIPT, danger.reason if danger else ""
    return None


def _is_receipt(reading: Reading) -> bool:
    subject = reading.subject
    return Cue.RECEIPT in subject or subject.states(Cue.PURCHASE, Cue.PROGRESS)


def _network(reading: Reading) -> Verdict:
    if Cue.MESSAGE in reading.subject:
        return Kind.PERSON, ""
    return (Kind.SOCIAL, "") if Cue.SOCIAL in reading.subject else None


def _opening_notice(reading: Reading) -> Verdict:
    if holds_code(reading):
        return CODE.kind, CODE.reason
    if reading.origin.bulk and not reading.short:
        return None
    if danger := danger_in(reading.opening, SECURITY + DEADLINES):
        return danger.kind, danger.reason
    return (Kind.RECEIPT, "") if Cue.RECEIPT in reading.opening or Role.TILL in reading.origin.roles else None


def _is_mass(reading: Reading) -> bool:
    return reading.origin.bulk or Cue.FOOTER in reading.closing or Cue.FOOTER in reading.opening


def _mailing(reading: Reading) -> Kind:
    return Kind.PROMOTION if sells(reading) else staying_kind(reading, _is_mass(reading))
