"""What is forgotten, or has expired, is in no file of the state folder."""

import pytest
from imapclient import SEEN

from mailimmune.durations import DAY
from mailimmune.paths import state_dir
from tests.support.scene import eventually, letter

ADDRESS = "orla@quillfeather.example"
TRACES = ["quillfeather", "vantongeren", "marzipan", "xylophon"]


def traces(words):
    files = [path for path in state_dir("home").rglob("*") if path.is_file()]
    return {
        (path.name, word) for path in files for word in words if word.encode() in path.read_bytes().lower()
    }


def dragged(scene, subject="Marzipan for everyone"):
    sender = f"Orla Vantongeren <{ADDRESS}>"
    raws = [scene.user.deliver(letter(subject, "A xylophone on offer.", sender)) for _ in range(3)]
    scene.sync()
    scene.user.move("INBOX", "Later", *raws)
    scene.sync()
    assert traces(TRACES[:1])


def test_a_forgotten_sender_leaves_no_trace_even_in_a_safety_copy(scene):
    dragged(scene)
    scene.cli("aside", ADDRESS)
    scene.cli("rebuild", input="y\n")
    scene.cli("forget", "--sender", ADDRESS)
    scene.sync()
    assert not traces(TRACES)
    again = scene.user.deliver(letter("Hello", sender=ADDRESS))
    scene.sync()
    assert scene.user.where(again) == ["INBOX"]


def test_nor_while_the_daemon_runs(scene):
    dragged(scene)
    with scene.daemon():
        scene.cli("forget", "--sender", ADDRESS)
        eventually(lambda: not traces(TRACES), seconds=5)


@pytest.mark.parametrize("rebuilt", [False, True])
def test_no_subject_outlives_retention(scene, time_passes, rebuilt):
    subject = "Marzipan for everyone"
    dragged(scene, subject)
    if rebuilt:
        scene.cli("rebuild", input="y\n")
    for _ in range(5):
        time_passes(20 * DAY)
        scene.user.deliver(letter("Hello"), flags=[SEEN])
        scene.sync()
    assert not traces([subject.lower()])
    assert not list(state_dir("home").glob("*.before-*"))
