"""Leave the mailings that the user has asked to leave, each with at most one request."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace

from mailimmune.mail.message import Mail
from mailimmune.mail.unsubscribe import way_out
from mailimmune.store.database import Store
from mailimmune.store.records import Message, Outcome, Progress, Unsubscription, Verdict
from mailimmune.text import printable

log = logging.getLogger(__name__)

_AT_ONCE = 4
_UNCONFIRMED = "its request was sent, but not confirmed"


def ask_to_leave(store: Store, message: Message, mail: Mail, now: float) -> None:
    """Inside the caller's transaction. A stream that has been left is asked again only after a failure."""
    known = store.unsubscriptions.of(message.stream or -message.id)
    if known and known.progress in (Progress.OWED, Progress.DONE):
        return
    link, one_click = way_out(mail)
    why = "it offers no authenticated one-click link" if link else "it offers no way to unsubscribe"
    progress, note = (Progress.OWED, "") if one_click else (Progress.BY_HAND, why)
    _save(store, Unsubscription(message.stream or -message.id, message.id, now, progress, link, note))


def _save(store: Store, wish: Unsubscription) -> None:
    store.unsubscriptions.save([wish])
    reason = {
        Progress.OWED: "you asked to unsubscribe, and the request is yet to be sent",
        Progress.DONE: "you were unsubscribed, which cannot be undone",
        Progress.BY_HAND: f"you asked to unsubscribe, but {wish.note}",
    }[wish.progress]
    store.verdicts.save([Verdict(wish.message, wish.time, Outcome.NOTED, reason, swept=True)])


class Unsubscriber:
    """Requests run on threads of their own, which never touch the store."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._threads = ThreadPoolExecutor(_AT_ONCE, "unsubscribe")
        self._running: dict[Future[str | None], Unsubscription] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    def send(self, now: float) -> None:
        for owed in self._store.unsubscriptions.owed():
            from mailimmune.sync.one_click import request  # http.client, which most days need not load

            # It is noted as a failure first, so that a crash cannot send it twice.
            wish = replace(owed, time=now, progress=Progress.BY_HAND, note=_UNCONFIRMED)
            with self._store.transaction():
                _save(self._store, wish)
            self._running[self._threads.submit(request, wish.link)] = wish

    def collect(self, seconds: float | None = 0) -> None:
        for future in wait(self._running, seconds).done if self._running else ():
            wish, failure = self._running.pop(future), future.result()
            log.info("%s", printable(f"Could not unsubscribe: {failure}." if failure else "Unsubscribed."))
            if self._store.unsubscriptions.of(wish.stream):  # else its sender has been forgotten since
                progress = Progress.BY_HAND if failure else Progress.DONE
                with self._store.transaction():
                    _save(self._store, replace(wish, progress=progress, note=failure or ""))
