"""The secret to sign in with, from wherever the config says it is."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from mailimmune.auth.sources import read_secret_file, run_secret_command
from mailimmune.config.paths import config_path
from mailimmune.config.schema import Config
from mailimmune.errors import ConfigError


@dataclass(frozen=True)
class Credential:
    secret: str = field(repr=False)
    is_token: bool = False


def names_a_secret(config: Config) -> bool:
    """If not, it can only be a systemd credential, which the service alone sees."""
    imap = config.imap
    return bool(config.oauth or imap.token_command or imap.password_command or imap.password_file)


def fetch_credential(config: Config) -> Credential:
    """Call it for every connection: tokens expire, and passwords are changed."""
    imap = config.imap
    if config.oauth:
        from mailimmune.auth.tokens import access_token

        return Credential(access_token(config), is_token=True)
    if imap.token_command:
        return Credential(run_secret_command(imap.token_command, "token_command").strip(), is_token=True)
    if imap.password_command:
        return Credential(run_secret_command(imap.password_command, "password_command"))
    if imap.password_file:
        return Credential(read_secret_file(imap.password_file, "password_file"))
    if directory := os.environ.get("CREDENTIALS_DIRECTORY"):
        return Credential(read_secret_file(Path(directory, "password"), "the systemd credential"))
    raise ConfigError(
        f"{config_path(config.name)} does not say how to sign in.",
        "Set password_command, password_file or token_command under [imap], or add an [oauth] table. "
        "A systemd credential reaches only the service.",
    )
