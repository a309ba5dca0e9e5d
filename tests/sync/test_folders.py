"""Folders as they are really named and nested."""

import shutil
import tempfile
from pathlib import Path

import pytest
from imapclient import SEEN

from mailimmune.config.load import load_config
from mailimmune.demo.letters import OWNER
from mailimmune.policy.lessons import Evidence, Lesson
from tests.support import servers
from tests.support.crashes import sync_and_die_at
from tests.support.profiles import ProtonBridge
from tests.support.scene import letter, with_sender

VIRTUAL = """mail_plugins = $mail_plugins virtual
namespace views {{
  prefix = Views/
  separator = /
  location = virtual:{folder}:INDEX=~/views
}}
"""
VIEWS = {"Everything": "*\n-Trash\n  all\n", "To read": "*\n  unseen\n"}


@pytest.fixture(scope="module")
def virtual():
    """Dovecot's options for real virtual folders, which have no attribute."""
    folder = Path(tempfile.mkdtemp(prefix="views-", dir="/tmp"))
    folder.chmod(0o755)
    for name, rule in VIEWS.items():
        (folder / name).mkdir()
        (folder / name / "dovecot-virtual").write_text(rule)
    yield {"extra": VIRTUAL.format(folder=folder)}
    shutil.rmtree(folder)


def with_alias(scene):
    scene.fill()
    maildir = scene.server.maildir(scene.login)
    (maildir / ".Shelf").symlink_to(".Later")
    return scene


def teaches_both_ways(scene):
    scene.sync()
    assert [lesson.wanted for lesson in scene.lessons()].count(False) == 40
    offer, note = scene.arrives("promotions"), scene.arrives("personal")
    scene.sync()
    old = scene.user.holds("Later")[0]
    scene.user.move("INBOX", "Later", note)
    scene.user.move("Later", "INBOX", offer, old)
    scene.sync()
    assert [scene.lesson(raw) for raw in (note, offer, old)] == [
        Lesson(Evidence.DRAG, wanted=False),
        Lesson(Evidence.REVERSAL, wanted=True),
        Lesson(Evidence.DRAG, wanted=True),
    ]
    assert scene.counts() == (1, 3)


@pytest.mark.parametrize("options", [{}, servers.NO_MOVE])
def test_virtual_folders_swallow_no_drag(scene_on, virtual, options):
    scene = scene_on(**virtual, **options).fill()
    assert len(scene.user.holds("Views/Everything")) == 120
    teaches_both_ways(scene)


@pytest.mark.parametrize("options", [{}, servers.NO_MOVE])
def test_an_alias_of_later_swallows_no_drag(scene_on, options):
    teaches_both_ways(with_alias(scene_on(**options)))


def test_an_alias_is_never_taken_for_a_second_copy(scene_on):
    scene = with_alias(scene_on(**servers.NO_MOVE))
    scene.sync()
    for step in range(1, 100):
        offer = scene.arrives("promotions")
        died = sync_and_die_at(scene.name, step)
        scene.sync()
        assert scene.user.where(offer) == ["Later", "Shelf"]
        if not died:
            break


@pytest.mark.parametrize("folder", ["Éléments envoyés", "INBOX/Sent", "Sent/2026", "Mes réponses"])
@pytest.mark.parametrize("later_on", [False, True])
def test_correspondents_are_protected_whatever_sent_is_called(untrained, folder, later_on):
    scene = untrained.trained() if later_on else untrained.fill()
    scene.user.create(folder)
    for number in range(4):
        scene.user.deliver(letter("Hello", sender=OWNER, To=f"friend{number}@example.com"), folder, [SEEN])
    scene.sync()
    offers = [with_sender(scene.letters.write("promotions"), f"friend{n}@example.com") for n in (0, 9)]
    for offer in offers:
        scene.user.deliver(offer)
    scene.sync()
    assert [scene.user.where(offer) for offer in offers] == [["INBOX"], ["Later"]]


def test_a_drag_to_a_subfolder_of_junk_is_a_drag_to_junk(scene):
    scene.user.create("Junk/Phishing")
    note = scene.arrives("personal")
    scene.sync()
    scene.user.move("INBOX", "Junk/Phishing", note)
    scene.sync()
    assert scene.lesson(note) == Lesson(Evidence.DRAG, wanted=False)


def test_a_topic_may_end_in_a_space(untrained):
    untrained.trained({"INBOX": ("personal", "work"), "Later": ("promotions",), "Travel ": ("travel",)})
    assert load_config("home").folders.topics == ("Travel ",)
    assert sum(lesson.topic == "Travel " for lesson in untrained.lessons()) == 40


def test_a_space_at_the_end_tells_two_folders_apart_and_is_otherwise_forgiven(untrained):
    untrained.user.create("Travel", "Travel ", "Bills")
    rules = {"a@example.net": "Travel", "b@example.net": "Travel ", "c@example.net": " Bills "}
    untrained.configure(rules=[{"sender": sender, "folder": folder} for sender, folder in rules.items()])
    untrained.sync()
    raws = [untrained.user.deliver(letter("Hello", sender=sender)) for sender in rules]
    untrained.sync()
    assert [untrained.user.where(raw) for raw in raws] == [["Travel"], ["Travel "], ["Bills"]]
    assert untrained.counts() == (3, 0)


def test_a_rule_may_file_into_a_folder_that_only_sounds_special(scene):
    scene.user.create("Vorlagen")
    scene.configure(rules=[{"sender": "someone@example.net", "folder": "Vorlagen"}])
    raw = scene.user.deliver(letter("A form"))
    scene.sync()
    assert scene.user.where(raw) == ["Vorlagen"]


@pytest.mark.parametrize("folders", [{"later": "Labels/Later"}, {"topics": ["Labels/Starred"]}])
def test_mail_is_never_moved_to_a_proton_label(untrained, folders):
    ProtonBridge(untrained)
    untrained.configure(folders={"later": "Folders/Later", **folders})
    assert "under Folders/" in untrained.sync(expect=78)
