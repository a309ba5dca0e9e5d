"""Dovecot behind a proxy that imitates what providers are known to do."""

import re
from shutil import which

import pytest
from imapclient import SEEN

from mailimmune.config.load import load_config
from mailimmune.config.schema import DaemonSettings
from mailimmune.durations import DAY
from mailimmune.errors import UnreachableError
from mailimmune.imap.client import connect
from mailimmune.policy.lessons import Evidence, Lesson
from mailimmune.sync.notices import alert
from tests.auth.token_server import token_server
from tests.support.profiles import PROFILES, Gmail
from tests.support.proxy import refuse, refuse_messages
from tests.support.scenario import live_through
from tests.support.scene import eventually, letter, message_id, with_headers


@pytest.mark.parametrize("provider", PROFILES)
def test_first_start_sort_drag_rescue_restart_snooze(untrained, provider, time_passes):
    profile = provider(untrained)
    live_through(untrained, **profile.story)
    user, snooze = untrained.user, profile.story.get("later", "Later") + "/Tomorrow"
    note = user.holds("INBOX")[0]
    user.create(snooze)
    user.move("INBOX", snooze, note)
    untrained.sync()
    time_passes(2 * DAY)
    untrained.sync()
    assert (note in user.holds("INBOX"), user.holds(snooze)) == (True, [])
    assert not profile.breaches


@pytest.mark.parametrize("command", [b"STATUS", b"LIST"])
def test_microsofts_back_off_time_is_honoured(untrained, command):
    reply = b"BAD Request is throttled. Suggested Backoff Time: 299980 milliseconds"
    untrained.behind_proxy().on_command = refuse(command, reply)
    mailbox = connect(load_config("home"))
    with pytest.raises(UnreachableError) as raised:
        mailbox.status(list(mailbox.folders()))
    mailbox.close()
    assert raised.value.retry_after == pytest.approx(299.98)


def test_a_throttled_move_is_made_later_and_once(scene):
    proxy = scene.behind_proxy()
    proxy.on_command = refuse(b"MOVE", b"BAD Request is throttled. Suggested Backoff Time: 1000 milliseconds")
    offer = scene.arrives("promotions")
    scene.sync(expect=69)
    assert not scene.status()["healthy"]
    proxy.on_command = lambda line, _: line
    scene.sync()
    assert (scene.user.where(offer), scene.counts()) == (["Later"], (1, 0))


def test_the_daemon_signs_in_again_when_the_session_is_ended(scene):
    proxy, endings = scene.behind_proxy(), [b"* BYE Session invalidated - AccessTokenExpired\r\n"]
    proxy.on_reply = lambda line: endings.pop() if endings and b"+ idling" in line else line
    with scene.daemon():
        eventually(lambda: proxy.connections == 2)
        offer = scene.arrives("promotions")
        eventually(lambda: scene.user.where(offer) == ["Later"])


def test_news_before_idle_is_accepted_does_not_break_the_connection(scene):
    proxy = scene.behind_proxy()
    proxy.on_reply = lambda line: b"* 1 RECENT\r\n" + line if b"+ idling" in line else line
    scene.configure(daemon={"scan_seconds": 0.1})
    with scene.daemon():
        eventually(lambda: len(proxy.sent(b"IDLE")) > 2)
    assert proxy.connections == 1


def test_unasked_flags_are_not_taken_for_another_messages(untrained):
    untrained.user.deliver(letter("Unread"))
    news = b"* 1 FETCH (FLAGS (\\Deleted))\r\n"
    untrained.behind_proxy().on_reply = lambda line: news + line if b"OK Fetch" in line else line
    mailbox = connect(load_config("home"))
    assert mailbox.flags("INBOX", [1]) == {1: 0}
    mailbox.close()


def test_a_message_that_the_server_will_not_hand_over_holds_up_no_other(scene):
    before, bad, after = (scene.arrives("promotions") for _ in range(3))

    reply = b"NO [UNAVAILABLE] UID FETCH Server error while fetching messages"
    proxy = scene.behind_proxy()
    proxy.on_command = refuse_messages(proxy, b"BODY.PEEK[]", reply, {42})
    scene.sync()
    assert [scene.user.where(raw) for raw in (before, bad, after)] == [["Later"], ["INBOX"], ["Later"]]


def test_a_file_that_dovecot_cannot_read_holds_up_no_other(scene):
    scene.drop([scene.letters.write("promotions")])
    [unreadable] = (scene.server.maildir(scene.login) / "new").glob("*.test")
    unreadable.chmod(0)
    offer = scene.arrives("promotions")
    scene.sync()
    assert offer in scene.user.holds("Later")


def test_mail_that_falls_out_of_yahoos_window_and_comes_back_is_no_move(scene):
    proxy, lowest = scene.behind_proxy(), [11]

    def window(line):
        if line.startswith(b"* SEARCH") and b"MODSEQ" not in line and b"INBOX" in proxy.sent(b"EXAMINE")[-1]:
            return (
                b" ".join([b"* SEARCH", *(uid for uid in line.split()[2:] if int(uid) >= lowest[0])])
                + b"\r\n"
            )
        if line.startswith(b"* STATUS INBOX"):
            return re.sub(rb"MESSAGES (\d+)", lambda m: b"MESSAGES %d" % (int(m[1]) - lowest[0] + 1), line)
        return line

    proxy.on_reply = window
    model = scene.model()
    offer = scene.set_aside()
    lowest[0] = 1
    scene.sync()
    assert (scene.model(), scene.counts()) == (model, (1, 0))
    scene.user.move("Later", "INBOX", offer)
    scene.sync()
    assert scene.counts() == (1, 1)


class TestGmail:
    """A label is a copy, and everything is in All Mail too."""

    @pytest.fixture
    def gmail(self, untrained):
        Gmail(untrained.fill())
        for folder in ("INBOX", "Later", "Receipts"):
            untrained.user.copy(folder, "All Mail", *untrained.user.holds(folder))
        untrained.sync()
        return untrained

    def arrives(self, gmail, raw, *labels):
        for label in ("All Mail", "INBOX", *labels):
            gmail.user.deliver(raw, label)
        gmail.sync()
        return raw

    def test_history_is_learned_under_its_label_not_as_archived(self, gmail):
        assert [lesson.wanted for lesson in gmail.lessons()].count(False) == 40
        assert len(gmail.lessons()) == 120

    def test_the_inbox_label_beats_later(self, gmail):
        offer = self.arrives(gmail, gmail.letters.write("promotions"))
        assert gmail.user.where(offer) == ["All Mail", "Later"]
        gmail.user.copy("Later", "INBOX", offer)
        gmail.sync()
        assert gmail.lesson(offer) == Lesson(Evidence.REVERSAL, wanted=True)
        assert gmail.user.where(offer) == ["All Mail", "INBOX", "Later"]

    def test_archiving_arrives_nowhere(self, gmail):
        note = self.arrives(gmail, gmail.letters.write("personal"))
        gmail.user.flag("INBOX", SEEN, note)
        gmail.user.flag("All Mail", SEEN, note)
        gmail.user.purge("INBOX", note)
        gmail.sync()
        assert (gmail.lesson(note), gmail.counts()) == (Lesson(Evidence.KEPT, wanted=True), (0, 0))

    def test_mail_that_a_filter_has_labelled_is_left_alone(self, gmail):
        offer = self.arrives(gmail, gmail.letters.write("promotions"), "Receipts")
        assert (gmail.user.where(offer), gmail.counts()) == (["All Mail", "INBOX", "Receipts"], (0, 0))

    def test_moving_a_conversation_is_one_lesson(self, gmail):
        first = self.arrives(gmail, letter("Picnic"))
        replies = [
            self.arrives(gmail, with_headers(letter("Re: Picnic"), References=message_id(first)))
            for _ in "ab"
        ]
        gmail.user.move("INBOX", "Later", first, *replies)
        gmail.sync()
        assert sum(lesson.weight for lesson in gmail.lessons() if lesson.evidence is Evidence.DRAG) == 1


@pytest.mark.skipif(not (which("curl") and which("setpriv")), reason="needs curl and setpriv")
def test_the_sample_notify_command_works_without_new_privileges(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    [sample] = DaemonSettings.model_fields["notify_command"].examples
    with token_server() as listener:
        told = []
        listener.answer = lambda path, form: told.append(form) or (200, {})
        command = re.sub(r"https://\S+", listener.url, sample)
        alert(f"setpriv --no-new-privs {command}", "state=stopped", "")
    assert told[0]["state"].strip() == "stopped"
