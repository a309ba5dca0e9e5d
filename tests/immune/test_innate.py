from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailimmune.immune.innate.cues import Cue, Label, Role, Word
from mailimmune.immune.innate.kinds import Kind, Nature
from mailimmune.immune.innate.lexicon import cues_in
from mailimmune.immune.innate.phrases import listed_phrases
from mailimmune.immune.innate.receptors import HEADER_FIELDS, recognise
from mailimmune.mail.envelope import ENVELOPE_FIELDS
from mailimmune.mail.message import Envelope, Mail
from mailimmune.mail.parse import parse
from tests.immune.examples import HEADERS, cases, written

BULK = HEADERS["bulk"]
ANA = "Ana Ruiz <ana.ruiz@example.com>"
SHOP = "Marlow <hello@marlow.example>"
ROBOT = "Marlow <noreply@marlow.example>"
ARTICLE = "The river rose slowly through the night, and by morning the meadow was a lake. " * 40

BY_HEADERS = [
    (Kind.LIST, ANA, "Password reset is broken", {**BULK, "List-Post": "<mailto:dev@example.org>"}),
    (Kind.LIST, ANA, "[dev] 50% off the build time", {"List-Id": "<dev.example.org>"}),
    (Kind.NOTIFICATION, ANA, "[oak/site] Add a 20% off banner", {**BULK, "X-GitHub-Reason": "mention"}),
    (Kind.NOTIFICATION, ANA, "Fix totals", {**BULK, "List-Post": "<mailto:reply+a1@example.org>"}),
    (Kind.NEWSLETTER, SHOP, "The great clearance", {**BULK, "List-Post": "<https://example.org/p/1>"}),
    (Kind.NOTIFICATION, ANA, "Re: Friday", {"Auto-Submitted": "auto-replied"}),
    (Kind.NEWSLETTER, SHOP, "The great clearance", {**BULK, "X-Beehiiv-Type": "newsletter"}),
    (Kind.SOCIAL, ROBOT, "Ana, Jo and Kim", {**BULK, "X-Facebook-Notify": "digest"}),
    (Kind.PERSON, ROBOT, "A role at Oak", {**BULK, "X-LinkedIn-Class": "INMAIL"}),
    (Kind.PERSON, SHOP, "Re: 20% off was not applied", {**BULK, **HEADERS["reply"]}),
    (Kind.PERSON, ANA, "Your order", {"Return-Path": "<SRS0=a1=b2=example.com=bounce@example.org>"}),
    (Kind.RECEIPT, ANA, "Your order", {"Return-Path": "<bounces+1-sam=example.org@example.com>"}),
    (Kind.PROMOTION, SHOP, "Re: 20% off", BULK),
]


def nature(sender, subject, text="", headers=None):
    return recognise(parse(written(sender, subject, text, headers).as_bytes()))


@pytest.mark.parametrize("case", cases(), ids=lambda case: case.subject)
def test_kind_and_urgency(case):
    found = recognise(case.mail())
    assert found.kind + ("!" if found.urgent else "") == case.expected


@pytest.mark.parametrize(("kind", "sender", "subject", "headers"), BY_HEADERS)
def test_the_listed_headers_are_enough(kind, sender, subject, headers):
    assert {name.lower() for name in headers} <= {name.lower() for name in ENVELOPE_FIELDS + HEADER_FIELDS}
    assert nature(sender, subject, headers=headers).kind is kind


@pytest.mark.parametrize(
    ("subject", "text", "expected"),
    [
        ("Your verification code", "It is 482913.", Nature(Kind.SECURITY, True, "a sign-in code")),
        ("Your payment failed", "Try another card.", Nature(Kind.RECEIPT, True, "a failed payment")),
        ("Your order has shipped", "Take 10% off the next. Shop now.", Nature(Kind.RECEIPT, True)),
        ("20% off your order", "Shop now.", Nature(Kind.PROMOTION, True)),
    ],
)
def test_one_address_sends_several_kinds_with_or_without_the_text(subject, text, expected):
    assert nature(SHOP, subject, text, BULK) == nature(SHOP, subject, "", BULK) == expected


def test_a_footer_makes_a_promotion_but_only_headers_make_it_bulk():
    assert nature(SHOP, "Linen", "Shop now. Unsubscribe.") == Nature(Kind.PROMOTION, bulk=False)


def test_an_appeal_at_the_end_of_a_long_letter_is_found():
    assert nature(SHOP, "Last night", ARTICLE, BULK).kind is Kind.NEWSLETTER
    assert nature(SHOP, "Last night", f"{ARTICLE} Please chip in $5.", BULK).kind is Kind.PROMOTION


def test_an_article_that_opens_like_an_alert_is_not_urgent():
    text = f"Your flight is cancelled, said the screen. {ARTICLE}"
    assert nature(SHOP, "A night at the airport", text, BULK) == Nature(Kind.NEWSLETTER, bulk=True)


@pytest.mark.parametrize(
    "text",
    [
        "Use our shop at Marlow, 4410 Main Street.",
        "Use it by 2031.",
        "Use the line 555 123 4567.",
        "Use $1500.",
    ],
)
def test_other_numbers_are_no_codes(text):
    assert not nature(ROBOT, "Hello", text).urgent


@pytest.mark.parametrize(
    ("sender", "subject", "headers", "kind"),
    [
        (ANA, "Planning", {}, Kind.CALENDAR),
        (ROBOT, "Booking confirmation", {}, Kind.RECEIPT),
        (SHOP, "Webinar: register now", BULK, Kind.PROMOTION),
    ],
)
def test_a_calendar_file_is_an_invitation_unless_it_is_an_extra(sender, subject, headers, kind):
    message = written(sender, subject, headers=headers)
    message.add_attachment("BEGIN:VCALENDAR\nEND:VCALENDAR\n", subtype="calendar")
    assert recognise(parse(message.as_bytes())).kind is kind


def test_a_cancelled_event_is_urgent_even_from_a_shop():
    mail = replace(parse(written(ROBOT, "Booking confirmation").as_bytes()), content_types=("text/calendar",))
    assert recognise(replace(mail, calendar_method="CANCEL")).kind is Kind.CALENDAR


@pytest.mark.parametrize(
    ("marked", "kind"), [("ParcelDelivery", Kind.RECEIPT), ("DiscountOffer", Kind.PROMOTION)]
)
def test_markup_for_machines_needs_no_language(marked, kind):
    mail = parse(written(SHOP, "Hyviä uutisia", "Katso lisää.", BULK).as_bytes())
    assert recognise(mail).kind is Kind.NEWSLETTER
    assert recognise(replace(mail, schema_types=frozenset({marked}))).kind is kind


def test_many_links_mark_a_mailshot_as_a_footer_does():
    mail = parse(written(SHOP, "Linen", "Two sheets, £40.", BULK).as_bytes())
    assert recognise(mail).kind is Kind.RECEIPT
    assert recognise(replace(mail, links=60)).kind is Kind.PROMOTION


@pytest.mark.parametrize(
    "footer", ["", "You are receiving this newsletter. Unsubscribe.", "Save 20% on bags. Unsubscribe."]
)
@pytest.mark.parametrize(
    ("subject", "text", "reason"),
    [
        ("Your January instalment", "We are sorry, but it did not reach us.", "a failed payment"),
        ("ML 204 to Rome", "We are sorry: it leaves two hours later.", "a changed journey"),
        ("Continue to Marlow", "Press the button to log in.", "a sign-in request"),
    ],
)
def test_everyday_words_combine_in_a_brief_notice(subject, text, reason, footer):
    assert nature(SHOP, subject, f"{text} {footer}", BULK).urgent == reason


def test_a_delivery_report_is_a_bounce_in_any_language():
    mail = parse(written(SHOP, "Viestiä ei toimitettu").as_bytes())
    report = replace(mail, content_types=("multipart/report", "message/delivery-status"))
    assert recognise(report) == Nature(Kind.NOTIFICATION, False, "a bounce")


def test_a_possibility_is_not_stated():
    assert cues_in("Your flight is cancelled").states(Cue.JOURNEY, Cue.CHANGED)
    assert not cues_in("If your flight is cancelled").states(Cue.JOURNEY, Cue.CHANGED)


def test_an_idiom_hides_its_words():
    assert Cue.DUE in cues_in("Payment due today")
    assert Cue.DUE not in cues_in("A lower payment due to the new tariff")


@pytest.mark.parametrize(
    ("section", "meanings"), [("label", Label), ("sender", Role), ("text", Cue), ("word", Word)]
)
def test_every_meaning_has_phrases_and_none_is_blank(section, meanings):
    listed = list(listed_phrases(section))
    assert {key for key, _ in listed} == set(meanings)
    assert all(phrase.strip() for _, phrase in listed)


anything = st.text(st.characters(), max_size=40)


@given(anything, anything, anything, anything, st.sampled_from(HEADER_FIELDS))
def test_any_mail_has_a_nature(sender, name, subject, text, header):
    envelope = Envelope("", sender=sender, sender_name=name, subject=subject)
    assert recognise(Mail(envelope, ((header.lower(), text),), text)).kind in Kind
