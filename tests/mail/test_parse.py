import base64
import binascii
import quopri
from contextlib import suppress
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mailimmune.mail.envelope import read_envelope
from mailimmune.mail.limits import (
    FETCH_BYTES,
    MAX_DEPTH,
    MAX_ENCODED_WORDS,
    MAX_HEADERS,
    MAX_PARTS,
    MAX_TEXT,
)
from mailimmune.mail.message import LimitError
from mailimmune.mail.parse import parse

FRENCH = "Voilà, le café est déjà prêt à côté"
RUSSIAN = "Привет, как у тебя сегодня дела"
JAPANESE = "明日の会議は十時からです"
CHINESE = "这是一个测试邮件，请忽略"
KOREAN = "내일 회의는 열 시입니다"

ENCODERS = {
    "8bit": lambda data: data,
    "base64": base64.encodebytes,
    "Quoted-Printable": lambda data: binascii.b2a_qp(data, istext=False),
    "x-uuencode": lambda data: (
        b"begin 644 text\n"
        + b"".join(binascii.b2a_uu(data[at : at + 45]) for at in range(0, len(data), 45))
        + b"`\nend\n"
    ),
}


def message(body: bytes, charset="utf-8", encoding="8bit", subtype="plain") -> bytes:
    return (
        f"Subject: Hello\nContent-Type: text/{subtype}; charset={charset}\n"
        f"Content-Transfer-Encoding: {encoding}\n\n"
    ).encode() + body


def multipart(subtype: str, *parts: bytes, boundary=b"b") -> bytes:
    head = b'Content-Type: multipart/%s; boundary="%s"\n\n' % (subtype.encode(), boundary)
    return head + b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts) + b"--%s--\n" % boundary


def nested(depth: int) -> bytes:
    entity = message(b"deep")
    for level in range(depth):
        entity = multipart("mixed", entity, boundary=b"%d" % level)
    return entity


@pytest.mark.parametrize("encoding", ENCODERS)
@pytest.mark.parametrize(
    ("text", "charset"),
    [
        *(
            (FRENCH, charset)
            for charset in ("iso-8859-1", "windows-1252", "cp850", "utf-7", "utf-16", "utf-32")
        ),
        *((RUSSIAN, charset) for charset in ("koi8-r", "windows-1251", "iso-8859-5", "utf-16le")),
        *((JAPANESE, charset) for charset in ("iso-2022-jp", "shift_jis", "euc-jp", "utf-16be")),
        (CHINESE, "gb2312"),
        (KOREAN, "iso-2022-kr"),
        (KOREAN, "ks_c_5601-1987"),
    ],
)
def test_same_text_gives_same_mail_however_it_is_packed(text, charset, encoding):
    mail = parse(message(ENCODERS[encoding](text.encode(charset)), charset, encoding))
    assert mail.text == text
    assert mail == parse(message(text.encode()))


def test_long_text_is_cut_at_the_same_place_in_any_encoding():
    data = f"{RUSSIAN}\n".encode() * 5000
    mails = {parse(message(encode(data), encoding=name)) for name, encode in ENCODERS.items()}
    assert [len(mail.text) for mail in mails] == [MAX_TEXT]


def test_line_ends_and_composed_accents_make_no_difference():
    decomposed = message("cafe\u0301\nnoir".encode()).replace(b"\n", b"\r\n")
    assert parse(decomposed) == parse(message("café\nnoir".encode()))


@pytest.mark.parametrize(
    ("text", "actual", "label"),
    [
        (FRENCH, "utf-8", "iso-8859-1"),
        (FRENCH, "cp1252", "utf-8"),
        (FRENCH, "cp1252", "us-ascii"),
        (RUSSIAN, "koi8-r", "unknown-8bit"),
        (CHINESE, "gbk", "DEFAULT_CHARSET"),
        (JAPANESE, "iso-2022-jp", '""'),
        ("認証コード: 482913", "shift_jis", "iso-2022-jp"),
        ("It’s 5 €", "cp1252", "iso-8859-1"),
        ("plain words", "ascii", "zlib"),
    ],
)
def test_wrong_or_unknown_charset_is_read_anyway(text, actual, label):
    assert parse(message(text.encode(actual), label)).text == text


def test_one_damaged_byte_leaves_the_plain_words():
    assert parse(message("Grüße".encode() + b" \xff from Cologne")).text.endswith(" from Cologne")


@pytest.mark.parametrize(
    "body",
    [
        b"aGVsbG8gd29ybGQ",
        b"aGVs!bG8g*d29y\nbGQ=",
        b"aGVsbG8gd29ybGQ=\n-- \nThe list's footer\n",
    ],
)
def test_broken_base64_gives_its_text(body):
    assert parse(message(body, encoding="base64")).text == "hello world"


@pytest.mark.parametrize("encoding", ["8bit", "base64", "Quoted-Printable"])
@pytest.mark.parametrize("charset", ["utf-8", "shift_jis", "iso-2022-jp"])
def test_a_fetch_that_ends_anywhere_keeps_the_text_before_it(encoding, charset):
    body = ENCODERS[encoding](f"{JAPANESE}\n".encode(charset) * 3000)
    for shift in range(12):
        raw = b"A: %s\n" % (b"a" * shift) + message(body, charset, encoding)
        abridged = multipart("mixed", raw[:9000], message(b"The end"))
        assert all(parse(each).text.startswith(f"{JAPANESE}\n" * 50) for each in (raw, abridged))


@pytest.mark.parametrize("line_end", [b"\r", b"\r\n"])
def test_a_multipart_is_split_whatever_its_line_ends(line_end):
    raw = multipart("mixed", message(b"Your code\nis 4821"), message(b"VGhhbmtz", encoding="base64"))
    head, body = raw.split(b"\n\n", 1)
    assert parse(raw.replace(b"\n", line_end)) == parse(raw)
    assert parse(head + b"\r\n\r\n" + body.replace(b"\n", line_end)).text == "Your code\nis 4821\nThanks"


def encoded_forward(raw: bytes) -> bytes:
    return b"Content-Type: message/rfc822\nContent-Transfer-Encoding: BASE64\n\n" + base64.encodebytes(raw)


def test_a_message_forwarded_in_base64_is_read_within_the_same_limits():
    assert parse(encoded_forward(nested(MAX_DEPTH - 1))).text == "deep"
    with pytest.raises(LimitError, match="nested"):
        parse(encoded_forward(nested(MAX_DEPTH)))


def test_parameters_that_contradict_each_other_crash_nothing():
    assert parse(b"Content-Type: text/plain; charset*=a; charset*0=b\n\nhello").text == "hello"
    with suppress(LimitError):  # newer Pythons make sense of it
        parse(b"Content-Type: multipart/mixed; boundary*=a; boundary*0=b\n\nhello")


def test_html_gives_what_a_reader_sees_and_where_it_links():
    html = (
        b"<style>p {color: red}</style><script>var a = '<p>';</script><!-- <p>hidden</p> -->"
        b'<p title="a > b">Sp<b>ri</b>ng&nbsp;sa&shy;le</p><div>1 < 2 &amp; caf&eacute;</div>'
        b'<a href="https://bank.example@Shop.Example/x"><img src="cid:1" alt="Buy now"></a>'
        b"</html><!--open> end"
    )
    mail = parse(message(quopri.encodestring(html), encoding="quoted-printable", subtype="html"))
    assert mail.text == "Spring sale 1 < 2 & café Buy now end"
    assert mail.link_hosts == ("shop.example",)


def test_links_are_counted_in_html_and_in_plain_text():
    assert (
        parse(b'Content-Type: text/html\n\n<a href="/a">A</a><img src="https://a.example"><A href=b>').links
        == 2
    )
    assert parse(b"\nhttps://a.example/1 and https://a.example/2").links == 2


@pytest.mark.parametrize(
    "html",
    [
        b'<script type="application/ld+json">{"@context": "https://schema.org", "@type": "Order"}</script>',
        b'<div itemscope itemtype="http://schema.org/Order"></div>',
    ],
)
def test_schema_org_types_are_read(html):
    assert parse(b"Content-Type: text/html\n\n" + html).schema_types == {"Order"}


def test_a_calendar_gives_its_method():
    assert (
        parse(b"Content-Type: text/calendar\n\nBEGIN:VCALENDAR\nMETHOD:Cancel\n").calendar_method == "CANCEL"
    )


def test_html_may_declare_its_own_charset():
    assert parse(b'Content-Type: text/html\n\n<meta charset="koi8-r">' + "Да".encode("koi8-r")).text == "Да"


def test_the_fuller_alternative_is_read_once():
    stub, html = message(b"See HTML"), message(b"<p>The whole story</p>", subtype="html")
    assert parse(multipart("alternative", stub, html)).text == "The whole story"


def test_forwarded_message_is_read_and_attached_text_only_when_there_is_nothing_else():
    attached = b"Content-Disposition: attachment\n" + message(b"log line")
    forwarded = b"Content-Type: message/rfc822\n\n" + message(b"original")
    assert parse(multipart("mixed", message(b"See below"), forwarded, attached)).text == "See below\noriginal"
    assert parse(multipart("mixed", attached)).text == "log line"


def test_text_is_read_from_the_first_bytes_of_a_message_with_a_huge_attachment():
    letter = EmailMessage()
    letter.set_content("Here is the film.")
    letter.add_attachment(bytes(FETCH_BYTES * 2), "video", "mp4")
    raw = letter.as_bytes()
    mail = parse(raw[:FETCH_BYTES])
    assert (mail.text, mail.content_types) == (
        "Here is the film.",
        ("multipart/mixed", "text/plain", "video/mp4"),
    )
    assert parse(raw + bytes(50_000_000)) == mail


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        (b"", ""),
        (b"Subject: only headers\n", ""),
        (b"no headers at all", "no headers at all"),
        (b"Subject: x\nthe empty line is missing", "the empty line is missing"),
        (b"Content-Type: multipart/mixed; boundary=absent\n\nstill here", "still here"),
        (b"Subject: x\nstray\nContent-Type : text/html\n\n<p>still here", "still here"),
        (b"Content-Type: nonsense\n\nstill here", "still here"),
        (b'Content-Type: multipart/mixed; boundary*0="a"; boundary*1="b"\n\n--ab\n\nsplit', "split"),
    ],
)
def test_malformed_mail_gives_what_text_it_has(raw, text):
    assert parse(raw).text == text


@pytest.mark.parametrize(
    ("build", "limit", "reason"),
    [
        (nested, MAX_DEPTH, "nested"),
        (lambda count: b"A: b\n" * count + b"\ntext", MAX_HEADERS, "headers"),
        (lambda count: b"A: " + b"=?utf-8?q?a?= " * count + b"\n\ntext", MAX_ENCODED_WORDS, "encoded"),
        (lambda count: multipart("mixed", *[b"\ntext"] * (count - 1)), MAX_PARTS, "parts"),
        (lambda size: b"A: ".ljust(size, b"a") + b"\n\ntext", FETCH_BYTES - 2, "longer"),
    ],
)
def test_a_message_is_read_up_to_each_limit_and_refused_past_it(build, limit, reason):
    assert parse(build(limit)).content_types
    with pytest.raises(LimitError, match=reason):
        parse(build(limit + 1))


FRAGMENTS = [
    *(b"\n", b"\r\n", b" ", b"Subject: ", b"From: ", b"Date: 1 Jan ", b"99999999999", b"=?utf-7?q?+2AA-?="),
    *(b"Content-Type: text/html; charset=", b"Content-Type: multipart/mixed; boundary=b\n", b"\n--b\n"),
    *(b"Content-Transfer-Encoding: ", b"base64", b"uue", b"utf-7", b"utf-16", b"+2AA-", b"&#" + b"9" * 5000),
    *(b"=?", b"?b?", b"?=", b"<", b">", b'"', b"@", b"\x1b$B", b"\0"),
]


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=4), max_size=30).map(b"".join))
def test_any_bytes_give_a_mail_that_can_be_stored(raw):
    mail = parse(raw)
    assert mail.envelope == read_envelope(raw)
    (mail.text + mail.envelope.subject + mail.envelope.sender_name).encode()
