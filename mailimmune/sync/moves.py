"""Move mail: record the intent, move, then confirm by looking."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from mailimmune.batches import batched, grouped
from mailimmune.durations import MINUTE, Clock
from mailimmune.imap.mailbox import Mailbox, RefusedError, TryLaterError, withheld
from mailimmune.policy.flags import Flags
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX, Evidence
from mailimmune.policy.recovery import Fate, Finding, Trace, judge, judge_renumbered
from mailimmune.store.controls import Fact
from mailimmune.store.records import RENUMBERED, Move, Outcome, Placement, Verdict
from mailimmune.sync.index import unlisted_in
from mailimmune.sync.learner import Learner
from mailimmune.text import plural

log = logging.getLogger(__name__)

T = TypeVar("T")

_PATIENCE = 10 * MINUTE  # for a server whose folders lag behind its replies
_FIRST_PAUSE, _LONGEST_PAUSE = 2, 5 * MINUTE  # after a refusal that will pass
_COMPARED_AT_ONCE = 125


class _Twins(NamedTuple):
    move: Move
    surplus: Placement
    kept: Placement


class Mover:
    def __init__(self, mailbox: Mailbox, learner: Learner, clock: Clock, *, preview: bool) -> None:
        self._mailbox, self._learner, self._store, self._clock = mailbox, learner, learner.store, clock
        self.may_move = mailbox.abilities.can_move and not preview
        self._sent: dict[tuple[int, int], float] = {}  # each move is sent at most once on a connection
        self._pauses: dict[tuple[int, int], tuple[float, float]] = {}  # when each began, and its length

    @property
    def is_put_off(self) -> bool:
        return bool(self._pauses)

    def carry_out(self, verdicts: Sequence[Verdict], places: Mapping[int, Placement]) -> None:
        """Record the verdicts and plan their moves, inside the caller's transaction."""
        moving = [verdict for verdict in verdicts if verdict.outcome is Outcome.MOVING]
        if self.may_move:
            self.plan((places[v.message], v.destination) for v in moving if v.destination)
        else:
            for verdict in moving:
                verdict.outcome = Outcome.PREVIEWED
        self._store.verdicts.save(verdicts)

    def relocate(self, places: Iterable[Placement], destination: str, reason: str) -> None:
        """Likewise, for moves that are no decisions on new mail."""
        by_message, now = {place.message: place for place in places}, self._clock()
        verdicts = [Verdict(key, now, Outcome.MOVING, reason, destination, swept=True) for key in by_message]
        self.carry_out(verdicts, by_message)

    def plan(self, moves: Iterable[tuple[Placement, str]]) -> None:
        """Enter moves in the journal, inside the caller's transaction."""
        store = self._store
        if moves := list(moves):
            folders, mark, now = store.folders.by_name(), store.placements.last_id(), self._clock()
            store.journal.save(
                Move(at.message, at.folder, at.uid, at.flags, target, now, mark, folders[target].uidnext)
                for at, target in moves
            )

    def step(self, layout: Layout) -> bool:
        """Take every pending move one step on. True asks for a scan, and then for another step."""
        journal = self._store.journal.pending()
        self._pauses = {key: self._pauses[key] for key in map(_key, journal) if key in self._pauses}
        pending = [m for m in journal if self._can_be_traced(m, layout) and not self._is_paused(m)]
        findings = list(zip(pending, self._trace(pending, layout), strict=True))
        removed = self._remove_surplus(findings)
        moved, failed, unsent = [], [], []
        overdue = self._clock() - _PATIENCE
        for move, finding in findings:
            if self._is_paused(move):
                continue
            if finding.fate is Fate.MOVED:
                moved.append(move)
            elif finding.fate is Fate.NOT_BEGUN and _key(move) not in self._sent:
                unsent.append(move)
            elif finding.fate is Fate.OVERTAKEN or self._sent.get(_key(move), move.planned_at) < overdue:
                failed.append(move)
        self._conclude(moved, layout)
        self._give_up(failed)
        self._sent = {_key(move): self._sent[_key(move)] for move in journal if _key(move) in self._sent}
        self._send(unsent)
        return bool(unsent or removed)

    def abandon(self, layout: Layout) -> None:
        """Send nothing more, but leave no second copy behind."""
        self._sent |= {_key(move): 0 for move in self._store.journal.pending()}
        self.step(layout)

    def send_planned(self, message_ids: Collection[int]) -> None:
        """For moves that have only just been planned, and so cannot have begun."""
        self._send([move for move in self._store.journal.pending() if move.message in message_ids])

    def _can_be_traced(self, move: Move, layout: Layout) -> bool:
        if move.mark == RENUMBERED:
            folders = self._store.folders.by_name()
            return all(
                name in folders and folders[name].indexed_from <= 1
                for name in (move.source, move.destination)
            )
        unlisted = unlisted_in(self._store, move.destination, news=True)
        return move.destination not in layout.unreadable and max(unlisted, default=0) < move.first_uid

    def _trace(self, pending: Sequence[Move], layout: Layout) -> list[Finding[Placement]]:
        """Look up in the index what became of each move."""
        if not pending:
            return []
        store, views = self._store, layout.folders(Role.ALL, Role.SENT)
        folders, placements = store.folders.by_name(), store.placements.of(move.message for move in pending)
        passed_through = {
            (name, first): folders[name].uidnext - first > store.placements.count_live(name, first)
            for name, first in {(move.destination, move.first_uid) for move in pending}
        }

        def trace(move: Move) -> Trace[Placement]:
            places = placements.get(move.message, [])[::-1]
            since = [place for place in places if place.id > move.mark and place.folder not in views]
            return Trace(
                move.destination,
                move.flags,
                original=next((p for p in places if (p.folder, p.uid) == (move.source, move.uid)), None),
                found_since=[place for place in since if place.live],
                marked_since=[place for place in since if not place.live],
                passed_through=passed_through[move.destination, move.first_uid],
                by_copy=not self._mailbox.abilities.move,
                removal_begun=move.removing,
                discarding=layout.folders(Role.TRASH, Role.JUNK),
            )

        def finding(move: Move) -> Finding[Placement]:
            if move.mark != RENUMBERED:
                return judge(trace(move))
            live = [place for place in placements.get(move.message, ()) if place.live]
            return judge_renumbered(move.source, move.destination, move.flags, live)

        return list(map(finding, pending))

    def _send(self, moves: list[Move]) -> None:
        routes = grouped(moves, lambda move: (move.source, move.destination))
        for (source, destination), group in routes.items():
            try:
                if self._send_batch(source, self._still_to_move(source, group), destination):
                    self._sent |= dict.fromkeys(map(_key, group), self._clock())
            except RefusedError as error:
                if not self._pause(group, error):  # what the next look finds undone has failed
                    self._sent |= dict.fromkeys(map(_key, group), 0)
                self._note_refusal(
                    f"Mail could not be moved to {destination}. {error}", self._is_brief(group[0])
                )

    def _pause(self, moves: Iterable[Move], error: RefusedError) -> bool:
        """Says whether the refusal will pass, so that the moves are taken up again."""
        for key in map(_key, moves) if isinstance(error, TryLaterError) else ():
            seconds = min(self._pauses[key][1] * 2, _LONGEST_PAUSE) if key in self._pauses else _FIRST_PAUSE
            self._pauses[key] = (self._clock(), seconds)
        return isinstance(error, TryLaterError)

    def _is_paused(self, move: Move) -> bool:
        began, seconds = self._pauses.get(_key(move), (0, 0))
        return began <= self._clock() < began + seconds

    def _is_brief(self, move: Move) -> bool:
        """Too early to tell the user."""
        return _key(move) in self._pauses and self._pauses[_key(move)][1] < _LONGEST_PAUSE

    def _whole(
        self, folder: str, uids: list[int], fetch: Callable[[str, list[int]], dict[int, T]]
    ) -> dict[int, T]:
        """What is left out of this fetch has gone."""
        fetched = fetch(folder, uids)
        if withheld(self._mailbox, folder, uids, fetched):
            raise TryLaterError("The server withheld a message.", "It will be asked again.")
        return fetched

    def _send_batch(self, source: str, uids: list[int], destination: str) -> bool:
        """False asks for another try: a whole batch is refused if one message has gone (RFC 2180 4.4)."""
        mailbox = self._mailbox
        try:
            (mailbox.move if mailbox.abilities.move else mailbox.copy)(source, uids, destination)
        except RefusedError:
            if len(self._whole(source, uids, mailbox.flags)) < len(uids):
                return False
            raise
        self._note_refusal(None)
        return True

    def _still_to_move(self, source: str, moves: list[Move]) -> list[int]:
        """While we were deciding, the user may have moved, deleted, flagged or read some of them."""
        store = self._store
        flags = self._whole(source, [move.uid for move in moves], self._mailbox.flags)
        objections = Flags.DELETED
        if moves[0].destination != INBOX:
            objections |= Flags.FLAGGED | Flags.ANSWERED | (Flags.NONE if source == INBOX else Flags.SEEN)
        good = {
            move.uid for move in moves if move.uid in flags and not flags[move.uid] & ~move.flags & objections
        }
        self._give_up([move for move in moves if move.uid not in good])
        if reflagged := [move for move in moves if move.uid in good and move.flags != flags[move.uid]]:
            for move in reflagged:
                move.flags = flags[move.uid]
            with store.transaction():
                store.journal.save(reflagged)
        return sorted(good)

    def _remove_surplus(self, findings: list[tuple[Move, Finding[Placement]]]) -> bool:
        """A move by COPY leaves two. One goes, once the other is seen to hold the same bytes."""
        twins = [_Twins(move, *finding.surplus) for move, finding in findings if finding.surplus]
        if not twins or not self._mailbox.abilities.uidplus:
            return False
        routes = grouped(twins, lambda pair: (pair.surplus.folder, pair.kept.folder))
        for (folder, kept_in), group in routes.items():
            for batch in batched(group, _COMPARED_AT_ONCE):
                try:
                    self._remove_identical(folder, kept_in, batch)
                except RefusedError as error:
                    self._pause((pair.move for pair in batch), error)
                    self._note_refusal(
                        f"Mail is in {kept_in}, but still in {folder} too. {error}",
                        self._is_brief(batch[0].move),
                    )
        return True

    def _remove_identical(self, folder: str, kept_in: str, twins: list[_Twins]) -> None:
        store, mailbox = self._store, self._mailbox
        kept = self._whole(kept_in, [pair.kept.uid for pair in twins], mailbox.bodies)
        surplus = self._whole(folder, [pair.surplus.uid for pair in twins], mailbox.bodies)
        same = [p for p in twins if p.kept.uid in kept and kept[p.kept.uid] == surplus.get(p.surplus.uid)]
        with store.transaction():
            store.journal.save(replace(pair.move, removing=True) for pair in same)
        mailbox.remove(folder, [pair.surplus.uid for pair in same])
        self._note_refusal(None)

    def _conclude(self, moves: list[Move], layout: Layout) -> None:
        if not moves:
            return
        store, now = self._store, self._clock()
        messages = store.messages.get(move.message for move in moves)
        decided = {key: v for key, v in store.verdicts.of(messages).items() if v.outcome is Outcome.MOVING}
        sorted_out = [move for move in moves if move.message in decided and decided[move.message].assessment]
        undone = [move for move in moves if move.destination == INBOX and move.message not in decided]
        for move in moves:
            messages[move.message].mark_moved_by_us(move.destination, now)
            if move.message not in decided and move.destination == layout.bin != layout.later:
                messages[move.message].moved_at = None  # a command's echo, which no undo should bring back
        with self._learner.learning():
            # A lesson that rested on where the message lay, such as a swept one's, no longer holds.
            presumed, changed = (
                (Evidence.HISTORY, Evidence.UNCHALLENGED),
                (messages[m.message] for m in sorted_out + undone),
            )
            self._learner.withdraw(m for m in changed if m.lesson and m.lesson.evidence in presumed)
            store.messages.save(messages.values())
            store.verdicts.conclude(
                (move.message for move in undone), Outcome.UNDONE, among=[Outcome.MOVED, Outcome.SNOOZED]
            )
            store.verdicts.conclude(decided, Outcome.MOVED, among=[Outcome.MOVING])
            set_aside = sum(layout.role(move.destination) is Role.LATER for move in sorted_out)
            store.tallies.add(now, set_aside=set_aside, filed=len(sorted_out) - set_aside)
            store.journal.close(moves)
        for destination, count in Counter(decided[key].destination for key in decided).items():
            log.info("Moved %s to %r.", plural(count, "message"), destination)

    def _give_up(self, moves: list[Move]) -> None:
        if moves:
            with self._store.transaction():
                self._store.verdicts.conclude(
                    (move.message for move in moves), Outcome.FAILED, among=[Outcome.MOVING]
                )
                self._store.journal.close(moves)

    def _note_refusal(self, text: str | None, is_brief: bool = False) -> None:
        store = self._store
        if text:
            log.warning("%s", text)
        if text or store.facts[Fact.REFUSAL]:
            with store.transaction():
                store.facts[Fact.REFUSAL] = text and {"text": text, "time": self._clock(), "brief": is_brief}


def _key(move: Move) -> tuple[int, int]:
    return move.message, move.mark
