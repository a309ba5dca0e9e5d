"""The config's [engine] table."""

from dataclasses import dataclass, field
from typing import Literal, TypeVar

EngineName = Literal["default", "aisec", "extended-aisec", "proaddcs", "danger"]
T = TypeVar("T")


def _setting(default: T, description: str, **bounds: float) -> T:
    return field(default=default, metadata={"description": description, **bounds})


@dataclass(frozen=True, slots=True)
class EngineSettings:
    name: EngineName = field(default="default", metadata={"description": "The engine that scores mail."})
    seed: int = _setting(0, "Published engines: seed of their random choices.", ge=0)
    max_cells: int = _setting(5000, "Most cells alive at once.", ge=50, le=50_000)
    max_genes: int = _setting(80_000, "Most genes in the library.", ge=5000, le=1_000_000)

    wanted_moved: float = _setting(0.005, "Largest share of wanted mail to set aside.", ge=0, le=0.2)
    filing_precision: float = _setting(0.95, "Share of filings that must be right.", ge=0.5, le=1)

    rarity_power: float = _setting(0.75, "How much more a rare gene counts.", ge=0, le=2)
    field_balance: float = _setting(0.55, "How far a long field is scaled down to a short one.", ge=0, le=1)
    concepts: bool = _setting(True, "Whether WordNet concepts are genes.")
    germline: float = _setting(1.0, "Pull of a topic on mail that mentions its name.", ge=0, le=3)
    overshoot: float = _setting(1.3, "Interest dose, as a multiple of the missing margin.", ge=0.1, le=2)
    mutation: float = _setting(0.5, "How far a clone's receptor departs from its message.", ge=0, le=2)
    suppression: float = _setting(3.0, "How hard a correction weakens the cells that erred.", ge=0, le=10)
    promotion: bool = _setting(True, "Whether confirmed cells become memory cells.")
    naive_share: float = _setting(0.1, "Part of a cell's strength that is short-lived.", ge=0, le=1)
    naive_half_life: int = _setting(50, "Lessons in which the short-lived part halves.", ge=5)
    memory_half_life: int = _setting(10_000, "Lessons in which the long-lived part halves.", ge=50)

    kc: float = _setting(0.3, "Published engines: classification threshold.", ge=0, le=1)
    ka: float = _setting(0.5, "Published engines: affinity threshold.", ge=0, le=1)
    kl: float = _setting(3.0, "Published engines: clone constant.", ge=0)
    km: float = _setting(0.3, "Published engines: mutation constant.", ge=0, le=1)
    ksb: int = _setting(175, "Published engines: a new naive cell's stimulation count.", ge=1)
    ksm: int = _setting(80, "Published engines: a new memory cell's stimulation count.", ge=1)
    kt: int = _setting(20, "Published engines: memory cells made in training.", ge=1)


# The default engine with one mechanism taken away.
ABLATIONS: dict[str, dict[str, float]] = {
    "no rarity from the gene library": {"rarity_power": 0.0},
    "no balance between fields": {"field_balance": 0.0},
    "no WordNet concepts": {"concepts": False},
    "no germline": {"germline": 0.0},
    "no cloning and mutation": {"mutation": 0.0},
    "no suppression": {"suppression": 0.0},
    "no promotion to memory": {"promotion": False},
    "no ageing": {"naive_share": 0.0, "memory_half_life": 10**9},
    "at most 500 cells": {"max_cells": 500},
}

# Values worth trying on another mailbox.
TUNABLE: dict[str, tuple[float, ...]] = {
    "rarity_power": (0.5, 0.75, 1.0),
    "field_balance": (0.3, 0.55, 0.8),
    "overshoot": (1.0, 1.3, 1.7),
    "suppression": (0.0, 3.0, 6.0),
    "naive_share": (0.0, 0.1, 0.3),
    "memory_half_life": (2000, 10_000, 50_000),
}
