"""What the user did while the daemon was not looking counts, and what a sorter did never does."""

import json
import shutil

import pytest
from imapclient import ANSWERED, SEEN

from mailimmune.durations import DAY, HOUR, MINUTE
from mailimmune.paths import state_dir
from mailimmune.policy.lessons import Evidence
from tests.support import servers
from tests.support.scene import copy_state, renumber


def offers(scene, count, **options):
    return [scene.arrives("promotions", **options) for _ in range(count)]


@pytest.mark.parametrize("server", [{}, servers.NO_CONDSTORE], ids=["CONDSTORE", "plain"])
@pytest.mark.parametrize("source", ["Junk", "Trash", "Later"])
def test_mail_that_was_moved_to_the_inbox_before_it_was_seen_stays(scene_on, server, source):
    scene = scene_on(**server).trained()
    restored = offers(scene, 5, folder=source)
    scene.user.move(source, "INBOX", *restored)
    scene.sync()
    assert [scene.user.where(raw) for raw in restored] == [["INBOX"]] * 5
    assert [scene.lesson(raw).wanted for raw in restored] == [True] * 5


def test_the_nights_other_mail_is_still_sorted(scene):
    restored = scene.arrives("promotions", folder="Junk", age=2 * HOUR)
    before = scene.arrives("promotions", age=HOUR)
    scene.user.move("Junk", "INBOX", restored)
    after = scene.arrives("promotions")
    scene.sync()
    assert [scene.user.where(raw) for raw in (before, restored, after)] == [["Later"], ["INBOX"], ["Later"]]


def test_mail_that_was_answered_before_it_was_seen_stays(scene):
    answered = scene.arrives("promotions", flags=[SEEN, ANSWERED])
    scene.sync()
    assert scene.user.where(answered) == ["INBOX"]


def test_an_older_copy_of_the_state_undoes_no_rescue_and_learns_no_move_of_its_own(scene, tmp_path):
    copy_state(state_dir("home"), tmp_path / "yesterday")
    rescued, *moved = offers(scene, 4)
    scene.sync()
    scene.user.move("Later", "INBOX", rescued)
    scene.sync()
    shutil.rmtree(state_dir("home"))
    copy_state(tmp_path / "yesterday", state_dir("home"))
    new = scene.arrives("promotions")
    scene.sync()
    assert [scene.user.where(raw) for raw in (rescued, *moved, new)] == [["INBOX"], *[["Later"]] * 4]
    assert scene.counts() == (1, 0)


def test_mail_that_arrives_around_a_renumbering_is_sorted(scene):
    first = offers(scene, 3)
    scene.user.imap.select_folder("Junk")
    renumber("INBOX")(scene)
    second = offers(scene, 3)
    scene.sync()
    assert [scene.user.where(raw) for raw in (*first, *second)] == [["Later"]] * 6
    assert scene.counts() == (6, 0)


def test_mail_that_is_marked_unread_again_still_waits(scene):
    scene.configure(folders={"file_when_read": ["Receipts"]})
    receipt = scene.arrives("receipts")
    scene.sync()
    scene.cli("pause")
    scene.user.flag("INBOX", SEEN, receipt)
    scene.sync()
    scene.user.imap.remove_flags(scene.user.select("INBOX", receipt), [SEEN])
    scene.cli("resume")
    scene.sync()
    assert scene.user.where(receipt) == ["INBOX"]
    scene.user.flag("INBOX", SEEN, receipt)
    scene.sync()
    assert scene.user.where(receipt) == ["Receipts"]


def test_a_second_delivery_is_no_rescue(scene, time_passes):
    offer = scene.set_aside()
    scene.user.purge("Later", offer)
    scene.sync()
    time_passes(10 * MINUTE)
    scene.user.deliver(offer)
    scene.sync()
    assert scene.counts()[1] == 0
    assert not (scene.lesson(offer) and scene.lesson(offer).wanted)


def test_a_move_from_later_to_a_folder_of_the_users_own_is_a_rescue(scene):
    scene.user.create("Ideas")
    offer = scene.set_aside()
    scene.user.move("Later", "Ideas", offer)
    scene.sync()
    assert (scene.lesson(offer).wanted, scene.lesson(offer).evidence) == (True, Evidence.REVERSAL)


@pytest.mark.parametrize("error", [3 * DAY, 30 * DAY, 365 * DAY, -3 * DAY, -20 * 365 * DAY])
def test_mail_is_sorted_and_the_log_kept_whatever_the_clock_says(scene, time_machine, time_passes, error):
    def delivered():
        return scene.arrives("promotions", age=wrong)

    scene.configure(digest={"enabled": True})
    wrong = 0
    first = scene.set_aside()
    time_passes(wrong := error)
    second = delivered()
    scene.sync()
    scene.sync()
    time_passes(-error)
    wrong = 0
    third = delivered()
    scene.sync()
    assert [scene.user.where(raw) for raw in (first, second, third)] == [["Later"]] * 3
    assert len(json.loads(scene.cli("log", "--moved", "--json"))) == 3
    before = {raw for raw in scene.user.holds("INBOX") if b"digest" in raw}
    scene.set_aside()
    time_passes(DAY + HOUR)
    scene.sync()
    assert {raw for raw in scene.user.holds("INBOX") if b"digest" in raw} - before
    assert scene.status()["healthy"]
