import email
import email.policy
import json

from imapclient import SEEN

from mailimmune.durations import DAY
from tests.support.scene import letter, message_id

HOSTILE = "=?utf-8?q?=1B[2J<img_src=3Dx>=0D=0ABcc:_x@example.net?="


def digests(scene):
    messages = (
        email.message_from_bytes(raw, policy=email.policy.default) for raw in scene.user.holds("INBOX")
    )
    return [message for message in messages if "digest" in message["Subject"]]


def test_the_digest_lists_unread_moved_mail_once_a_day_and_is_itself_left_alone(scene, time_passes):
    scene.configure(digest={"enabled": True}, rules=[{"sender": "odd@example.net", "folder": "Later"}])
    unread, read = scene.set_aside(), scene.set_aside()
    scene.user.deliver(letter(HOSTILE, sender="odd@example.net"))
    scene.user.flag("Later", SEEN, read)
    time_passes(DAY)
    scene.sync()
    scene.sync()
    [digest] = digests(scene)
    text, html = (digest.get_body([kind]).get_content() for kind in ("plain", "html"))
    assert "2 set aside" in digest["Subject"]
    assert text.index(scene.why(unread)["subject"]) < text.index("<img"), (
        "a rule's move is the least likely mistake"
    )
    assert "\x1b" not in text
    assert "<img" not in html
    assert "http://" not in html and "https://" not in html

    model = scene.model()
    scene.user.move("INBOX", "Later", scene.user.holds("INBOX")[-1])
    time_passes(DAY)
    scene.sync()
    assert not digests(scene), "an empty digest is skipped"
    assert (scene.model(), scene.counts()) == (model, (3, 0))


def test_it_can_be_turned_off_and_printed_instead(scene, time_passes):
    scene.set_aside()
    time_passes(DAY)
    scene.sync()
    assert not digests(scene)
    assert json.loads(scene.cli("digest", "--since", "2d", "--json"))["set_aside"]["count"] == 1


def test_only_the_newest_digest_stays_and_weekly_ones_come_weekly(scene, time_passes):
    scene.configure(digest={"enabled": True, "every": "weekly"})
    for _ in range(7):
        scene.set_aside()
        time_passes(2 * DAY)
    scene.sync()
    assert len(digests(scene)) == 1
    assert len(scene.user.holds("Trash")) == 1


def test_an_unanswered_question_is_said_once(scene, time_passes):
    def ask(subject, to):
        return scene.user.deliver(
            letter(subject, "Does that suit you?", "me@example.org", To=to), "Sent", [SEEN]
        )

    scene.configure(digest={"enabled": True})
    ask("The roof", "roofer@example.net")
    ask("The piano", "tuner@example.net")
    boiler = ask("The boiler", "office@example.net")
    scene.user.deliver(letter("Yes", sender="tuner@example.net"), flags=[SEEN], age=-2)
    scene.user.deliver(
        letter("Yes", sender="fitter@example.net", In_Reply_To=message_id(boiler)), flags=[SEEN], age=-2
    )
    scene.user.deliver(
        letter("Away", sender="roofer@example.net", Auto_Submitted="auto-replied"), flags=[SEEN], age=-2
    )
    time_passes(2 * DAY)
    scene.sync()
    assert not digests(scene)
    time_passes(2 * DAY)
    scene.sync()
    [digest] = digests(scene)
    assert "1 unanswered" in digest["Subject"]
    assert "The roof" in digest.get_body(["plain"]).get_content()
    time_passes(DAY)
    scene.sync()
    assert not scene.user.holds("Trash"), "no further digest"


def test_urgent_mail_is_listed_until_it_is_read(scene):
    bill = scene.user.deliver(letter("Your payment failed", sender="billing@power.example"))
    scene.sync()
    assert "Needs you" in scene.cli("digest")
    scene.user.flag("INBOX", SEEN, bill)
    scene.sync()
    assert "Needs you" not in scene.cli("digest")
