"""The mailbox's owner carries out what a command has asked for."""

import time
from contextlib import closing
from typing import Any

from mailimmune.config.schema import Config
from mailimmune.errors import MailimmuneError, StateError, UnreachableError
from mailimmune.imap.client import connect
from mailimmune.operations import actions
from mailimmune.operations.requests import STALE_SECONDS
from mailimmune.operations.switches import SWITCHES
from mailimmune.store.controls import Request
from mailimmune.store.database import Store
from mailimmune.sync.history import Progress
from mailimmune.sync.installation import Installation
from mailimmune.sync.learner import Learner
from mailimmune.sync.round import Sync


def act_alone(
    config: Config, store: Store, action: str, arguments: dict[str, Any], progress: Progress
) -> Any:
    """For a command that has taken the lock itself."""
    learner = Learner(config, store)
    if action not in actions.ONLINE:
        return _act(action, arguments, learner, None)
    with closing(connect(config)) as mailbox:
        sync = Sync(config, mailbox, learner, installation=Installation(config), progress=progress)
        result = _act(action, arguments, learner, sync)
        sync.unsubscriber.collect(seconds=None)
        return result


def answer_requests(learner: Learner, sync: Sync | None) -> None:
    """`sync` is None while the server cannot be reached."""
    store = learner.store
    for request in store.requests.unanswered():
        request.reply = _answer(request, learner, sync)
        with store.transaction():
            store.requests.save([request])


def _answer(request: Request, learner: Learner, sync: Sync | None) -> dict[str, Any]:
    if request.time < time.time() - STALE_SECONDS:
        return {"problem": "The daemon did not get to this in time.", "remedy": "Try again."}
    if sync is None and request.action in actions.ONLINE:
        return {
            "problem": "The daemon cannot reach the server.",
            "remedy": "See `mailimmune status`.",
            "offline": True,
        }
    try:
        return {"result": _act(request.action, request.arguments, learner, sync)}
    except (UnreachableError, StateError):
        raise
    except MailimmuneError as error:
        return {"problem": error.problem, "remedy": error.remedy}


def _act(action: str, arguments: dict[str, Any], learner: Learner, sync: Sync | None) -> Any:
    if action in SWITCHES:
        return SWITCHES[action](learner.store)
    if sync and action in actions.ONLINE:
        sync.catch_up()
        return actions.ONLINE[action](sync, **arguments)
    return actions.OFFLINE[action](learner, **arguments)
