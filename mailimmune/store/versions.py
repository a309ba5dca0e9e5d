"""The schema's version, and migrations."""

from importlib.resources import files
from pathlib import Path

from sqlalchemy import Connection

from mailimmune.errors import StateError
from mailimmune.store.tables import SCHEMA_VERSION


class TooNewError(StateError):
    """A later release wrote the database."""


def stored_version(connection: Connection, path: Path) -> str | None:
    """None for an empty database."""
    if not connection.exec_driver_sql("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").first():
        return None
    version: str | None = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if version and not (version.isdigit() and version <= SCHEMA_VERSION):
        raise TooNewError(
            f"{path} was written by a newer version of mailimmune, and has been left as it is.",
            "Upgrade mailimmune, or put back the copy that was made before that upgrade.",
        )
    return version


def upgrade(connection: Connection) -> None:
    # Alembic takes a quarter of a second to import, and most starts have no use for it.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(files("mailimmune.migrations")).replace("%", "%%"))
    command.upgrade(config, "head")
