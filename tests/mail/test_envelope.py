import pytest
from imapclient import IMAPClient

from mailimmune.demo.dovecot import Dovecot
from mailimmune.mail.envelope import ENVELOPE_FIELDS, read_envelope
from mailimmune.mail.message import Envelope

ORIGINAL = (
    b"Received: from a.example\n"
    b"Message-ID: <One@example.org>\n"
    b"Date: Mon, 2 Mar 2026 10:00:00 +0100\n"
    b'From: "Weiss, Jonas" <Jonas@Example.org>\n'
    b"To: a@example.org, Team: b@example.org;\n"
    b"Cc: (not c@example.net) c@example.org\n"
    b"Subject: Lunch on\n Friday\n"
    b"List-Id: Lunches <Lunch.example.org>\n"
    b"References: <a@x.example>\n <b@x.example>\n"
    b"In-Reply-To: <b@x.example>\n"
    b"\nSubject: not a header\n"
)


def test_envelope_holds_the_correspondents_and_the_thread():
    envelope = read_envelope(ORIGINAL)
    assert envelope == Envelope(
        envelope.fingerprint,
        message_id="One@example.org",
        sender="jonas@example.org",
        sender_name="Weiss, Jonas",
        subject="Lunch on Friday",
        list_id="lunch.example.org",
        recipients=("a@example.org", "b@example.org", "c@example.org"),
        references=("a@x.example", "b@x.example"),
    )


def test_header_fields_from_a_server_give_the_envelope_of_the_whole_message():
    messages = [
        ORIGINAL,
        b"Content-Type: text/plain; charset=koi8-r\nSubject: \xe4\xc1\n\n",
        b"Subject: first\nnot a field\nSubject: second\nFrom : a@example.org\n\n",
        b"\nno headers",
    ]
    with Dovecot(tls=False) as server:
        server.add_user("me", "secret")
        with IMAPClient(server.host, server.port, ssl=False) as client:
            client.login("me", "secret")
            for raw in messages:
                client.append("INBOX", raw)
            client.select_folder("INBOX")
            section = f"[HEADER.FIELDS ({' '.join(ENVELOPE_FIELDS).upper()})]"
            fetched = client.fetch(client.search(), [f"BODY.PEEK{section}"])
    headers = [items[f"BODY{section}".encode()] for items in fetched.values()]
    assert list(map(read_envelope, headers)) == list(map(read_envelope, messages))


def test_a_copy_that_a_client_rewrote_keeps_its_fingerprint():
    rewritten = (
        b"X-TUID: abc\r\nSubject: =?utf-8?q?Lunch_on_Friday?=\r\nFrom: Jonas <jonas@example.org>\r\n"
        b"To: <b@example.org>,\r\n\t<a@example.org>\r\nCC: c@example.org\r\n"
        b"Date: Mon, 02 Mar 2026 09:00:00 GMT\r\nMessage-Id:\r\n <One@example.org>\r\n\r\nreflowed"
    )
    assert read_envelope(rewritten).fingerprint == read_envelope(ORIGINAL).fingerprint


@pytest.mark.parametrize("raw", [ORIGINAL, ORIGINAL.replace(b"Message-ID", b"X-Gone")])
@pytest.mark.parametrize("change", [(b"10:00:00", b"10:00:01"), (b"Friday", b"Monday"), (b"Jonas@", b"mei@")])
def test_messages_with_a_repeated_or_missing_id_are_told_apart(raw, change):
    assert read_envelope(raw).fingerprint != read_envelope(raw.replace(*change)).fingerprint


@pytest.mark.parametrize(
    "author",
    [
        b'"boss@example.org" <stranger@example.net>',
        b'"Boss <boss@example.org>" <stranger@example.net>',
        b"boss@example.org <stranger@example.net>",
        b"=?utf-8?q?<boss@example.org>?= <stranger@example.net>",
        b"stranger@example.net (<boss@example.org>)",
    ],
)
def test_an_address_in_the_display_name_is_not_the_sender(author):
    assert read_envelope(b"From: " + author).sender == "stranger@example.net"


@pytest.mark.parametrize(
    "subject",
    [
        "Grüße aus Köln".encode(),
        "Grüße aus Köln".encode("latin-1"),
        b"=?iso-8859-1?Q?Gr=FC=DFe?= aus =?UTF-8?B?S8O2bG4?=",
        b"=?utf-8?q?Gr=C3?=\n =?utf-8?q?=BC=C3=9Fe_aus_K=C3=B6ln?=",
        b"=?x-unknown*de?q?Gr=C3=BC=C3=9Fe=0D=0Aaus_K=C3=B6ln?=",
    ],
)
def test_a_subject_is_one_readable_line_however_it_was_sent(subject):
    assert read_envelope(b"Subject: " + subject + b"\n\n").subject == "Grüße aus Köln"
