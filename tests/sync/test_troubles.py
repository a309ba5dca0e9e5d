"""Nothing fails silently, or for ever."""

import os
import re
import subprocess

from mailimmune.durations import DAY, HOUR
from mailimmune.model.model import Model
from tests.support.proxy import refuse
from tests.support.scene import HISTORY, letter


def test_a_digest_that_was_refused_is_reported_and_comes_later(scene, time_passes):
    scene.configure(digest={"enabled": True})
    scene.set_aside()
    proxy = scene.behind_proxy()
    proxy.on_command = refuse(b" APPEND ", b"NO [OVERQUOTA] Mailbox is full")
    time_passes(DAY)
    scene.sync()
    assert "digest" in scene.cli("status", expect=None)
    assert "digest" in scene.cli("doctor", expect=None)
    proxy.on_command = lambda line, _: line
    time_passes(2 * HOUR)
    scene.sync()
    assert sum(b"1 set aside" in raw for raw in scene.user.holds("INBOX")) == 1
    assert not scene.status()["warnings"]


def fail(*_):
    raise ValueError


def test_a_message_that_cannot_be_taught_stops_nothing(scene, monkeypatch):
    note = scene.arrives("personal")
    scene.sync()
    scene.user.move("INBOX", "Later", note)
    with monkeypatch.context() as patch:
        patch.setattr(Model, "teach", fail)
        scene.sync()
        scene.set_aside()


def test_it_is_not_healthy_while_no_mail_can_be_assessed(scene, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Model, "assess", fail)
        for _ in range(3):
            scene.arrives("promotions")
        scene.sync(expect=None)
    assert "could not be assessed" in scene.cli("status", expect=1)
    scene.set_aside()
    assert scene.status()["healthy"]


def test_a_topic_may_be_named_later(untrained):
    scene = untrained.fill({"INBOX": HISTORY["INBOX"], "Aside": ("promotions",), "Later": ("receipts",)})
    scene.configure(folders={"later": "Aside", "topics": ["Later"]})
    scene.sync()
    offer, receipt = scene.arrives("promotions"), scene.arrives("receipts")
    scene.sync()
    assert (scene.user.where(offer), scene.user.where(receipt)) == (["Aside"], ["Later"])


def test_the_undo_that_a_sweep_names_reverses_only_the_sweep(untrained):
    scene = untrained.fill()
    old = scene.arrives("promotions", age=DAY)
    scene.sync()
    earlier = scene.set_aside()
    undo = re.search(r"mailimmune undo home (.*)", scene.cli("sweep", "--yes"))[1]
    later = scene.set_aside()
    assert scene.user.where(old) == ["Later"]
    scene.cli("undo", *undo.split())
    assert [scene.user.where(raw) for raw in (earlier, old, later)] == [["Later"], ["INBOX"], ["Later"]]


def test_accents_work_under_an_ascii_locale(untrained, tmp_path):
    told = tmp_path / "reçu"
    told.write_text("secret")
    untrained.user.create("Reçus")
    untrained.settings["imap"].pop("password_file")
    untrained.configure(
        imap={"password_command": f"cat {told}"}, rules=[{"sender": "a@example.net", "folder": "Reçus"}]
    )
    ascii_only = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}

    def run(*arguments):
        return subprocess.run(
            [*untrained.program, *arguments], env=ascii_only, capture_output=True, check=True
        )

    run("run", "home", "--once")
    raw = untrained.user.deliver(letter("Café", sender="a@example.net"))
    run("run", "home", "--once")
    assert untrained.user.where(raw) == ["Reçus"]
    assert "Reçus" in run("log", "home").stdout.decode()
