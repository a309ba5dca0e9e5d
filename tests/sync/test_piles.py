"""The folders under Later."""

from datetime import datetime
from itertools import count
from zoneinfo import ZoneInfo

import pytest
from imapclient import FLAGGED, SEEN

from mailimmune.demo.letters import senders
from mailimmune.durations import DAY
from tests.support import servers
from tests.support.crashes import sync_and_die_at
from tests.support.scene import letter

SHOP = senders("promotions")[0]


def dragged(scene, raw, folder):
    """To a folder that is made there and then."""
    scene.user.create(folder)
    scene.user.move(scene.user.where(raw)[0], folder, raw)
    scene.sync()
    return raw


def sorted_into(scene, raw):
    scene.user.deliver(raw)
    scene.sync()
    return scene.user.where(raw)


def test_never_takes_all_of_a_senders_mail_until_one_is_dragged_back(scene):
    dragged(scene, scene.arrives("promotions", SHOP), "Later/never")
    code = letter("482913 is your verification code", sender=SHOP)
    assert sorted_into(scene, code) == ["Later/never"]
    assert SHOP not in scene.cli("digest")
    dragged(scene, code, "INBOX")
    assert sorted_into(scene, scene.letters.write("promotions", sender=SHOP)) == ["INBOX"]


def test_a_forgery_sends_nobody_to_never(scene):
    failed = {"Authentication_Results": "mx.example.org; dmarc=fail"}
    dragged(
        scene, scene.user.deliver(letter("Gift cards", sender="friend@example.com", **failed)), "Later/Never"
    )
    assert sorted_into(scene, letter("Lunch?", sender="friend@example.com")) == ["INBOX"]


def test_a_stream_follows_one_drag_to_a_pile_and_its_renaming(scene):
    first = scene.arrives("promotions", SHOP)
    scene.sync()
    dragged(scene, first, "Later/News")
    assert sorted_into(scene, scene.letters.write("promotions", sender=SHOP)) == ["Later/News"]
    assert scene.status()["reversals"] == 0
    scene.user.imap.select_folder("Junk")
    scene.user.imap.rename_folder("Later/News", "Later/Reading")
    scene.sync()
    assert sorted_into(scene, scene.letters.write("promotions", sender=SHOP)) == ["Later/Reading"]


def test_what_such_folders_held_before_triggers_nothing(untrained, time_passes):
    scene = untrained.fill()
    scene.user.create("Later/Never", "Later/Tomorrow")
    for folder in ("Later/Never", "Later/Tomorrow"):
        old = scene.user.deliver(letter("Hello"), folder)
    scene.sync()
    time_passes(3 * DAY)
    assert sorted_into(scene, letter("Hello again")) == ["INBOX"]
    assert scene.user.where(old) == ["Later/Tomorrow"]


@pytest.mark.parametrize("server", [{}, servers.NO_MOVE, servers.COURIER_LIKE], ids=["MOVE", "COPY", "dot"])
def test_a_snooze_returns_once_unread_and_teaches_nothing(scene_on, server, time_passes):
    scene = scene_on(**server).trained()
    scene.configure(digest={"enabled": True})
    offer = scene.set_aside()
    scene.user.flag("Later", SEEN, offer)
    dragged(scene, offer, "Later/3 days")
    assert "snoozed in Later/3 days" in scene.why(offer)["summary"]
    time_passes(DAY)
    scene.sync()
    assert scene.user.where(offer) == ["Later/3 days"]
    time_passes(5 * DAY)
    scene.sync()
    scene.sync()
    assert [entry for entry in scene.user.everything() if entry[1] == offer] == [
        ("INBOX", offer, frozenset())
    ]
    assert b"1 back from snooze" in scene.user.holds("INBOX")[-1]
    assert (scene.lesson(offer), scene.counts()) == (None, (1, 0))


def test_a_snooze_that_is_taken_out_early_is_over(scene, time_passes):
    note = dragged(scene, scene.arrives("personal", flags=[SEEN]), "Later/Tomorrow")
    dragged(scene, note, "Archive")
    time_passes(2 * DAY)
    scene.sync()
    assert ("Archive", note, frozenset([SEEN])) in scene.user.everything()


def test_it_returns_at_the_digests_hour_across_a_change_of_the_clocks(scene, time_machine):
    berlin = ZoneInfo("Europe/Berlin")
    saturday = datetime(datetime.now(berlin).year + 1, 3, 24, 20, tzinfo=berlin)
    time_machine.move_to(saturday)
    note = dragged(scene, scene.arrives("personal"), "Later/8 days")
    for minute, folder in ((59, "Later/8 days"), (61, "INBOX")):
        time_machine.move_to(saturday.replace(month=4, day=1, hour=6 + minute // 60, minute=minute % 60))
        scene.sync()
        assert scene.user.where(note) == [folder]


def test_a_snooze_returns_once_wherever_the_process_dies(scene_on, time_passes):
    scene = scene_on(**servers.NO_MOVE).trained()
    for step in count():
        note = dragged(scene, scene.arrives("personal", flags=[SEEN]), "Later/Tomorrow")
        time_passes(2 * DAY)
        died = sync_and_die_at("home", 2 * step)
        scene.sync()
        assert [each for each in scene.user.everything().elements() if each[1] == note] == [
            ("INBOX", note, frozenset())
        ]
        if not died:
            break


def test_the_snooze_command_and_its_undo(scene):
    note = scene.user.deliver(letter("The tax return"))
    scene.sync()
    assert "it returns on" in scene.cli("snooze", "tax return", "--until", "friday")
    assert (scene.user.where(note), scene.counts()) == (["Later/Friday"], (0, 0))
    scene.cli("undo", "tax return")
    assert scene.user.where(note) == ["INBOX"]
    assert "no time to snooze" in scene.cli("snooze", "tax return", "--until", "whenever", expect=1)


def test_old_untouched_mail_expires_only_if_asked_and_can_be_undone(scene, time_passes):
    stale, read, flagged = (scene.set_aside() for _ in range(3))
    scene.user.flag("Later", SEEN, read)
    scene.user.flag("Later", FLAGGED, flagged)
    by_hand = dragged(scene, scene.arrives("personal"), "Later")
    time_passes(20 * DAY)
    recent = scene.set_aside()
    assert "Would move 1 message" in scene.cli("expire", "--days", "10", "--dry-run")
    scene.configure(folders={"expire_days": 10})
    scene.cli("pause")
    scene.sync()
    assert not scene.user.holds("Trash")
    scene.cli("resume")
    scene.sync()
    assert scene.user.holds("Trash") == [stale]
    assert all(scene.user.where(raw) == ["Later"] for raw in (read, flagged, by_hand, recent))
    assert "unread for 10 days" in scene.why(stale)["reason"]
    scene.cli("undo", "--since", "1h")
    assert scene.user.where(stale) == ["INBOX"]
