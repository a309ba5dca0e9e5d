"""The learned state as plain rows: all that the store knows of any engine."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class CellRow:
    origin: int | None  # the message that raised it
    folder: str  # what it chiefly responds for
    memory: bool
    body: bytes  # receptor and concentrations, in the engine's own layout


@dataclass(slots=True)
class State:
    """A whole model, or what changed in one. Among changes, None removes the row."""

    cells: dict[int, CellRow | None] = field(default_factory=dict)
    genes: dict[int, tuple[str, int] | None] = field(default_factory=dict)  # name, messages that had it
    outcomes: dict[int, str | None] = field(default_factory=dict)  # JSON, by message: calibration's evidence
    scalars: dict[str, str] = field(default_factory=dict)  # JSON: counters, random state, accepted kinds
