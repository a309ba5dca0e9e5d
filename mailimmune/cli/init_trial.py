"""The end of `init`: what it would have done with the mail that is there, and what it suggests."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from mailimmune.cli.common import progress_bar, with_progress
from mailimmune.cli.owner import ask
from mailimmune.cli.questions import Questions
from mailimmune.cli.replaying import replayed
from mailimmune.cli.steer import echo_proposals

if TYPE_CHECKING:
    from mailimmune.config.schema import Config
    from mailimmune.evaluation.user import Recorded
    from mailimmune.reports.digest import Proposal

_SAMPLE = 2000  # enough to calibrate, and few enough to fetch while the user waits


def try_on_recent_mail(config: "Config", questions: Questions, *, backtest: bool, accept: bool) -> None:
    from mailimmune.operations.backlog import first_look

    click.echo()
    with progress_bar("Reading your recent mail") as advance:
        found = first_look(config, _SAMPLE, advance, suggest=True)
    if backtest:
        _show_backtest(config, found.sample)
    if found.suggestions:
        _offer_suggestions(config, found.suggestions, questions, accept)


def _show_backtest(config: "Config", messages: Sequence["Recorded"]) -> None:
    from mailimmune.evaluation.metrics import measure
    from mailimmune.evaluation.report import summary
    from mailimmune.evaluation.user import User

    click.echo("Backtest on your recent mail, starting from nothing:")
    if len({message.folder for message in messages}) < 2:
        click.echo(
            f"There is no sorted mail to test against yet. Drag what you do not care for into "
            f"{config.folders.later}, and it learns from that."
        )
        return
    outcomes = list(with_progress("Replaying", replayed(messages, config.engine, User()), len(messages)))
    click.echo("\n".join(summary(measure(outcomes))))


def _offer_suggestions(
    config: "Config", proposals: Sequence["Proposal"], questions: Questions, accept: bool
) -> None:
    click.echo("\nYou rarely open this mail:")
    echo_proposals(proposals)
    if accept or questions.confirm("Set all such mail aside from now on?", False):
        ask(config.name, "accept", keys=[proposal.key for proposal in proposals])
        click.echo("New mail of these kinds will be set aside.")
    else:
        click.echo(f"To choose among them later, run `mailimmune suggest {config.name}`.")
