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
    seed: int = _setting(0, "Seed of the engine's random choices.", ge=0)
    max_cells: int = _setting(5000, "Most cells alive at once.", ge=50, le=50_000)
    max_genes: int = _setting(100_000, "Most genes in the library.", ge=5000, le=1_000_000)

    wanted_moved: float = _setting(0.005, "Largest share of wanted mail to set aside.", ge=0, le=0.2)
    filing_precision: float = _setting(0.95, "Share of filings that must be right.", ge=0.5, le=1)

    naive_share: float = _setting(0.25, "Part of a cell's strength that is short-lived.", ge=0, le=1)
    naive_half_life: int = _setting(100, "Lessons in which the short-lived part halves.", ge=5)
    memory_half_life: int = _setting(5000, "Lessons in which the long-lived part halves.", ge=50)

    kc: float = _setting(0.2, "Published engines: classification threshold.", ge=0, le=1)
    ka: float = _setting(0.5, "Published engines: affinity threshold.", ge=0, le=1)
    kl: float = _setting(7.0, "Published engines: clone constant.", ge=0)
    km: float = _setting(0.7, "Published engines: mutation constant.", ge=0, le=1)
    ksb: int = _setting(125, "Published engines: a new naive cell's stimulation count.", ge=1)
    ksm: int = _setting(25, "Published engines: a new memory cell's stimulation count.", ge=1)
    kt: int = _setting(20, "Published engines: memory cells made in training.", ge=1)
