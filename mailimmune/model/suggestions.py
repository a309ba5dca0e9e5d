"""Kinds of mail that the user habitually leaves unread."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from mailimmune.model.ledger import Entry
from mailimmune.policy.lessons import Suggestion

STRANGERS = "strangers"

# Ignoring says nothing about someone who opens next to no mail.
LEAST_OPENED = 10
LEAST_OPENED_SHARE = 0.12

LEAST_IGNORED = 5
LEAST_IGNORED_SHARE = 0.85
LEAST_STRANGERS = 10  # senders; fewer are better suggested one by one
LEAST_DOMAIN_SENDERS = 2
CHANCE = 0.02  # how likely such a run of unread mail may be for someone who opens mail at random
MOST_USUAL_SHARE = 0.8  # or those who ignore most mail would wait months for a suggestion
MAILS_PER_REGULAR = 3
EXAMPLES = 3

_DESCRIPTIONS = {
    "list": "mail on the list {}",
    "domain": "mail from anyone at {}",
    "sender": "mail from {}",
    STRANGERS: "mail from strangers that is like what you leave unread",
}


def named_kinds(sender: str, list_id: str) -> list[str]:
    """The keys of the kinds that a message belongs to by its list or sender, the broadest first."""
    names = {"list": list_id.lower(), "domain": sender.partition("@")[2], "sender": sender}
    return [f"{sort}:{name}" for sort, name in names.items() if name]


def describe(key: str) -> str:
    sort, _, name = key.partition(":")
    return _DESCRIPTIONS[sort].format(name)


def suggest(
    entries: Mapping[int, Entry], accepted: Collection[str], stranger_threshold: float
) -> list[Suggestion]:
    """The largest kinds first. Each unread message counts towards one kind only."""
    judged = {
        origin: entry for origin, entry in reversed(list(entries.items())) if entry.opened or entry.ignored
    }
    opened = sum(entry.opened for entry in judged.values())
    if opened < max(LEAST_OPENED, LEAST_OPENED_SHARE * len(judged)):
        return []
    members = defaultdict(list)
    for origin, entry in judged.items():
        for key in named_kinds(entry.sender, entry.list_id):
            members[key].append(origin)
    uncovered = {origin for origin, entry in judged.items() if entry.ignored}
    uncovered.difference_update(*(members.get(key, ()) for key in accepted))
    found: dict[str, list[int]] = {}
    large = (key for key, origins in members.items() if len(origins) >= LEAST_IGNORED)
    for key in sorted(large, key=lambda key: list(_DESCRIPTIONS).index(key.partition(":")[0])):
        unread = [origin for origin in members[key] if origin in uncovered]
        kind = [judged[origin] for origin in members[key]]
        if len(unread) >= LEAST_IGNORED and _is_habit(key, kind, 1 - opened / len(judged)):
            found[key] = unread
            uncovered.difference_update(unread)
    strangers = [
        origin
        for origin, entry in judged.items()
        if origin in uncovered and entry.stranger and entry.habit_score > stranger_threshold
    ]
    if STRANGERS not in accepted and len({judged[origin].sender for origin in strangers}) >= LEAST_STRANGERS:
        found[STRANGERS] = strangers
    kinds = [
        Suggestion(key, describe(key), len(unread), tuple(unread[:EXAMPLES])) for key, unread in found.items()
    ]
    return sorted(kinds, key=lambda kind: (-kind.count, kind.key))


def _is_habit(key: str, kind: list[Entry], usual_share: float) -> bool:
    ignored = sum(entry.ignored for entry in kind)
    if ignored < LEAST_IGNORED_SHARE * len(kind) or min(usual_share, MOST_USUAL_SHARE) ** ignored > CHANCE:
        return False
    senders = len({entry.sender for entry in kind})
    # A domain whose senders each write once is a public provider, and anyone might write from there.
    return not key.startswith("domain:") or LEAST_DOMAIN_SENDERS <= senders <= len(kind) / MAILS_PER_REGULAR
