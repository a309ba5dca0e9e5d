"""The decisions file: one CSV row per message, in replay order."""

import csv
from collections.abc import Iterable
from typing import TextIO

from mailimmune.evaluation.replay import Outcome
from mailimmune.text import printable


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
