"""The end of `init`: what it would have done with the mail that is there, and what it suggests."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from mailimmune.cli.common import echo_table, progress_bar, with_progress
from mailimmune.cli.owner import ask
from mailimmune.cli.questions import Questions
from mailimmune.cli.replaying import replayed
from mailimmune.cli.steer import echo_proposals
from mailimmune.immune.innate.kinds import Kind

if TYPE_CHECKING:
    from mailimmune.config.schema import Config
    from mailimmune.evaluation.user import Recorded
    from mailimmune.reports.digest import Proposal
    from mailimmune.store.records import Message, Verdict

_TOP_SENDERS = 5
_SAMPLE = 2000  # enough to calibrate, and few enough to fetch while the user waits


def try_on_recent_mail(
    config: "Config", questions: Questions, backtest: bool, accept: bool
) -> dict[str, str]:
    """Returns the kinds that the user wants in folders of their own."""
    from mailimmune.operations.backlog import first_look

    click.echo()
    with progress_bar("Reading your recent mail") as advance:
        found = first_look(config, _SAMPLE, advance, suggest=True)
    if backtest:
        _show_last_month(config, found.last_month)
        _show_backtest(config, found.sample)
    if found.suggestions:
        _offer_suggestions(config, found.suggestions, questions, accept)
    counts = Counter(message.kind for _, message in found.last_month)
    offers = {Kind.RECEIPT: "Receipts", Kind.NEWSLETTER: f"{config.folders.later}/News"}
    return {
        kind: folder
        for kind, folder in offers.items()
        if kind not in config.kinds.folders
        and questions.confirm(f"Put {kind}s ({counts[kind]:,} in that month) in {folder}?", False)
    }


def _show_last_month(config: "Config", judged: Sequence[tuple["Verdict", "Message"]]) -> None:
    later = config.folders.later
    senders = Counter(message.sender for verdict, message in judged if verdict.destination == later)
    if not senders:
        click.echo(f"Promotions and social networks' updates will go to {later}; the last month had none.")
        return
    share = f"{senders.total():,} of {len(judged):,}"
    click.echo(f"Of the last month's mail, {share} would have gone to {later}; the top senders:")
    echo_table([(f"{count:,}", sender) for sender, count in senders.most_common(_TOP_SENDERS)])


def _show_backtest(config: "Config", messages: Sequence["Recorded"]) -> None:
    from mailimmune.evaluation.metrics import measure
    from mailimmune.evaluation.report import summary
    from mailimmune.evaluation.user import User

    if len({message.folder for message in messages}) < 2:
        return
    click.echo("\nBacktest on your sorted mail, starting from nothing:")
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
