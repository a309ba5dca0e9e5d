"""State that release 0.1.0 (commit e4591b5) wrote, with the generated mailbox that it was sorting.

It had set four offers aside. The user rescued two and then deleted one of those, undid the third, dragged a
notification to Later, and accepted the suggestion of one newsletter.
"""

import email.policy
import json
import re
import shutil
import subprocess
import tarfile
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from mailimmune.demo.dovecot import Dovecot
from mailimmune.demo.letters import senders
from mailimmune.durations import DAY
from mailimmune.model import model
from mailimmune.paths import database_path, make_private_dir, state_dir
from mailimmune.policy.lessons import Evidence
from tests.support.scene import Scene, letter

WRITTEN_AT = 1_799_074_641


@pytest.fixture
def released(tmp_path, time_machine):
    time_machine.move_to(WRITTEN_AT)
    with tarfile.open(Path(__file__).with_name("written-by-0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    with Dovecot(tls=False) as server, closing(Scene(server, login="ureleased0100")) as scene:
        scene.user.close()
        maildir = server.maildir(scene.login)
        shutil.rmtree(maildir)
        shutil.copytree(tmp_path / "Maildir", maildir)
        subprocess.run(["chown", "-R", f"--reference={maildir.parent}", maildir], check=True)
        shutil.copy(tmp_path / "state.db", make_private_dir(state_dir("home")))
        scene.user = scene.sign_in()
        scene.configure(folders={"topics": ["Receipts"]})
        named = json.loads((tmp_path / "messages.json").read_text())
        scene.mail = {name: text.encode() for name, text in named.items()}
        yield scene


def again(raw):
    return raw.replace(b"Message-ID: <", b"Message-ID: <again.")


def test_commands_read_it_before_the_daemon_has_upgraded_it(released):
    before = database_path("home").read_bytes()
    assert released.counts() == (4, 3)
    assert released.why(released.mail["set aside"])["outcome"] == "moved"
    assert database_path("home").read_bytes() == before


def test_an_upgrade_keeps_corrections_pins_and_suggestions_and_goes_on_sorting(released):
    scene, mail = released, released.mail
    before, lessons = scene.user.everything(), scene.lessons()
    scene.sync()
    assert (scene.user.everything(), scene.counts(), scene.lessons()) == (before, (4, 3), lessons)
    assert scene.model().scalars["version"] == str(model.VERSION)
    assert scene.lesson(mail["rescued"]).evidence is Evidence.REVERSAL
    assert scene.why(mail["undone"])["pinned"]

    expected = {
        again(mail["rescued"]): "INBOX",
        again(mail["rescued and deleted"]): "INBOX",
        again(mail["set aside"]): "Later",
        again(mail["dragged"]): "Later",
        again(scene.letters.write("newsletters", sender=senders("newsletters")[0])): "Later",
        again(scene.letters.write("receipts")): "Receipts",
        again(scene.letters.write("personal")): "INBOX",
    }
    for raw in expected:
        scene.user.deliver(raw)
    scene.sync()
    assert [scene.user.where(raw) for raw in expected] == [[folder] for folder in expected.values()]
    scene.cli("undo", "--all")
    assert scene.user.where(mail["set aside"]) == ["INBOX"]


def test_lessons_are_taught_again_in_the_genes_of_a_new_version(scene, monkeypatch):
    monkeypatch.setattr(model, "VERSION", model.VERSION + 1)
    monkeypatch.setattr("mailimmune.antigen.genes._named", lambda field, values: [f"new-{v}" for v in values])
    scene.sync()
    assert json.loads(scene.cli("inspect", "--gene", "new-@", "--json"))["library"]
    scene.set_aside()


def test_the_first_digest_says_what_is_new_and_how_to_switch_it_off(released, time_passes):
    released.configure(digest={"enabled": True})
    for _ in range(2):
        time_passes(DAY)
        released.sync()
        released.arrives("promotions", senders("promotions")[3])
    posted = released.user.holds("INBOX") + released.user.holds("Trash")
    texts = [email.message_from_bytes(raw, policy=email.policy.default) for raw in posted]
    [news] = [text for each in texts if "[kinds]" in (text := each.get_body(["plain", "html"]).get_content())]
    released.configure(**tomllib.loads(re.search(r"\[kinds](\s+\w+ = \S+)+", news)[0]))
    offer = released.user.deliver(
        letter("Sale: 40% off", "Shop now.", "deals@new.example", Precedence="bulk")
    )
    released.sync()
    assert "your config keeps" in released.why(offer)["reason"]


def test_what_was_dragged_under_later_before_the_upgrade_triggers_nothing(released, time_passes):
    user = released.user
    user.create("Later/Never", "Later/Tomorrow")
    blocked, snoozed = user.holds("INBOX")[:2]
    user.move("INBOX", "Later/Never", blocked)
    user.move("INBOX", "Later/Tomorrow", snoozed)
    released.sync()
    time_passes(2 * DAY)
    another = user.deliver(letter("Hello", sender=email.message_from_bytes(blocked)["From"]))
    released.sync()
    assert (user.where(another), user.where(snoozed)) == (["INBOX"], ["Later/Tomorrow"])
