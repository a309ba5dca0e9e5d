"""Sort new mail, and file the mail that was waiting to be read."""

import logging
import time
from collections.abc import Iterable, Mapping, Sequence

from mailimmune.daemon.desk import Desk, at_home
from mailimmune.daemon.moving import mover
from mailimmune.daemon.moving.deciding import Decider, hindrance_to
from mailimmune.daemon.reading import Reading
from mailimmune.durations import DAY
from mailimmune.policy import brake
from mailimmune.policy.lessons import INBOX
from mailimmune.reports.wording import verdict_line
from mailimmune.store.controls import Fact
from mailimmune.store.records import Message, Outcome, Placement, Verdict

log = logging.getLogger(__name__)

_BATCH = 250
_BRAKE_REST = DAY  # once released, it lets the rest of the flood through


def is_held(desk: Desk) -> bool:
    return bool(desk.store.facts[Fact.PAUSED_AT] or desk.store.facts[Fact.BRAKE])


def sort_new_mail(desk: Desk) -> set[int]:
    """Decide on a batch and enter its moves in the journal. Returns its messages."""
    store = desk.store
    messages = store.messages.unsorted(_BATCH)
    if not messages or is_held(desk):
        return set()
    placements = store.placements.of(message.id for message in messages)
    places = {m.id: place for m in messages if (place := at_home(m, placements.get(m.id, ())))}
    reading = Reading(desk, places.values())
    decider = Decider(desk, desk.learner.model, reading.mail)
    verdicts = [_verdict(desk, m, reading, decider, placements[m.id]) for m in messages if m.id in places]

    tripped, verdicts = _braked(desk, verdicts)
    held = places.keys() - {verdict.message for verdict in verdicts}
    for message in messages:
        message.unsorted = message.id in held
    with store.transaction():
        store.messages.save(messages)
        carry_out(desk, verdicts, places)
        store.tallies.add(time.time(), seen=len(verdicts))
        if tripped:
            store.facts[Fact.BRAKE] = tripped
            log.warning("The brake has tripped: %s. `mailimmune resume` releases it.", tripped)
    if log.isEnabledFor(logging.DEBUG):
        by_id = {message.id: message for message in messages}
        for verdict in verdicts:
            log.debug("%s", verdict_line(verdict, by_id[verdict.message]))
    return {message.id for message in messages}


def file_read_mail(desk: Desk, grace: float) -> None:
    store = desk.store
    verdicts = store.verdicts.waiting_and_read(time.time() - grace)
    if verdicts and not is_held(desk):
        with store.transaction():
            carry_out_later_verdicts(desk, verdicts)


def carry_out_later_verdicts(desk: Desk, verdicts: Sequence[Verdict]) -> None:
    """For verdicts that were reached a while ago: the user may have handled the mail since."""
    messages = desk.store.messages.get(verdict.message for verdict in verdicts)
    placements = desk.store.placements.of(messages)
    places = {}
    for verdict in verdicts:
        message, all_places = messages[verdict.message], placements.get(verdict.message, [])
        place = at_home(message, all_places)
        verdict.time, verdict.outcome = time.time(), Outcome.KEPT
        if place and may_be_sorted(message) and not hindrance_to(desk, verdict.destination, all_places):
            verdict.outcome, places[message.id] = Outcome.MOVING, place
    carry_out(desk, verdicts, places)


def may_be_sorted(message: Message) -> bool:
    return message.home == INBOX and not message.pinned


def carry_out(desk: Desk, verdicts: Iterable[Verdict], places: Mapping[int, Placement]) -> None:
    verdicts = list(verdicts)
    moving = [verdict for verdict in verdicts if verdict.outcome is Outcome.MOVING]
    if desk.config.daemon.preview or not desk.mailbox.abilities.can_move:
        for verdict in moving:
            verdict.outcome = Outcome.PREVIEWED
    else:
        mover.plan(desk, ((places[v.message], v.destination) for v in moving if v.destination))
    desk.store.verdicts.save(verdicts)


def _verdict(
    desk: Desk, message: Message, reading: Reading, decider: Decider, placements: list[Placement]
) -> Verdict:
    place = at_home(message, placements)
    if place and message.id in reading.mail:
        message.name(reading.mail[message.id].envelope, time.time())
        return decider.verdict(message, place, placements)
    reason = "the server did not hand it over"
    if message.id in reading.unreadable:
        envelope, reason = reading.unreadable[message.id]
        message.name(envelope, time.time())
    return Verdict(message.id, time.time(), Outcome.KEPT, reason)


def _braked(desk: Desk, verdicts: list[Verdict]) -> tuple[str | None, list[Verdict]]:
    """Why the brake trips, if it does, and the verdicts that came before that."""
    settings, released_at = desk.config.daemon, desk.store.facts[Fact.BRAKE_RELEASED_AT] or 0
    moves = [verdict.by_engine and verdict.destination is not None for verdict in verdicts]
    if any(moves) and settings.brake and not settings.preview and time.time() - released_at > _BRAKE_REST:
        guard = brake.Brake(desk.store.verdicts.engine_moves(brake.MEMORY))
        for position, verdict in enumerate(verdicts):
            if reason := guard.trips(verdict.time, moves[position]):
                return reason, verdicts[:position]
    return None, verdicts
