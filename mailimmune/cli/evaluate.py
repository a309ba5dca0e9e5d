"""Measure the sorter on mail that is already sorted."""

import os
from collections.abc import Callable
from dataclasses import asdict, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, get_args

import click

from mailimmune.cli.common import echo_json, examples, json_option, progress_bar, resolve_name
from mailimmune.config.paths import cache_dir, config_path, mailbox_names
from mailimmune.errors import MailimmuneError
from mailimmune.immune.settings import EngineName, EngineSettings
from mailimmune.sorting.lessons import LATER
from mailimmune.text import plural

if TYPE_CHECKING:
    from mailimmune.antigen.lexicon import Lexicon
    from mailimmune.evaluation.recording import Recording

# Mail from a server is held in memory, and `tune` replays it dozens of times.
SAMPLE = 3000

Command = TypeVar("Command", bound=Callable[..., None])
_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)


def _source_options(command: Command) -> Command:
    for option in (
        click.option(
            "--skip", multiple=True, metavar="FOLDER", help="Leave out a folder under PATH; repeatable."
        ),
        click.option("--later", metavar="FOLDER", help="The folder under PATH that plays the part of Later."),
        click.option("--seed", type=click.IntRange(0), metavar="N", help="Seed of all random choices."),
        click.option("--engine", type=click.Choice(get_args(EngineName)), help="The engine to measure."),
        click.argument("source", metavar="[PATH|NAME]", required=False, type=click.Path()),
    ):
        command = option(command)
    return command


def _in_existing_folder(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    """Found out before a long replay rather than after it."""
    if path and not path.exists() and not os.access(path.parent, os.W_OK):
        raise click.BadParameter(f"{path.parent} is not a folder that you can write to.")
    return path


@click.command(
    epilog=examples(
        "mailimmune evaluate home",
        "mailimmune evaluate ~/Maildir --later Junk --skip Sent --skip Trash",
        "mailimmune evaluate exported/ --decisions decisions.csv --plot curves.png",
        "mailimmune evaluate exported/ --delay 30 --corrects 0.5",
    )
)
@_source_options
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
@click.option("--decisions", type=_OUTPUT, callback=_in_existing_folder, help="Write every decision as CSV.")
@click.option(
    "--plot", type=_OUTPUT, callback=_in_existing_folder, help="Draw learning curves (PNG, SVG or PDF)."
)
@json_option
def evaluate(
    source: str | None,
    engine: EngineName | None,
    seed: int | None,
    later: str | None,
    skip: tuple[str, ...],
    limit: int | None,
    warm_up: int,
    delay: int,
    corrects: float,
    reader: bool,
    decisions: Path | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Replay sorted mail and report how well it would have done.

    PATH is a folder of <Folder>.mbox files, or a Maildir. Later is the uninteresting mail, INBOX is wanted
    mail of no topic, and every other folder is a topic. NAME is a configured mailbox, which is only read.

    Starting from nothing, each message is decided, and only then is its true folder taught.
    """
    if reader and corrects < 1:
        raise click.UsageError("The --reader never corrects anything; leave out --corrects.")
    if plot:
        _check_plot(plot)
    recording, settings, _ = _open(source, engine, seed, later, skip, limit)
    if warm_up >= recording.size:
        raise click.UsageError(f"--warm-up {warm_up} leaves none of the {plural(recording.size, 'message')}.")

    from mailimmune.evaluation import report
    from mailimmune.evaluation.decisions import write_decisions
    from mailimmune.evaluation.metrics import measure
    from mailimmune.evaluation.replay import replay
    from mailimmune.evaluation.users import User

    user = User(delay=delay, corrects=corrects, reader=reader, seed=settings.seed)
    outcomes = []
    with progress_bar("Replaying") as advance:
        for outcome in replay(recording.messages, settings, _lexicon(), user, folders=recording.folders):
            outcomes.append(outcome)
            advance(len(outcomes), recording.size)
    figures = measure(outcomes[warm_up:])
    if decisions:
        with decisions.open("w", encoding="utf-8", newline="") as file:
            write_decisions(outcomes, file)
    if plot:
        from mailimmune.evaluation.plot import plot_learning

        plot_learning(outcomes, plot)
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
@_source_options
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=SAMPLE,
    metavar="N",
    help=f"Use the newest N. [default: {SAMPLE}]",
)
@click.option("--only", multiple=True, metavar="SETTING", help="Sweep just this setting; repeatable.")
@json_option
def tune(
    source: str | None,
    engine: EngineName | None,
    seed: int | None,
    later: str | None,
    skip: tuple[str, ...],
    limit: int,
    only: tuple[str, ...],
    as_json: bool,
) -> None:
    """Try other engine settings, and propose those that hold up.

    PATH and NAME are as for `evaluate`. Each setting is swept alone on the older mail. A value is proposed
    only if it also wins on the newer mail, which the sweep did not see. Nothing is changed.
    """
    recording, settings, config = _open(source, engine, seed, later, skip, limit)

    from mailimmune.evaluation import tune as tuner
    from mailimmune.evaluation.replay import Outcome, replay
    from mailimmune.evaluation.tune_report import tuning_lines

    values = tuner.candidates(settings)
    if unknown := sorted(set(only) - values.keys()):
        raise click.UsageError(
            f"The {settings.name} engine has no setting {unknown[0]!r} to sweep. "
            f"Choose from {', '.join(values)}."
        )
    if recording.size < tuner.FEWEST_MESSAGES or len(recording.folders) < 2:
        raise MailimmuneError(
            f"{plural(recording.size, 'message')} in {plural(len(recording.folders), 'folder')} cannot show "
            "which settings are better.",
            f"Tuning needs at least {tuner.FEWEST_MESSAGES} messages in two or more folders.",
        )
    messages, lexicon = list(recording.messages), _lexicon()

    def run(settings: EngineSettings, count: int) -> list[Outcome]:
        return list(replay(messages[:count], settings, lexicon, folders=recording.folders))

    with progress_bar("Sweeping") as advance:
        tuning = tuner.tune(
            run, len(messages), settings, {key: values[key] for key in only or values}, advance
        )
    if as_json:
        echo_json({"engine": settings.name, **asdict(tuning)})
    else:
        click.echo("\n".join(tuning_lines(tuning, config, engine)))


def _open(
    source: str | None,
    engine: EngineName | None,
    seed: int | None,
    later: str | None,
    skip: tuple[str, ...],
    limit: int | None,
) -> tuple["Recording", EngineSettings, str]:
    """The mail, the settings to replay it with, and where those are kept."""
    if source is None or source in mailbox_names():
        if later or skip:
            raise click.UsageError("--later and --skip are for a PATH; a mailbox's config names its folders.")
        name = resolve_name(source)
        recording, settings = _from_server(name, limit or SAMPLE)
        config = str(config_path(name))
    else:
        recording, settings, config = _from_path(source, later, skip, limit), EngineSettings(), "your config"
    settings = replace(settings, name=engine or settings.name, seed=settings.seed if seed is None else seed)
    return recording, settings, config


def _from_server(name: str, limit: int) -> tuple["Recording", EngineSettings]:
    from mailimmune.config.load import load_config
    from mailimmune.daemon.first_look import recorded_mail
    from mailimmune.evaluation.recording import in_memory

    config = load_config(name)
    with progress_bar("Reading mail") as advance:
        messages = recorded_mail(config, limit, advance)
    if not messages:
        raise MailimmuneError(f"The folders that {name} sorts hold no mail.", "Try again once they do.")
    return in_memory(messages), config.engine


def _from_path(source: str, later: str | None, skip: tuple[str, ...], limit: int | None) -> "Recording":
    from mailimmune.evaluation.recording import from_disk
    from mailimmune.evaluation.sources import stored_mail

    if not source or not Path(source).exists():
        known = f" ({', '.join(names)})" if (names := mailbox_names()) else ""
        raise MailimmuneError(
            f"{source!r} is neither a folder nor a configured mailbox.",
            f"Name a folder of <Folder>.mbox files, a Maildir, or a mailbox{known}.",
        )
    stored = stored_mail(Path(source))
    folders = {message.folder for message in stored}
    if unknown := sorted({*skip, *filter(None, [later])} - folders):
        raise MailimmuneError(
            f"{source} has no mail in a folder named {unknown[0]!r}.",
            f"It has: {', '.join(sorted(folders))}.",
        )
    if not (stored := [message for message in stored if message.folder not in skip]):
        raise click.UsageError("--skip leaves no mail.")
    for message in stored:
        if message.folder == later:
            message.folder = LATER
    return from_disk(stored[-limit:] if limit else stored)


def _check_plot(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise click.UsageError("The --plot file's name must end in .png, .svg or .pdf.")
    if not find_spec("matplotlib"):
        raise MailimmuneError("--plot needs matplotlib.", "Install mailimmune with its `plot` extra.")


def _lexicon() -> "Lexicon":
    from mailimmune.antigen.lexicon import Lexicon
    from mailimmune.antigen.wordnet import WORDNET_REMEDY, find_wordnet

    if not (wordnet := find_wordnet()):
        click.echo(f"WordNet was not found, so this runs without it. {WORDNET_REMEDY}", err=True)
    return Lexicon(wordnet, cache_dir())
