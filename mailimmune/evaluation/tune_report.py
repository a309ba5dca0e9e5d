"""A sweep's results in a user's words."""

from mailimmune.evaluation.report import aligned, percent
from mailimmune.evaluation.tune import HIDDEN_COST, MISFILED_COST, Sweep, Tuning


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
