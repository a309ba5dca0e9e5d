"""The secret to sign in with, from wherever the config says it is.

No error repeats a command or its output: either may hold one.
"""

import os
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from mailimmune.config.schema import Config
from mailimmune.errors import ConfigError, UnreachableError
from mailimmune.paths import config_path

COMMAND_SECONDS = 60  # long enough to type a passphrase, well inside the service's watchdog
_MAX_BYTES = 64 * 1024
_SHELL_CANNOT_RUN = (126, 127)


@dataclass(frozen=True)
class Credential:
    secret: str = field(repr=False)
    is_token: bool = False


def names_a_secret(config: Config) -> bool:
    """If not, it can only be a systemd credential, which the service alone sees."""
    imap = config.imap
    return bool(config.oauth or imap.token_command or imap.password_command or imap.password_file)


def fetch_credential(config: Config, rejected: Credential | None = None) -> Credential:
    """Call it for every connection: tokens expire, and passwords are changed."""
    imap = config.imap
    if config.oauth:
        from mailimmune.auth.oauth import access_token

        return Credential(access_token(config, rejected.secret if rejected else None), is_token=True)
    if imap.token_command:
        return Credential(_run_secret_command(imap.token_command, "token_command").strip(), is_token=True)
    if imap.password_command:
        return Credential(_run_secret_command(imap.password_command, "password_command"))
    if imap.password_file:
        return Credential(read_secret_file(imap.password_file, "password_file"))
    if directory := os.environ.get("CREDENTIALS_DIRECTORY"):
        return Credential(read_secret_file(Path(directory, "password"), "the systemd credential"))
    raise ConfigError(
        f"{config_path(config.name)} does not say how to sign in.",
        "Set password_command, password_file or token_command under [imap], or add an [oauth] table. "
        "A systemd credential reaches only the service.",
    )


def read_secret_file(path: Path, key: str) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES)
    except OSError as error:
        raise ConfigError(
            f"Cannot read {key} {path}: {error.strerror}.", "Check the path, and that this user may read it."
        ) from None
    return _first_line(content, f"{key} {path}")


def _run_secret_command(command: str, key: str) -> str:
    """A failure may pass (a keyring that is still locked), so it counts as unreachable."""
    remedy = "Run it in a terminal to see why; it must work without asking questions."
    # On a terminal it may prompt. Elsewhere it gets a process group, so that all of it can be stopped.
    attended = os.isatty(0) and os.isatty(2)
    stream = None if attended else subprocess.DEVNULL
    with subprocess.Popen(
        command,
        shell=True,
        stdin=stream,
        stdout=subprocess.PIPE,
        stderr=stream,
        start_new_session=not attended,
    ) as process:
        try:
            status = process.wait(COMMAND_SECONDS)
        except subprocess.TimeoutExpired:
            raise UnreachableError(f"{key} did not finish in {COMMAND_SECONDS} seconds.", remedy) from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    (os.kill if attended else os.killpg)(process.pid, signal.SIGKILL)
        # An agent that the command started may hold the pipe open, so do not wait for its end.
        assert process.stdout is not None
        os.set_blocking(process.stdout.fileno(), False)
        output = process.stdout.read(_MAX_BYTES) or b""
    if status in _SHELL_CANNOT_RUN:
        raise ConfigError(f"{key} names a program that cannot be found or run.", "Give its full path.")
    if status:
        raise UnreachableError(f"{key} failed with exit status {status}.", remedy)
    return _first_line(output, key)


def _first_line(content: bytes, source: str) -> str:
    try:
        secret = content.partition(b"\n")[0].removesuffix(b"\r").decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ConfigError(f"{source} did not give UTF-8 text.", "Store the secret as UTF-8.") from None
    if not secret.strip():
        raise ConfigError(f"{source} gave nothing.", "Its first line must be the secret.")
    return secret
