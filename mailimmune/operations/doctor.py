"""Check each thing that a mailbox needs, changing nothing."""

import os
import platform
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from enum import StrEnum
from importlib.metadata import version

from mailimmune.antigen.wordnet import WORDNET_REMEDY, find_wordnet
from mailimmune.auth.credentials import names_a_secret
from mailimmune.auth.providers import provider_for_host
from mailimmune.config.load import load_config
from mailimmune.config.schema import Config
from mailimmune.daemon.health import read_health
from mailimmune.daemon.lock import is_running
from mailimmune.errors import ConfigError, MailimmuneError
from mailimmune.imap.client import connect
from mailimmune.imap.mailbox import CANNOT_MOVE, Abilities, Mailbox
from mailimmune.operations import service
from mailimmune.operations.status import gather_status
from mailimmune.paths import config_path, database_path, state_dir
from mailimmune.policy.layout import Role
from mailimmune.store.database import NoStateError, visit_store
from mailimmune.sync.folders import check_folders, read_layout
from mailimmune.sync.survey import surveyed
from mailimmune.text import plural

_OTHERS_MAY_READ = 0o044
# RFC 5530's codes, Microsoft's, and stock phrases
_PUBLIC_WORDS = re.compile(
    r"\[(?:UNAVAILABLE|AUTHENTICATIONFAILED|AUTHORIZATIONFAILED|EXPIRED|PRIVACYREQUIRED|CONTACTADMIN|NOPERM"
    r"|INUSE|CORRUPTION|SERVERBUG|CLIENTBUG|CANNOT|LIMIT|OVERQUOTA|NONEXISTENT|ALERT)]|AADSTS\d{5,7}"
    r"|authenticated but not connected|Server Unavailable|Unsafe Login|is not trusted|does not speak TLS"
    r"|did not answer in time|connection was refused|Cannot find the host|asks for a pause"
)


class Result(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


@dataclass(frozen=True)
class Finding:
    check: str
    result: Result
    detail: str
    remedy: str = ""
    public: str = ""  # what may be told to strangers: no name, address, path, or words of the server's


def findings(name: str) -> Iterator[Finding]:
    unit = service.find_unit(name)
    try:
        config = load_config(name)
    except ConfigError as error:
        yield Finding("config", Result.FAILED, error.problem, error.remedy or "Correct the file.")
    else:
        yield Finding("config", Result.OK, str(config_path(name)), public=_account(config))
        yield from _secret_files(config)
        yield from _server(config, is_served=unit is not None or is_running(name))
    yield from _state(name)
    wordnet = find_wordnet()
    if wordnet:
        yield Finding("WordNet", Result.OK, str(wordnet))
    else:
        yield Finding(
            "WordNet", Result.WARNING, "It is missing, so sorting is a little weaker.", WORDNET_REMEDY
        )
    yield _service(name, unit)


def bug_report(found: Iterable[Finding]) -> str:
    """It is built only from values that are known to be harmless, and not by blanking out the others."""
    libraries = f"Python {platform.python_version()}, imapclient {version('imapclient')}"
    lines = [f"{each.check}: {each.result}{'; ' if each.public else ''}{each.public}" for each in found]
    return "\n".join([f"mailimmune {version('mailimmune')}, {libraries}, {platform.system()}", *lines])


def _failed(check: str, error: MailimmuneError) -> Finding:
    public = " ".join([type(error).__name__, *_PUBLIC_WORDS.findall(error.problem)])
    return Finding(check, Result.FAILED, error.problem, error.remedy, public)


def _account(config: Config) -> str:
    imap, provider = config.imap, provider_for_host(config.imap.host)
    secrets = [key for key in ("password_file", "password_command", "token_command") if getattr(imap, key)]
    secret = f"OAuth ({config.oauth.provider})" if config.oauth else next(iter(secrets), "systemd credential")
    host = provider.host if provider else "another host"
    return f"{host}, {imap.security}, {secret}, engine {config.engine.name}"


def _secret_files(config: Config) -> Iterator[Finding]:
    for path in (config.imap.password_file, config.oauth and config.oauth.client_secret_file):
        if path and os.access(path, os.R_OK) and path.stat().st_mode & _OTHERS_MAY_READ:
            yield Finding("secret", Result.WARNING, f"Others may read {path}.", f"Run `chmod 600 {path}`.")


def _server(config: Config, is_served: bool) -> Iterator[Finding]:
    imap = config.imap
    if is_served and not names_a_secret(config):
        detail = "Not checked: only the service can see its systemd credential."
        yield Finding("connection", Result.WARNING, detail, "The sync check below tells whether it signs in.")
        return
    check = "connection"
    try:
        with closing(connect(config)) as mailbox:
            detail = f"Signed in to {imap.host}:{imap.effective_port} ({imap.security}) as {imap.user}."
            yield Finding(check, Result.OK, detail)
            yield replace(_capabilities(mailbox.abilities), public=" ".join(mailbox.capabilities))
            check = "folders"
            yield from _folders(mailbox, config)
    except MailimmuneError as error:
        yield _failed(check, error)


def _capabilities(abilities: Abilities) -> Finding:
    if not abilities.can_move:
        return Finding("capabilities", Result.FAILED, CANNOT_MOVE, "Ask the provider for MOVE or UIDPLUS.")
    ways = (
        "Moves with MOVE" if abilities.move else "Moves with COPY and UID EXPUNGE",
        "hears of new mail by IDLE" if abilities.idle else "polls for new mail (no IDLE)",
        "follows flags by CONDSTORE" if abilities.condstore else "compares flags (no CONDSTORE)",
    )
    return Finding("capabilities", Result.OK, f"{', '.join(ways)}.")


def _folders(mailbox: Mailbox, config: Config) -> Iterator[Finding]:
    layout = read_layout(mailbox, config)
    check_folders(layout, config)
    layout, statuses = surveyed(mailbox, config, layout)
    counts = [f"{count} {role}" for role, count in Counter(layout.roles.values()).items()]
    public = ", ".join([*counts, f"{len(layout.roles) - len(statuses)} unreadable"])
    later = "is there" if layout.later in layout.roles else "will be created at the next start"
    yield Finding(
        "folders", Result.OK, f"{layout.later} {later}; {plural(len(layout.topics), 'topic')}.", public=public
    )
    if not layout.folders(Role.SENT):
        detail = "No folder of sent mail was found, so it cannot tell whom you write to."
        yield Finding("folders", Result.WARNING, detail, "Name it as `sent` under [folders].", "no Sent")


def _state(name: str) -> Iterator[Finding]:
    nearest = next(
        folder for folder in (state_dir(name), *state_dir(name).parents) if os.access(folder, os.F_OK)
    )
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        yield Finding("state", Result.FAILED, f"Cannot write in {nearest}.", "Check its owner and mode.")
        return
    try:
        with visit_store(database_path(name)) as store:
            store.check()
    except NoStateError as error:
        yield Finding("state", Result.WARNING, error.problem, error.remedy)
    except MailimmuneError as error:
        yield _failed("state", error)
    else:
        yield Finding("state", Result.OK, f"{database_path(name)} is sound.")
        yield _sync(name)


def _sync(name: str) -> Finding:
    status = gather_status(name)
    if not status["healthy"]:
        return Finding(
            "sync",
            Result.FAILED,
            status["problem"],
            status["remedy"],
            " ".join(_PUBLIC_WORDS.findall(status["problem"])),
        )
    if warnings := read_health(name).warnings:
        return Finding("sync", Result.WARNING, "\n".join(warnings), "Mail is being sorted all the same.")
    if status["paused"]:
        return Finding("sync", Result.WARNING, "Sorting is paused.", f"Run `mailimmune resume {name}`.")
    return Finding("sync", Result.OK, "The last sync succeeded and is recent.")


def _service(name: str, unit: service.UnitState | None) -> Finding:
    install = f"Run `mailimmune service install {name}`"
    if unit is None and is_running(name):
        return Finding("service", Result.OK, "The daemon is running, though no unit was found.")
    if unit is None:
        return Finding("service", Result.WARNING, "None is set up.", f"{install}, unless cron starts it.")
    if not unit.is_running:
        detail = f"{unit.unit} is not running ({unit.phase}). {unit.status_text}"
        return Finding("service", Result.FAILED, detail, unit.remedy)
    if not unit.is_enabled:
        remedy = f"Run `sudo systemctl enable {unit.unit}`" if unit.is_system else install
        return Finding("service", Result.WARNING, f"{unit.unit} will not start at boot.", f"{remedy}.")
    if not unit.is_system and not service.lingers():
        return Finding("service", Result.WARNING, service.NO_LINGERING, service.LINGER_REMEDY)
    return Finding("service", Result.OK, f"{unit.unit} is running.")
