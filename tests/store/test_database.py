"""A database that is damaged, full, too new or out of date, and the ways back."""

import re
import resource
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from mailimmune.paths import database_path, state_dir
from mailimmune.policy.lessons import Evidence
from mailimmune.store import database, tables
from mailimmune.store.database import open_store
from mailimmune.store.records import Folder


def execute(statement):
    with closing(sqlite3.connect(database_path("home"))) as connection, connection:
        return connection.execute(statement).fetchall()


def rescue(scene):
    offer = scene.set_aside()
    scene.user.move("Later", "INBOX", offer)
    scene.sync()
    return offer


def test_the_migrations_build_the_schema_that_the_code_uses():
    with create_engine("sqlite://").begin() as connection:
        database.upgrade(connection)
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == tables.SCHEMA_VERSION
        assert compare_metadata(context, tables.metadata) == []


def test_a_new_database_is_like_a_migrated_one():
    def outline(connection):
        """What `compare_metadata` overlooks."""
        rows = connection.execute("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL").fetchall()
        marks = {name: re.findall("AUTOINCREMENT|WITHOUT ROWID|WHERE .*", sql) for name, sql in rows}
        return marks, connection.execute("SELECT * FROM alembic_version").fetchall()

    with open_store(database_path("home")), create_engine("sqlite://").begin() as migrated:
        database.upgrade(migrated)
        with closing(sqlite3.connect(database_path("home"))) as new:
            assert outline(new) == outline(migrated.connection.driver_connection)


def test_what_was_read_in_a_failed_transaction_is_forgotten():
    with database.scratch_store() as store:
        with pytest.raises(KeyboardInterrupt), store.transaction():
            store.folders.save([Folder("INBOX", 1, 1, 1, 0, 0, 0)])
            assert list(store.folders.by_name()) == ["INBOX"]
            raise KeyboardInterrupt
        assert store.folders.by_name() == {}


def test_a_migration_backs_up_first_and_a_failed_one_changes_nothing(scene, monkeypatch):
    def half_a_migration(connection):
        connection.exec_driver_sql("DROP TABLE cells")
        raise KeyboardInterrupt

    cells = execute("SELECT * FROM cells")
    monkeypatch.setattr(database, "SCHEMA_VERSION", "9000")
    monkeypatch.setattr(database, "upgrade", half_a_migration)
    with pytest.raises(KeyboardInterrupt), open_store(database_path("home")):
        pass
    assert execute("SELECT * FROM cells") == cells
    with closing(sqlite3.connect(state_dir("home") / "state.db.before-9000")) as backup:
        assert backup.execute("SELECT * FROM cells").fetchall() == cells


def test_a_database_from_a_newer_version_is_refused_untouched(scene):
    execute("UPDATE alembic_version SET version_num = '9000'")
    before = database_path("home").read_bytes()
    assert "newer version" in scene.sync(expect=74)
    assert "newer version" in scene.cli("rebuild", expect=74)
    assert database_path("home").read_bytes() == before


@pytest.mark.parametrize("start", [0, 40_000], ids=["header", "pages"])
def test_a_damaged_database_stops_it_and_rebuild_recovers(scene, start):
    rescued = rescue(scene)
    with database_path("home").open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 30_000)
    offer, mailbox = scene.arrives("promotions"), scene.user.everything()
    assert "mailimmune rebuild home" in scene.sync(expect=74)
    assert "damaged" in scene.cli("status", expect=1)
    scene.cli("rebuild")
    scene.sync()
    assert scene.user.everything() == mailbox
    assert scene.user.where(rescued) == scene.user.where(offer) == ["INBOX"]
    assert scene.status()["healthy"]


def test_rebuild_keeps_rescues_and_does_not_learn_from_its_own_moves(scene):
    moved, rescued = scene.set_aside(), rescue(scene)
    scene.cli("rebuild")
    assert scene.lesson(rescued).evidence is Evidence.REVERSAL
    assert (scene.lesson(moved), scene.counts()) == (None, (2, 1))


def test_a_backup_holds_no_secret_and_brings_rescues_back(scene_on, tmp_path):
    scene = scene_on(password="correct-horse").trained()
    rescued, backup = rescue(scene), tmp_path / "home.db"
    scene.cli("backup", str(backup))
    assert b"correct-horse" not in backup.read_bytes()
    assert backup.stat().st_mode & 0o777 == 0o600
    database_path("home").unlink()
    scene.cli("rebuild", "--from", str(backup))
    assert scene.lesson(rescued).evidence is Evidence.REVERSAL


def test_a_disk_that_takes_no_more_stops_it_before_any_move(scene):
    offer = scene.arrives("promotions")
    process = scene.start(
        "--once", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (33_000, 33_000))
    )
    assert process.wait(60) == 74
    assert "Free some disk space" in scene.log.read_text()
    assert (scene.user.where(offer), scene.status()["healthy"]) == (["INBOX"], False)
    scene.sync()
    assert scene.user.where(offer) == ["Later"]


def test_another_engine_needs_a_rebuild(scene):
    scene.configure(engine={"name": "extended-aisec"})
    assert "mailimmune rebuild" in scene.sync(expect=78)
    scene.cli("rebuild")
    note = scene.arrives("personal")
    scene.sync()
    assert (scene.user.where(note), scene.status()["seen"]) == (["INBOX"], 1)
