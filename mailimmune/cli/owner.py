"""How commands reach a mailbox's model: to change it through its owner, or just to look."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from mailimmune.cli.common import progress_bar
from mailimmune.paths import database_path

if TYPE_CHECKING:
    from mailimmune.config.schema import Config
    from mailimmune.model.model import Model
    from mailimmune.store.database import Store


def ask(name: str, action: str, **arguments: Any) -> Any:
    from mailimmune.operations import requests

    with progress_bar("Learning") as advance:
        return requests.ask(name, action, advance, **arguments)


@contextmanager
def learned(name: str) -> Iterator[tuple["Config", "Store", "Model"]]:
    from mailimmune.config.load import load_config
    from mailimmune.store.database import visit_store
    from mailimmune.sync.learner import load_model

    config = load_config(name)
    with visit_store(database_path(name)) as store:
        yield config, store, load_model(config, store)
