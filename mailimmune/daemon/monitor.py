"""Report each sync and each failure: to `status`, to systemd, and when it lasts, to the user."""

import logging
import sys
import time
from contextlib import closing, suppress

from mailimmune.config.schema import Config
from mailimmune.daemon import systemd
from mailimmune.daemon.health import Health, read_health, write_health
from mailimmune.durations import MINUTE
from mailimmune.errors import ConfigError, MailimmuneError, SignInError, StateError, UnreachableError
from mailimmune.imap.client import connect
from mailimmune.sync import notices

log = logging.getLogger(__name__)

_HEARTBEAT = MINUTE
_RECENT_FOR_DAEMON = 5 * MINUTE
_RECENT_FOR_CRON = 90 * MINUTE  # allows for an hourly job
_LASTING = 30 * MINUTE


class Monitor:
    def __init__(self, name: str, *, once: bool, keep_record: bool) -> None:
        self.config: Config | None = None  # once it has been read
        self._name = name
        self._once = once
        self._keep_record = keep_record
        self._health = read_health(name)
        self._written = False

    @property
    def has_ever_synced(self) -> bool:
        return self._health.synced_at is not None

    def synced(self, warnings: list[str], preview: bool, obstacle: MailimmuneError | None) -> None:
        """An `obstacle` keeps mail from being sorted, although the round went well."""
        now, last = time.time(), self._health
        problem, remedy = (obstacle.problem, obstacle.remedy) if obstacle else ("", "")
        same = (
            self._written and not last.failing_since and (last.problem, last.warnings) == (problem, warnings)
        )
        if same and 0 <= now - (last.synced_at or 0) < _HEARTBEAT:
            return
        if not same:
            systemd.notify(f"STATUS={obstacle or 'Watching the inbox'}")
            for warning in filter(None, (obstacle, *warnings)):
                log.warning("%s", warning)
        recent = _RECENT_FOR_CRON if self._once else _RECENT_FOR_DAEMON
        self._record(Health(now, now + recent, problem, remedy, preview=preview, warnings=warnings))

    def failed(self, error: MailimmuneError) -> None:
        now, health = time.time(), self._health
        health.problem, health.remedy = error.problem, error.remedy
        health.failing_since = min(health.failing_since or now, now)
        systemd.notify(f"STATUS={error}")
        # systemd does not restart after these. Whoever runs it by hand or from cron sees its output.
        final = isinstance(error, ConfigError | SignInError | StateError)
        unwatched = self.has_ever_synced and not self._once and not sys.stderr.isatty()
        lasting = (final and unwatched) or now - health.failing_since >= _LASTING
        if lasting and self._keep_record and not health.announced:
            health.announced = True
            self._announce(error)
        self._record(health)

    def _announce(self, error: MailimmuneError) -> None:
        config, subject = self.config, f"mailimmune is not sorting {self._name}"
        if config and not isinstance(error, SignInError | UnreachableError):
            with suppress(MailimmuneError), closing(connect(config)) as mailbox:
                notices.post(config, mailbox, time.time(), subject, str(error))
                return
        notices.alert(config.daemon.notify_command if config else None, subject, str(error))

    def _record(self, health: Health) -> None:
        self._health, self._written = health, True
        if self._keep_record:
            write_health(self._name, health)
