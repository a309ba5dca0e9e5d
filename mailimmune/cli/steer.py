"""`pause`, `resume` and `suggest`: steer the daemon, running or not."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from mailimmune.cli.common import echo_json, examples, json_option, name_argument
from mailimmune.cli.owner import ask, learned
from mailimmune.errors import UnreachableError
from mailimmune.paths import database_path
from mailimmune.text import plural, shorten

if TYPE_CHECKING:
    from mailimmune.reports.digest import Proposal


@click.command(epilog=examples("mailimmune pause home"))
@name_argument
def pause(name: str) -> None:
    """Stop moving mail until `resume`. Learning goes on."""
    ask(name, "pause")
    click.echo(f"Paused. New mail stays in the inbox until `mailimmune resume {name}`.")


@click.command(epilog=examples("mailimmune resume home"))
@name_argument
def resume(name: str) -> None:
    """Sort again after `pause`, the brake, or another installation."""
    held = ask(name, "resume")
    click.echo("Resumed." + (f" {plural(held, 'held message')} will now be sorted." if held else ""))


@click.command(epilog=examples("mailimmune suggest", "mailimmune suggest home --accept 1 --accept 3"))
@name_argument
@click.option(
    "--accept", "numbers", type=click.IntRange(1), multiple=True, metavar="N", help="Accept this one."
)
@click.option("--accept-all", is_flag=True, help="Accept every suggestion.")
@json_option
def suggest(name: str, numbers: tuple[int, ...], accept_all: bool, as_json: bool) -> None:
    """Propose more mail to set aside, from what you leave unread.

    Clear cases need no command, and are left out. Accepting one moves no old mail; `sweep` does that.
    """
    from mailimmune.operations.senders import stored_proposals

    try:
        ask(name, "refresh")
    except UnreachableError:
        if not database_path(name).exists():
            raise
    with learned(name) as (config, store, model):
        proposed = stored_proposals(config, store, model)
    if max(numbers, default=0) > len(proposed):
        raise click.UsageError(f"There is no suggestion {max(numbers)}. `mailimmune suggest` lists them.")
    chosen = [each for number, each in enumerate(proposed, 1) if accept_all or number in numbers]
    if chosen:
        ask(name, "accept", keys=[each.key for each in chosen])
    if as_json:
        echo_json([{**asdict(each), "accepted": each in chosen} for each in proposed])
    elif not proposed:
        click.echo("No suggestions. `mailimmune senders` shows what is set aside already.")
    elif chosen:
        click.echo("From now on this mail is set aside:")
        echo_proposals(chosen)
    else:
        click.echo("You rarely open this mail:")
        echo_proposals(proposed)
        click.echo(f"\nTo have it set aside: mailimmune suggest {name} --accept N, or --accept-all")


def echo_proposals(proposals: Sequence["Proposal"]) -> None:
    from mailimmune.reports.digest import SCREENFUL

    for number, proposal in enumerate(proposals[:SCREENFUL], 1):
        click.echo(f"{number:>3}. {proposal.description} ({proposal.count:,} unread)")
        for example in proposal.examples[:2]:
            click.secho(f"       {shorten(example, 90)}", dim=True)
    if len(proposals) > SCREENFUL:
        click.echo(f"     ... and {len(proposals) - SCREENFUL:,} smaller ones")
