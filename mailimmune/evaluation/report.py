"""A replay's figures in a user's words, and its decisions as CSV."""

import csv
from collections.abc import Iterable, Sequence
from typing import TextIO

from mailimmune.evaluation.metrics import Figures, Outcome, share
from mailimmune.policy.lessons import INBOX, LATER
from mailimmune.text import plural, printable


def percent(value: float | None, digits: int = 1) -> str:
    return "-" if value is None else f"{value:.{digits}%}"


def summary(figures: Figures) -> list[str]:
    """A few sentences: how much would have moved, and how much of that wrongly."""
    total = plural(figures.messages, "message")
    if not figures.moved:
        if len(figures.folders) == 1:
            return [f"Of {total}, mailimmune would have moved none: all are in one folder."]
        return [f"Of {total}, mailimmune would have moved none: it was never sure enough."]
    sentences = [
        f"Of {total}, mailimmune would have moved {_part(figures.moved, figures.messages)}, "
        f"{_part(figures.moved_wrongly, figures.moved)} of them wrongly."
    ]
    for later in (folder for folder in figures.folders if folder.folder == LATER):
        sentences.append(
            f"It would have set aside {_part(later.moved_here_rightly, later.messages)} of the "
            f"{later.messages:,} in {LATER}, and "
            f"{_part(later.moved_here_wrongly, figures.messages - later.messages, 2)} of the wanted mail."
        )
    if topics := [folder for folder in figures.folders if folder.folder not in (INBOX, LATER)]:
        in_topics = sum(topic.messages for topic in topics)
        filed = sum(topic.moved_here_rightly for topic in topics)
        sentences.append(
            f"It would have filed {_part(filed, in_topics)} of the "
            f"{in_topics:,} in topic folders rightly, and put "
            f"{sum(topic.moved_here_wrongly for topic in topics):,} in the wrong topic."
        )
    return sentences


def _part(count: int, whole: int, digits: int = 1) -> str:
    return f"{count:,} ({percent(share(count, whole), digits)})" if count else "none"


def measure_lines(figures: Figures) -> list[str]:
    mcc = "-" if figures.mcc is None else f"{figures.mcc:.3f}"
    rows = [
        ("Accuracy", percent(figures.accuracy), "of best guesses were right, however unsure"),
        ("Precision", percent(figures.precision), "of moves were right"),
        ("Recall", percent(figures.recall), "of the mail to be moved reached its folder"),
        ("MCC", mcc, "for best guesses: 0 is chance, 1 is perfect"),
        ("False positive rate", percent(figures.false_positive_rate, 2), "of wanted mail was set aside"),
        ("False negative rate", percent(figures.false_negative_rate), f"of {LATER} mail was not set aside"),
        ("1-AUC", percent(figures.one_minus_auc, 3), f"of wanted and {LATER} pairs were ranked wrongly"),
    ]
    lines = aligned([row[:2] for row in rows])
    return [
        f"{line}  {'does not apply to this mail' if value == '-' else meaning}"
        for line, (_, value, meaning) in zip(lines, rows, strict=True)
    ]


def folder_lines(figures: Figures) -> list[str]:
    rows = [("Folder", "Messages", "Guessed right", "Moved here", "Wrongly")]
    for folder in figures.folders:
        moved, wrongly = f"{folder.moved_here:,}", f"{folder.moved_here_wrongly:,}"
        if folder.folder == INBOX:
            moved = wrongly = "-"
        guessed = percent(share(folder.guessed_right, folder.messages))
        rows.append((printable(folder.folder), f"{folder.messages:,}", guessed, moved, wrongly))
    return aligned(rows)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A column of names, then columns of numbers."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, numbers, widths)]) for name, *numbers in rows]


def write_decisions(outcomes: Iterable[Outcome], file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(("folder", "predicted", "score", "moved_to"))
    writer.writerows(
        (_text(o.folder), _text(o.predicted), o.score, _text(o.moved_to or "")) for o in outcomes
    )


def _text(folder: str) -> str:
    """A spreadsheet would run a name such as =SUM(A1) as a formula, unless it starts with a quote."""
    name = printable(folder)
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
