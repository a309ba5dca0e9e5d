"""Each stream's standing, from the state alone."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from mailimmune.config.schema import Config
from mailimmune.errors import MailimmuneError
from mailimmune.immune.innate.kinds import Kind, Nature
from mailimmune.mail.addresses import canonical_address
from mailimmune.model.model import Model
from mailimmune.policy.decision import Facts, Ground, decide
from mailimmune.policy.lessons import INBOX
from mailimmune.policy.streams import Group
from mailimmune.reports.digest import Proposal
from mailimmune.store.database import Store
from mailimmune.store.records import Message, Outcome
from mailimmune.sync.decide import Acquaintance, policy_of
from mailimmune.sync.folders import stored_layout
from mailimmune.sync.standings import Standings
from mailimmune.sync.suggestions import proposals

_MOST_CANDIDATES = 5


@dataclass(frozen=True)
class StreamRow:
    sender: str
    list_id: str
    kind: Kind
    messages: int
    read: int  # of the `judged`: its latest mail that stayed where the user could see it
    judged: int
    destination: str
    reason: str


def list_streams(config: Config, store: Store, since: float, words: str = "") -> list[StreamRow]:
    """Where each stream's next message would go if it were like its last. The largest first."""
    recent = [
        (m, n) for m, n in store.streams.recent(since) if words.casefold() in f"{m.sender}\n{m.list_id}"
    ]
    messages = [message for message, _ in recent]
    envelopes = [message.envelope for message in messages]
    people, policy = Acquaintance(store, envelopes), policy_of(config, store)
    standings = Standings(store, stored_layout(config, store), time.time())
    verdicts, rows = store.verdicts.of(message.id for message in messages), []
    for (message, count), envelope in zip(recent, envelopes, strict=True):
        kind, standing = message.kind or Kind.PERSON, standings.of(replace(message, id=0))
        nature = Nature(kind, bulk=message.stream_group is Group.MASS)
        facts = Facts(
            envelope, nature, standing=standing, from_correspondent=people.is_correspondent(envelope)
        )
        decision, verdict = decide(facts, policy), verdicts.get(message.id)
        if (
            decision.ground is Ground.KIND
            and verdict
            and verdict.assessment
            and verdict.outcome is Outcome.MOVED
        ):
            decision = decide(replace(facts, assessment=verdict.assessment), policy)
        where = decision.destination or INBOX
        rows.append(
            StreamRow(
                message.sender,
                message.list_id,
                kind,
                count,
                standing.read,
                standing.judged,
                where,
                decision.reason,
            )
        )
    return rows


def stored_proposals(config: Config, store: Store, model: Model) -> list[Proposal]:
    standings = Standings(store, stored_layout(config, store), time.time())
    return proposals(model, store, standings, policy_of(config, store))


def find_sender(store: Store, typed: str) -> tuple[Literal["sender", "domain", "list"], str]:
    """Whether it is a sender, a list or a domain, and which. A word must name just one known sender."""
    value = canonical_address(typed.strip().removeprefix("mailto:").lstrip("*"))
    if "@" in value.strip("@"):
        return "sender", value
    known: Sequence[Message] = [message for message, _ in store.streams.recent(0)]
    if value and any(message.list_id == value for message in known):
        return "list", value
    if "." in value.strip("."):
        return "domain", value.strip("@.")
    matches = sorted({message.sender for message in known if typed.strip().casefold() in message.sender})
    if len(matches) == 1 and typed.strip():
        return "sender", matches[0]
    if matches:
        choice = ", ".join(matches[:_MOST_CANDIDATES]) + ", ..." * (len(matches) > _MOST_CANDIDATES)
        raise MailimmuneError(f"{typed!r} matches several senders: {choice}.", "Give the whole address.")
    raise MailimmuneError(
        f"No known sender matches {typed!r}.", "Give an address or a domain. `mailimmune senders` lists them."
    )
