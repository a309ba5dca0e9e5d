"""Commands act through the mailbox's owner: the daemon if it runs, else the command itself."""

import time
from typing import TYPE_CHECKING, Any

from mailimmune.daemon.lock import is_running, ownership, wake_daemon
from mailimmune.errors import MailimmuneError, UnreachableError
from mailimmune.operations.switches import SWITCHES
from mailimmune.paths import database_path
from mailimmune.store.database import open_store, visit_store

if TYPE_CHECKING:
    from mailimmune.sync.history import Progress

_POLL_SECONDS = 0.01
STALE_SECONDS = 600  # a request this old was given up on, and must not surprise anyone later


def ask(name: str, action: str, progress: "Progress", **arguments: Any) -> Any:
    """Each step imports only what it needs, so that a switch is thrown without loading the model."""
    if is_running(name) and (reply := _ask_daemon(name, action, arguments)):
        if "problem" in reply:
            raise (UnreachableError if reply.get("offline") else MailimmuneError)(
                reply["problem"], reply["remedy"]
            )
        return reply["result"]
    from mailimmune.config.load import load_config

    config = load_config(name)
    with ownership(name, config.imap.account_key), open_store(database_path(name)) as store:
        if action in SWITCHES:
            return SWITCHES[action](store)
        from mailimmune.operations.answers import act_alone

        return act_alone(config, store, action, arguments, progress)


def _ask_daemon(name: str, action: str, arguments: dict[str, Any]) -> dict[str, Any] | None:
    """None if it stops before it has answered."""
    with visit_store(database_path(name), writable=True) as store:
        with store.transaction():
            request = store.requests.submit(action, arguments, time.time())
        try:
            wake_daemon(name)
            deadline = time.monotonic() + STALE_SECONDS
            while is_running(name) and not store.requests.reply_to(request):
                if time.monotonic() > deadline:
                    raise MailimmuneError("The daemon did not answer.", f"See `mailimmune status {name}`.")
                time.sleep(_POLL_SECONDS)
            return store.requests.reply_to(request)
        finally:
            with store.transaction():
                store.requests.remove(request)
