"""Where one message goes: the user's rules first, then the safeguards, then the engine."""

from dataclasses import dataclass
from typing import Literal

from mailimmune.mail.message import Envelope, Mail
from mailimmune.policy.lessons import INBOX, LATER, Assessment
from mailimmune.policy.perishable import perishable_kind


@dataclass(frozen=True, slots=True)
class Rule:
    kind: Literal["sender", "domain", "list"]
    value: str
    destination: str | None  # None keeps it in the inbox

    def matches(self, envelope: Envelope) -> bool:
        value = self.value.lower().rpartition("<")[2].strip(">@*. ")
        if self.kind == "domain":
            return envelope.sender.endswith((f"@{value}", f".{value}"))
        if self.kind == "list":
            return envelope.list_id.lower() == value.replace("@", ".")
        return envelope.sender == value


@dataclass(frozen=True, slots=True)
class Policy:
    rules: tuple[Rule, ...] = ()
    file_when_read: frozenset[str] = frozenset()
    later: str = LATER


@dataclass(frozen=True, slots=True)
class Circumstances:
    flagged: bool = False
    in_own_thread: bool = False
    from_correspondent: bool = False
    sender_set_aside: bool = False  # by the user, since they last wrote to that sender
    fresh: bool = True


@dataclass(frozen=True, slots=True)
class Decision:
    destination: str | None
    reason: str
    when_read: bool = False
    by_engine: bool = False


def decide(
    mail: Mail,
    assessment: Assessment,
    circumstances: Circumstances = Circumstances(),
    policy: Policy = Policy(),
) -> Decision:
    if rule := next((rule for rule in policy.rules if rule.matches(mail.envelope)), None):
        return _by_rule(rule, circumstances, policy)

    topic = assessment.topic if assessment.file and assessment.topic != INBOX else None
    if safeguard := _safeguard(mail, circumstances):
        return Decision(topic, safeguard, when_read=topic is not None)
    if assessment.set_aside:
        return Decision(policy.later, _why_set_aside(assessment), by_engine=True)
    if topic:
        return Decision(topic, f"it is like mail in {topic}", topic in policy.file_when_read, by_engine=True)
    if assessment.precedent == INBOX:
        return Decision(None, "it is like a message that you moved to the inbox", by_engine=True)
    return Decision(None, "it is not clearly like mail that you set aside or file", by_engine=True)


def _why_set_aside(assessment: Assessment) -> str:
    if assessment.kind:
        return f"you accepted the suggestion to set aside {assessment.kind}"
    if assessment.precedent == LATER:
        return "it is much like a message that you set aside yourself"
    return "it is like mail that you set aside"


def _by_rule(rule: Rule, circumstances: Circumstances, policy: Policy) -> Decision:
    if circumstances.flagged and rule.destination == policy.later:
        return Decision(None, "it is flagged")
    waits = circumstances.flagged or rule.destination in policy.file_when_read
    reason = f"your rule for the {rule.kind} {rule.value} says so"
    return Decision(rule.destination, reason, when_read=waits and rule.destination is not None)


def _safeguard(mail: Mail, circumstances: Circumstances) -> str | None:
    if circumstances.flagged:
        return "it is flagged"
    if not circumstances.sender_set_aside:
        if circumstances.in_own_thread:
            return "it is a reply in one of your own threads"
        if circumstances.from_correspondent:
            return "you have written to its sender"
    if circumstances.fresh and (kind := perishable_kind(mail)):
        return f"it looks like {kind}"
    return None
