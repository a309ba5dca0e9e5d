"""Where one message goes, and why: rules, safeguards, drags, the cells, reading, and last its kind."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from math import log
from typing import Literal

from mailimmune.durations import spoken_date
from mailimmune.immune.innate.kinds import Kind, Nature
from mailimmune.mail.addresses import canonical_address
from mailimmune.mail.message import Envelope
from mailimmune.policy.lessons import INBOX, LATER, Assessment
from mailimmune.policy.standing import UNWANTED_KINDS, Standing
from mailimmune.policy.streams import GROUPS, Group

# Log odds that a stream is unwanted, before anything is known about it, and those at which it is set aside.
_PRIORS = {
    **dict.fromkeys(UNWANTED_KINDS, log(13)),
    **dict.fromkeys((Kind.NEWSLETTER, Kind.LIST), 0.0),
    Kind.NOTIFICATION: -1.0,
    Kind.RECEIPT: -2.0,
}
_SURE = log(6)
_LIKE_A_DRAGGED_TOPIC = 0.45  # the lead that makes a person's message one of those that the user filed

_KIND_WORDS = {
    Kind.PERSON: "mail from a person",
    Kind.CALENDAR: "an invitation",
    Kind.SECURITY: "a security message",
    Kind.LIST: "a list's post",
    Kind.SOCIAL: "a social network's update",
}


class Ground(StrEnum):
    """What decided."""

    RULE = "rule"
    SAFEGUARD = "safeguard"
    DRAG = "drag"
    CELLS = "cells"
    READING = "reading"
    KIND = "kind"


@dataclass(frozen=True, slots=True)
class Rule:
    """From the config, or from `keep` and `aside`."""

    kind: Literal["sender", "domain", "list"]
    value: str
    destination: str | None  # None keeps it in the inbox
    given_at: float = 0  # by a command; a later drag then overrules it
    spares_receipts: bool = False
    spares_nothing: bool = False

    def matches(self, envelope: Envelope) -> bool:
        value = self.value.rpartition("<")[2].strip(">@*. ")
        if self.kind == "list":
            return envelope.list_id == canonical_address(value.replace("@", "."))
        if self.kind == "domain":
            return envelope.sender.endswith((f"@{canonical_address(value)}", f".{canonical_address(value)}"))
        return envelope.sender == canonical_address(value)


@dataclass(frozen=True, slots=True)
class Policy:
    rules: tuple[Rule, ...] = ()
    instructions: tuple[Rule, ...] = ()  # the newest first
    file_when_read: frozenset[str] = frozenset()
    later: str = LATER
    piles: frozenset[str] = frozenset()  # other folders that mail is set aside in
    kinds: Mapping[Kind, str] = field(default_factory=dict)  # from the config; INBOX is "stay"

    def sets_aside(self, folder: str | None) -> bool:
        return folder == self.later or folder in self.piles


@dataclass(frozen=True, slots=True)
class Facts:
    envelope: Envelope
    nature: Nature
    assessment: Assessment = field(default_factory=Assessment)
    standing: Standing = field(default_factory=Standing)
    flagged: bool = False
    answered: bool = False
    in_own_thread: bool = False
    from_correspondent: bool = False
    fresh: bool = True


@dataclass(frozen=True, slots=True)
class Decision:
    destination: str | None
    reason: str
    ground: Ground
    when_read: bool = False


def decide(facts: Facts, policy: Policy) -> Decision:
    if rule := next((rule for rule in policy.rules if rule.matches(facts.envelope)), None):
        decision = Decision(
            rule.destination, f"your rule for the {rule.kind} {rule.value} says so", Ground.RULE
        )
        safeguard = "it is flagged" if facts.flagged else None
    elif instruction := _instruction(facts, policy):
        asked = (
            "never see" if instruction.spares_nothing else "set aside" if instruction.destination else "keep"
        )
        reason = f"you asked on {spoken_date(instruction.given_at)} to {asked} mail from {instruction.value}"
        decision = Decision(instruction.destination, reason, Ground.RULE)
        is_guarded = facts.flagged or not instruction.spares_nothing
        safeguard = _safeguard(replace(facts, from_correspondent=False)) if is_guarded else None
    else:
        safeguard = _safeguard(facts)
        move = (None if safeguard else _setting_aside(facts, policy)) or _filing(facts, policy)
        decision = move or Decision(None, safeguard or _why_it_stays(facts, policy), Ground.KIND)
    if safeguard and policy.sets_aside(decision.destination):
        return Decision(None, safeguard, Ground.SAFEGUARD)
    if safeguard and (decision.destination or decision.ground is Ground.KIND):
        return Decision(decision.destination, safeguard, Ground.SAFEGUARD, decision.destination is not None)
    is_filed = decision.destination is not None and not policy.sets_aside(decision.destination)
    may_be_urgent = is_filed and _is_doubtful(facts) and decision.ground is not Ground.RULE
    return replace(decision, when_read=may_be_urgent or decision.destination in policy.file_when_read)


def _instruction(facts: Facts, policy: Policy) -> Rule | None:
    rule = next((rule for rule in policy.instructions if rule.matches(facts.envelope)), None)
    if rule is None or rule.given_at < facts.standing.settled_at:
        return None
    kind = facts.nature.kind
    spared = kind in (Kind.SECURITY, Kind.CALENDAR) or (kind is Kind.RECEIPT and rule.spares_receipts)
    return None if rule.destination and spared and not rule.spares_nothing else rule


def _safeguard(facts: Facts) -> str | None:
    """Why it must not be set aside, and may be filed only once it is read."""
    if facts.flagged:
        return "it is flagged"
    if facts.answered:
        return "you have answered it"
    if facts.fresh and facts.nature.urgent:
        return facts.nature.urgent
    if facts.in_own_thread:
        return "it is a reply in one of your own threads"
    return "you have written to its sender" if facts.from_correspondent else None


def _is_doubtful(facts: Facts) -> bool:
    """What a shop or a bank sends that is neither an offer nor a receipt may be urgent in other words."""
    return facts.nature.kind is Kind.NOTIFICATION and facts.standing.sends_receipts


def _setting_aside(facts: Facts, policy: Policy) -> Decision | None:
    kind, assessment, standing = facts.nature.kind, facts.assessment, facts.standing
    if kind in (Kind.SECURITY, Kind.CALENDAR) and not policy.sets_aside(policy.kinds.get(kind)):
        return None
    if _is_doubtful(facts) and facts.nature.bulk:
        return None
    if standing.settled:
        return _by_drag(facts) if policy.sets_aside(standing.settled) else None
    configured = policy.kinds.get(kind)
    if configured and configured not in (INBOX, policy.later if kind in UNWANTED_KINDS else INBOX):
        return _by_config(kind, configured) if policy.sets_aside(configured) else None

    # A shop's receipts are much like its offers, and a newsletter that is read is like one that is not.
    misleads = GROUPS[kind] is Group.TRANSACTIONAL or _is_doubtful(facts)
    misleads |= standing.is_read and kind is not Kind.LIST
    if assessment.set_aside and not misleads:
        return Decision(policy.later, _why_the_cells_say_so(assessment), Ground.CELLS)
    if assessment.unheeded and kind in (Kind.PERSON, Kind.NEWSLETTER) and not (configured or standing.judged):
        return Decision(
            policy.later, "it is from a stranger, and like mail that you leave unread", Ground.CELLS
        )
    if kind in (Kind.NEWSLETTER, *UNWANTED_KINDS) and standing.usual_kind:
        kind = standing.usual_kind
    if (
        INBOX in (configured, policy.kinds.get(kind))
        or standing.usual_topic
        or kind not in _PRIORS
        or _is_doubtful(facts)
    ):
        return None
    prior = 0 if standing.kind_is_wanted or assessment.favoured else _PRIORS[kind]
    # Many write to a list, so the posts that were set aside may be its spam.
    is_unlike_those = kind is Kind.LIST and standing.found_in_later and assessment.habit_score < 0
    if prior + standing.evidence < _SURE or is_unlike_those:
        return None
    return Decision(
        policy.later, _with_reading(kind, standing), Ground.KIND if prior >= _SURE else Ground.READING
    )


def _filing(facts: Facts, policy: Policy) -> Decision | None:
    kind, assessment, standing = facts.nature.kind, facts.assessment, facts.standing
    dragged_to = (
        None if standing.settled == INBOX or policy.sets_aside(standing.settled) else standing.settled
    )
    by_many_hands = kind in (Kind.PERSON, Kind.LIST)
    is_alike = assessment.topic == dragged_to and assessment.topic_score > _LIKE_A_DRAGGED_TOPIC
    if dragged_to and (is_alike or not (by_many_hands or standing.many_topics)):
        return _by_drag(facts)
    if standing.never_filed and not by_many_hands:
        return None
    # Topics are learned from wanted mail, so the cells cannot tell a shop's offer from its receipt.
    if assessment.file and assessment.topic and (kind not in UNWANTED_KINDS or standing.usual_topic):
        return Decision(assessment.topic, f"it is like mail in {assessment.topic}", Ground.CELLS)
    if standing.usual_topic and not by_many_hands:
        return Decision(
            standing.usual_topic, f"you keep this sender's mail in {standing.usual_topic}", Ground.READING
        )
    configured = policy.kinds.get(kind, INBOX)
    return None if configured == INBOX or policy.sets_aside(configured) else _by_config(kind, configured)


def _by_drag(facts: Facts) -> Decision:
    return Decision(facts.standing.settled, _dragged(facts), Ground.DRAG)


def _by_config(kind: Kind, folder: str) -> Decision:
    return Decision(folder, f"{kind_words(kind)}, which your config sends to {folder}", Ground.RULE)


def _dragged(facts: Facts) -> str:
    what, standing = "list" if facts.nature.kind is Kind.LIST else "sender", facts.standing
    where = "the inbox" if standing.settled == INBOX else standing.settled
    return f"you moved this {what} to {where} on {spoken_date(standing.settled_at)}"


def _why_the_cells_say_so(assessment: Assessment) -> str:
    if assessment.suggestion:
        return f"you accepted the suggestion to set aside {assessment.suggestion}"
    if assessment.precedent == LATER:
        return "it is much like a message that you set aside yourself"
    return "it is like mail that you set aside"


def _why_it_stays(facts: Facts, policy: Policy) -> str:
    kind, standing = facts.nature.kind, facts.standing
    if standing.settled == INBOX:
        return _dragged(facts)
    if kind in UNWANTED_KINDS and policy.kinds.get(kind) == INBOX:
        return f"{kind_words(kind)}, which your config keeps in the inbox"
    if (
        kind in UNWANTED_KINDS
        and not standing.is_read
        and (standing.kind_is_wanted or facts.assessment.favoured)
    ):
        return f"{kind_words(kind)}, but you keep others like it"
    return _with_reading(kind, standing) if GROUPS[kind] in (Group.MASS, Group.NOTICES) else kind_words(kind)


def _with_reading(kind: Kind, standing: Standing) -> str:
    if standing.found_in_later:
        return (
            f"{kind_words(kind)}, and {standing.found_in_later} of its last {standing.judged} were set aside"
        )
    opened = f", and you opened {standing.read} of its last {standing.judged}" if standing.judged else ""
    return kind_words(kind) + opened


def kind_words(kind: Kind) -> str:
    return _KIND_WORDS.get(kind, f"a {kind}")
