"""What each of the user's actions teaches."""

import pytest
from imapclient import ANSWERED, DELETED, FLAGGED, SEEN

from mailimmune.demo.letters import senders
from mailimmune.durations import DAY
from mailimmune.policy.lessons import Evidence, Lesson
from tests.support import servers
from tests.support.scene import letter, with_headers

RESCUE = Lesson(Evidence.REVERSAL, wanted=True)
WITH_AND_WITHOUT_CONDSTORE = pytest.mark.parametrize(
    "server", [{}, servers.NO_CONDSTORE], ids=["full", "plain"]
)


def kept(scene, kind="personal", **options):
    raw = scene.arrives(kind, **options)
    scene.sync()
    assert scene.user.where(raw) == ["INBOX"]
    return raw


def test_its_own_moves_teach_nothing(scene):
    model = scene.model()
    scene.set_aside()
    scene.sync()
    assert scene.model() == model


def test_after_a_rescue_that_senders_next_similar_message_stays(scene):
    first = scene.set_aside()
    scene.user.move("Later", "INBOX", first)
    scene.sync()
    second = scene.user.deliver(first.replace(b"Message-ID: <", b"Message-ID: <again."))
    scene.sync()
    assert scene.lesson(first) == RESCUE
    assert (scene.user.where(first), scene.user.where(second)) == (["INBOX"], ["INBOX"])


def test_after_a_drag_to_later_the_next_near_identical_message_follows(scene):
    def reminder(number):
        body = f"Your parking permit for zone {number} is due for renewal. Visit the portal to renew it."
        return scene.user.deliver(letter("Parking permit reminder", body, "permits@parking.example.com"))

    first = reminder(4)
    scene.sync()
    scene.user.move("INBOX", "Later", first)
    scene.sync()
    second = reminder(7)
    scene.sync()
    assert scene.user.where(second) == ["Later"]


@pytest.mark.parametrize(
    ("flags", "destination", "lesson", "corrections"),
    [
        ([], "Later", Lesson(Evidence.DRAG, wanted=False), 1),
        ([], "Junk", Lesson(Evidence.DRAG, wanted=False), 1),
        ([], "Receipts", Lesson(Evidence.DRAG, wanted=True, topic="Receipts"), 1),
        ([SEEN], "Archive", Lesson(Evidence.KEPT, wanted=True), 0),
        ([], "Archive", None, 0),
        ([], "Trash", Lesson(Evidence.IGNORED, wanted=False), 0),
        ([SEEN], "Trash", Lesson(Evidence.OPENED, wanted=None), 0),
    ],
)
def test_moves_out_of_the_inbox(scene, flags, destination, lesson, corrections):
    note = kept(scene)
    for flag in flags:
        scene.user.flag("INBOX", flag, note)
    scene.user.move("INBOX", destination, note)
    scene.sync()
    assert (scene.lesson(note), scene.counts()) == (lesson, (0, corrections))


def test_later_to_trash_confirms_weakly(scene):
    offer = scene.set_aside()
    scene.user.move("Later", "Trash", offer)
    scene.sync()
    assert (scene.lesson(offer), scene.counts()) == (Lesson(Evidence.UNCHALLENGED, wanted=False), (1, 0))


def test_a_filed_message_dragged_to_the_inbox_belongs_to_no_topic(scene):
    receipt = scene.arrives("receipts")
    scene.sync()
    scene.user.move("Receipts", "INBOX", receipt)
    scene.sync()
    assert scene.lesson(receipt) == Lesson(Evidence.REVERSAL, wanted=True, topic="INBOX")


@pytest.mark.parametrize(
    ("folder", "wanted"), [("Junk", True), ("Trash", True), ("Archive", None), ("Snoozed", None)]
)
def test_restored_mail_is_never_sorted(scene, folder, wanted):
    scene.user.create(folder)
    scene.sync()
    offer = scene.arrives("promotions", folder=folder)
    scene.sync()
    assert scene.lesson(offer) is None
    scene.user.move(folder, "INBOX", offer)
    scene.sync()
    lesson = scene.lesson(offer)
    assert (scene.user.where(offer), lesson and lesson.wanted) == (["INBOX"], wanted)


def test_mail_that_vanishes_teaches_nothing_and_stays_when_it_wakes_from_a_snooze(scene):
    scene.cli("pause")
    offer = kept(scene, "promotions")
    scene.user.purge("INBOX", offer)
    scene.sync()
    scene.user.deliver(offer)
    scene.cli("resume")
    scene.sync()
    assert (scene.user.where(offer), scene.counts()) == (["INBOX"], (0, 0))


@WITH_AND_WITHOUT_CONDSTORE
@pytest.mark.parametrize("flag", [ANSWERED, FLAGGED])
def test_answering_or_flagging_means_wanted(scene_on, server, flag):
    scene = scene_on(**server).trained()
    offer = scene.set_aside()
    scene.user.flag("Later", flag, offer)
    scene.sync()
    assert scene.lesson(offer) == Lesson(Evidence.EXPLICIT, wanted=True)


@WITH_AND_WITHOUT_CONDSTORE
def test_a_move_by_copy_with_a_late_expunge_is_one_lesson(scene_on, server):
    scene = scene_on(**server).trained()
    receipt = scene.arrives("receipts")
    scene.sync()
    scene.user.copy("Receipts", "Later", receipt)
    scene.sync()
    assert scene.counts() == (1, 0)
    scene.user.flag("Receipts", DELETED, receipt)
    scene.sync()
    assert scene.counts() == (1, 1)
    model = scene.model()
    scene.user.purge("Receipts", receipt)
    scene.sync()
    assert (scene.counts(), scene.model()) == ((1, 1), model)


def test_a_move_by_append_is_recognised_though_the_bytes_differ(scene):
    offer = scene.set_aside()
    copy = scene.user.deliver(with_headers(offer, X_TUID="abc123"))
    scene.sync()
    scene.user.purge("Later", offer)
    scene.sync()
    assert (scene.user.where(copy), scene.lesson(offer), scene.counts()) == (["INBOX"], RESCUE, (1, 1))


def test_a_second_delivery_of_the_same_message_is_no_rescue(scene, time_passes):
    offer = scene.set_aside()
    scene.user.deliver(offer)
    scene.sync()
    time_passes(2 * DAY)
    scene.user.purge("Later", offer)
    scene.sync()
    assert scene.counts() == (1, 0)


@pytest.mark.parametrize(
    "header", [b"X-Was", b"Message-ID: <same@example.com>\r\nX-Was"], ids=["missing", "repeated"]
)
def test_messages_are_told_apart_whatever_their_message_id(scene, header):
    letters = [scene.letters.write("promotions", sender=sender) for sender in senders("promotions")[:2]]
    first, second = (scene.user.deliver(raw.replace(b"Message-ID", header)) for raw in letters)
    scene.sync()
    scene.user.move("Later", "INBOX", first)
    scene.sync()
    assert (scene.user.where(first), scene.user.where(second), scene.counts()) == (
        ["INBOX"],
        ["Later"],
        (2, 1),
    )


def test_a_server_rule_teaches_weakly_and_is_no_correction(scene):
    booking = scene.arrives("travel", folder="Receipts")
    scene.sync()
    assert (scene.lesson(booking), scene.counts()) == (Lesson(Evidence.DELIVERED, True, "Receipts"), (0, 0))


def test_mail_that_came_and_was_dragged_while_it_was_stopped_is_a_correction(scene):
    booking = scene.arrives("travel")
    scene.user.move("INBOX", "Later", booking)
    scene.sync()
    assert (scene.lesson(booking), scene.counts()) == (Lesson(Evidence.DRAG, wanted=False), (0, 1))


def test_dragging_to_and_fro_does_not_pile_up(scene):
    note = kept(scene)
    sizes = []
    for source, destination in [("INBOX", "Later"), ("Later", "INBOX")] * 4:
        scene.user.move(source, destination, note)
        scene.sync()
        sizes.append(len(scene.model().cells))
    assert max(sizes[2:]) <= max(sizes[:2])


@WITH_AND_WITHOUT_CONDSTORE
def test_mail_that_is_read_and_kept_becomes_a_weak_lesson_after_a_day(scene_on, server, time_passes):
    scene = scene_on(**server).trained()
    note = kept(scene)
    scene.user.flag("INBOX", SEEN, note)
    scene.sync()
    assert scene.lesson(note) is None
    time_passes(1.1 * DAY)
    scene.sync()
    assert scene.lesson(note) == Lesson(Evidence.KEPT, wanted=True, topic="INBOX")


def test_mark_all_read_teaches_nothing(scene, time_passes):
    notes = [scene.arrives("personal") for _ in range(25)]
    scene.sync()
    scene.user.flag("INBOX", SEEN, *notes)
    scene.sync()
    scene.user.move("INBOX", "Archive", notes[0])
    time_passes(5 * DAY)
    scene.sync()
    assert [scene.lesson(note) for note in notes] == [None] * 25


def test_mail_left_unread_while_newer_mail_is_read_counts_as_ignored(scene, time_passes):
    unread = kept(scene, age=60)
    for _ in range(3):
        scene.arrives("personal", flags=[SEEN])
    time_passes(4 * DAY)
    scene.sync()
    assert scene.lesson(unread).evidence is Evidence.IGNORED


def test_a_move_is_confirmed_only_once_the_user_has_been_in_that_folder(scene, time_passes):
    offer, other = scene.set_aside(), scene.set_aside()
    time_passes(4 * DAY)
    scene.sync()
    assert scene.lesson(offer) is None
    scene.user.flag("Later", SEEN, other)
    scene.sync()
    assert scene.lesson(offer) == Lesson(Evidence.UNCHALLENGED, wanted=False)


def test_a_clean_up_of_2000_messages_teaches_but_cannot_swamp_the_model(untrained):
    scene = untrained.fill()
    backlog = scene.drop(scene.letters.write("newsletters") for _ in range(2000))
    scene.sync()
    scene.user.move("INBOX", "Later", *backlog)
    proxy = scene.behind_proxy()
    scene.sync()
    assert scene.counts() == (0, 2000)
    assert len(proxy.sent(b"BODY.PEEK[]")) <= 3, "only a sample is fetched"
    assert sum(
        lesson.weight for lesson in scene.lessons() if lesson.evidence is Evidence.DRAG
    ) == pytest.approx(100)
    news, note = scene.arrives("newsletters"), scene.arrives("personal")
    scene.sync()
    assert (scene.user.where(news), scene.user.where(note)) == (["Later"], ["INBOX"])
