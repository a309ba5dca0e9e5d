"""Gather the facts about mail in the inbox, and have the policy decide on them."""

import logging
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace

from mailimmune.config.schema import Config
from mailimmune.durations import DAY
from mailimmune.immune.innate.receptors import nature_of
from mailimmune.mail.addresses import canonical_address
from mailimmune.mail.message import Envelope, Mail
from mailimmune.model.model import Model
from mailimmune.policy.decision import Facts, Ground, Policy, Rule, decide
from mailimmune.policy.flags import Flags
from mailimmune.policy.layout import Layout
from mailimmune.policy.lessons import INBOX, LATER, Evidence
from mailimmune.policy.piles import NEVER
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store
from mailimmune.store.index import Relation
from mailimmune.store.records import Message, Outcome, Placement, Verdict
from mailimmune.sync.fetch import Fetched, parse_all
from mailimmune.sync.folders import stored_layout
from mailimmune.sync.standings import Standings

log = logging.getLogger(__name__)

NOT_ASSESSED = "it could not be assessed"
_SPECIMEN = b"From: news@example.org\nSubject: Hello\nContent-Type: text/html\n\n<p>Hello</p>"
_FRESH = 7 * DAY  # how long a bill, a journey or an invitation may still be ahead


class Acquaintance:
    """Whom the user has written to, and in which threads, among the senders of some mail."""

    def __init__(self, store: Store, envelopes: Collection[Envelope]) -> None:
        self._known = store.relations.of({text for e in envelopes for text in (e.sender, *e.references)})

    def is_correspondent(self, envelope: Envelope) -> bool:
        # Anyone can put the user's own address in From, and most users have written to themselves.
        is_credible = not envelope.forged and (envelope.sender, Relation.OWN_ADDRESS) not in self._known
        return is_credible and (envelope.sender, Relation.WRITTEN_TO) in self._known

    def is_in_own_thread(self, envelope: Envelope) -> bool:
        return any((key, Relation.OWN_MESSAGE) in self._known for key in envelope.references)


class Decider:
    """It writes nothing to the store or the server."""

    def __init__(self, config: Config, store: Store, model: Model, standings: Standings, now: float) -> None:
        self._store, self._model, self._standings, self._now = store, model, standings, now
        self._mail_time = store.messages.mail_time(now)
        self._policy = policy_of(config, store)
        self._user = canonical_address(config.imap.user)

    def warm_up(self) -> None:
        """Load the parser, the phrases and the queries now, or the first message would wait for them."""
        self.verdicts([Message("", self._now, INBOX)], {0: []}, parse_all([(0, _SPECIMEN)]))

    def verdicts(
        self, messages: Sequence[Message], placements: Mapping[int, Sequence[Placement]], fetched: Fetched
    ) -> list[Verdict]:
        """One for each message, which also gets its name and its kind."""
        people = Acquaintance(self._store, [mail.envelope for mail in fetched.mail.values()])
        verdicts = []
        for message in messages:
            reason = "the server did not hand it over"
            if message.id in fetched.unreadable:
                envelope, reason = fetched.unreadable[message.id]
                message.name(envelope, self._now)
            elif mail := fetched.mail.get(message.id):
                message.name(mail.envelope, self._now)
                # The first start took old mail to be wanted merely because it was there.
                is_presumed = message.lesson and message.lesson.evidence is Evidence.HISTORY
                try:
                    with self._model.overlooking(message.id) if is_presumed else nullcontext():
                        verdicts.append(self._verdict(message, mail, placements[message.id], people))
                    continue
                except Exception:
                    log.exception("A message could not be assessed, and stays in the inbox.")
                    reason = NOT_ASSESSED
            verdicts.append(Verdict(message.id, self._now, Outcome.KEPT, reason))
        return verdicts

    def _verdict(
        self, message: Message, mail: Mail, copies: Sequence[Placement], people: Acquaintance
    ) -> Verdict:
        envelope, nature, assessment = mail.envelope, nature_of(mail), self._model.assess(mail)
        message.classify(envelope, nature)
        flags = place.flags if (place := message.at_home(copies)) else Flags.NONE
        facts = Facts(
            envelope,
            nature,
            assessment,
            self._standings.of(message),
            flagged=Flags.FLAGGED in flags,
            answered=Flags.ANSWERED in flags,
            in_own_thread=people.is_in_own_thread(envelope),
            from_correspondent=people.is_correspondent(envelope) and envelope.sender != self._user,
            fresh=self._mail_time - message.arrived < _FRESH,
        )
        decision = decide(facts, self._policy)
        if hindrance := hindrance_to(decision.destination, copies, self._standings.layout):
            return Verdict(message.id, self._now, Outcome.KEPT, hindrance, assessment=assessment)
        if decision.destination is None:
            outcome = Outcome.KEPT
        else:
            outcome = Outcome.WAITING if decision.when_read and Flags.SEEN not in flags else Outcome.MOVING
        by_engine = decision.ground in (Ground.CELLS, Ground.READING, Ground.KIND)
        verdict = Verdict(
            message.id, self._now, outcome, decision.reason, decision.destination, by_engine, assessment
        )
        verdict.pressing = bool(nature.urgent or facts.in_own_thread or facts.from_correspondent)
        if decision.ground is Ground.CELLS:
            explanation = self._model.explain(mail, self._policy.sets_aside(decision.destination), assessment)
            verdict.origins, verdict.words = explanation.origins, explanation.words
        return verdict


def hindrance_to(destination: str | None, copies: Sequence[Placement], layout: Layout) -> str | None:
    if destination is None:
        return None
    # A dry run creates no folder.
    missing = destination not in layout.roles and destination not in layout.created
    if missing or destination in layout.unreadable - layout.busy:
        return f"the folder {destination} has gone from the server, or cannot be opened"
    if any(copy.live and copy.folder == destination for copy in copies):
        return f"it is in {destination} already"
    return "you wrote it" if layout.includes_sent(copy.folder for copy in copies) else None


def policy_of(config: Config, store: Store) -> Policy:
    rules = tuple(
        Rule(kind, value, None if rule.folder == INBOX else rule.folder)
        for rule in config.rules
        for kind in ("sender", "domain", "list")
        if (value := getattr(rule, kind))
    )
    layout = stored_layout(config, store)

    def placed(rule: Rule) -> Rule:
        pile = None if rule.destination in (None, LATER) else layout.under_later(str(rule.destination))
        folder = rule.destination and (pile or layout.later)
        return replace(rule, destination=folder, spares_nothing=rule.destination == NEVER)

    instructions = tuple(placed(Rule(**fields)) for fields in store.facts[Fact.INSTRUCTIONS] or ())
    folders = config.folders
    return Policy(
        rules,
        instructions,
        frozenset(folders.file_when_read),
        folders.later,
        layout.piles,
        config.kinds.folders,
    )
