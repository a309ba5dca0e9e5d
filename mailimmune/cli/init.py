"""Set up a new mailbox."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mailimmune.cli.common import echo_table, examples
from mailimmune.cli.init_account import AccountFlags, Tables, ask_account
from mailimmune.cli.init_trial import try_on_recent_mail
from mailimmune.cli.login import password_stdin_option, sign_in, stored_password_path
from mailimmune.cli.questions import Questions, at_terminal, secret_from_stdin
from mailimmune.cli.wordnet import prepare_wordnet
from mailimmune.errors import MailimmuneError, SignInError
from mailimmune.paths import config_path, write_private
from mailimmune.policy.layout import Role
from mailimmune.policy.roles import is_managed
from mailimmune.text import printable

if TYPE_CHECKING:
    from mailimmune.config.schema import Config
    from mailimmune.imap.mailbox import Mailbox

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_PASSWORD_TRIES = 3
_FEWEST_FOR_A_TOPIC = 10  # with less to learn from, next to nothing would be filed there

_ROLES = {
    Role.INBOX: "sorted",
    Role.LATER: "uninteresting mail goes here",
    Role.SNOOZE: "mail dragged here comes back then",
    Role.TOPIC: "topic: similar mail is filed here",
    Role.ARCHIVE: "archive: learned as wanted",
    Role.ALL: "a view of other folders",
    Role.JUNK: "junk",
    Role.TRASH: "trash",
    Role.SENT: "sent: people you write to are never set aside",
}


@click.command(
    epilog=examples(
        "mailimmune init home",
        "mailimmune init home --address me@fastmail.com --password-command 'pass show mail' --topic Receipts",
        "mailimmune init work --address me@example.org --oauth microsoft --client-id ID",
    )
)
@click.argument("name", default="home")
@click.option("--address", metavar="ADDRESS", help="Your mail address.")
@click.option("--host", metavar="HOST", help="The IMAP server, if the address does not tell.")
@click.option("--port", type=click.IntRange(1, 65535), metavar="N", help="Its port, if not the usual one.")
@click.option("--security", type=click.Choice(["tls", "starttls", "none"]), help="By default, tls.")
@click.option("--user", metavar="USER", help="The name to sign in with, if not the address.")
@click.option("--ca-file", type=_FILE, help="A private certificate to trust.")
@password_stdin_option
@click.option("--password-command", metavar="COMMAND", help="A command that prints the password.")
@click.option("--password-file", type=_FILE, help="A file that holds the password.")
@click.option("--token-command", metavar="COMMAND", help="A command that prints an OAuth access token.")
@click.option("--oauth", type=click.Choice(["google", "microsoft"]), help="Sign in with OAuth.")
@click.option("--client-id", metavar="ID", help="Your OAuth app's client id.")
@click.option("--client-secret-file", type=_FILE, help="A file that holds its client secret (Google).")
@click.option("--tenant", metavar="TENANT", help="Its tenant (Microsoft).")
@click.option("--flow", type=click.Choice(["redirect", "device"]), help="By default, redirect (Microsoft).")
@click.option("--later", metavar="FOLDER", help="Where uninteresting mail goes. By default, Later.")
@click.option("--topic", "topics", multiple=True, metavar="FOLDER", help="A folder to file into; repeatable.")
@click.option("--preview/--no-preview", default=None, help="Only report what would be moved, for now.")
@click.option("--no-wordnet", is_flag=True, help="Do not set up WordNet.")
@click.option("--no-backtest", is_flag=True, help="Do not try it on your recent mail.")
@click.option("--accept-suggestions", is_flag=True, help="Set aside the kinds of mail that it suggests.")
@click.option("--force", is_flag=True, help="Replace an existing config.")
@click.option("--yes", "-y", is_flag=True, help="Ask nothing, as when there is no terminal.")
def init(
    name: str,
    later: str | None,
    topics: tuple[str, ...],
    preview: bool | None,
    no_wordnet: bool,
    no_backtest: bool,
    accept_suggestions: bool,
    force: bool,
    yes: bool,
    **account: Any,
) -> None:
    """Set up a mailbox, and see how it would be sorted.

    NAME is your short name for it; by default, home. No mail is moved.
    """
    path = config_path(name)
    if path.exists() and not force:
        raise MailimmuneError(
            f"{path} already exists.", "Edit it, choose another NAME, or replace it with --force."
        )
    flags = AccountFlags(**account)
    questions = Questions(at_terminal() and not yes)
    tables, provider = ask_account(flags, questions)
    tables["folders"] = {"later": later or (provider.later if provider else "Later"), "topics": list(topics)}
    mailbox, password = _first_sign_in(name, tables, flags, questions)
    with closing(mailbox):
        proposed, numbered = _show_folders(mailbox, _config(name, tables), propose=not topics)
    if numbered:
        tables["folders"]["topics"] = _ask_topics(proposed, numbered, questions)
    if preview is None:
        preview = questions.confirm("Start in preview, where it only reports what it would move?", False)
    if preview:
        tables["daemon"] = {"preview": True}
    config = _save(name, tables, password)
    if not no_wordnet:
        with _optional("WordNet"):
            prepare_wordnet()
    with _optional("a look at your mail"):
        tries = accept_suggestions or not no_backtest
        if tries and (kinds := try_on_recent_mail(config, questions, not no_backtest, accept_suggestions)):
            _save(name, {**tables, "kinds": kinds}, password="")
    if questions.may_ask:
        with _optional("those folders"):
            _offer_folders(config, password, questions)
    click.echo(f"\nNext, start it with `mailimmune service install {name}`, or `mailimmune run {name}`.")


def _config(name: str, tables: Tables) -> "Config":
    from mailimmune.config.load import parse_config
    from mailimmune.config.sample import commented_config

    return parse_config(name, commented_config(tables), config_path(name))


def _first_sign_in(
    name: str, tables: Tables, flags: AccountFlags, questions: Questions
) -> tuple["Mailbox", str]:
    """The connection, and the password if it is ours to store."""
    if "oauth" in tables or (flags.secret_sources and not flags.password_stdin):
        return sign_in(_config(name, tables)), ""
    tables["imap"]["password_file"] = stored_password_path(name).name
    config = _config(name, tables)
    if flags.password_stdin:
        password = secret_from_stdin()
        return sign_in(config, password), password
    if not questions.may_ask:
        raise click.UsageError("Give --password-stdin, --password-command or --password-file.")
    for _ in range(_PASSWORD_TRIES):
        password = questions.secret("Password")
        try:
            return sign_in(config, password), password
        except SignInError as error:
            click.echo(printable(error.problem), err=True)
    raise SignInError("No password was accepted.", "Many providers want an app password.")


def _show_folders(mailbox: "Mailbox", config: "Config", propose: bool) -> tuple[list[str], list[str]]:
    """Lists every folder. Returns those proposed as topics, and all that could be one, in numbered order."""
    from mailimmune.imap.mailbox import CANNOT_MOVE
    from mailimmune.sync.folders import check_folders, read_layout
    from mailimmune.sync.survey import surveyed

    layout = read_layout(mailbox, config)
    check_folders(layout, config)
    layout, statuses = surveyed(mailbox, config, layout)
    sizes, listing = {folder: status.messages for folder, status in statuses.items()}, mailbox.folders()
    free = sorted(layout.folders(Role.OTHER), key=str.lower) if propose else []
    proposed = [f for f in free if sizes.get(f, 0) >= _FEWEST_FOR_A_TOPIC and not is_managed(f, listing)]
    rows = [("", "Folder", "Messages", "Role")]
    for folder in sorted({*layout.roles, layout.later} - {*free}, key=lambda f: (_rank(layout.role(f)), f)):
        size = f"{sizes.get(folder, 0):,}" if folder in layout.roles else "new"
        rows.append(("", folder, size, _ROLES.get(layout.role(folder), "left alone")))
    for number, folder in enumerate(free, 1):
        role = "proposed as a topic to file into" if folder in proposed else "left alone"
        rows.append((str(number), folder, f"{sizes.get(folder, 0):,}", role))
    click.echo()
    echo_table(rows)
    click.echo()
    if not mailbox.abilities.can_move:
        click.echo(f"{CANNOT_MOVE}\n")
    return proposed, free


def _offer_folders(config: "Config", password: str, questions: Questions) -> None:
    from mailimmune.policy.piles import USUAL
    from mailimmune.sync.folders import create_missing, read_layout

    names = ", ".join(f"{config.folders.later}/{leaf}" for leaf in USUAL)
    if questions.confirm(f"Create {names}, to block, leave or snooze mail by a drag?", True):
        with closing(sign_in(config, password)) as mailbox:
            layout = create_missing(mailbox, config, read_layout(mailbox, config))
            for leaf in (leaf for leaf in USUAL if not layout.under_later(leaf)):
                mailbox.create(f"{layout.later}/{leaf}")


def _rank(role: Role) -> int:
    return list(Role).index(role)


def _ask_topics(proposed: list[str], numbered: list[str], questions: Questions) -> list[str]:
    if not questions.may_ask:
        click.echo("No topics are set. Name them with --topic, or under [folders] in the config.")
        return []
    by_number = {str(number): folder for number, folder in enumerate(numbered, 1)}
    default = " ".join(number for number, folder in by_number.items() if folder in proposed) or "none"
    while True:
        answer = questions.text("Topics to file into (numbers, or none)", "--topic", default)
        chosen = [] if answer.lower() in ("", "none") else answer.replace(",", " ").split()
        if set(chosen) <= by_number.keys():
            return [by_number[number] for number in dict.fromkeys(chosen)]
        click.echo(f"Give numbers from 1 to {len(numbered)}.")


def _save(name: str, tables: Tables, password: str) -> "Config":
    from mailimmune.config.sample import commented_config

    config = _config(name, tables)
    if password:
        write_private(stored_password_path(name), f"{password}\n")
        click.echo(f"Stored the password in {stored_password_path(name)}, readable by you alone.")
    write_private(config_path(name), commented_config(tables))
    click.echo(f"Wrote {config_path(name)}.")
    return config


@contextmanager
def _optional(step: str) -> Iterator[None]:
    """The mailbox is set up by now, and works without this step."""
    try:
        yield
    except MailimmuneError as error:
        click.echo(f"Going on without {step}. {printable(str(error))}", err=True)
