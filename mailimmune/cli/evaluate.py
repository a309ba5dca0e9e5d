"""Measure the sorter on mail that is already sorted."""

import os
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from mailimmune.cli.common import echo_json, examples, json_option, progress_bar, with_progress
from mailimmune.cli.replaying import SAMPLE, Source, replayed, source_options
from mailimmune.errors import MailimmuneError
from mailimmune.immune.settings import EngineSettings
from mailimmune.text import plural, printable

_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)


def _checked_output(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    """Found out before a long replay rather than after it."""
    if path and path.suffix == ".mbox":
        raise click.BadParameter(f"{path} would be overwritten, and looks like mail.")
    if path and not path.exists() and not os.access(path.parent, os.W_OK):
        raise click.BadParameter(f"{path.parent} is not a folder that you can write to.")
    return path


@click.command(
    epilog=examples(
        "mailimmune evaluate home",
        "mailimmune evaluate ~/Maildir --later Junk --skip Archive",
        "mailimmune evaluate exported/ --decisions decisions.csv --plot curves.png",
        "mailimmune evaluate exported/ --delay 30 --corrects 0.5",
    )
)
@source_options
@click.option(
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    help=f"Replay the newest N only. [default for NAME: {SAMPLE}]",
)
@click.option(
    "--warm-up", type=click.IntRange(0), default=0, metavar="N", help="Leave the first N out of the figures."
)
@click.option(
    "--delay", type=click.IntRange(0), default=0, metavar="N", help="The user reacts N messages late."
)
@click.option(
    "--corrects",
    type=click.FloatRange(0, 1),
    default=1.0,
    metavar="SHARE",
    help="The user corrects only this share of the mistakes.",
)
@click.option(
    "--reader", is_flag=True, help="The user only reads or ignores mail, and accepts the suggestions."
)
@click.option("--decisions", type=_OUTPUT, callback=_checked_output, help="Write every decision as CSV.")
@click.option(
    "--plot", type=_OUTPUT, callback=_checked_output, help="Draw learning curves (PNG, SVG or PDF)."
)
@json_option
def evaluate(
    warm_up: int,
    delay: int,
    corrects: float,
    reader: bool,
    oracle: bool,
    decisions: Path | None,
    plot: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Replay sorted mail and report how well it would have done.

    PATH holds mbox files, Maildirs or .eml files, as mail programs keep and export them. Later is the
    uninteresting mail, INBOX is wanted mail of no topic, and your other folders are topics. NAME is a
    configured mailbox, which is only read.

    Starting from nothing, the daemon sorts each message. A simulated user then corrects any mistake and
    reads wanted mail, and the daemon learns what it can from that.
    """
    if reader and corrects < 1:
        raise click.UsageError("The --reader never corrects anything; leave out --corrects.")
    if plot:
        _check_plot(plot)
    messages, settings = Source(**options).open()
    if warm_up >= len(messages):
        raise click.UsageError(f"--warm-up {warm_up} leaves none of the {plural(len(messages), 'message')}.")

    from mailimmune.evaluation import report
    from mailimmune.evaluation.metrics import measure
    from mailimmune.evaluation.user import User

    user = User(delay=delay, corrects=corrects, reader=reader, seed=settings.seed)
    outcomes = list(with_progress("Replaying", replayed(messages, settings, user, oracle), len(messages)))
    figures = measure(outcomes[warm_up:])
    if decisions:
        with decisions.open("w", encoding="utf-8", newline="") as file:
            report.write_decisions(outcomes, file)
    if plot:
        from mailimmune.evaluation.plot import plot_learning

        plot_learning(outcomes, plot)
    if len(folders := {message.folder for message in messages}) == 1:
        raise MailimmuneError(
            f"All of this mail is in {printable(folders.pop())}, so there is nothing to measure.",
            "It takes two folders, such as INBOX and Later."
            + " The decisions were written." * bool(decisions),
        )
    if as_json:
        echo_json({"engine": settings.name, "warm_up": warm_up, **asdict(figures)})
    else:
        sections = report.summary(figures), report.measure_lines(figures), report.folder_lines(figures)
        click.echo("\n\n".join("\n".join(lines) for lines in sections))


@click.command(
    epilog=examples(
        "mailimmune tune home",
        "mailimmune tune exported/ --engine extended-aisec --only kc --only ka",
    )
)
@source_options
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=SAMPLE,
    metavar="N",
    help=f"Use the newest N. [default: {SAMPLE}]",
)
@click.option("--only", multiple=True, metavar="SETTING", help="Sweep just this setting; repeatable.")
@json_option
def tune(only: tuple[str, ...], oracle: bool, as_json: bool, **options: Any) -> None:
    """Try other engine settings, and propose those that hold up.

    PATH and NAME are as for `evaluate`. Each setting is swept alone on the older mail. A value is proposed
    only if it also wins on the newer mail, which the sweep did not see. Nothing is changed.
    """
    source = Source(**options)
    messages, settings = source.open()
    folders = {message.folder for message in messages}

    from mailimmune.evaluation import tune as tuner
    from mailimmune.evaluation.metrics import Outcome
    from mailimmune.evaluation.user import User

    values = tuner.candidates(settings)
    if unknown := sorted(set(only) - values.keys()):
        raise click.UsageError(
            f"The {settings.name} engine has no setting {unknown[0]!r} to sweep. "
            f"Choose from {', '.join(values)}."
        )
    if len(messages) < tuner.FEWEST_MESSAGES or len(folders) < 2:
        raise MailimmuneError(
            f"{plural(len(messages), 'message')} in {plural(len(folders), 'folder')} cannot show "
            "which settings are better.",
            f"Tuning needs at least {tuner.FEWEST_MESSAGES} messages in two or more folders.",
        )

    def run(settings: EngineSettings, count: int) -> list[Outcome]:
        return list(replayed(messages[:count], settings, User(seed=settings.seed), oracle))

    with progress_bar("Sweeping") as advance:
        tuning = tuner.tune(
            run, len(messages), settings, {key: values[key] for key in only or values}, advance
        )
    if as_json:
        echo_json({"engine": settings.name, **asdict(tuning)})
    else:
        click.echo("\n".join(tuner.tuning_lines(tuning, source.config, source.engine)))


def _check_plot(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise click.UsageError("The --plot file's name must end in .png, .svg or .pdf.")
    if not find_spec("matplotlib"):
        raise MailimmuneError("--plot needs matplotlib.", "Install mailimmune with its `plot` extra.")
