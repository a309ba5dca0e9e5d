"""Commands act through the mailbox's owner: the daemon if it runs, else the command itself."""

import time
from contextlib import closing
from typing import Any

from mailimmune.config.schema import Config
from mailimmune.daemon.lock import is_running, ownership, wake_daemon
from mailimmune.errors import MailimmuneError, StateError, UnreachableError
from mailimmune.imap.client import connect
from mailimmune.operations import actions
from mailimmune.paths import database_path
from mailimmune.store.controls import Request
from mailimmune.store.database import open_store, visit_store
from mailimmune.sync.history import Progress, no_progress
from mailimmune.sync.installation import Installation
from mailimmune.sync.learner import Learner
from mailimmune.sync.round import Sync

_POLL_SECONDS = 0.03
_STALE_SECONDS = 600  # a request this old was given up on, and must not surprise anyone later


def ask(config: Config, action: str, progress: Progress = no_progress, **arguments: Any) -> Any:
    if is_running(config.name) and (reply := _ask_daemon(config.name, action, arguments)):
        if "problem" in reply:
            raise (UnreachableError if reply.get("offline") else MailimmuneError)(
                reply["problem"], reply["remedy"]
            )
        return reply["result"]
    with ownership(config.name, config.imap.account_key), open_store(database_path(config.name)) as store:
        learner = Learner(config, store)
        if action in actions.OFFLINE:
            return actions.OFFLINE[action](learner, **arguments)
        with closing(connect(config)) as mailbox:
            sync = Sync(config, mailbox, learner, installation=Installation(config), progress=progress)
            result = _act_online(sync, action, arguments)
            sync.unsubscriber.collect(seconds=None)
            return result


def _act_online(sync: Sync, action: str, arguments: dict[str, Any]) -> Any:
    sync.catch_up()
    return actions.ONLINE[action](sync, **arguments)


def _ask_daemon(name: str, action: str, arguments: dict[str, Any]) -> dict[str, Any] | None:
    """None if it stops before it has answered."""
    with visit_store(database_path(name), writable=True) as store:
        with store.transaction():
            request = store.requests.submit(action, arguments, time.time())
        try:
            wake_daemon(name)
            deadline = time.monotonic() + _STALE_SECONDS
            while is_running(name) and not store.requests.reply_to(request):
                if time.monotonic() > deadline:
                    raise MailimmuneError("The daemon did not answer.", f"See `mailimmune status {name}`.")
                time.sleep(_POLL_SECONDS)
            return store.requests.reply_to(request)
        finally:
            with store.transaction():
                store.requests.remove(request)


def answer_requests(learner: Learner, sync: Sync | None) -> None:
    """`sync` is None while the server cannot be reached."""
    store = learner.store
    for request in store.requests.unanswered():
        request.reply = _answer(request, learner, sync)
        with store.transaction():
            store.requests.save([request])


def _answer(request: Request, learner: Learner, sync: Sync | None) -> dict[str, Any]:
    if request.time < time.time() - _STALE_SECONDS:
        return {"problem": "The daemon did not get to this in time.", "remedy": "Try again."}
    if sync is None and request.action not in actions.OFFLINE:
        return {
            "problem": "The daemon cannot reach the server.",
            "remedy": "See `mailimmune status`.",
            "offline": True,
        }
    try:
        if sync and request.action in actions.ONLINE:
            return {"result": _act_online(sync, request.action, request.arguments)}
        return {"result": actions.OFFLINE[request.action](learner, **request.arguments)}
    except (UnreachableError, StateError):
        raise
    except MailimmuneError as error:
        return {"problem": error.problem, "remedy": error.remedy}
