"""How the last sync went. It is a file of its own, so that it can tell of a database that will not open."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from mailimmune.paths import state_dir, write_private


@dataclass
class Health:
    synced_at: float | None = None
    recent_until: float = 0
    problem: str = ""
    remedy: str = ""
    failing_since: float | None = None
    announced: bool = False
    preview: bool = False
    warnings: list[str] = field(default_factory=list)


def _path(name: str) -> Path:
    return state_dir(name) / "health.json"


def read_health(name: str) -> Health:
    try:
        return Health(**json.loads(_path(name).read_text()))
    except (FileNotFoundError, ValueError, TypeError):
        return Health()


def write_health(name: str, health: Health) -> None:
    try:
        write_private(_path(name), json.dumps(asdict(health)))
    except OSError:
        # On a full disk the old file would go on claiming that all is well. Removing it needs no space.
        with suppress(OSError):
            _path(name).unlink()
        if not health.problem:
            raise
