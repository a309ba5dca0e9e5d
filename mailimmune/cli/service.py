"""`service`: run a mailbox's daemon under systemd."""

import time

import click

from mailimmune.cli.common import complete_name, examples, name_argument, resolve_name
from mailimmune.errors import AlreadyRunningError


@click.group(epilog=examples("mailimmune service install home", "mailimmune service uninstall home"))
def service() -> None:
    """Keep it running in the background, with systemd."""


@service.command()
@name_argument
@click.option("--no-namespaces", is_flag=True, help="Confine it less, where user namespaces are restricted.")
def install(name: str, no_namespaces: bool) -> None:
    """Write, enable and start the user unit, and check that it signs in."""
    from mailimmune.auth.credentials import names_a_secret
    from mailimmune.config.load import load_config
    from mailimmune.daemon.lock import is_running
    from mailimmune.imap.client import connect
    from mailimmune.operations import service as units

    config = load_config(name)
    if not units.user_unit_state(name).is_running and is_running(name):
        raise AlreadyRunningError(f"mailimmune is already running for {name}.", "Stop that one first.")
    if names_a_secret(config):
        connect(config).close()
    units.write_unit(name, namespaces=not no_namespaces)
    units.start(name)
    click.echo(f"Installed {units.unit_name(name)} in {units.unit_dir()}. Waiting for its first sync...")
    if units.wait_for_sync(name, since=time.time()):
        click.echo(f"It has signed in and is watching the inbox. See `mailimmune status {name}`.")
    else:
        click.echo(f"It is running, and still learning from your mail. See `mailimmune status {name}`.")
    if units.lingers():
        click.echo("Lingering is on, so it also runs from boot and after you log out.")
    else:
        click.echo(f"{units.NO_LINGERING} {units.LINGER_REMEDY}")


@service.command()
@click.argument("name", required=False, shell_complete=complete_name)
def uninstall(name: str | None) -> None:
    """Stop and remove the user unit. The config and what was learned stay."""
    from mailimmune.operations import service as units

    if name is None or not units.drop_in_path(name).exists():  # its config may be gone already
        name = resolve_name(name)
    if units.drop_in_path(name).exists():
        units.remove(name)
        click.echo(
            f"Removed {units.unit_name(name)}. Your mail, the config and what was learned are untouched."
        )
    else:
        click.echo(f"No service is installed for {name}.")


@service.command()
@click.option("--system", is_flag=True, help="The system unit, which runs as the mailbox's owner.")
def show(system: bool) -> None:
    """Print the unit template, to install it yourself."""
    from mailimmune.operations import service as units

    click.echo(units.template(units.SYSTEM_TEMPLATE if system else units.USER_TEMPLATE), nl=False)
