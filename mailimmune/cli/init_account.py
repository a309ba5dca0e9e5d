"""The first questions of `init`: which server, and how to sign in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from mailimmune.auth.providers import PROVIDERS, Provider, provider_for_address, provider_for_host
from mailimmune.cli.questions import Questions

Tables = dict[str, dict[str, Any]]

_STARTTLS_PORTS = (143, 1143)


@dataclass(frozen=True)
class AccountFlags:
    address: str | None
    host: str | None
    port: int | None
    security: str | None
    user: str | None
    ca_file: Path | None
    password_command: str | None
    password_file: Path | None
    password_stdin: bool
    token_command: str | None
    oauth: str | None
    client_id: str | None
    client_secret_file: Path | None
    tenant: str | None
    flow: str | None

    @property
    def secret_sources(self) -> int:
        passwords = (self.password_command, self.password_file, self.password_stdin)
        return sum(map(bool, (*passwords, self.token_command, self.oauth or self.client_id)))


def ask_account(flags: AccountFlags, questions: Questions) -> tuple[Tables, Provider | None]:
    """The [imap] and [oauth] tables. With no secret in them, a password is still to be asked for."""
    if flags.secret_sources > 1:
        raise click.UsageError("Give one way to sign in: a password option, --token-command, or OAuth.")
    address = flags.address or flags.user or questions.text("Your address", "--address")
    provider = provider_for_host(flags.host) if flags.host else _provider(address, flags.oauth)
    host, port = flags.host or (provider.host if provider else ""), flags.port
    if not host:
        host, port = _ask_server(address, port, questions)
        provider = provider_for_host(host)
    security = flags.security or ("starttls" if port in _STARTTLS_PORTS else None)
    if provider and provider.security != "tls":
        port, security = port or provider.port, security or provider.security
    if provider and not flags.secret_sources:
        click.echo(f"{provider.name}: {provider.advice}")
    imap = {
        "host": host,
        "port": port,
        "security": security,
        "user": flags.user or address,
        "ca_file": flags.ca_file,
        "password_command": flags.password_command,
        "password_file": flags.password_file,
        "token_command": flags.token_command,
    }
    tables = {"imap": _given(imap)}
    if (
        flags.oauth
        or flags.client_id
        or (provider and not provider.takes_password and not flags.secret_sources)
    ):
        tables["oauth"] = _ask_oauth(flags, provider, questions)
    return tables, provider


def _provider(address: str, oauth: str | None) -> Provider | None:
    return next((each for each in PROVIDERS if oauth and each.oauth == oauth), provider_for_address(address))


def _ask_server(address: str, port: int | None, questions: Questions) -> tuple[str, int | None]:
    # A guess is only ever offered: unasked, it could send the password to the wrong server.
    guess = f"imap.{address.rpartition('@')[2]}" if "@" in address and questions.may_ask else None
    answer = questions.text("The IMAP server (host or host:port)", "--host", guess)
    host, _, digits = answer.partition(":")
    return (host, int(digits)) if digits.isdecimal() else (answer, port)


def _ask_oauth(flags: AccountFlags, provider: Provider | None, questions: Questions) -> dict[str, Any]:
    kind = flags.oauth or (provider and provider.oauth)
    if not kind:
        raise click.UsageError("Say whose client id this is, with --oauth google or --oauth microsoft.")
    client_id = flags.client_id or questions.text("Your app's client id", "--client-id")
    secret_file = flags.client_secret_file
    if kind == "google" and not secret_file:
        secret_file = Path(questions.text("The file with its client secret", "--client-secret-file"))
    app = {"provider": kind, "client_id": client_id, "client_secret_file": secret_file}
    return _given({**app, "tenant": flags.tenant, "flow": flags.flow})


def _given(values: dict[str, Any]) -> dict[str, Any]:
    """Paths become absolute: in a config, a relative one would start at the config's folder."""
    return {
        key: str(value.expanduser().absolute()) if isinstance(value, Path) else value
        for key, value in values.items()
        if value is not None
    }
