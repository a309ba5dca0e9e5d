"""Sign in to a mailbox, for the first time or again."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from mailimmune.cli.common import examples, name_argument
from mailimmune.cli.questions import Questions, at_terminal, secret_from_stdin
from mailimmune.paths import config_dir, make_private_dir, sign_in_path, write_private

if TYPE_CHECKING:
    from mailimmune.config.schema import Config
    from mailimmune.imap.mailbox import Mailbox

password_stdin_option = click.option(
    "--password-stdin", is_flag=True, help="Read the password from standard input, and store it."
)


def stored_password_path(name: str) -> Path:
    return config_dir() / f"{name}.password"


@click.command(epilog=examples("mailimmune login home", "pass show mail | mailimmune login --password-stdin"))
@name_argument
@password_stdin_option
def login(name: str, password_stdin: bool) -> None:
    """Sign in again, with OAuth or a new password.

    A password is stored only once the server has accepted it. A user service that had stopped is restarted.
    """
    from mailimmune.auth.credentials import names_a_secret
    from mailimmune.config.load import load_config
    from mailimmune.operations import service

    config = load_config(name)
    if not names_a_secret(config) and stored_password_path(name).exists():  # the user unit's credential
        config = _reading(config, stored_password_path(name))
    is_ours = config.imap.password_file == stored_password_path(name) and not config.oauth
    password = ""
    if password_stdin and not is_ours:
        raise click.UsageError(
            "This mailbox's secret is not stored by mailimmune; change it where it is kept."
        )
    if password_stdin:
        password = secret_from_stdin()
    elif is_ours and at_terminal():
        password = Questions(True).secret("New password (or Enter to try the stored one)", optional=True)
    sign_in(config, password).close()
    if password:
        write_private(stored_password_path(name), f"{password}\n")
    unit = service.find_unit(name)
    if unit and unit.has_failed and unit.is_system:
        click.echo(f"Start the service again with `sudo systemctl restart {unit.unit}`.")
    elif unit and unit.has_failed:
        service.restart(name)
        click.echo(f"Restarted {unit.unit}.")


def sign_in(config: "Config", password: str = "") -> "Mailbox":
    """Connect at the user's wish, whatever was rejected before. `password` stands in for the stored one."""
    from tempfile import NamedTemporaryFile

    from mailimmune.imap.client import connect

    if config.oauth:
        from mailimmune.auth import consent

        consent.sign_in(config, click.echo)
    sign_in_path(config.name).unlink(missing_ok=True)
    if password:
        with NamedTemporaryFile(
            "w", encoding="utf-8", dir=make_private_dir(config_dir()), prefix="."
        ) as trial:
            print(password, file=trial, flush=True)
            mailbox = connect(_reading(config, Path(trial.name)))
    else:
        mailbox = connect(config)
    click.echo(f"Signed in to {config.imap.host} as {config.imap.user}.")
    return mailbox


def _reading(config: "Config", password_file: Path) -> "Config":
    return config.model_copy(update={"imap": config.imap.model_copy(update={"password_file": password_file})})
