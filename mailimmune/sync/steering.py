"""The user's instructions, by a command, a link or a folder. The caller opens the transaction."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, Literal

from mailimmune.policy.commands import plain
from mailimmune.policy.decision import Rule
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.streams import Group
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store

if TYPE_CHECKING:
    from mailimmune.sync.learner import Learner

Source = tuple[Literal["sender", "domain", "list"], str]


def pause(store: Store, now: float) -> None:
    store.facts[Fact.PAUSED_AT] = now


def resume(store: Store, now: float) -> None:
    facts = store.facts
    if facts[Fact.BRAKE]:
        facts[Fact.BRAKE_RELEASED_AT] = now
    facts[Fact.PAUSED_AT] = facts[Fact.BRAKE] = None
    if (facts[Fact.CLAIM] or {}).get("lost"):
        facts[Fact.CLAIM] = {"resumed": True}


def accept(learner: "Learner", keys: Iterable[str]) -> None:
    learner.model.accept(keys := list(keys))
    learner.store.facts[Fact.ACCEPTED] = sorted({*keys, *(learner.store.facts[Fact.ACCEPTED] or ())})


def instruct(store: Store, source: Source, destination: str | None, now: float) -> Rule:
    """`destination` is LATER, NEVER or UNSUBSCRIBE, and None keeps the mail in the inbox."""
    rule = Rule(*source, destination, now)
    groups = {
        message.stream_group for message, _ in store.streams.recent(0) if rule.matches(message.envelope)
    }
    rule = replace(rule, spares_receipts=not groups or Group.MASS in groups)
    store.facts[Fact.INSTRUCTIONS] = [asdict(rule), *instructions_but(store, rule.value)]
    return rule


def adopt_topic(store: Store, layout: Layout, typed: str) -> str | None:
    """Returns the folder, if there is such a one."""
    folder = next((name for name in layout.folders(Role.OTHER) if plain(name) == plain(typed)), None)
    if folder:
        store.facts[Fact.TOPICS] = [*(store.facts[Fact.TOPICS] or ()), folder]
    return folder


def instructions_but(store: Store, value: str) -> list[dict[str, Any]]:
    return [fields for fields in store.facts[Fact.INSTRUCTIONS] or () if fields["value"] != value]
