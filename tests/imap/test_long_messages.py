"""The part that matters is fetched, wherever it lies in a long message."""

from contextlib import closing
from email import message_from_bytes
from email.message import EmailMessage
from email.policy import SMTP

import pytest

from mailimmune.config.load import load_config
from mailimmune.imap.client import connect
from mailimmune.mail.envelope import read_envelope
from mailimmune.mail.limits import FETCH_BYTES, READ_BYTES
from mailimmune.mail.parse import parse
from tests.support.proxy import refuse

CODE = "Your código is 481516."
CALENDAR = "BEGIN:VCALENDAR\nMETHOD:REQUEST\nEND:VCALENDAR\n"


def part(content, *kind, **options):
    made = EmailMessage(SMTP)
    made.set_content(content, *kind, **options)
    return made


def multipart(subtype, *parts):
    made = EmailMessage(SMTP)
    made["Content-Type"] = f"multipart/{subtype}"
    made.set_payload(list(parts))
    return made


def logo():
    return part(bytes(1_000_000), "image", "png")


def fetched(scene, message):
    message["From"], message["Subject"] = "shop@example.org", "Hello"
    raw = scene.user.deliver(message.as_bytes())
    with closing(connect(load_config("home"))) as mailbox:
        return raw, mailbox.texts("INBOX", [1]).get(1)


@pytest.mark.parametrize(
    "build",
    [
        lambda: multipart("mixed", logo(), part(CODE)),
        lambda: multipart("mixed", logo(), part(CODE, charset="utf-16", cte="base64")),
        lambda: multipart("mixed", part("a,b\n" * 99_000, "csv", filename="x.csv"), part(CODE)),
        lambda: multipart("mixed", logo(), part(CODE, filename="only.txt")),
        lambda: multipart("mixed", multipart("related", logo(), part(f"<p>{CODE}</p>", "html")), logo()),
        lambda: multipart("mixed", logo(), part(part(CODE))),
        lambda: multipart("mixed", logo(), part(multipart("mixed", logo(), part(CODE)))),
        lambda: part(multipart("mixed", logo(), part(CODE))),
        lambda: part(f'<img src="data:image/png;base64,{"A" * 140_000}"><p>{CODE}</p>', "html"),
        lambda: part(CODE + "\n" + "é" * 999_000, cte="base64"),
        lambda: multipart("mixed", part(CODE + "\n" + "é€" * 99_000, cte="quoted-printable"), logo()),
        lambda: part(CODE + "\nfiller" * 99_000, cte="base64"),
        lambda: multipart(
            "mixed", *(logo() for _ in range(3)), part(CODE + "\nfiller" * 99_000, cte="base64")
        ),
    ],
)
def test_the_text_is_read_and_the_rest_stays_on_the_server(untrained, build):
    proxy = untrained.behind_proxy()
    raw, text = fetched(untrained, build())
    assert CODE in parse(text).text
    assert read_envelope(text) == read_envelope(raw)
    kinds = [[each.get_content_type() for each in message_from_bytes(it).walk()] for it in (raw, text)]
    assert kinds[0] == kinds[1]
    assert proxy.bytes_down < 2 * READ_BYTES


def test_a_long_text_leaves_room_for_the_calendar(untrained):
    calendar = part(CALENDAR, "calendar", params={"method": "REQUEST"}, filename="invite.ics")
    _, text = fetched(untrained, multipart("mixed", part("filler\n" * 99_000), logo(), calendar))
    last = message_from_bytes(text).get_payload()[-1]
    assert (last.get_param("method"), last.get_payload().split()) == ("REQUEST", CALENDAR.split())


def test_a_message_with_no_text_keeps_its_header(untrained):
    assert parse(fetched(untrained, logo())[1]).content_types == ("image/png",)


def test_a_structure_that_makes_no_sense_leaves_the_start(untrained):
    untrained.behind_proxy().on_reply = lambda line: line.replace(b"BODYSTRUCTURE (", b"BODYSTRUCTURE ((")
    raw, text = fetched(untrained, multipart("mixed", part(CODE), logo()))
    assert text == raw[:FETCH_BYTES]


@pytest.mark.parametrize("item", [b"BODYSTRUCTURE", b"BODY.PEEK[2]"])
def test_a_refusal_does_not_pass_the_start_off_as_the_whole(untrained, item):
    untrained.behind_proxy().on_command = refuse(item, b"NO [UNAVAILABLE] Try again later")
    assert fetched(untrained, multipart("mixed", logo(), part(CODE)))[1] is None
