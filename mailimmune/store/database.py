"""Open the database, migrate it, and run transactions on it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

from sqlalchemy import Connection, StaticPool, create_engine, event, update
from sqlalchemy.engine import ExceptionContext

from mailimmune.errors import MailimmuneError, StateError
from mailimmune.paths import make_private_dir
from mailimmune.store import records, tables
from mailimmune.store.activity import Journal, Tallies, Verdicts
from mailimmune.store.controls import Facts, Request, Requests
from mailimmune.store.followups import Questions, Unsubscriptions
from mailimmune.store.index import Folders, Messages, Placements, Relations
from mailimmune.store.learned import Learned
from mailimmune.store.rows import driver_of
from mailimmune.store.streams import Streams
from mailimmune.store.tables import SCHEMA_VERSION

_LOCK_WAIT_SECONDS = 60


class NoStateError(MailimmuneError):
    """The mailbox has never run."""


class TooNewError(StateError):
    """A later release wrote the database."""


class Store:
    def __init__(self, connection: Connection, path: Path, on_disk: bool = True) -> None:
        self._connection = connection
        self.path, self.on_disk = path, on_disk
        self._durable: bool | None = None
        self._open_tables()

    def _open_tables(self) -> None:
        """Some remember what they have read, so a rollback opens them afresh."""
        connection = self._connection
        self.folders = Folders(connection, records.Folder)
        self.messages = Messages(connection, records.Message)
        self.streams = Streams(connection, records.Message)
        self.placements = Placements(connection, records.Placement)
        self.verdicts = Verdicts(connection, records.Verdict)
        self.journal = Journal(connection, records.Move)
        self.tallies = Tallies(connection, records.Tally)
        self.requests = Requests(connection, Request)
        self.unsubscriptions = Unsubscriptions(connection, records.Unsubscription)
        self.questions = Questions(connection, records.Question)
        self.relations = Relations(connection)
        self.facts = Facts(connection)
        self.learned = Learned(connection)

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[None]:
        """An intent must reach the disk before its move. What the server can tell us again need not."""
        if durable != self._durable:
            self._connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._durable = durable
        self._connection.exec_driver_sql("BEGIN IMMEDIATE")
        try:
            yield
        except BaseException:
            self._connection.rollback()
            self._open_tables()
            raise
        self._connection.commit()

    def release_memory(self) -> None:
        self._connection.exec_driver_sql("PRAGMA shrink_memory")

    def check(self) -> None:
        finding = self._connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()
        if finding != "ok":
            raise _damaged(self.path, "its pages do not add up")

    def redate(self, start: float, end: float, now: float) -> None:
        """What a wrong clock has dated would otherwise expire at once, or never."""
        dates = [tables.messages.c[name] for name in ("named_at", "moved_at", "corrected_at")]
        for column in (*dates, tables.verdicts.c.time):
            self._connection.execute(
                update(column.table).where(column.between(start, end)).values({column: now})
            )

    def scrub(self) -> None:
        """Leave no trace of what was deleted, in the file's spare room or in its write-ahead log."""
        self._connection.exec_driver_sql("VACUUM")
        self._connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def copy_to(self, target: Path) -> None:
        """A consistent copy, also while the daemon is writing."""
        draft = target.with_name(f".{target.name}.draft")
        draft.unlink(missing_ok=True)
        draft.touch(mode=0o600)
        try:
            with _translated(target), closing(sqlite3.connect(draft)) as copy:
                driver_of(self._connection).backup(copy)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    """For the owner of the mailbox's lock. Creates the database, or brings it up to date."""
    make_private_dir(path.parent)
    if not path.exists():
        path.touch(mode=0o600)
    with _connected(path, _open_file(path, "rw")) as connection:
        store = Store(connection, path)
        version = stored_version(connection, path)
        store.check()
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        if version != SCHEMA_VERSION:
            if version:
                store.copy_to(path.with_name(f"{path.name}.before-{SCHEMA_VERSION}"))
            with store.transaction():
                (upgrade if version else _create)(connection)
        yield store


@contextmanager
def visit_store(path: Path, *, writable: bool = False) -> Iterator[Store]:
    """For anyone, whether or not the daemon runs. A reader sees one consistent state."""
    never_run = NoStateError(
        f"{path.parent.name} has not run yet.", f"Start it with `mailimmune run {path.parent.name}`."
    )
    if not path.exists():
        raise never_run
    with _connected(path, _open_file(path, "rw" if writable else "ro")) as connection:
        if not writable:
            connection.exec_driver_sql("BEGIN")
        version = stored_version(connection, path)
        if version is None:
            raise never_run
        if version == SCHEMA_VERSION:
            yield Store(connection, path)
            return
    if writable:
        raise StateError(f"{path} is from an older version.", "Restart the daemon, which upgrades it.")
    with scratch_store(path) as upgraded:
        yield upgraded


@contextmanager
def scratch_store(path: Path | None = None) -> Iterator[Store]:
    """A copy in memory, or an empty database there. Nothing that is done to it lasts."""
    memory = sqlite3.connect(":memory:", isolation_level=None)
    label = path or Path(":memory:")
    if path and path.exists():
        with _translated(path), closing(_open_file(path, "ro")) as original:
            original.backup(memory)
    with _connected(label, memory) as connection:
        store = Store(connection, label, on_disk=False)
        if (version := stored_version(connection, label)) != SCHEMA_VERSION:
            with store.transaction():
                (upgrade if version else _create)(connection)
        yield store


def _open_file(path: Path, mode: str) -> sqlite3.Connection:
    # With isolation_level None, transactions begin where we say and include DDL.
    with _translated(path):
        return sqlite3.connect(
            f"{path.absolute().as_uri()}?mode={mode}",
            uri=True,
            timeout=_LOCK_WAIT_SECONDS,
            isolation_level=None,
        )


@contextmanager
def _connected(path: Path, driver: sqlite3.Connection) -> Iterator[Connection]:
    engine = create_engine("sqlite://", creator=lambda: driver, poolclass=StaticPool)

    @event.listens_for(engine, "handle_error")
    def translate(context: ExceptionContext) -> None:
        with _translated(path):
            raise context.original_exception

    driver.create_function("casefold", 1, lambda text: text and text.casefold(), deterministic=True)
    with closing(driver), engine.connect() as connection:
        # Expired subjects must not linger in the file.
        for pragma in ("secure_delete = ON", "journal_size_limit = 4000000"):
            connection.exec_driver_sql(f"PRAGMA {pragma}")
        yield connection


@contextmanager
def _translated(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise _damaged(path, str(error)) from None
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            remedy = "Free some disk space, or check the disk, and start again. No mail is lost."
        elif code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_BUSY):
            remedy = "Check the file's owner and mode, the free space, and that no other program holds it."
        else:
            raise
        raise StateError(f"Cannot use {path}: {error}.", remedy) from None


def _damaged(path: Path, finding: str) -> StateError:
    return StateError(
        f"The database {path} is damaged: {finding}.",
        f"Your mail is untouched. Run `mailimmune rebuild {path.parent.name}` to learn it again.",
    )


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


def _create(connection: Connection) -> None:
    tables.metadata.create_all(connection)
    connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    connection.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (SCHEMA_VERSION,))


def upgrade(connection: Connection) -> None:
    # Importing Alembic takes time, and memory for good, and only an upgrade has any use for it.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(files("mailimmune.migrations")).replace("%", "%%"))
    command.upgrade(config, "head")
