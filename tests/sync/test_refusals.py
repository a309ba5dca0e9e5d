"""A refusal is never an answer: whatever the server puts off is done once it gives way."""

import pytest
from imapclient import FLAGGED, SEEN

from mailimmune.policy.lessons import Evidence, Lesson
from tests.support import servers
from tests.support.proxy import refuse, refuse_messages
from tests.support.scene import eventually, letter, with_sender

LATER = b"NO [UNAVAILABLE] Server error - Please try again later"
NEWEST = 41  # in each folder of a trained mailbox, the next UID


def give_way(proxy):
    proxy.on_command = lambda line, _: line


def refuse_folder(proxy, folder):
    """LIST-STATUS leaves such a folder out."""
    hook = refuse(b'"%s"' % folder, LATER, lambda line: b" LIST " not in line)
    proxy.on_command = lambda line, answer: hook(line, answer) and line.replace(b'"%s"' % folder, b'"x"')


@pytest.mark.parametrize(
    "word", [b" FETCH ", b"BODY.PEEK[]", b" SEARCH ", b" LIST ", b" EXAMINE ", b" CREATE "]
)
def test_a_first_start_learns_all_once_the_server_gives_way(untrained, word):
    proxy = untrained.fill().behind_proxy()
    if word == b" CREATE ":
        untrained.configure(folders={"later": "Aside", "topics": ["Later", "Receipts"]})
    proxy.on_command = refuse(word, LATER)
    untrained.sync(expect=69)
    assert not untrained.status()["healthy"]
    give_way(proxy)
    untrained.sync()
    assert [lesson.weight for lesson in untrained.lessons()] == [1] * 120
    assert untrained.status()["genes"]


def test_the_daemon_waits_out_a_refusal_at_its_first_start(untrained):
    proxy = untrained.fill().behind_proxy()
    proxy.on_command = refuse(b" LOGIN ", b"NO Server Unavailable. 15", lambda _: proxy.connections == 1)
    with untrained.daemon():
        assert len(untrained.lessons()) == 120


@pytest.mark.parametrize("folder", [b"Later", b"Archive"])
def test_a_folder_that_was_put_off_at_the_first_start_is_learned_later(untrained, folder):
    untrained.fill().user.deliver(letter("Kept"), "Archive", [SEEN])
    proxy = untrained.behind_proxy()
    refuse_folder(proxy, folder)
    untrained.sync()
    give_way(proxy)
    untrained.sync()
    assert len(untrained.lessons()) == 121


@pytest.mark.parametrize("options", [{}, servers.NO_CONDSTORE, servers.NO_MOVE])
@pytest.mark.parametrize("word", [b" FETCH ", b"BODY.PEEK[]", b"(UID FLAGS)", b" SEARCH "])
def test_an_outage_wipes_nothing_and_new_mail_is_sorted_after_it(scene_on, options, word):
    scene = scene_on(**options).trained()
    scene.user.flag("INBOX", FLAGGED, scene.user.holds("INBOX")[0])
    offer, proxy = scene.arrives("promotions"), scene.behind_proxy()
    proxy.on_command = refuse(word, LATER)
    scene.sync(expect=69)
    assert not scene.status()["healthy"]
    give_way(proxy)
    scene.sync()
    assert (scene.user.where(offer), scene.status()["healthy"]) == (["Later"], True)
    old = scene.user.holds("INBOX")[1]
    scene.user.move("INBOX", "Later", old)
    scene.sync()
    assert scene.counts() == (1, 1)


@pytest.mark.parametrize("word", [b" FETCH ", b"BODY.PEEK[]"])
def test_one_withheld_message_holds_up_no_other_and_is_sorted_in_the_end(scene, word):
    bad, good = scene.arrives("promotions"), scene.arrives("promotions")
    proxy = scene.behind_proxy()
    proxy.on_command = refuse_messages(proxy, word, LATER, {NEWEST})
    for _ in range(2):
        scene.sync()
        assert [scene.user.where(raw) for raw in (bad, good)] == [["INBOX"], ["Later"]]
        status = scene.status()
        assert status["healthy"]
        assert "not yet handed over 1 new message" in status["warnings"][0]
    give_way(proxy)
    scene.sync()
    assert (scene.user.where(bad), scene.counts(), scene.status()["warnings"]) == (["Later"], (2, 0), [])


@pytest.mark.parametrize("word", [b"HEADER.FIELDS", b"BODY.PEEK[]", b" MOVE "])
def test_the_daemon_asks_again_by_itself(scene, word):
    scene.configure(daemon={"scan_seconds": 120})
    proxy = scene.behind_proxy()
    with scene.daemon():
        proxy.on_command = refuse_messages(proxy, word, LATER, {NEWEST})
        offer = scene.arrives("promotions")
        eventually(lambda: "not yet handed" in scene.log.read_text() or "could not" in scene.log.read_text())
        give_way(proxy)
        eventually(lambda: scene.counts() == (1, 0))
    assert (scene.user.where(offer), proxy.connections) == (["Later"], 1)


@pytest.mark.parametrize("word", [b"HEADER.FIELDS", b"BODY.PEEK[]"])
def test_a_rescue_is_learned_though_its_fetch_was_refused(scene, word):
    offer, proxy = scene.set_aside(), scene.behind_proxy()
    scene.user.move("Later", "INBOX", offer)
    proxy.on_command = refuse_messages(proxy, word, LATER, {NEWEST + 1})
    scene.sync()
    give_way(proxy)
    scene.sync()
    assert (scene.lesson(offer), scene.counts()) == (Lesson(Evidence.REVERSAL, wanted=True), (1, 1))
    assert scene.user.where(offer) == ["INBOX"]


def test_a_withheld_message_of_the_history_is_indexed_later_and_never_sorted(untrained):
    proxy = untrained.fill().behind_proxy()
    old = untrained.arrives("promotions")
    proxy.on_command = refuse_messages(proxy, b" FETCH ", LATER, {NEWEST})
    untrained.sync()
    assert untrained.status()["indexed"] == 120
    give_way(proxy)
    untrained.sync()
    assert (untrained.status()["indexed"], untrained.user.where(old)) == (121, ["INBOX"])


@pytest.mark.parametrize(
    ("options", "word"),
    [({}, b" MOVE "), *((servers.NO_MOVE, word) for word in (b" COPY ", b" STORE ", b"UID EXPUNGE "))],
)
def test_a_move_that_is_put_off_is_finished_later_and_once(scene_on, options, word):
    scene = scene_on(**options).trained()
    offer, proxy = scene.arrives("promotions"), scene.behind_proxy()
    proxy.on_command = refuse(word, LATER)
    scene.sync()
    assert not scene.status()["healthy"]
    assert not proxy.sent(b" APPEND ")
    give_way(proxy)
    scene.sync()
    assert (scene.user.where(offer), scene.counts(), scene.status()["healthy"]) == (["Later"], (1, 0), True)


@pytest.mark.parametrize("word", [b"HEADER.FIELDS", b"BODY.PEEK[]"])
def test_a_copy_that_is_withheld_leaves_no_double(scene_on, word):
    scene = scene_on(**servers.NO_MOVE).trained()
    offer, proxy = scene.arrives("promotions"), scene.behind_proxy()
    proxy.on_command = refuse_messages(proxy, word, LATER, {NEWEST}, "Later")
    scene.sync()
    assert scene.user.where(offer) == ["INBOX", "Later"]
    give_way(proxy)
    scene.sync()
    assert (scene.user.where(offer), scene.counts()) == (["Later"], (1, 0))


def test_mail_waits_for_a_destination_that_is_put_off(scene):
    offer, proxy = scene.arrives("promotions"), scene.behind_proxy()
    refuse_folder(proxy, b"Later")
    scene.sync()
    assert not scene.status()["healthy"]
    give_way(proxy)
    scene.sync()
    assert (scene.user.where(offer), scene.counts()) == (["Later"], (1, 0))


def test_nothing_is_sorted_while_sent_is_put_off(scene):
    scene.user.deliver(letter("Hello", sender="me@example.org", To="friend@example.com"), "Sent")
    reply = scene.user.deliver(with_sender(scene.letters.write("promotions"), "friend@example.com"))
    proxy = scene.behind_proxy()
    refuse_folder(proxy, b"Sent")
    scene.sync(expect=69)
    give_way(proxy)
    scene.sync()
    assert scene.user.where(reply) == ["INBOX"]


def test_a_listing_with_no_folders_wipes_nothing(scene):
    proxy = scene.behind_proxy()
    proxy.on_reply = lambda line: None if line.startswith(b"* LIST") else line
    scene.sync(expect=69)
    proxy.on_reply = lambda line: line
    scene.user.move("INBOX", "Later", scene.user.holds("INBOX")[0])
    scene.sync()
    assert scene.counts() == (0, 1)
