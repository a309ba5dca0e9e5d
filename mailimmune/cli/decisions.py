"""`why` and `log`: what was decided, and for what reason."""

import time
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import click

from mailimmune.cli.common import (
    complete_name,
    duration,
    echo_json,
    echo_table,
    examples,
    json_option,
    name_argument,
    split_name,
)
from mailimmune.paths import database_path
from mailimmune.text import printable


def _short_time(iso: str) -> str:
    return datetime.fromisoformat(iso).strftime("%b %d %H:%M")


def echo_decisions(decisions: Sequence[dict[str, Any]], indent: str = "") -> None:
    echo_table([(_short_time(d["time"]), d["summary"], d["sender"], d["subject"]) for d in decisions], indent)


@click.command(epilog=examples("mailimmune why home 'weekly offers'", "mailimmune why '<1234@example.org>'"))
@click.argument("words", nargs=-1, required=True, metavar="[NAME] QUERY", shell_complete=complete_name)
@json_option
def why(words: tuple[str, ...], as_json: bool) -> None:
    """Explain the decision on one message.

    QUERY is a Message-ID, or part of a sender or subject; the newest match is explained.
    """
    from mailimmune.reports.decisions import explain
    from mailimmune.store.database import visit_store

    name, query = split_name(words)
    if not query:
        raise click.UsageError("Say which message: a Message-ID, or part of its sender or subject.")
    with visit_store(database_path(name)) as store:
        found = explain(store, query)
    if as_json:
        echo_json(found)
        return
    click.secho(found["subject"], bold=True)
    click.echo(printable(f"from {found['sender'] or 'no sender'} {found['message_id'] or ''}"))
    when = f" on {_short_time(found['time'])}" if found["outcome"] else ""
    click.echo(
        "\n" + printable(f"{found['summary'][0].upper()}{found['summary'][1:]}{when}: {found['reason']}.")
    )
    if found["like"]:
        click.echo("\nThe earlier messages that weighed most:")
        echo_table([(each["lesson"] or "", each["sender"], each["subject"]) for each in found["like"]])
    if found["words"]:
        click.echo("\n" + printable(f"The words that weighed most: {', '.join(found['words'])}"))
    if found["lesson"]:
        click.echo("\n" + printable(f"Learned from it: {found['lesson']}."))
    if found["pinned"]:
        click.echo("It came back to the inbox, so it will not be moved again.")


@click.command(
    epilog=examples("mailimmune log --moved --since 1d", "mailimmune log home --to Receipts --json")
)
@name_argument
@click.option("--since", type=duration, metavar="TIME", help="Only the last 30m, 1h, 2d, 1w and so on.")
@click.option("--moved", is_flag=True, help="Mail that was moved, or would be in a preview.")
@click.option("--kept", is_flag=True, help="Mail that stayed in the inbox.")
@click.option("--corrected", is_flag=True, help="Moves that you corrected or undid.")
@click.option("--to", "destination", metavar="FOLDER", help="Only mail bound for this folder.")
@click.option("--search", metavar="TEXT", help="Only mail with this in its sender or subject.")
@click.option(
    "-n", "--limit", type=click.IntRange(1, 10**6), default=50, show_default=True, help="At most this many."
)
@json_option
def log(
    name: str,
    since: float | None,
    moved: bool,
    kept: bool,
    corrected: bool,
    destination: str | None,
    search: str | None,
    limit: int,
    as_json: bool,
) -> None:
    """List decisions, the newest first."""
    from mailimmune.reports.decisions import listed
    from mailimmune.store.database import visit_store
    from mailimmune.store.records import Outcome

    outcomes = [
        *[Outcome.MOVED, Outcome.MOVING, Outcome.PREVIEWED] * moved,
        *[Outcome.KEPT, Outcome.WAITING, Outcome.FAILED] * kept,
        *[Outcome.CORRECTED, Outcome.UNDONE] * (corrected or moved),
    ]
    with visit_store(database_path(name)) as store:
        start = time.time() - since if since is not None else 0
        verdicts = store.verdicts.newest(
            limit, since=start, outcomes=outcomes, destination=destination, words=search
        )
        decisions = listed(store, verdicts)
    if as_json:
        echo_json(decisions)
    elif decisions:
        for d in decisions:
            click.echo(f"{_short_time(d['time'])}  {printable(d['sender'])}  {printable(d['subject'])}")
            click.secho(" " * 14 + printable(f"{d['summary']}: {d['reason']}"), dim=True)
    else:
        click.echo("No decisions to show.")
