"""The doubtful cases: mail that mostly goes unread, and is not being set aside anyway."""

from dataclasses import replace

from mailimmune.immune.innate.kinds import Nature
from mailimmune.model.model import Model
from mailimmune.policy.decision import Facts, Policy, decide
from mailimmune.reports.digest import Proposal
from mailimmune.reports.wording import subject_of
from mailimmune.store.database import Store
from mailimmune.store.records import Message
from mailimmune.sync.standings import Standings
from mailimmune.text import printable


def proposals(model: Model, store: Store, standings: Standings, policy: Policy) -> list[Proposal]:
    def is_open(message: Message) -> bool:
        standing = standings.of(replace(message, id=0))
        if message.kind is None or standing.settled:
            return message.kind is None
        return not decide(
            Facts(message.envelope, Nature(message.kind, bulk=False), standing=standing), policy
        ).destination

    found = []
    for suggestion in model.suggestions():
        messages = store.messages.get(suggestion.examples)
        examples = [messages[origin] for origin in suggestion.examples if origin in messages]
        if not examples or any(map(is_open, examples)):
            lines = [printable(f"{each.sender}: {subject_of(each)}") for each in examples if each.named_at]
            found.append(Proposal(suggestion.key, printable(suggestion.description), suggestion.count, lines))
    return found
