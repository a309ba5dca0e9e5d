"""`snooze`, `expire` and `topic`: what the folders and the digest's links do, from a shell."""

import click

from mailimmune.cli.common import complete_name, examples, name_argument, split_name
from mailimmune.cli.owner import ask
from mailimmune.text import plural, printable


@click.command(
    epilog=examples(
        "mailimmune snooze 'tax return' --until friday", "mailimmune snooze home dentist --until '2 weeks'"
    )
)
@click.argument("words", nargs=-1, required=True, metavar="[NAME] QUERY", shell_complete=complete_name)
@click.option(
    "--until", default="Tomorrow", show_default=True, metavar="WHEN", help="Or next week, 3 days, a weekday."
)
def snooze(words: tuple[str, ...], until: str) -> None:
    """Put a message away, to come back unread on that day.

    QUERY names one message, as for `why`. `undo QUERY` brings it back early.
    """
    name, query = split_name(words)
    if not query:
        raise click.UsageError("Say which message: its Message-ID, or part of its sender or subject.")
    click.echo(printable(ask(name, "snooze", query=query, until=until)))


@click.command(epilog=examples("mailimmune expire --days 30", "mailimmune expire home --days 60 --dry-run"))
@name_argument
@click.option("--days", type=click.IntRange(1, 3650), required=True, help="How long ago it was set aside.")
@click.option("--dry-run", "--preview", "dry_run", is_flag=True, help="Count the messages, and move none.")
def expire(name: str, days: int, dry_run: bool) -> None:
    """Move old, unread mail that was set aside to Trash.

    Flagged mail and mail that you moved yourself stay. `undo` reverses it; folders.expire_days does it daily.
    """
    count = ask(name, "expire", days=days, dry_run=dry_run)
    click.echo(f"{'Would move' if dry_run else 'Moved'} {plural(count, 'message')} to Trash.")


@click.command(epilog=examples("mailimmune topic Travel", "mailimmune topic home Work/Apollo"))
@click.argument("words", nargs=-1, required=True, metavar="[NAME] FOLDER", shell_complete=complete_name)
def topic(words: tuple[str, ...]) -> None:
    """File mail into one more of your folders.

    It joins the config's topics, until `forget --topic FOLDER`.
    """
    name, folder = split_name(words)
    if not folder:
        raise click.UsageError("Say which folder.")
    click.echo(printable(f"Mail like that in {ask(name, 'topic', folder=folder)} is now filed there."))
