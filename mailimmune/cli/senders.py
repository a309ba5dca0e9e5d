"""`senders`, `keep`, `aside`, `never` and `unsubscribe`: where each sender's mail goes."""

import time
from dataclasses import asdict

import click

from mailimmune.cli.common import (
    complete_name,
    duration,
    echo_json,
    echo_table,
    examples,
    json_option,
    split_name,
)
from mailimmune.cli.owner import ask
from mailimmune.paths import database_path
from mailimmune.policy.lessons import LATER
from mailimmune.text import printable

_sender_argument = click.argument(
    "words", nargs=-1, required=True, metavar="[NAME] SENDER", shell_complete=complete_name
)


@click.command(epilog=examples("mailimmune senders", "mailimmune senders home shop --since 90d"))
@click.argument("words", nargs=-1, metavar="[NAME] [TEXT]", shell_complete=complete_name)
@click.option(
    "--since", type=duration, default="30d", show_default=True, metavar="TIME", help="How far back."
)
@click.option(
    "-n", "--limit", type=click.IntRange(1, 10**6), help="At most this many. [default: 40; with --json, all]"
)
@json_option
def senders(words: tuple[str, ...], since: float, limit: int | None, as_json: bool) -> None:
    """List senders: where their mail goes, why, and how much you read.

    A shop's offers and its receipts have a line each. TEXT is part of an address or of a list's id.
    """
    from mailimmune.config.load import load_config
    from mailimmune.operations.senders import list_streams
    from mailimmune.store.database import visit_store

    name, text = split_name(words)
    with visit_store(database_path(name)) as store:
        rows = list_streams(
            load_config(name), store, store.messages.mail_time(time.time()) - since, text or ""
        )
    if as_json:
        echo_json([asdict(row) for row in rows[:limit]])
        return
    if not rows:
        click.echo("No such mail has come in that time.")
        return
    shown = rows[: limit or 40]
    table = [("Sender", "Kind", "Mail", "Read", "Goes to", "Why")]
    for row in shown:
        source, read = row.list_id if row.kind == "list" else row.sender, f"{row.read}/{row.judged}"
        table.append(
            (
                source or row.sender,
                row.kind,
                str(row.messages),
                read if row.judged else "-",
                row.destination,
                row.reason,
            )
        )
    echo_table(table, "")
    if len(shown) < len(rows):
        click.echo(f"... and {len(rows) - len(shown):,} more; -n lists them.")


@click.command(epilog=examples("mailimmune keep offers@shop.example", "mailimmune keep home school.example"))
@_sender_argument
def keep(words: tuple[str, ...]) -> None:
    """Keep a sender's further mail in the inbox.

    SENDER is an address, a domain, a list's id, or part of one known address. It holds until you say or drag
    otherwise. No old mail moves; `undo` does that.
    """
    click.echo(
        printable(f"Further mail from {_instruct(words, destination=None)['value']} stays in the inbox.")
    )


@click.command(epilog=examples("mailimmune aside offers@shop.example", "mailimmune aside home shop.example"))
@_sender_argument
def aside(words: tuple[str, ...]) -> None:
    """Set a sender's further mail aside, even if you write to them.

    SENDER is as for `keep`. Urgent mail and replies in your own threads still stay, and so do the receipts of
    a sender of offers. No old mail moves; `sweep` does that.
    """
    rule = _instruct(words, destination=LATER)
    spared = "Receipts and urgent mail stay" if rule["spares_receipts"] else "Urgent mail stays"
    click.echo(printable(f"Further mail from {rule['value']} is set aside. {spared} in the inbox."))


@click.command(epilog=examples("mailimmune never offers@shop.example"))
@_sender_argument
def never(words: tuple[str, ...]) -> None:
    """Send all of a sender's further mail to Later/Never.

    SENDER is as for `keep`, which ends this. Even receipts and urgent mail go there, unlisted.
    """
    rule = _instruct(words, "never")
    click.echo(printable(f"All further mail from {rule['value']} goes to {rule['destination']}."))


@click.command(epilog=examples("mailimmune unsubscribe offers@shop.example"))
@_sender_argument
def unsubscribe(words: tuple[str, ...]) -> None:
    """Ask a sender to stop. This cannot be undone.

    SENDER is as for `keep`. It sends a one-click request where that is safe; otherwise the digest gives the
    sender's own link.
    """
    rule = _instruct(words, "unsubscribe")
    click.echo(printable(f"Further mail from {rule['value']} goes to {rule['destination']}."))
    click.echo("`mailimmune digest` tells whether you were unsubscribed. That cannot be undone.")


def _instruct(words: tuple[str, ...], action: str = "instruct", **arguments: str | None) -> dict[str, object]:
    name, sender = split_name(words)
    if not sender:
        raise click.UsageError("Say whose mail: an address, a domain or a list's id.")
    rule: dict[str, object] = ask(name, action, sender=sender, **arguments)
    return rule
