"""Who wrote a message, and whether it is one that we know."""

import pytest
from imapclient import SEEN

from mailimmune.durations import HOUR
from tests.support.scene import letter, with_headers, with_sender

FRIEND = "friend@example.com"
FAILED = {"Authentication_Results": "mx.example.org; dmarc=fail header.from=example.com"}


def wrote(scene, to, **headers):
    scene.user.deliver(letter("Hello", sender="me@example.org", To=to, **headers), "Sent", [SEEN], age=HOUR)


def sorted_into(scene, raw):
    scene.user.deliver(raw)
    scene.sync()
    return scene.user.where(raw)


def test_a_junked_forgery_does_not_count_against_its_claimed_sender(scene):
    scam = scene.user.deliver(letter("Send gift cards", sender=FRIEND, **FAILED))
    scene.sync()
    scene.user.move("INBOX", "Junk", scam)
    scene.sync()
    assert sorted_into(scene, letter("Lunch on Friday?", sender=FRIEND)) == ["INBOX"]


def test_a_forgery_earns_no_protection(scene):
    wrote(scene, FRIEND)
    offer = with_sender(scene.letters.write("promotions"), FRIEND)
    assert sorted_into(scene, with_headers(offer, **FAILED)) == ["Later"]


def test_an_out_of_office_reply_makes_no_correspondent(scene):
    wrote(scene, "deals@shop.example", Auto_Submitted="auto-replied")
    assert sorted_into(scene, with_sender(scene.letters.write("promotions"), "deals@shop.example")) == [
        "Later"
    ]


@pytest.mark.parametrize(
    ("rule", "sender"),
    [
        ({"domain": "bücher.example"}, "news@xn--bcher-kva.example"),
        ({"sender": "news@xn--bcher-kva.example"}, "news@bücher.example"),
        ({"sender": "d@fernmart.example"}, "<d(shop)@fernmart.example>"),
    ],
)
def test_a_rule_knows_an_address_however_it_is_spelled(scene, rule, sender):
    scene.configure(rules=[{**rule, "keep": True}])
    assert sorted_into(scene, with_sender(scene.letters.write("promotions"), sender)) == ["INBOX"]


def test_reports_that_differ_only_in_their_text_are_different_messages(scene):
    scene.configure(rules=[{"sender": "cron@example.net", "folder": "Later"}])
    for disk in range(3):
        report = letter("Disk report", f"Disk {disk} is well.", "cron@example.net", Message_ID=None)
        assert sorted_into(scene, report) == ["Later"]
    assert scene.counts() == (3, 0)
