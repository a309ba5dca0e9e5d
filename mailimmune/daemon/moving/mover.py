"""Move mail: record the intent, move, then confirm by looking."""

import logging
import time
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from mailimmune.batches import batched, grouped
from mailimmune.daemon.desk import Desk
from mailimmune.daemon.moving.tracing import trace_moves
from mailimmune.durations import MINUTE
from mailimmune.imap.mailbox import RefusedError
from mailimmune.policy.flags import Flags
from mailimmune.policy.lessons import INBOX, Evidence
from mailimmune.policy.recovery import Fate, Finding
from mailimmune.store.controls import Fact
from mailimmune.store.records import Move, Outcome, Placement
from mailimmune.text import plural

log = logging.getLogger(__name__)

_PATIENCE = 10 * MINUTE  # for a server whose folders lag behind its replies
_COMPARED_AT_ONCE = 125


class _Twins(NamedTuple):
    move: Move
    surplus: Placement
    kept: Placement


def plan(desk: Desk, moves: Iterable[tuple[Placement, str]]) -> None:
    """Enter moves in the journal, inside the caller's transaction."""
    store = desk.store
    if moves := list(moves):
        folders, mark, now = store.folders.by_name(), store.placements.last_id(), time.time()
        store.journal.save(
            Move(
                place.message,
                place.folder,
                place.uid,
                place.flags,
                target,
                now,
                mark,
                folders[target].uidnext,
            )
            for place, target in moves
        )


class Mover:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._sent: dict[tuple[int, int], float] = {}  # each move is sent at most once on a connection

    def step(self) -> bool:
        """Take every pending move one step on. True asks for a survey, and then for another step."""
        pending = [
            move
            for move in self._desk.store.journal.pending()
            if move.destination not in self._desk.unreadable
        ]
        findings = list(zip(pending, trace_moves(self._desk, pending), strict=True))
        removed = self._remove_surplus(findings)
        moved, failed, unsent = [], [], []
        overdue = time.time() - _PATIENCE
        for move, finding in findings:
            if finding.fate is Fate.MOVED:
                moved.append(move)
            elif finding.fate is Fate.NOT_BEGUN and _key(move) not in self._sent:
                unsent.append(move)
            elif finding.fate is Fate.OVERTAKEN or self._sent.get(_key(move), move.planned_at) < overdue:
                failed.append(move)
        self._conclude(moved, failed)
        self._sent = {_key(move): self._sent[_key(move)] for move in pending if _key(move) in self._sent}
        self._send(unsent)
        return bool(unsent or removed)

    def send_planned(self, message_ids: Collection[int]) -> bool:
        """For moves that have only just been planned, and so cannot have begun. True asks for a survey."""
        moves = [move for move in self._desk.store.journal.pending() if move.message in message_ids]
        self._send(moves)
        return bool(moves)

    def _send(self, moves: list[Move]) -> None:
        routes = grouped(moves, lambda move: (move.source, move.destination))
        for (source, destination), group in routes.items():
            try:
                if self._send_batch(source, self._still_to_move(source, group), destination):
                    self._sent |= dict.fromkeys(map(_key, group), time.time())
            except RefusedError as error:
                self._sent |= dict.fromkeys(map(_key, group), 0)  # what the next look finds undone has failed
                self._note_refusal(f"Mail could not be moved to {destination}. {error}")
            self._desk.pulse()

    def _send_batch(self, source: str, uids: list[int], destination: str) -> bool:
        """False asks for another try: a whole batch is refused if one message has gone (RFC 2180 4.4)."""
        mailbox = self._desk.mailbox
        try:
            (mailbox.move if mailbox.abilities.move else mailbox.copy)(source, uids, destination)
        except RefusedError:
            if len(mailbox.flags(source, uids)) < len(uids):
                return False
            raise
        self._note_refusal(None)
        return True

    def _still_to_move(self, source: str, moves: list[Move]) -> list[int]:
        """While we were deciding, the user may have moved, deleted, flagged or read some of them."""
        store = self._desk.store
        flags = self._desk.mailbox.flags(source, [move.uid for move in moves])
        objections = Flags.DELETED | Flags.FLAGGED | Flags.ANSWERED if source == INBOX else Flags.DELETED
        good = {
            move.uid for move in moves if move.uid in flags and not flags[move.uid] & ~move.flags & objections
        }
        self._conclude(moved=[], failed=[move for move in moves if move.uid not in good])
        if reflagged := [move for move in moves if move.uid in good and move.flags != flags[move.uid]]:
            for move in reflagged:
                move.flags = flags[move.uid]
            with store.transaction():
                store.journal.save(reflagged)
        return sorted(good)

    def _remove_surplus(self, findings: list[tuple[Move, Finding[Placement]]]) -> bool:
        """A move by COPY leaves two. One goes, once the other is seen to hold the same bytes."""
        twins = [_Twins(move, *finding.surplus) for move, finding in findings if finding.surplus]
        if not twins or not self._desk.mailbox.abilities.uidplus:
            return False
        routes = grouped(twins, lambda pair: (pair.surplus.folder, pair.kept.folder))
        for (folder, kept_in), group in routes.items():
            for batch in batched(group, _COMPARED_AT_ONCE):
                try:
                    self._remove_identical(folder, kept_in, batch)
                except RefusedError as error:
                    self._note_refusal(f"Mail is in {kept_in}, but still in {folder} too. {error}")
                self._desk.pulse()
        return True

    def _remove_identical(self, folder: str, kept_in: str, twins: list[_Twins]) -> None:
        store, mailbox = self._desk.store, self._desk.mailbox
        kept = mailbox.bodies(kept_in, [pair.kept.uid for pair in twins])
        surplus = mailbox.bodies(folder, [pair.surplus.uid for pair in twins])
        same = [p for p in twins if p.kept.uid in kept and kept[p.kept.uid] == surplus.get(p.surplus.uid)]
        with store.transaction():
            store.journal.save(replace(pair.move, removing=True) for pair in same)
        mailbox.remove(folder, [pair.surplus.uid for pair in same])

    def _conclude(self, moved: list[Move], failed: list[Move]) -> None:
        if not moved and not failed:
            return
        desk, store, now = self._desk, self._desk.store, time.time()
        messages = store.messages.get(move.message for move in moved)
        sorted_out = [move for move in moved if move.destination != INBOX]
        undone = [messages[move.message] for move in moved if move.destination == INBOX]
        for move in moved:
            message = messages[move.message]
            message.home, message.unsettled = move.destination, True
            message.moved_at = None if move.destination == INBOX else now
        counts = Counter(move.destination for move in sorted_out)
        with desk.learner.learning():
            # A lesson that rested on where the message lay, such as a swept one's, no longer holds.
            presumed = (Evidence.HISTORY, Evidence.UNCHALLENGED)
            desk.learner.withdraw(m for m in messages.values() if m.lesson and m.lesson.evidence in presumed)
            store.messages.save(messages.values())
            store.verdicts.conclude(
                (move.message for move in sorted_out), Outcome.MOVED, among=[Outcome.MOVING]
            )
            store.verdicts.conclude((message.id for message in undone), Outcome.UNDONE, among=[Outcome.MOVED])
            store.verdicts.conclude((move.message for move in failed), Outcome.FAILED, among=[Outcome.MOVING])
            set_aside = counts[desk.layout.later]
            store.tallies.add(now, set_aside=set_aside, filed=len(sorted_out) - set_aside)
            store.journal.close([*moved, *failed])
        for destination, count in counts.items():
            log.info("Moved %s to %r.", plural(count, "message"), destination)

    def _note_refusal(self, text: str | None) -> None:
        store = self._desk.store
        if text:
            log.warning("%s", text)
        if text or store.facts[Fact.REFUSAL]:
            with store.transaction():
                store.facts[Fact.REFUSAL] = text and {"text": text, "time": time.time()}


def _key(move: Move) -> tuple[int, int]:
    return move.message, move.mark
