"""Sorting from the first day: kinds, one drag, and reading habits, with no command run."""

import json
import re

import pytest
from imapclient import SEEN

from mailimmune.durations import DAY, HOUR
from tests.support.scene import letter

BULK = {"List_Unsubscribe": "<https://example.com/leave>"}
FOOTER = "\r\n\r\nYou get this because you subscribed. Unsubscribe at any time."
FAILED = "mx.example.org; spf=fail smtp.mailfrom=example.net; dmarc=fail header.from=example.net"


def offer(sender="Fern <hello@fern.example>", **headers):
    return letter("40% off everything this weekend", f"Shop the sale now.{FOOTER}", sender, **BULK, **headers)


def receipt(sender="Fern <hello@fern.example>"):
    return letter(
        "Your order 58213 has shipped", "Order total: $41.20. It arrives on Friday.", sender, **BULK
    )


def code(sender="Fern <hello@fern.example>"):
    return letter("Confirm it's you", "Use 482913 to continue.", sender, **BULK)


def news(sender="The Ledger <news@ledger.example>", **headers):
    return letter(
        "The week in review", f"In this issue: three long reads.{FOOTER}", sender, **BULK, **headers
    )


def note(sender="Ines Park <ines@example.net>", **headers):
    return letter("Lunch on Friday?", "Are you free at noon?", sender, **headers)


@pytest.fixture
def empty(untrained):
    untrained.sync()
    return untrained


def sort(scene, *raws):
    for raw in raws:
        scene.user.deliver(raw)
    scene.sync()
    return [folder for raw in raws for folder in scene.user.where(raw)]


def dragged(scene, raw, destination):
    [source] = sort(scene, raw)
    assert source != destination
    scene.user.move(source, destination, raw)


def test_an_empty_mailbox_sets_promotions_aside_and_nothing_else(empty):
    assert sort(empty, offer(), receipt(), code(), news(), note()) == ["Later", *["INBOX"] * 4]


def test_one_drag_settles_a_stream_and_says_so(empty):
    dragged(empty, news(), "Later")
    again, other = news(), news("Bytes <editor@bytes.example>")
    assert sort(empty, again, other) == ["Later", "INBOX"]
    assert re.fullmatch(r"you moved this sender to Later on \d+ \w+", empty.why(again)["reason"])
    assert "you moved this sender" in empty.cli("log")
    empty.user.move("Later", "INBOX", again)
    assert sort(empty, news()) == ["INBOX"]


def test_a_drag_outlasts_its_message_the_retention_and_a_rebuild(empty, time_passes):
    dragged(empty, first := news(), "Later")
    empty.sync()
    empty.user.purge("Later", first)
    time_passes(400 * DAY)
    empty.sync()
    empty.cli("rebuild")
    assert sort(empty, news()) == ["Later"]


def test_a_sender_that_varies_its_address_is_one_and_writers_on_a_platform_are_not(empty):
    dragged(empty, news("The Ledger <news-1041@mail1.ledger.example>"), "Later")
    dragged(empty, news("Ana writes <ana@platform.example>"), "Later")
    varied, neighbour = (
        news("The Ledger <daily@mail2.ledger.example>"),
        news("Bo writes <bo@platform.example>"),
    )
    assert sort(empty, varied, neighbour) == ["Later", "INBOX"]


def test_rescuing_two_shops_leaves_the_others_alone_until_most_are_rescued(empty):
    def shop(number):
        return offer(f"Shop {number} <deals@shop{number}.example>")

    assert set(sort(empty, *map(shop, range(10, 14)))) == {"Later"}
    for number in (0, 1):
        dragged(empty, shop(number), "INBOX")
    assert sort(empty, shop(0), shop(1), shop(2), shop(10)) == ["INBOX", "INBOX", "Later", "Later"]
    empty.user.move("Later", "INBOX", *empty.user.holds("Later"))
    assert sort(empty, shop(99)) == ["INBOX"]


def test_a_shops_receipts_and_codes_stay_whatever_becomes_of_its_offers(empty):
    empty.configure(kinds={"promotion": "stay"})
    dragged(empty, offer(), "Later")
    assert sort(empty, offer(), receipt(), code()) == ["Later", "INBOX", "INBOX"]


def history(scene, opens):
    for day in range(20, 2, -1):
        for hour, (name, raw) in enumerate({"ledger": news(), "fern": offer(), "ines": note()}.items()):
            scene.user.deliver(raw, flags=[SEEN] * (name in opens), age=day * DAY - hour * HOUR)
        scene.user.deliver(receipt(), flags=[SEEN] * ("receipts" in opens), age=day * DAY)
        scene.user.deliver(offer("Oak <sale@oak.example>"), flags=[SEEN] * ("oak" in opens), age=day * DAY)
    scene.sync()


@pytest.mark.parametrize(
    ("opens", "folders"),
    [
        ("ines", ["Later", "Later", "INBOX"]),
        ("ines ledger fern", ["INBOX", "INBOX", "INBOX"]),
        ("ines ledger fern oak receipts", ["INBOX", "Later", "INBOX"]),
        ("", ["INBOX", "Later", "INBOX"]),
    ],
    ids=["ignores them", "reads them", "marks everything read", "opens nothing"],
)
def test_reading_says_as_much_as_it_does_for_this_person(untrained, opens, folders):
    history(untrained, opens.split())
    assert sort(untrained, news(), offer(), receipt()) == folders


def test_senders_shows_each_stream_and_sweep_spares_receipts_and_codes(untrained):
    untrained.user.deliver(code(), age=10 * DAY)
    history(untrained, ["ines"])
    rows = {(row["sender"], row["kind"]): row for row in json.loads(untrained.cli("senders", "--json"))}
    assert rows["hello@fern.example", "receipt"]["destination"] == "INBOX"
    assert (
        rows["news@ledger.example", "newsletter"]["destination"],
        rows["ines@example.net", "person"]["read"],
    ) == (
        "Later",
        18,
    )
    assert "a promotion, and you opened 0 of its last" in untrained.cli("senders", "fern")
    untrained.cli("aside", "fern.example")
    untrained.cli("sweep", "--yes")
    assert len(untrained.user.holds("INBOX")) == 2 * 18 + 1


def test_keep_and_aside_hold_until_a_drag(empty):
    sort(empty, offer(), news())
    assert "hello@fern.example" in empty.cli("keep", "fern")
    empty.cli("aside", "News <NEWS@ledger.example>")
    last = news()
    assert sort(empty, offer(), last) == ["INBOX", "Later"]
    empty.user.move("Later", "INBOX", last)
    assert sort(empty, news()) == ["INBOX"]
    assert "several senders" in empty.cli("keep", "example", expect=1)
    assert "No known sender" in empty.cli("aside", "nobody", expect=1)


def test_kinds_go_to_folders_that_are_made_for_them(untrained):
    untrained.configure(kinds={"receipt": "Receipts", "newsletter": "Later/News", "security": "Receipts"})
    untrained.sync()
    issue, alert = news(), code()
    assert sort(untrained, receipt(), issue, alert) == ["Receipts", "Later/News", "INBOX"]
    assert [untrained.status()[key] for key in ("set_aside", "filed")] == [1, 1]
    untrained.user.flag("INBOX", SEEN, alert)
    untrained.user.move("Later/News", "INBOX", issue)
    assert sort(untrained, news(), news("Bytes <editor@bytes.example>")) == ["INBOX", "Later/News"]
    assert untrained.user.where(alert) == ["Receipts"]


def test_a_forgery_neither_earns_nor_changes_a_senders_standing(empty):
    dragged(empty, note(Authentication_Results=FAILED), "Junk")
    assert sort(empty, note(), note()) == ["INBOX", "INBOX"]
    empty.user.deliver(letter("Hi", sender="me@example.org", To="deals@example.net"), "Sent")
    forged = offer("deals@example.net", Authentication_Results=FAILED)
    assert sort(empty, forged, offer("deals@example.net")) == ["Later", "INBOX"]


def test_an_out_of_office_reply_makes_no_correspondent(empty):
    away = letter("Away", sender="me@example.org", To="hello@fern.example", Auto_Submitted="auto-replied")
    empty.user.deliver(away, "Sent")
    assert sort(empty, offer()) == ["Later"]


def test_a_lists_spam_in_later_does_not_hide_the_list(untrained):
    def post(subject):
        fields = {"List_Id": "<choir.example.org>", "List_Post": "<mailto:choir@example.org>"}
        return letter(subject, sender=f"{subject.split()[0]}@example.net", **fields)

    untrained.fill()
    for day, folder in enumerate(["Later", "INBOX", "Later", "INBOX", "INBOX", "INBOX"], 1):
        subject = "Cheap watches" if folder == "Later" else "Rehearsal times"
        untrained.user.deliver(post(subject), folder, [SEEN], age=day * DAY)
    untrained.sync()
    new = untrained.user.deliver(post("Concert programme"))
    untrained.sync()
    assert untrained.user.where(new) == ["INBOX"]
