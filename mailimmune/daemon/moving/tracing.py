"""Look up in the index what became of the moves in the journal."""

from collections.abc import Sequence

from mailimmune.daemon.desk import Desk
from mailimmune.policy.layout import Role
from mailimmune.policy.recovery import Finding, Trace, judge
from mailimmune.store.records import Move, Placement


def trace_moves(desk: Desk, pending: Sequence[Move]) -> list[Finding[Placement]]:
    if not pending:
        return []
    store = desk.store
    folders, placements = store.folders.by_name(), store.placements.of(move.message for move in pending)
    passed_through = {
        (name, first): folders[name].uidnext - first > store.placements.count_live(name, first)
        for name, first in {(move.destination, move.first_uid) for move in pending}
    }
    views = desk.layout.folders(Role.ALL, Role.SENT)

    def trace(move: Move) -> Trace[Placement]:
        places = placements.get(move.message, [])[::-1]
        return Trace(
            move.destination,
            move.flags,
            original=next((p for p in places if (p.folder, p.uid) == (move.source, move.uid)), None),
            found_since=[p for p in places if p.id > move.mark and p.live and p.folder not in views],
            passed_through=passed_through[move.destination, move.first_uid],
            by_copy=not desk.mailbox.abilities.move,
            removal_begun=move.removing,
        )

    return [judge(trace(move)) for move in pending]
