"""`status`: how a mailbox is doing."""

from typing import Any

import click

from mailimmune.cli.common import complete_name, echo_json, echo_table, examples, json_option, resolve_name
from mailimmune.cli.decisions import echo_decisions
from mailimmune.durations import spoken
from mailimmune.paths import mailbox_names
from mailimmune.text import plural, printable


@click.command(epilog=examples("mailimmune status", "mailimmune status home --json"))
@click.argument("name", required=False, shell_complete=complete_name)
@json_option
def status(name: str | None, as_json: bool) -> None:
    """Show how one mailbox is doing, or all. Exits 0 only if healthy.

    It needs no network. With several mailboxes and no NAME, --json prints a list.
    """
    from mailimmune.operations.status import gather_status

    names = mailbox_names() if name is None and mailbox_names() else [resolve_name(name)]
    statuses = [gather_status(each) for each in names]
    if as_json:
        echo_json(statuses if len(statuses) > 1 else statuses[0])
    else:
        for position, each in enumerate(statuses):
            click.echo("\n" if position else "", nl=False)
            echo_status(each)
    raise SystemExit(0 if all(each["healthy"] for each in statuses) else 1)


def echo_status(status: dict[str, Any]) -> None:
    healthy, age = status["healthy"], status["seconds_since_sync"]
    state = click.style("healthy" if healthy else "not healthy", fg="green" if healthy else "red", bold=True)
    synced = "never synced" if age is None else f"last sync {spoken(age)} ago"
    running = "running" if status["running"] else "not running"
    click.echo(f"{click.style(status['name'], bold=True)}: {state} ({running}, {synced})")
    for line in _notes(status):
        click.secho(f"  {printable(line)}", fg="yellow")
    if not status["indexed"]:
        return

    weeks = zip(
        ("Last 7 days", "1 week before", "2 weeks before", "3 weeks before"), status["trend"], strict=True
    )
    periods = [
        (label, week) for n, (label, week) in enumerate(weeks) if not n or week["seen"] or week["corrections"]
    ]
    if status["trend"][0]["seen"] < status["seen"]:
        periods.append(("In all", status))
    heading = ("", "New mail", "Kept out of the inbox", "You dragged away", "You rescued")
    echo_table([heading, *((label, *_shares(counts)) for label, counts in periods)])
    if status["recent"]:
        click.echo("  Recent decisions")
        echo_decisions(status["recent"], indent="    ")


def _notes(status: dict[str, Any]) -> list[str]:
    notes = f"{status['problem'] or ''}\n{status['remedy'] or ''}".split("\n")
    if status["paused"]:
        notes.append(
            f"Paused, with {plural(status['held'], 'message')} held. `mailimmune resume` carries on."
        )
    if status["preview"]:
        notes.append("Preview: it moves nothing. `mailimmune log` shows what it would move.")
    return [note for note in notes + status["warnings"] if note]


def _shares(counts: dict[str, Any]) -> tuple[str, ...]:
    seen, moved = counts["seen"], counts["moved"]
    share = f" ({moved / seen:.0%})" if moved <= seen > 0 else ""
    filed = f", {counts['filed']:,} of it filed" if counts["filed"] else ""
    return f"{seen:,}", f"{moved:,}{share}{filed}", f"{counts['dragged_away']:,}", f"{counts['reversals']:,}"
