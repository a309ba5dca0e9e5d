"""The digest's links."""

import html
import re
from itertools import count
from urllib.parse import unquote

import pytest
from imapclient import SEEN

from mailimmune.demo.letters import senders
from mailimmune.durations import DAY, HOUR
from tests.support.crashes import sync_and_die_at
from tests.support.scene import eventually, letter

ME, SHOP = "me@example.org", senders("promotions")[0]


@pytest.fixture
def scene(scene):
    scene.configure(imap={"address": ME})
    return scene


def subject_for(scene, words):
    links = re.findall(rf'href="mailto:{ME}\?subject=(.*?)"', scene.cli("digest", "--html"))
    return next(
        text for link in links if (text := unquote(html.unescape(link))).startswith(f"mailimmune {words} ")
    )


def send(scene, subject, folders=("Sent", "INBOX"), **headers):
    raw = letter(subject, "", ME, To=ME, **headers)
    for folder in folders:
        scene.user.deliver(raw, folder, [SEEN] * (folder == "Sent"))
        scene.sync()
    return raw


def offered(scene):
    raw = scene.arrives("promotions", SHOP)
    scene.sync()
    return raw


@pytest.mark.parametrize("folders", [("Sent", "INBOX"), ("INBOX", "Sent")])
def test_keep_brings_the_mail_back_and_its_echo_does_not_clutter(scene, folders):
    first = offered(scene)
    command = send(scene, subject_for(scene, f"keep {SHOP}"), folders)
    assert [scene.user.where(raw) for raw in (first, offered(scene))] == [["INBOX"]] * 2
    assert scene.user.where(command) == ["Sent", "Trash"]
    assert "your command was obeyed" in scene.cli("why", "mailimmune keep")
    assert scene.counts() == (1, 0)


def test_never_makes_its_folder(scene):
    offered(scene)
    send(scene, subject_for(scene, f"never {SHOP}"))
    assert scene.user.where(offered(scene)) == ["Later/Never"]


def test_undo_pause_and_resume(scene):
    first = offered(scene)
    undo, pause, resume = (subject_for(scene, action) for action in ("undo", "pause", "resume"))
    send(scene, undo)
    send(scene, pause)
    held = scene.arrives("promotions", senders("promotions")[1])
    scene.sync()
    assert [scene.user.where(raw) for raw in (first, held)] == [["INBOX"]] * 2
    send(scene, resume)
    assert scene.user.where(held) == ["Later"]


def test_nobody_else_has_any_power(scene):
    offered(scene)
    pause = subject_for(scene, "pause")
    send(scene, pause, ["INBOX"])
    send(scene, f"Re: {pause}", ["Sent"])
    send(scene, pause, ["Sent"], Auto_Submitted="auto-replied")
    send(scene, pause, ["Sent"], In_Reply_To="<theirs@example.net>")
    send(scene, subject_for(scene, "resume").replace("resume", "pause"), ["Sent"])
    assert not scene.status()["paused"]


def test_a_command_is_obeyed_once_wherever_the_process_dies(scene):
    offered(scene)
    pause = subject_for(scene, "pause")
    for step in count():
        raw = scene.user.deliver(letter(pause, "", ME, To=ME), "Sent", [SEEN])
        died = sync_and_die_at("home", step)
        scene.sync()
        assert scene.status()["paused"]
        scene.cli("resume")
        scene.user.copy("Sent", "Sent", raw)
        scene.sync()
        assert not scene.status()["paused"]
        if not died:
            break


def test_a_folder_that_the_user_keeps_filing_into_is_offered_as_a_topic(scene):
    scene.user.create("Büro 2")
    notes = [scene.arrives("work") for _ in range(5)]
    scene.sync()
    scene.user.move("INBOX", "Büro 2", *notes)
    scene.sync()
    send(scene, subject_for(scene, "topic Büro 2"))
    assert [scene.lesson(raw).topic for raw in notes] == ["Büro 2"] * 5
    assert "topic" not in scene.cli("digest")


def test_a_suggestion_is_accepted_by_its_link(untrained):
    untrained.configure(imap={"address": ME}, kinds={"promotion": "stay", "newsletter": "stay"})
    for turn in range(240):
        kind, flags = ("work", [SEEN]) if turn % 3 else ("promotions", [])
        untrained.arrives(kind, flags=flags, age=5 * DAY + (240 - turn) * HOUR)
    untrained.sync()
    subject = subject_for(untrained, "accept")
    send(untrained, subject)
    assert subject.split()[2] not in untrained.cli("digest")


def test_the_running_daemon_obeys_when_the_echo_arrives(scene):
    first = offered(scene)
    command = letter(subject_for(scene, f"keep {SHOP}"), "", ME, To=ME)
    with scene.daemon():
        for folder in ("Sent", "INBOX"):
            scene.user.deliver(command, folder)
        eventually(
            lambda: (scene.user.where(first), scene.user.where(command)) == (["INBOX"], ["Sent", "Trash"]), 20
        )
