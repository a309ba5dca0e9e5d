"""Sweep one setting at a time on older mail, and keep only what also wins on the newer mail."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import sqrt

from mailimmune.evaluation.metrics import Figures, Outcome, measure
from mailimmune.evaluation.report import aligned, percent
from mailimmune.immune.settings import TUNABLE, EngineSettings
from mailimmune.policy.lessons import INBOX, LATER

SWEPT_SHARE = 0.7
FEWEST_MESSAGES = 200  # with fewer, the newer mail could confirm nothing
# In messages to move by hand: a wrong move must first be noticed and found, and wanted mail may never be.
MISFILED_COST, HIDDEN_COST = 3, 10
CONFIDENCE = 2.0  # standard errors by which a win must exceed chance

# The ranges of the thesis's Table 5.2, in coarser steps.
_PUBLISHED: dict[str, Sequence[float]] = {
    "kc": (0.1, 0.2, 0.3, 0.46, 0.6, 0.8),
    "ka": (0.2, 0.34, 0.5, 0.7, 0.9),
    "kl": (1.0, 3.0, 7.0, 15.0),
    "km": (0.1, 0.3, 0.56, 0.9),
    "ksb": (50, 175, 220, 500),
    "ksm": (10, 30, 80),
    "kt": (5, 20, 25),
}
_RANKERS = {"danger": ("ka", "kl", "km"), "proaddcs": ("km",)}

Replay = Callable[[EngineSettings, int], list[Outcome]]  # of so many of the oldest messages


@dataclass(frozen=True, slots=True)
class Trial:
    value: float
    cost: float  # per 100 messages
    figures: Figures


@dataclass(frozen=True, slots=True)
class Sweep:
    setting: str
    current: float
    trials: list[Trial]
    best: float
    later_cost: float | None  # of `best` on the newer mail, unless that is the current value
    confirmed: bool


@dataclass(frozen=True, slots=True)
class Tuning:
    swept_messages: int
    later_messages: int
    later_cost: float  # of the current settings
    sweeps: list[Sweep]
    proposal: dict[str, float]
    proposal_cost: float | None


def candidates(settings: EngineSettings) -> dict[str, list[float]]:
    """The settings that this engine reads, each with the values to try."""
    ranges = TUNABLE if settings.name == "default" else _PUBLISHED
    return {
        key: sorted({*ranges[key], getattr(settings, key)}) for key in _RANKERS.get(settings.name, ranges)
    }


def cost(outcome: Outcome) -> int:
    """A wrong guess counts too, since it shows a gain long before the cautious thresholds do."""
    guess = int(outcome.predicted != outcome.folder)
    if (outcome.moved_to or INBOX) == outcome.folder:
        return guess
    if outcome.moved_to is None:
        return guess + 1
    return guess + (HIDDEN_COST if outcome.moved_to == LATER else MISFILED_COST)


def tune(
    run: Replay,
    size: int,
    settings: EngineSettings,
    values: Mapping[str, Sequence[float]],
    advance: Callable[[int, int], None],
) -> Tuning:
    split = int(size * SWEPT_SHARE)
    baseline = run(settings, size)

    def changed(changes: Mapping[str, float], count: int) -> list[Outcome]:
        return run(replace(settings, **changes), count)  # type: ignore[arg-type]

    done, total = 0, sum(map(len, values.values()))
    sweeps, winners = [], []
    for key, tried in values.items():
        current, trials = getattr(settings, key), []
        for value in tried:
            outcomes = baseline[:split] if value == current else changed({key: value}, split)
            trials.append(Trial(value, _mean_cost(outcomes), measure(outcomes)))
            advance(done := done + 1, total)
        best = min(trials, key=lambda trial: (trial.cost, trial.value != current)).value
        later = [] if best == current else changed({key: best}, size)[split:]
        confirmed = bool(later) and _wins(later, baseline[split:])
        sweeps.append(Sweep(key, current, trials, best, _mean_cost(later) if later else None, confirmed))
        if confirmed:
            winners.append((_mean_cost(later), {key: best}))

    if len(winners) > 1:
        together = {key: value for _, change in winners for key, value in change.items()}
        if _wins(later := changed(together, size)[split:], baseline[split:]):
            winners.append((_mean_cost(later), together))
    proposal_cost, proposal = min(winners, key=lambda winner: winner[0]) if winners else (None, {})
    return Tuning(split, size - split, _mean_cost(baseline[split:]), sweeps, proposal, proposal_cost)


def _mean_cost(outcomes: Sequence[Outcome]) -> float:
    return 100 * sum(map(cost, outcomes)) / len(outcomes)


def _wins(challenger: Sequence[Outcome], current: Sequence[Outcome]) -> bool:
    """A paired test, message by message."""
    gains = [cost(old) - cost(new) for old, new in zip(current, challenger, strict=True)]
    return sum(gains) > CONFIDENCE * sqrt(sum(gain**2 for gain in gains))


def tuning_lines(tuning: Tuning, config: str, engine: str | None) -> list[str]:
    """`engine` is named when it is not the config's own."""
    lines = [
        f"Each setting was swept on {tuning.swept_messages:,} older messages, and its best value checked on "
        f"{tuning.later_messages:,} newer ones.",
        "Cost is per 100 messages, and lower is better: a wrong guess or a move left to you counts 1,",
        f"a wrong filing {MISFILED_COST}, and wanted mail set aside {HIDDEN_COST}.",
    ]
    for sweep in tuning.sweeps:
        lines += ["", *_sweep_lines(sweep, tuning.later_cost)]
    if not tuning.proposal:
        return [*lines, "", "Keep your settings: no change clearly wins on the newer mail."]
    return [
        *lines,
        "",
        f"This lowers the cost on the newer mail from {tuning.later_cost:.1f} to {tuning.proposal_cost:.1f}. "
        f"Put it in {config}:",
        "",
        "[engine]",
        *([f'name = "{engine}"'] if engine else []),
        *(f"{key} = {value}" for key, value in tuning.proposal.items()),
    ]


def _sweep_lines(sweep: Sweep, current_cost: float) -> list[str]:
    rows = [(sweep.setting, "Cost", "Accuracy", "Recall", "Moved wrongly")]
    for trial in sweep.trials:
        label = f"  {trial.value:g}{' (now)' if trial.value == sweep.current else ''}"
        figures = trial.figures
        shares = percent(figures.accuracy), percent(figures.recall)
        rows.append((label, f"{trial.cost:.1f}", *shares, f"{figures.moved_wrongly:,}"))
    if sweep.later_cost is None:
        return [*aligned(rows), "  No value beats the current one."]
    verdict = "a clear win" if sweep.confirmed else "no clear win"
    costs = f"{sweep.later_cost:.1f} against {current_cost:.1f}"
    return [*aligned(rows), f"  On the newer mail {sweep.best:g} costs {costs}: {verdict}."]
