"""The main job, through `run --once`."""

import stat

import pytest
from imapclient import DELETED, FLAGGED, SEEN

from mailimmune.durations import DAY
from mailimmune.paths import state_dir
from mailimmune.sync import history
from tests.support import servers
from tests.support.scene import HISTORY, letter


def test_first_start_learns_and_moves_nothing(untrained):
    untrained.fill().arrives("promotions")
    before = untrained.user.everything()
    untrained.sync()
    status = untrained.status()
    assert untrained.user.everything() == before
    assert (status["healthy"], status["moved"], status["corrections"]) == (True, 0, 0)
    assert sum(status["cells"].values()) > 0
    assert status["genes"] > 0


def test_later_is_created_and_subscribed(untrained):
    untrained.sync()
    assert "Later" in [name for _, _, name in untrained.user.imap.list_sub_folders()]


@pytest.mark.parametrize(
    "server",
    [{}, servers.NO_MOVE, servers.NO_CONDSTORE, servers.NO_IDLE, servers.COURIER_LIKE],
    ids=["full", "no MOVE", "no CONDSTORE", "no IDLE, UIDPLUS or NAMESPACE", "prefix, no SPECIAL-USE"],
)
def test_new_mail_is_sorted_with_its_flags_and_a_rescue_is_read_back(scene_on, server):
    scene = scene_on(**server).trained()
    deleted = scene.arrives("promotions", flags=[DELETED])
    offer = scene.arrives("promotions", flags=["$Label1"])
    receipt, note = scene.arrives("receipts", flags=[SEEN]), scene.arrives("personal")
    scene.sync()
    mailbox = scene.user.everything()
    assert mailbox["Later", offer, frozenset([b"$Label1"])] == 1
    assert mailbox["Receipts", receipt, frozenset([SEEN])] == 1
    assert mailbox["INBOX", note, frozenset()] == 1
    assert mailbox["INBOX", deleted, frozenset([DELETED])] == 1
    assert mailbox.total() == 3 * 40 + 4
    assert scene.counts() == (2, 0)

    scene.user.move("Later", "INBOX", offer)
    scene.sync()
    scene.sync()
    assert scene.user.where(offer) == ["INBOX"]
    assert scene.counts() == (2, 1)


def test_without_move_and_uidplus_it_learns_and_says_why_nothing_moves(scene_on):
    scene = scene_on(**servers.BARE).trained()
    offer = scene.arrives("promotions")
    scene.sync()
    assert scene.user.where(offer) == ["INBOX"]
    assert "neither MOVE nor UIDPLUS" in scene.cli("status", expect=1)
    scene.user.move("INBOX", "Later", offer)
    scene.sync()
    assert scene.counts() == (0, 1)


@pytest.mark.parametrize("server", [{}, servers.COURIER_LIKE], ids=["slash", "dot"])
def test_awkward_folder_names(scene_on, server):
    topic, later = 'Büro/請求書 & "Co" 1', "Später"
    scene = scene_on(**server).fill({"INBOX": HISTORY["INBOX"], later: ["promotions"], topic: ["receipts"]})
    scene.configure(folders={"later": later, "topics": [topic]})
    scene.sync()
    offer, receipt = scene.arrives("promotions"), scene.arrives("receipts")
    scene.sync()
    assert (scene.user.where(offer), scene.user.where(receipt)) == ([later], [topic])


def test_a_second_run_changes_nothing(scene):
    scene.set_aside()
    mailbox, model = scene.user.everything(), scene.model()
    scene.sync()
    assert (scene.user.everything(), scene.model()) == (mailbox, model)


def test_dry_run_says_what_it_would_do_and_leaves_it_for_the_real_run(scene):
    offer = scene.arrives("promotions")
    assert "would move to Later" in scene.sync("--dry-run")
    assert scene.user.where(offer) == ["INBOX"]
    assert scene.status()["seen"] == 0
    scene.sync()
    assert scene.user.where(offer) == ["Later"]


def test_dry_run_on_a_first_start_creates_nothing(untrained):
    untrained.sync("--dry-run")
    assert "Later" not in untrained.user.folders()
    assert not state_dir("home").exists()


def test_preview_records_what_it_would_move_and_keeps_learning(scene):
    scene.configure(daemon={"preview": True})
    offer = scene.arrives("promotions")
    scene.sync()
    assert scene.user.where(offer) == ["INBOX"]
    assert "Would be set aside" in scene.cli("digest")
    scene.user.move("INBOX", "Later", offer)
    scene.sync()
    assert scene.counts() == (0, 1)


def test_interrupted_learning_resumes_to_the_same_model(scene_on, monkeypatch):
    whole = scene_on(name="whole").trained()
    broken = scene_on(name="broken").fill()
    fetch_mail, batches = history.fetch_mail, []

    def interrupted(mailbox, batch):
        batches.append(len(batch))
        if len(batches) == 2:
            raise KeyboardInterrupt
        return fetch_mail(mailbox, batch)

    monkeypatch.setattr(history, "BATCH", 50)
    monkeypatch.setattr(history, "fetch_mail", interrupted)
    broken.sync(expect=1)
    broken.sync()
    assert batches == [50, 50, 50, 20]
    assert broken.model() == whole.model()


def test_a_topic_added_later_is_learned_from_its_folder(untrained):
    untrained.fill({**HISTORY, "Travel": ["travel"]}).configure(folders={"topics": ["Receipts"]})
    untrained.sync()
    untrained.configure(folders={"topics": ["Receipts", "Travel"]})
    untrained.sync()
    booking = untrained.arrives("travel", flags=[SEEN])  # it may be urgent
    untrained.sync()
    assert untrained.user.where(booking) == ["Travel"]


def test_old_mail_that_is_imported_into_the_inbox_stays(scene):
    old = scene.arrives("promotions", age=30 * DAY)
    scene.sync()
    assert scene.user.where(old) == ["INBOX"]


def test_mail_from_a_long_downtime_is_still_sorted(scene, time_passes):
    offer = scene.arrives("promotions")
    time_passes(20 * DAY)
    scene.sync()
    assert scene.user.where(offer) == ["Later"]


def test_a_message_past_a_limit_stays_with_its_reason_and_holds_up_no_other(scene):
    monster = scene.user.deliver(b"X-Pad: 1\r\n" * 3000 + letter("Too many headers"))
    offer = scene.set_aside()
    assert scene.user.where(monster) == ["INBOX"]
    assert "header" in scene.why(monster)["reason"]
    assert scene.why(offer)["outcome"] == "moved"


def test_a_huge_attachment_is_not_downloaded(scene):
    proxy = scene.behind_proxy()
    scene.user.deliver(scene.letters.write("personal") + (b"A" * 76 + b"\r\n") * 100_000, flags=[FLAGGED])
    scene.sync()
    assert scene.status()["seen"] == 1
    assert proxy.bytes_down < 150_000


def test_state_is_private_and_holds_no_bodies(scene):
    sentence = "the quick auburn fox vaulted over seventeen hedges"
    note = scene.user.deliver(letter("Hello", sentence))
    scene.sync()
    scene.user.move("INBOX", "Later", note)
    scene.sync()
    files = [path for path in state_dir("home").iterdir() if path.is_file()]
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    assert not any(sentence.encode() in path.read_bytes() for path in files)


def test_a_first_start_sorts_new_mail_while_it_still_learns(untrained):
    proxy, offers = untrained.fill().behind_proxy(), []

    def on_command(line, _):
        if not offers and b"HEADER.FIELDS" in line:
            offers.append(untrained.arrives("promotions"))
        return line

    proxy.on_command = on_command
    untrained.sync()
    assert untrained.why(offers[0])["reason"].startswith("a promotion")
    assert (untrained.user.where(offers[0]), len(untrained.lessons())) == (["Later"], 120)
