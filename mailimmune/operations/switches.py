"""What commands can ask of the state alone."""

import time
from collections.abc import Callable

from mailimmune.store.database import Store
from mailimmune.sync import steering


def pause(store: Store) -> None:
    with store.transaction():
        steering.pause(store, time.time())


def resume(store: Store) -> int:
    """Returns how many messages were held."""
    with store.transaction():
        steering.resume(store, time.time())
    return store.messages.count_unsorted()


SWITCHES: dict[str, Callable[[Store], int | None]] = {"pause": pause, "resume": resume}
