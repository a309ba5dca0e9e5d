"""`run`: the daemon."""

import logging
import sys

import click

from mailimmune.cli.common import examples, name_argument, progress_bar
from mailimmune.text import printable


class _PlainLines(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        return printable(super().formatMessage(record))


@click.command(
    epilog=examples(
        "mailimmune run home", "mailimmune run home --once --dry-run", "mailimmune run home --preview"
    )
)
@name_argument
@click.option("--once", is_flag=True, help="Catch up, then exit. Suits cron.")
@click.option("--dry-run", is_flag=True, help="Say what it would do. Changes nothing, and remembers nothing.")
@click.option("--preview", is_flag=True, help="Learn and record decisions, but move nothing.")
@click.option("-v", "--verbose", is_flag=True, help="Log each decision, with sender and subject.")
def run(name: str, once: bool, dry_run: bool, preview: bool, verbose: bool) -> None:
    """Watch the inbox, sort new mail, and learn from your moves.

    On its first start it learns from the mail that is already there, and moves none of it.
    """
    from mailimmune.daemon.process import run_mailbox
    from mailimmune.operations.answers import answer_requests

    on_terminal = sys.stderr.isatty()
    handler = logging.StreamHandler(sys.stdout if dry_run else sys.stderr)
    handler.setFormatter(_PlainLines("%(asctime)s %(message)s" if on_terminal else "%(message)s", "%H:%M:%S"))
    log = logging.getLogger("mailimmune")
    log.handlers = [handler]
    # A log that is kept would hold subjects for longer than the database does.
    log.setLevel(logging.DEBUG if verbose or dry_run or on_terminal else logging.INFO)
    with progress_bar("Learning") as advance:
        run_mailbox(name, answer_requests, once=once, dry_run=dry_run, preview=preview, progress=advance)
    if dry_run:
        log.info("That was a dry run: nothing was changed.")
