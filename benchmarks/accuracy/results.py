"""The raw figures behind the page, so that one part can be run again without the others."""

import json
from pathlib import Path
from typing import Any

DEFAULT = "**mailimmune**"
COMPARED = ("default", "peers", "baselines", "published")


class Results:
    """By part, system, task and figure. A line of the file is one system's figures for one task."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "benchmarks.jsonl"
        lines = self._path.read_text().splitlines() if self._path.exists() else []
        self._rows: list[list[Any]] = [json.loads(line) for line in lines]

    def record(self, part: str, measured: dict[str, dict[str, dict[str, Any]]]) -> None:
        rows = [[part, system, *task] for system, tasks in measured.items() for task in tasks.items()]
        rounded = json.loads(json.dumps(rows), parse_float=lambda text: round(float(text), 6))
        self._rows = sorted([row for row in self._rows if row[0] != part] + rounded, key=lambda row: row[0])
        self._path.write_text("".join(json.dumps(row) + "\n" for row in self._rows))

    def of(self, task: str, parts: tuple[str, ...] = COMPARED) -> dict[str, dict[str, Any]]:
        """The task's figures, by system."""
        return {row[1]: row[3] for part in parts for row in self._rows if (row[0], row[2]) == (part, task)}
