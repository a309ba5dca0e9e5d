import pytest

from mailimmune.mail.parse import parse
from mailimmune.mail.unsubscribe import way_out
from tests.support.scene import letter

LINK = "List-Unsubscribe: <mailto:out@shop.example>,\r\n <https://shop.example/out?id=1>"
POST = "List-Unsubscribe-Post: List-Unsubscribe=One-Click"
SIGNED = "DKIM-Signature: v=1; d=shop.example; h=From:List-Unsubscribe:\r\n List-Unsubscribe-Post; b=aB/c+d12"
PARTLY = "DKIM-Signature: v=1; d=shop.example; h=From:List-Unsubscribe; b=zzzz"
HOP = "Received: from shop.example"


def report(text):
    return f"Authentication-Results: {text}"


PASS = report("mx.example.org; dkim=pass header.d=shop.example")
CASES = {
    "signed": ([PASS, SIGNED, LINK, POST], True),
    "as Gmail says it": (
        [
            report('mx.google.com; dkim=pass header.i=@shop.example header.b="aB/c+d"'),
            PARTLY,
            SIGNED,
            LINK,
            POST,
        ],
        True,
    ),
    "as Microsoft does": (
        [report("spf=pass smtp.mailfrom=a.example; dkim=pass header.d=shop.example"), SIGNED, LINK, POST],
        True,
    ),
    "as iCloud does": (
        [
            report("bimi.icloud.com; bimi=skipped"),
            "X-Other: 1",
            report("dkim-verifier.icloud.com; dkim=pass header.d=shop.example"),
            SIGNED,
            LINK,
            POST,
        ],
        True,
    ),
    "not verified": ([SIGNED, LINK, POST], False),
    "the headers are not signed": ([PASS, PARTLY, LINK, POST], False),
    "another signature may be meant": ([PASS, PARTLY, SIGNED, LINK, POST], False),
    "the sender's own pass": ([report("mx.example.org; dkim=none"), HOP, PASS, SIGNED, LINK, POST], False),
    "a pass from another server": ([report("mx.example.com; spf=pass"), PASS, SIGNED, LINK, POST], False),
    "a second link": ([PASS, "List-Unsubscribe: <https://other.example/>", SIGNED, LINK, POST], False),
    "no one-click": ([PASS, SIGNED, LINK], False),
}


def way_out_of(lines):
    return way_out(parse("".join(f"{line}\r\n" for line in lines).encode() + letter("Sale")))


@pytest.mark.parametrize(("lines", "one_click"), CASES.values(), ids=CASES)
def test_one_click_needs_a_verified_signature_over_both_headers(lines, one_click):
    assert way_out_of(lines) == ("https://shop.example/out?id=1", one_click)


@pytest.mark.parametrize(("link", "shown"), [("http://shop.example/", True), ("javascript:x()", False)])
def test_other_links_are_at_most_shown(link, shown):
    assert way_out_of([PASS, SIGNED, f"List-Unsubscribe: <{link}>", POST]) == (link * shown, False)
