"""`digest`, `top`, `report` and `inspect`: wider views of a mailbox."""

import time
from dataclasses import asdict
from pathlib import Path

import click

from mailimmune.cli.common import (
    duration,
    echo_json,
    echo_table,
    examples,
    json_option,
    name_argument,
    progress_bar,
)
from mailimmune.cli.owner import learned
from mailimmune.text import printable

_limit_option = click.option(
    "-n", "--limit", type=click.IntRange(1, 10**6), default=15, show_default=True, help="How many to list."
)


@click.command(epilog=examples("mailimmune digest", "mailimmune digest home --since 1w"))
@name_argument
@click.option("--since", type=duration, default="1d", show_default=True, metavar="TIME", help="How far back.")
@click.option("--html", is_flag=True, help="Print the HTML version.")
@json_option
def digest(name: str, since: float, html: bool, as_json: bool) -> None:
    """Print the digest: what needs you, and what was moved."""
    from mailimmune.operations.senders import stored_proposals
    from mailimmune.reports.digest import gather_digest
    from mailimmune.reports.wording import render
    from mailimmune.sync.folders import stored_layout
    from mailimmune.sync.notices import links_of

    with learned(name) as (config, store, model):
        proposed = stored_proposals(config, store, model)
        links = links_of(config, store, time.time() - since, time.time())
        gathered = gather_digest(store, name, stored_layout(config, store), links, proposed, repeat=True)
    if as_json:
        echo_json(asdict(gathered))
    elif gathered.is_empty and not html:
        click.echo("Nothing that was moved in that time is still unread.")
    else:
        click.echo(render("digest.html" if html else "digest.txt", digest=gathered).rstrip())


@click.command(epilog=examples("mailimmune top", "mailimmune top home -n 5 --json"))
@name_argument
@_limit_option
@json_option
def top(name: str, limit: int, as_json: bool) -> None:
    """Rank your unread mail, the most interesting first."""
    from mailimmune.config.load import load_config
    from mailimmune.operations.backlog import rank_unread
    from mailimmune.reports.wording import message_fields

    with progress_bar("Learning") as advance:
        ranked = rank_unread(load_config(name), limit, advance)
    entries = [{"interest": round(interest, 3), **message_fields(message)} for interest, message in ranked]
    if as_json:
        echo_json(entries)
    elif entries:
        echo_table(
            [(f"{n:>2}.", e["folder"], e["sender"], e["subject"]) for n, e in enumerate(entries, 1)], ""
        )
    else:
        click.echo("You have no unread mail.")


@click.command(epilog=examples("mailimmune report", "mailimmune report home -o ~/mail.html"))
@name_argument
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="[default: mailimmune-NAME.html]"
)
@json_option
def report(name: str, output: Path | None, as_json: bool) -> None:
    """Write one self-contained HTML page of trends and figures."""
    from mailimmune.reports.overview import gather_report
    from mailimmune.reports.wording import render

    with learned(name) as (config, store, model):
        gathered = gather_report(store, name, config.folders.later, model.strongest_genes(12), time.time())
    if as_json:
        echo_json(asdict(gathered))
        return
    path = output or Path(f"mailimmune-{name}.html")
    path.touch(mode=0o600)
    path.write_text(render("report.html", report=gathered), encoding="utf-8")
    click.echo(f"Wrote {path}")


@click.command(epilog=examples("mailimmune inspect", "mailimmune inspect home --folder Later --gene invoice"))
@name_argument
@click.option("--folder", help="Only this folder's cells.")
@click.option("--gene", default="", metavar="TEXT", help="Only the library's genes that contain this.")
@_limit_option
@json_option
def inspect(name: str, folder: str | None, gene: str, limit: int, as_json: bool) -> None:
    """Show the cells and the gene library."""
    from mailimmune.reports.overview import gather_repertoire

    with learned(name) as (config, store, model):
        folder = "Later" if folder == config.folders.later else folder
        found = gather_repertoire(store, model.strongest_genes(limit), folder, gene, limit)
    if as_json:
        echo_json(found)
        return
    click.secho("Cells, and their strongest genes", bold=True)
    for each in found["folders"]:
        click.echo("  " + printable(f"{each['folder']}: {each['naive']:,} naive, {each['memory']:,} memory"))
        click.echo(click.wrap_text(printable(", ".join(each["genes"])), 100, "    ", "    "))
    click.secho("\nThe newest cells, and the messages that raised them", bold=True)
    echo_table([(cell["for"], cell["kind"], cell["sender"], cell["subject"]) for cell in found["cells"]])
    click.secho(
        f"\nThe commonest of {found['library_size']:,} genes, and how many messages had each", bold=True
    )
    echo_table([(f"{entry['messages']:,}", entry["gene"]) for entry in found["library"]])
