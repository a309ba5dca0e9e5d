"""What comes ahead of the engine: safeguards, rules, the pause and the brake."""

import re

import pytest
from imapclient import FLAGGED, SEEN

from mailimmune.demo.letters import senders
from mailimmune.durations import HOUR
from tests.support.scene import letter, message_id, with_headers

SHOP = senders("promotions")[0]
ME = "me@example.org"


def wrote(scene, to):
    return scene.user.deliver(letter("A question", sender=ME, To=to), "Sent", [SEEN], age=HOUR)


def stays_because(scene, raw):
    scene.sync()
    assert scene.user.where(raw) == ["INBOX"]
    return scene.why(raw)["reason"]


def test_flagged_mail_is_never_set_aside(scene):
    assert "flagged" in stays_because(scene, scene.arrives("promotions", flags=[FLAGGED]))


def test_a_reply_in_the_users_own_thread_stays(scene):
    question = wrote(scene, "help@example.net")
    reply = scene.user.deliver(
        with_headers(scene.letters.write("promotions"), In_Reply_To=message_id(question))
    )
    assert "your own threads" in stays_because(scene, reply)


def test_only_an_instruction_hides_a_correspondent(scene):
    wrote(scene, SHOP)
    offer = scene.arrives("promotions", SHOP)
    assert "written to" in stays_because(scene, offer)
    model = scene.model()
    scene.user.move("INBOX", "Later", offer)
    assert "written to" in stays_because(scene, scene.arrives("promotions", SHOP))
    assert scene.model() == model
    scene.cli("aside", SHOP)
    another = scene.arrives("promotions", SHOP)
    scene.sync()
    assert scene.user.where(another) == ["Later"]


def test_a_correspondents_mail_is_filed_only_once_read(scene):
    wrote(scene, senders("receipts")[0])
    receipt = scene.arrives("receipts", senders("receipts")[0])
    stays_because(scene, receipt)
    scene.user.flag("INBOX", SEEN, receipt)
    scene.sync()
    assert scene.user.where(receipt) == ["Receipts"]


def test_claiming_to_be_the_user_earns_nothing(scene):
    wrote(scene, ME)
    forged = scene.user.deliver(
        scene.letters.write("promotions", sender=SHOP).replace(SHOP.encode(), ME.encode())
    )
    scene.sync()
    assert scene.user.where(forged) == ["Later"]


@pytest.mark.parametrize(
    ("subject", "kind"),
    [
        ("482913 is your verification code", "sign-in code"),
        ("Reset your password", "your sign-in"),
        ("Invitation: Planning @ Tue 10:00", "invitation"),
    ],
)
def test_fresh_codes_resets_and_invitations_stay(scene, subject, kind):
    raw = re.sub(rb"(?m)^Subject: .*\r", f"Subject: {subject}\r".encode(), scene.letters.write("promotions"))
    assert kind in stays_because(scene, scene.user.deliver(raw))


def test_rules_beat_the_engine(scene):
    scene.configure(
        rules=[
            {"sender": SHOP.upper(), "keep": True},
            {"domain": "example.net", "folder": "Archive"},
            {"list": "<choir.example.org>", "folder": "Later"},
        ]
    )
    offer = scene.arrives("promotions", SHOP)
    from_subdomain = scene.user.deliver(letter("Hi", sender="a@mail.example.net"))
    lookalike = scene.user.deliver(letter("Hi", sender="a@notexample.net"))
    posting = scene.user.deliver(
        letter("Rehearsal", sender="b@example.org", List_Id="Choir <choir.example.org>")
    )
    assert "your rule" in stays_because(scene, offer)
    assert [scene.user.where(raw) for raw in (from_subdomain, lookalike, posting)] == [
        ["Archive"],
        ["INBOX"],
        ["Later"],
    ]


def test_a_topic_can_wait_until_the_message_is_read(scene):
    scene.configure(folders={"file_when_read": ["Receipts"]})
    receipt, deleted = scene.arrives("receipts"), scene.arrives("receipts")
    stays_because(scene, receipt)
    scene.user.flag("INBOX", SEEN, receipt, deleted)
    scene.user.move("INBOX", "Trash", deleted)
    scene.sync()
    assert (scene.user.where(receipt), scene.user.where(deleted)) == (["Receipts"], ["Trash"])


def test_the_brake_stops_a_flood_tells_the_user_once_and_is_released_by_resume(scene):
    scene.drop(scene.letters.write("promotions" if number % 5 == 0 else "work") for number in range(150))
    scene.sync()
    usual = scene.status()["moved"]
    scene.drop(scene.letters.write("promotions") for _ in range(200))
    scene.sync()
    scene.sync()
    assert scene.status()["moved"] - usual < 100
    assert "brake" in scene.cli("status", expect=1)
    assert sum(b"sorting has stopped" in raw for raw in scene.user.holds("INBOX")) == 1
    scene.cli("resume")
    scene.sync()
    status = scene.status()
    assert (status["healthy"], status["seen"]) == (True, 350)
    assert status["moved"] - usual > 190
