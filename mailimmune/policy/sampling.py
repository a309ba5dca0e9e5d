"""Which of a mailbox's history to learn from, and in what order."""

from collections.abc import Mapping, Sequence

from mailimmune.durations import DAY
from mailimmune.policy.layout import Layout, Role

SAMPLE_SIZE = 3000

# Interest is the weightier question, and only the inbox and Later answer it. Archives share theirs.
_SHARES = {Role.INBOX: 6, Role.LATER: 6, Role.TOPIC: 1, Role.TRASH: 1, Role.ARCHIVE: 3, Role.ALL: 3}
SAMPLED_ROLES = tuple(_SHARES)


def quotas(sizes: Mapping[str, int], layout: Layout, total: int) -> dict[str, int]:
    """Share out `total` messages. What a small folder cannot use goes to the larger ones."""

    def share(folder: str) -> float:
        role = layout.role(folder)
        return _SHARES[role] / (1 if role is Role.TOPIC else len(layout.folders(role)))

    shares = {folder: share(folder) for folder in sizes}
    result = {}
    for folder in sorted(sizes, key=lambda folder: sizes[folder] / shares[folder]):
        result[folder] = min(sizes[folder], round(total * shares[folder] / sum(shares.values())))
        total -= result[folder]
        del shares[folder]
    return result


def interleaved(folders: Sequence[Sequence[tuple[float, int]]]) -> list[int]:
    """Merge each folder's (arrival time, message) by date. Cells age, so no folder may come last."""
    times = [time for entries in folders for time, _ in entries]
    # Mail that was imported in one go is dated by the import, folder by folder.
    imported = max(times, default=0) - min(times, default=0) < DAY
    turns = [
        ((position + 0.5) / len(entries) if imported else time, message)
        for entries in folders
        for position, (time, message) in enumerate(sorted(entries))
    ]
    return [message for _, message in sorted(turns)]
