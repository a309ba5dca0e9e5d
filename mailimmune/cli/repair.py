"""`undo`, `forget`, `backup` and `rebuild`: put things right."""

import time
from pathlib import Path

import click

from mailimmune.cli.common import (
    complete_name,
    duration,
    echo_table,
    examples,
    name_argument,
    progress_bar,
    split_name,
)
from mailimmune.cli.owner import ask
from mailimmune.errors import MailimmuneError
from mailimmune.paths import database_path, state_dir
from mailimmune.text import plural

_SHOWN = 20


@click.command(
    epilog=examples(
        "mailimmune undo home --since 1h",
        "mailimmune undo 'weekly offers'",
        "mailimmune undo --all --dry-run",
    )
)
@click.argument("words", nargs=-1, metavar="[NAME] [QUERY]", shell_complete=complete_name)
@click.option(
    "--since", type=duration, metavar="TIME", help="All that was moved in the last 30m, 1h, 2d and so on."
)
@click.option("--sweep", is_flag=True, help="What the last sweep moved.")
@click.option("--all", "everything", is_flag=True, help="All that is still where mailimmune put it.")
@click.option("--dry-run", "--preview", "dry_run", is_flag=True, help="List the messages, and move none.")
def undo(words: tuple[str, ...], since: float | None, sweep: bool, everything: bool, dry_run: bool) -> None:
    """Move mail back to the inbox, where it then stays.

    QUERY names one message, as for `why`. Undoing teaches nothing; dragging a message back does.
    """
    from mailimmune.reports.wording import subject_of
    from mailimmune.store.controls import Fact
    from mailimmune.store.database import visit_store

    name, query = split_name(words)
    if [query is not None, since is not None, sweep, everything].count(True) != 1:
        raise click.UsageError("Say what to undo: one of QUERY, --since, --sweep and --all.")
    with visit_store(database_path(name)) as store:
        unfinished = store.journal.pending()
    if unfinished and not dry_run:
        ask(name, "refresh")
    with visit_store(database_path(name)) as store:
        if query is None:
            messages = store.messages.moved(0 if since is None else time.time() - since)
            if sweep:
                swept = set(store.facts[Fact.SWEPT] or ())
                messages = [message for message in messages if message.id in swept]
        elif message := store.messages.find(query, moved=True):
            messages = [message]
        else:
            raise MailimmuneError(
                f"No message that is still where mailimmune put it matches {query!r}.",
                "`mailimmune log --moved` lists its moves.",
            )
    wanted = len(messages)
    if messages and not dry_run:
        back = set(ask(name, "undo", ids=[message.id for message in messages]))
        messages = [message for message in messages if message.id in back]
    echo_table([(m.home or "", m.sender, subject_of(m)) for m in messages[: None if dry_run else _SHOWN]])
    click.echo(
        f"{'Would move' if dry_run else 'Moved'} {plural(len(messages), 'message')} back to the inbox."
    )
    if len(messages) < wanted:
        click.echo(f"{wanted - len(messages):,} had gone from there, or could not be moved; see `status`.")


@click.command(
    epilog=examples("mailimmune forget --sender shop@example.com", "mailimmune forget home --topic Travel")
)
@name_argument
@click.option("--sender", metavar="ADDRESS", help="Forget this sender's messages.")
@click.option("--topic", metavar="FOLDER", help="Forget what was learned about this topic.")
def forget(name: str, sender: str | None, topic: str | None) -> None:
    """Remove a sender's or a topic's lessons. No mail is touched.

    A sender's address, name, subjects and own words leave the state, and its safety copies are deleted.
    """
    from mailimmune.mail.addresses import canonical_address
    from mailimmune.store.copies import remove_copies
    from mailimmune.store.database import visit_store

    if bool(sender) == bool(topic):
        raise click.UsageError("Give either --sender or --topic.")
    if sender:
        count = ask(name, "forget_sender", address=canonical_address(sender))
        # Only now has the request itself, which names the address, been removed.
        with visit_store(database_path(name), writable=True) as store:
            store.scrub()
        remove_copies(database_path(name))
    else:
        count = ask(name, "forget_topic", topic=topic) or None
    if count is None:
        raise MailimmuneError(
            f"Nothing had been learned about {sender or topic!r}.", "Give the whole address or folder name."
        )
    click.echo(f"Forgot {plural(count, 'lesson')}.")


@click.command(epilog=examples("mailimmune backup home", "mailimmune backup home ~/backups/home.db"))
@click.argument("words", nargs=-1, metavar="[NAME] [FILE]", shell_complete=complete_name)
def backup(words: tuple[str, ...]) -> None:
    """Copy what was learned to a file, without passwords or tokens.

    It is safe while the daemon runs. `rebuild --from FILE` brings a backup back.
    """
    from mailimmune.store.database import visit_store

    name, file = split_name(words)
    target = Path(file or ".")
    if target.is_dir():
        target /= f"mailimmune-{name}-{time.strftime('%Y%m%d-%H%M%S')}.db"
    if target.resolve().parent == state_dir(name).resolve():
        raise MailimmuneError(f"{target} is among the mailbox's own files.", "Choose another folder.")
    if not target.parent.is_dir() or (target.exists() and not target.is_file()):
        raise MailimmuneError(f"Cannot write a backup to {target}.", "Name a file in a folder that exists.")
    with visit_store(database_path(name)) as store:
        store.check()
        store.copy_to(target)
    click.echo(f"Wrote {target}")


@click.command(epilog=examples("mailimmune rebuild home", "mailimmune rebuild home --from home.db"))
@name_argument
@click.option(
    "--from",
    "source",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Take your corrections from this backup.",
)
def rebuild(name: str, source: Path | None) -> None:
    """Learn again from the server, keeping your corrections.

    Stop the daemon first. No mail is moved, and the old database is kept beside the new one.
    """
    from mailimmune.config.load import load_config
    from mailimmune.operations import rebuild as rebuilding

    with progress_bar("Learning") as advance:
        kept = rebuilding.rebuild(load_config(name), source, advance)
    click.echo(f"Learned {name} again, and kept {plural(kept, 'correction')}. You can start the daemon now.")
