"""`sweep`: sort the mail that is already in the inbox."""

from contextlib import suppress
from dataclasses import asdict

import click

from mailimmune.batches import grouped
from mailimmune.cli.common import echo_table, examples, name_argument, progress_bar
from mailimmune.cli.owner import ask
from mailimmune.errors import MailimmuneError
from mailimmune.text import plural, printable

_SHOWN = 10


@click.command(epilog=examples("mailimmune sweep home --dry-run", "mailimmune sweep home"))
@name_argument
@click.option(
    "--limit", type=click.IntRange(1, 10**6), default=10_000, show_default=True, help="The newest this many."
)
@click.option("--dry-run", "--preview", "dry_run", is_flag=True, help="List every move, and make none.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
def sweep(name: str, limit: int, dry_run: bool, yes: bool) -> None:
    """Sort the inbox backlog, after a preview and a confirmation.

    Safeguards apply, and mail that you put back in the inbox stays. `undo --sweep` reverses it.
    """
    from mailimmune.config.load import load_config
    from mailimmune.operations.sweep import plan_sweep
    from mailimmune.reports.wording import subject_of

    ask(name, "refresh")
    with progress_bar("Reading the inbox") as advance:
        judged, moves = plan_sweep(load_config(name), limit, advance)
    click.echo(f"Of {plural(judged, 'message')} in the inbox, {len(moves):,} would move.")
    for destination, group in grouped(moves, lambda move: move[0].destination or "").items():
        click.secho("\n" + printable(f"{len(group):,} to {destination}"), bold=True)
        echo_table(
            [(message.sender, subject_of(message)) for _, message in group[: None if dry_run else _SHOWN]]
        )
        if len(group) > _SHOWN and not dry_run:
            click.echo(f"  ... and {len(group) - _SHOWN:,} more; --dry-run lists them all")
    if dry_run or not moves:
        return
    with suppress(click.Abort):  # no answer is a no
        yes = yes or click.confirm(f"\nMove {plural(len(moves), 'message')}?")
    if not yes:
        raise MailimmuneError("Nothing was changed.", "Answer y, or add --yes, to go ahead.")
    moved = ask(name, "sweep", verdicts=[asdict(verdict) for verdict, _ in moves])
    click.echo(f"Moved {plural(moved, 'message')}. To take that back: mailimmune undo {name} --sweep")
