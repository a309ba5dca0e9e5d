"""Gather the facts about mail in the inbox, and have the policy decide on them."""

import logging
from collections.abc import Mapping, Sequence

from mailimmune.config.schema import Config
from mailimmune.durations import DAY
from mailimmune.mail.message import Envelope, Mail
from mailimmune.model.model import Model
from mailimmune.policy.decision import Circumstances, Policy, Rule, decide
from mailimmune.policy.flags import Flags
from mailimmune.policy.layout import Layout
from mailimmune.policy.lessons import INBOX
from mailimmune.store.database import Store
from mailimmune.store.index import Relation
from mailimmune.store.records import Message, Outcome, Placement, Verdict
from mailimmune.sync.fetch import Fetched

log = logging.getLogger(__name__)

_FRESH = 3 * DAY  # how long a code, a reset link or an invitation may still be of use
_NEVER = float("-inf")


class Decider:
    """It writes nothing to the store or the server."""

    def __init__(self, config: Config, layout: Layout, store: Store, model: Model, now: float) -> None:
        self._layout, self._store, self._model, self._now = layout, store, model, now
        self._policy = _policy(config)
        self._user = config.imap.user.lower()
        self._relations: dict[tuple[str, Relation], float] = {}

    def verdicts(
        self, messages: Sequence[Message], placements: Mapping[int, Sequence[Placement]], fetched: Fetched
    ) -> list[Verdict]:
        """One for each message, which also gets its name."""
        envelopes = (mail.envelope for mail in fetched.mail.values())
        self._relations = self._store.relations.of({t for e in envelopes for t in (e.sender, *e.references)})
        verdicts = []
        for message in messages:
            reason, place = "the server did not hand it over", message.at_home(placements[message.id])
            if place and (mail := fetched.mail.get(message.id)):
                message.name(mail.envelope, self._now)
                verdicts.append(self._verdict(message, mail, place.flags, placements[message.id]))
                continue
            if message.id in fetched.unreadable:
                envelope, reason = fetched.unreadable[message.id]
                message.name(envelope, self._now)
            verdicts.append(Verdict(message.id, self._now, Outcome.KEPT, reason))
        return verdicts

    def _verdict(self, message: Message, mail: Mail, flags: Flags, copies: Sequence[Placement]) -> Verdict:
        now = self._now
        try:
            assessment = self._model.assess(mail)
            explanation = self._model.explain(mail, assessment)
        except Exception:
            log.exception("A message could not be assessed, and stays in the inbox.")
            return Verdict(message.id, now, Outcome.KEPT, "it could not be assessed")
        circumstances = self._circumstances(mail.envelope, flags, fresh=now - message.arrived < _FRESH)
        decision = decide(mail, assessment, circumstances, self._policy)
        if hindrance := hindrance_to(decision.destination, copies, self._layout):
            return Verdict(message.id, now, Outcome.KEPT, hindrance, assessment=assessment)
        if decision.destination is None:
            outcome = Outcome.KEPT
        else:
            outcome = Outcome.WAITING if decision.when_read and Flags.SEEN not in flags else Outcome.MOVING
        return Verdict(
            message.id,
            now,
            outcome,
            decision.reason,
            decision.destination,
            decision.by_engine,
            assessment,
            explanation.origins,
            explanation.words,
        )

    def _circumstances(self, envelope: Envelope, flags: Flags, fresh: bool) -> Circumstances:
        def when(text: str, relation: Relation) -> float:
            return self._relations.get((text, relation), _NEVER)

        sender = envelope.sender
        # Anyone can put the user's own address in From, and most users have written to themselves.
        claims_to_be_user = sender == self._user or when(sender, Relation.OWN_ADDRESS) > _NEVER
        wrote_to = _NEVER if claims_to_be_user else when(sender, Relation.WRITTEN_TO)
        wrote_in_thread = max(
            (when(key, Relation.OWN_MESSAGE) for key in envelope.references), default=_NEVER
        )
        last_interest = max(wrote_to, wrote_in_thread, when(sender, Relation.RESCUED))
        return Circumstances(
            flagged=Flags.FLAGGED in flags,
            in_own_thread=wrote_in_thread > _NEVER,
            from_correspondent=wrote_to > _NEVER,
            sender_set_aside=when(sender, Relation.SET_ASIDE) > last_interest,
            fresh=fresh,
        )


def hindrance_to(destination: str | None, copies: Sequence[Placement], layout: Layout) -> str | None:
    if destination is None:
        return None
    # A dry run does not create Later.
    missing = destination not in layout.roles and destination != layout.later
    if missing or destination in layout.unreadable:
        return f"the folder {destination} has gone from the server, or cannot be opened"
    if any(copy.live and copy.folder == destination for copy in copies):
        return f"it is in {destination} already"
    return "you wrote it" if layout.includes_sent(copy.folder for copy in copies) else None


def _policy(config: Config) -> Policy:
    rules = tuple(
        Rule(kind, value, None if rule.folder == INBOX else rule.folder)
        for rule in config.rules
        for kind in ("sender", "domain", "list")
        if (value := getattr(rule, kind))
    )
    return Policy(rules, frozenset(config.folders.file_when_read), config.folders.later)
