"""The kinds of mail that reading habits suggest setting aside, with examples."""

from collections.abc import Sequence
from dataclasses import dataclass

from mailimmune.policy.assessment import Suggestion
from mailimmune.reports.wording import subject_of
from mailimmune.store.database import Store
from mailimmune.text import printable

_EXAMPLES = 3


@dataclass(frozen=True)
class Proposal:
    key: str
    description: str
    count: int
    examples: list[str]


def proposals(suggestions: Sequence[Suggestion], store: Store) -> list[Proposal]:
    messages = store.messages.get(origin for suggestion in suggestions for origin in suggestion.examples)

    def examples(origins: Sequence[int]) -> list[str]:
        named = [message for origin in origins if (message := messages.get(origin)) and message.named_at]
        return [printable(f"{message.sender}: {subject_of(message)}") for message in named[:_EXAMPLES]]

    return [Proposal(s.key, printable(s.description), s.count, examples(s.examples)) for s in suggestions]
