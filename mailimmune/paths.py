"""Where a mailbox's files live, after the XDG Base Directory specification."""

import os
import re
import tempfile
from pathlib import Path

from mailimmune.errors import ConfigError

# A name is also a file name and a systemd instance name.
_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@-]{0,99}")


def _base(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "mailimmune"


def _checked(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise ConfigError(
            f"{name!r} is not a mailbox name.",
            "Give a short name of letters, digits, '-' and '_', such as 'home'; not a path.",
        )
    return name


def config_dir() -> Path:
    return _base("XDG_CONFIG_HOME", ".config")


def cache_dir() -> Path:
    return _base("XDG_CACHE_HOME", ".cache")


def config_path(name: str) -> Path:
    return config_dir() / f"{_checked(name)}.toml"


def state_dir(name: str) -> Path:
    return _base("XDG_STATE_HOME", ".local/state") / _checked(name)


def database_path(name: str) -> Path:
    return state_dir(name) / "state.db"


def sign_in_path(name: str) -> Path:
    return state_dir(name) / "sign-in.json"


def mailbox_names() -> list[str]:
    return sorted(path.stem for path in config_dir().glob("*.toml") if _NAME.fullmatch(path.stem))


def make_private_dir(directory: Path) -> Path:
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    return directory


def write_private(path: Path, text: str) -> None:
    """Replace the file in one step, readable by its owner alone."""
    descriptor, draft = tempfile.mkstemp(dir=make_private_dir(path.parent), prefix=".draft-")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
