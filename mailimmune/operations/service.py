"""Install, inspect and remove a mailbox's systemd user unit."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from getpass import getuser
from importlib.resources import files
from pathlib import Path

from mailimmune.daemon.health import read_health
from mailimmune.errors import MailimmuneError
from mailimmune.paths import cache_dir, config_dir, make_private_dir, state_dir
from mailimmune.text import printable

USER_TEMPLATE = "mailimmune@.service"
SYSTEM_TEMPLATE = "mailimmune-system@.service"
NO_LINGERING = "Lingering is off, so it runs only while you are logged in."
LINGER_REMEDY = "To run it from boot: `loginctl enable-linger`."

# What a password command or WordNet may need from the user's shell. None of it is secret.
_INHERITED = ("PATH", "GNUPGHOME", "PASSWORD_STORE_DIR", "NLTK_DATA", "SSL_CERT_FILE")
_SYSTEMCTL_SECONDS = 60
_FIRST_SYNC_SECONDS = 90  # a password command or a silent server would have timed out by then
_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class UnitState:
    unit: str
    is_system: bool
    phase: str  # systemd's SubState
    is_enabled: bool
    status_text: str

    @property
    def is_running(self) -> bool:
        return self.phase == "running"

    @property
    def has_failed(self) -> bool:
        return self.phase in ("failed", "auto-restart")

    @property
    def remedy(self) -> str:
        scope = "" if self.is_system else " --user"
        log = f"See `journalctl{scope} -u {self.unit}`"
        if self.status_text or self.is_system or not self.has_failed:
            return f"{log}, then run `systemctl{scope} restart {self.unit}`."
        # The daemon never got to say why.
        return f"{log}. If it shows status 217, 218 or 226, install the service with --no-namespaces."


def template(file_name: str) -> str:
    return (files("mailimmune.deploy") / file_name).read_text()


def unit_name(name: str, file_name: str = USER_TEMPLATE) -> str:
    return file_name.replace("@", f"@{name}")


def unit_dir() -> Path:
    return config_dir().parent / "systemd/user"


def drop_in_path(name: str) -> Path:
    return unit_dir() / f"{unit_name(name)}.d/mailimmune.conf"


def write_unit(name: str, namespaces: bool = True) -> None:
    # The service may write only where these already exist.
    writable = [make_private_dir(state_dir(name).parent), make_private_dir(cache_dir())]
    environment = {key: os.environ[key] for key in _INHERITED if os.environ.get(key)} | {
        "XDG_CONFIG_HOME": str(config_dir().parent.absolute()),
        "XDG_STATE_HOME": str(state_dir(name).parent.parent.absolute()),
        "XDG_CACHE_HOME": str(cache_dir().parent.absolute()),
    }
    lines = [
        "# Written by `mailimmune service install`. Put your own changes in another file beside it.",
        "[Service]",
        "ExecStart=",
        f"ExecStart={_quoted(sys.executable)} -P -m mailimmune run %i",
        *(f"Environment={_quoted(f'{key}={value}')}" for key, value in environment.items()),
    ]
    if namespaces:
        lines += [f"ReadWritePaths={_quoted(f'-{folder.absolute()}')}" for folder in writable]
    else:
        lines += _without_namespaces()
    drop_in_path(name).parent.mkdir(parents=True, exist_ok=True)
    (unit_dir() / USER_TEMPLATE).write_text(template(USER_TEMPLATE))
    drop_in_path(name).write_text("\n".join(lines) + "\n")


def _without_namespaces() -> list[str]:
    """Undo each line of the template's block that starts at PrivateUsers."""
    block = "PrivateUsers=" + template(USER_TEMPLATE).partition("PrivateUsers=")[2].partition("\n\n")[0]
    off = {"CapabilityBoundingSet": "~", "ProtectProc": "default"}
    keys = (line.partition("=")[0] for line in block.splitlines())
    return [f"{key}={off.get(key, 'no')}" for key in keys]


def _quoted(value: str) -> str:
    """systemd.syntax(7) quoting, with specifiers turned off."""
    escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("%", "%%")
    return f'"{escaped}"'


def start(name: str) -> None:
    _systemctl("--user", "daemon-reload")
    _systemctl("--user", "enable", unit_name(name))
    restart(name)


def restart(name: str) -> None:
    """Stops it first, so that what is seen from then on is the new process."""
    _stop(name)
    _systemctl("--user", "start", "--no-block", unit_name(name))


def _stop(name: str) -> None:
    _systemctl("--user", "stop", unit_name(name))
    if user_unit_state(name).has_failed:
        _systemctl("--user", "reset-failed", unit_name(name))


def wait_for_sync(name: str, since: float) -> bool:
    """False if the unit is still at its first sync. Raises what the daemon or systemd reports."""
    deadline = time.monotonic() + _FIRST_SYNC_SECONDS
    while True:
        state, health = user_unit_state(name), read_health(name)
        if (health.synced_at or 0) >= since:
            return True
        # The file may be from an earlier run; systemd's status text is this run's.
        if health.problem and state.status_text.startswith(printable(health.problem)):
            raise MailimmuneError(f"{state.unit} is installed, but: {health.problem}", health.remedy)
        is_late = time.monotonic() > deadline
        if state.has_failed or (is_late and not state.is_running):
            raise MailimmuneError(f"{state.unit} is installed, but did not start.", state.remedy)
        if is_late:
            return False
        time.sleep(_POLL_SECONDS)


def remove(name: str) -> None:
    """The template goes with its last instance. The user's own drop-ins stay."""
    _stop(name)
    _systemctl("--user", "disable", unit_name(name))
    drop_in = drop_in_path(name)
    drop_in.unlink()
    if not any(drop_in.parent.iterdir()):
        drop_in.parent.rmdir()
    instances = unit_name("?*")
    if not any(unit_dir().glob(f"{instances}.d/{drop_in.name}")) and not any(
        unit_dir().glob(f"*/{instances}")
    ):
        (unit_dir() / USER_TEMPLATE).unlink(missing_ok=True)
    _systemctl("--user", "daemon-reload")


def user_unit_state(name: str) -> UnitState:
    return _state(unit_name(name), is_system=False)


def find_unit(name: str) -> UnitState | None:
    """The user or system unit that is set up for this mailbox, as far as systemd can be asked."""
    for file_name in (USER_TEMPLATE, SYSTEM_TEMPLATE):
        try:
            state = _state(unit_name(name, file_name), is_system=file_name == SYSTEM_TEMPLATE)
        except MailimmuneError:
            continue
        if state.is_enabled or state.is_running or state.has_failed:
            return state
    return None


def lingers() -> bool:
    """Whether this user's units run from boot and after logout."""
    return Path("/var/lib/systemd/linger", getuser()).exists()


def _state(unit: str, is_system: bool) -> UnitState:
    scope = "--system" if is_system else "--user"
    shown = _systemctl(scope, "show", "--property=SubState,UnitFileState,StatusText", unit)
    values = dict(line.split("=", 1) for line in shown.splitlines())
    return UnitState(
        unit,
        is_system,
        phase=values["SubState"],
        is_enabled=values["UnitFileState"] == "enabled",
        status_text=values["StatusText"],
    )


def _systemctl(*arguments: str) -> str:
    remedy = (
        "It needs systemd and a real login (not su or sudo). Elsewhere, have your own supervisor start "
        "`mailimmune run NAME`, or cron start `mailimmune run NAME --once`."
    )
    try:
        result = subprocess.run(
            ["systemctl", *arguments], capture_output=True, text=True, timeout=_SYSTEMCTL_SECONDS
        )
    except FileNotFoundError:
        raise MailimmuneError("There is no systemctl on this machine.", remedy) from None
    except subprocess.TimeoutExpired:
        raise MailimmuneError("systemd does not answer.", remedy) from None
    if result.returncode:
        raise MailimmuneError(
            f"`systemctl {' '.join(arguments[:2])}` failed: {result.stderr.strip()}", remedy
        )
    return result.stdout
