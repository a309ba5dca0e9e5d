"""The end of `init`: what it would have done with the mail that is there, and what it suggests."""

from typing import TYPE_CHECKING

import click

from mailimmune.cli.common import progress_bar
from mailimmune.cli.owner import ask
from mailimmune.cli.questions import Questions
from mailimmune.cli.steer import echo_proposals
from mailimmune.config.paths import cache_dir

if TYPE_CHECKING:
    from mailimmune.config.schema import Config

_SAMPLE = 2000  # enough to calibrate, and few enough to fetch while the user waits


def show_backtest(config: "Config") -> None:
    from mailimmune.antigen.lexicon import Lexicon
    from mailimmune.antigen.wordnet import find_wordnet
    from mailimmune.evaluation.metrics import measure
    from mailimmune.evaluation.replay import replay
    from mailimmune.evaluation.report import summary
    from mailimmune.operations.first_look import recorded_mail

    click.echo("\nBacktest on your recent mail, starting from nothing:")
    with progress_bar("Reading") as advance:
        messages = recorded_mail(config, _SAMPLE, advance)
    folders = sorted({message.folder for message in messages})
    if len(folders) < 2:
        click.echo(
            f"There is no sorted mail to test against yet. Drag what you do not care for into "
            f"{config.folders.later}, and it learns from that."
        )
        return
    outcomes = replay(messages, config.engine, Lexicon(find_wordnet(), cache_dir()), folders=folders)
    click.echo("\n".join(summary(measure(list(outcomes)))))


def offer_suggestions(config: "Config", questions: Questions, accept: bool) -> None:
    from mailimmune.operations.first_look import suggestions

    with progress_bar("Looking at what you read") as advance:
        proposals = suggestions(config, advance)
    if not proposals:
        return
    click.echo("\nYou rarely open this mail:")
    echo_proposals(proposals)
    if accept or questions.confirm("Set all such mail aside from now on?", False):
        ask(config.name, "accept", keys=[proposal.key for proposal in proposals])
        click.echo("New mail of these kinds will be set aside.")
    else:
        click.echo(f"To choose among them later, run `mailimmune suggest {config.name}`.")
