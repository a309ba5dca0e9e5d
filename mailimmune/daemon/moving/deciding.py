"""Reach a verdict on mail in the inbox."""

import logging
import time
from collections.abc import Mapping, Sequence

from mailimmune.config.schema import Config
from mailimmune.daemon.desk import Desk
from mailimmune.durations import DAY
from mailimmune.mail.message import Envelope, Mail
from mailimmune.model.model import Model
from mailimmune.policy.decision import Circumstances, Policy, Rule, decide
from mailimmune.policy.flags import Flags
from mailimmune.policy.lessons import INBOX
from mailimmune.store.records import Message, Outcome, Placement, Verdict
from mailimmune.store.relations import Relation

log = logging.getLogger(__name__)

_FRESH = 3 * DAY  # how long a code, a reset link or an invitation may still be of use
_NEVER = float("-inf")


class Decider:
    """For one batch of mail. It changes nothing."""

    def __init__(self, desk: Desk, model: Model, mail: Mapping[int, Mail]) -> None:
        self._desk = desk
        self._model = model
        self._mail = mail
        self._policy = _policy(desk.config)
        envelopes = (each.envelope for each in mail.values())
        self._relations = desk.store.relations.of({t for e in envelopes for t in (e.sender, *e.references)})

    def verdict(self, message: Message, place: Placement, placements: Sequence[Placement]) -> Verdict:
        mail, now = self._mail[message.id], time.time()
        try:
            assessment = self._model.assess(mail)
            explanation = self._model.explain(mail)
        except Exception:
            log.exception("A message could not be assessed, and stays in the inbox.")
            return Verdict(message.id, now, Outcome.KEPT, "it could not be assessed")
        circumstances = self._circumstances(mail.envelope, place.flags, fresh=now - message.arrived < _FRESH)
        decision = decide(mail, assessment, circumstances, self._policy)
        if hindrance := hindrance_to(self._desk, decision.destination, placements):
            return Verdict(message.id, now, Outcome.KEPT, hindrance, assessment=assessment)
        if decision.destination is None:
            outcome = Outcome.KEPT
        elif decision.when_read and Flags.SEEN not in place.flags:
            outcome = Outcome.WAITING
        else:
            outcome = Outcome.MOVING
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
        claims_to_be_user = (
            sender == self._desk.config.imap.user.lower() or when(sender, Relation.OWN_ADDRESS) > _NEVER
        )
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


def hindrance_to(desk: Desk, destination: str | None, placements: Sequence[Placement]) -> str | None:
    if destination is None:
        return None
    # A dry run does not create Later.
    missing = destination not in desk.layout.roles and destination != desk.layout.later
    if missing or destination in desk.unreadable:
        return f"the folder {destination} has gone from the server, or cannot be opened"
    if any(placement.live and placement.folder == destination for placement in placements):
        return f"it is in {destination} already"
    if desk.is_sent(placements):
        return "you wrote it"
    return None


def _policy(config: Config) -> Policy:
    rules = tuple(
        Rule(kind, value, None if rule.folder == INBOX else rule.folder)
        for rule in config.rules
        for kind in ("sender", "domain", "list")
        if (value := getattr(rule, kind))
    )
    return Policy(rules, frozenset(config.folders.file_when_read), config.folders.later)
