"""The page's one plot."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter

from benchmarks.accuracy.results import DEFAULT, Results
from benchmarks.accuracy.tasks import CURVE_STEP, TRADE_OFF_RATES


def draw(results: Results, path: Path) -> None:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    trade_off, recovery = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)
    changes = results.of("changing_interest")
    for system, figures in results.of("interest", ("default", "peers", "baselines")).items():
        width = 2.6 if system == DEFAULT else 1.2
        trade_off.plot(TRADE_OFF_RATES, figures["curve"], linewidth=width, label=system.strip("*"))
        curve = changes[system]["curve"]
        recovery.plot([(step + 0.5) * CURVE_STEP for step in range(len(curve))], curve, linewidth=width)
    trade_off.set(xscale="log", xlabel="Wanted mail moved, %", title="Later mail missed")
    trade_off.set_xticks(TRADE_OFF_RATES)
    trade_off.xaxis.set_major_formatter(FuncFormatter(lambda rate, _: f"{rate * 100:g}"))
    trade_off.xaxis.set_minor_formatter(NullFormatter())
    recovery.set(xlabel="Messages of that folder since the change", title="Wrong after a change of interest")
    for axes in (trade_off, recovery):
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    if trade_off.lines:
        figure.legend(loc="outside lower center", ncols=len(trade_off.lines), frameon=False)
    figure.savefig(path, dpi=100)
