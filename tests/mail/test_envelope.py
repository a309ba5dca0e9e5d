import pytest
from hypothesis import given
from hypothesis import strategies as st
from imapclient import IMAPClient

from mailimmune.demo.dovecot import Dovecot
from mailimmune.mail.addresses import canonical_address, read_addresses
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
        b"Authentication-Results: a; spf=pass\nAuthentication-Results: a; dmarc=fail\nX-Autoreply: yes\n\n",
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
        b"(the (real) <boss@example.org>) stranger@example.net",
        b"boss@example.org (Boss) <stranger@example.net>",
        b"Boss, The <stranger@example.net>",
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


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        ("<d(shop)@fernmart.example>", "d@fernmart.example"),
        ("Fernmart <D @ (here) Fernmart.Example.>", "d@fernmart.example"),
        ('"d"@fernmart.example', "d@fernmart.example"),
        ("<@relay.example:d@fernmart.example>", "d@fernmart.example"),
        ("Fern Mart d@fernmart.example", "d@fernmart.example"),
        ("mailto:d@fernmart.example", "d@fernmart.example"),
        ("Laden <Info@BÜCHER.example>", "info@xn--bcher-kva.example"),
        ("info@XN--BCHER-KVA.example", "info@xn--bcher-kva.example"),
        ("jo\u0308rg@straße.example", "jörg@xn--strae-oqa.example"),
        ("a@ü_.example", "a@ü_.example"),
        ("no address", ""),
        ("(" * 5000, ""),
    ],
)
def test_an_address_has_one_form_in_a_header_and_in_a_rule(written, canonical):
    envelope = read_envelope(f"From: {written}\nTo: {written}\n\n".encode())
    assert envelope.sender == "".join(envelope.recipients) == canonical
    assert canonical_address(written) == canonical_address(canonical) == canonical


@pytest.mark.parametrize("prefix", ["", "@"])
def test_a_domain_has_one_form(prefix):
    assert canonical_address(f" {prefix}Bücher.example. ") == f"{prefix}xn--bcher-kva.example"


@pytest.mark.parametrize(
    ("raw", "fingerprint"),
    [
        (ORIGINAL, "c4cf35eb37aa29dd94aaa5d1"),
        (b"From: <d(shop)@fernmart.example>\nDate: soon\n\n", "b2511f0fda404600a030b6ea"),
        ("From: a@bücher.example\nSubject: =?iso-8859-1?q?5_=80?=\n\n".encode(), "a5b1e7310c371182f162dbc6"),
    ],
)
def test_fingerprints_are_those_that_databases_already_hold(raw, fingerprint):
    assert read_envelope(raw).fingerprint == fingerprint


@pytest.mark.parametrize(
    ("reports", "forged"),
    [
        ([], False),
        (["mx.example; spf=pass; dmarc=fail (p=NONE sp=NONE) header.from=friend.example"], True),
        (['mx.example;\n DMARC = Fail(p=REJECT) header.from="Friend.example"'], True),
        (["spf=none (sender IP is 192.0.2.1); dmarc=none action=none;compauth=fail reason=001"], True),
        (["bimi.mx.example; bimi=skipped", "dmarc.mx.example; dmarc=fail header.from=friend.example"], True),
        (["mx.example; dmarc=pass", "mx.example; dmarc=fail", "mx.example; dmarc=pass"], True),
        (['mx.example; spf=pass smtp.mailfrom="("@other.example; dmarc=fail reason=")"'], True),
        (["mx.example; spf=fail smtp.mailfrom=a@friend.example; dkim=fail header.i=@friend.example"], True),
        (["mx.example; spf=fail smtp.mailfrom=a@friend.example; dkim=none"], False),
        (
            ["mx.example; spf=fail; dkim=fail header.d=friend.example; dkim=pass header.d=friend.example"],
            False,
        ),
        (["mx.example; spf=fail smtp.mailfrom=list.example; dkim=fail header.d=friend.example"], False),
        (["list.example; dmarc=fail header.from=unfriend.example"], False),
        (["mx.example; arc=pass (i=1 (first); dmarc=fail); dmarc=pass"], False),
        (["mx.example; dmarc=temperror; iprev=fail"], False),
    ],
)
def test_mail_is_forged_when_a_server_says_that_its_from_domain_failed(reports, forged):
    headers = "".join(f"Authentication-Results: {report}\n" for report in reports)
    headers += "ARC-Authentication-Results: i=1; mx.example; dmarc=fail\nFrom: mei@friend.example\n\n"
    assert read_envelope(headers.encode()).forged is forged


@pytest.mark.parametrize(
    ("header", "automatic"),
    [
        ("Auto-Submitted: auto-replied (vacation)", True),
        ("Auto-Submitted: Auto-Generated", True),
        ("Auto-Submitted: No (a person)", False),
        ("X-Autoreply: yes", True),
        ("X-Autorespond: Lunch", True),
        ("Precedence: auto_reply", True),
        ("Precedence: bulk", False),
        ("Subject: Automatic reply: Lunch", True),
        ("Subject: Re: Automatic reply: Lunch", False),
    ],
)
def test_mail_is_automatic_when_it_says_so(header, automatic):
    assert read_envelope(f"{header}\n\n".encode()).automatic is automatic


@given(
    st.lists(st.from_regex(r"[aB.'+-]{1,4}@[xY_-]{1,2}(\.[xY]{1,2}){0,2}\.?", fullmatch=True)),
    st.sampled_from([",", ", ", " ,, "]),
)
def test_a_plain_list_of_addresses_reads_as_it_does_in_brackets(addresses, comma):
    assert read_addresses(comma.join(addresses)) == read_addresses(comma.join(f"<{a}>" for a in addresses))
