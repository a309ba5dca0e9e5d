"""What was set aside or filed and is still unread, the likeliest mistakes first."""

from collections.abc import Sequence
from dataclasses import dataclass

from mailimmune.policy.flags import Flags
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX
from mailimmune.reports.wording import subject_of
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store
from mailimmune.store.records import Outcome, Verdict
from mailimmune.text import plural, shorten

SCREENFUL = 5  # suggestions
_MOST_LISTED = 200  # of each kind


@dataclass(frozen=True)
class Proposal:
    key: str
    description: str
    count: int
    examples: list[str]


@dataclass(frozen=True)
class Entry:
    folder: str
    sender: str
    subject: str


@dataclass(frozen=True)
class Section:
    count: int
    entries: list[Entry]


@dataclass(frozen=True)
class Digest:
    name: str
    preview: bool
    set_aside: Section
    filed: Section
    suggestions: Sequence[Proposal]
    upgraded: bool = False  # it tells what is new

    @property
    def is_empty(self) -> bool:
        return not (self.set_aside.count or self.filed.count or self.suggestions or self.upgraded)

    @property
    def subject(self) -> str:
        counts = ((self.set_aside.count, "set aside"), (self.filed.count, "filed"))
        parts = [f"{count:,} {'would be ' if self.preview else ''}{verb}" for count, verb in counts if count]
        other = "what is new" if self.upgraded else plural(len(self.suggestions), "suggestion")
        return f"mailimmune digest: {', '.join(parts) or other}"


def gather_digest(
    store: Store, name: str, layout: Layout, since: float, suggestions: Sequence[Proposal]
) -> Digest:
    verdicts = store.verdicts.newest(since=since, outcomes=(Outcome.MOVED, Outcome.PREVIEWED))
    messages = store.messages.get(verdict.message for verdict in verdicts)
    placements = store.placements.of(messages)

    def is_unread_there(verdict: Verdict) -> bool:
        folder = verdict.destination if verdict.outcome is Outcome.MOVED else INBOX
        places = placements.get(verdict.message, ())
        return any(
            place.folder == folder and place.live and Flags.SEEN not in place.flags for place in places
        )

    def is_aside(verdict: Verdict) -> bool:
        return layout.role(verdict.destination) is Role.LATER

    def sureness(verdict: Verdict) -> float:
        if not (verdict.by_engine and verdict.assessment):
            return float("inf")  # the user's own rule
        return verdict.assessment.later_score if is_aside(verdict) else verdict.assessment.topic_score

    def section(chosen: list[Verdict]) -> Section:
        listed = ((verdict.destination or "", messages[verdict.message]) for verdict in chosen[:_MOST_LISTED])
        return Section(
            len(chosen), [Entry(to, shorten(m.sender, 60), shorten(subject_of(m), 120)) for to, m in listed]
        )

    unread = sorted(filter(is_unread_there, verdicts), key=sureness)
    return Digest(
        name,
        preview=bool(unread) and all(verdict.outcome is Outcome.PREVIEWED for verdict in unread),
        set_aside=section([verdict for verdict in unread if is_aside(verdict)]),
        filed=section([verdict for verdict in unread if not is_aside(verdict)]),
        suggestions=suggestions[:SCREENFUL],
        upgraded=bool(store.facts[Fact.UPGRADED]),
    )
