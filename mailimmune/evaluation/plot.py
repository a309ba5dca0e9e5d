"""Learning curves. This is the only module that needs the `plot` extra."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from mailimmune.evaluation.metrics import Outcome
from mailimmune.policy.lessons import INBOX

WINDOW_SHARE = 0.1  # of the replay: smooth enough to read, short enough to show a change
FEWEST_SHARE = 0.05  # of the window: a rate over fewer messages is noise, and is left out

# None leaves a message out of that rate.
CURVES: dict[str, Callable[[Outcome], bool | None]] = {
    "Best guess wrong": lambda o: o.predicted != o.folder,
    "Mail to be moved that reached its folder": lambda o: (
        None if o.folder == INBOX else o.moved_to == o.folder
    ),
    "Mail moved wrongly": lambda o: o.moved_to not in (None, o.folder),
}


def plot_learning(outcomes: Sequence[Outcome], path: Path) -> None:
    window = max(round(len(outcomes) * WINDOW_SHARE), 1)
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    figure.supxlabel(f"Messages replayed (each rate is over the last {window:,})", fontsize="medium")
    for number, (title, curve) in enumerate(CURVES.items(), start=1):
        axes = figure.add_subplot(1, len(CURVES), number)
        axes.plot(range(1, len(outcomes) + 1), sliding_rate([curve(o) for o in outcomes], window))
        axes.set_title(title, loc="left", fontsize="medium")
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    figure.savefig(path, dpi=120)


def sliding_rate(values: Sequence[bool | None], window: int) -> NDArray[np.float64]:
    hits = np.cumsum([0, *map(bool, values)])
    counted = np.cumsum([0, *(value is not None for value in values)])
    starts = np.maximum(np.arange(1, len(values) + 1) - window, 0)
    sizes = counted[1:] - counted[starts]
    rates: NDArray[np.float64] = (hits[1:] - hits[starts]) / np.where(
        sizes > window * FEWEST_SHARE, sizes, np.nan
    )
    return rates
