from pathlib import Path

import pytest

from mailimmune.antigen.genes import FIELD_WEIGHTS, express
from mailimmune.antigen.lexicon import Lexicon
from mailimmune.antigen.words import words
from mailimmune.mail.parse import parse

LEXICON = Lexicon(None, Path())


def mail(headers="", subject="Invoices", body="Your invoices are ready."):
    head = f"From: Ann <ann@shop.example>\nMessage-ID: <1@shop.example>\n{headers}Subject: {subject}"
    return parse(f"{head}\n\n{body}".encode())


def genes(**parts):
    return set(express(mail(**parts), LEXICON).names)


def test_genes_are_distinct_and_carry_their_field():
    antigen = express(mail("To: me@home.example\nX-Mailer: Till 4.2\n"), LEXICON)
    expected = {
        "invoic",
        "subject:invoic",
        "from:@shop.example",
        "with:me@home.example",
        "header:x-mailer=Till .",
    }
    assert expected <= set(antigen.names)
    assert len(set(antigen.names)) == len(antigen.counts) == sum(antigen.field_sizes)
    assert len(antigen.field_sizes) == len(FIELD_WEIGHTS)


@pytest.mark.parametrize(
    "header",
    [
        "Date: Mon, 3 Jun 2024 10:00:00 +0000",
        "Delivery-Date: Mon, 3 Jun 2024",
        "X-Spam-Flag: YES",
        "X-Bogosity: Spam, tests=bogofilter",
        "X-Rspamd-Action: add header",
        "X-Microsoft-Antispam: BCL:8;",
        "X-MS-Exchange-Organization-SCL: 9",
        "X-Gmail-Labels: Later",
        "Status: RO",
    ],
)
def test_dates_verdicts_and_folder_notes_are_not_genes(header):
    assert genes(headers=f"{header}\n") == genes()


def test_dates_and_codes_in_the_text_are_not_genes():
    assert genes(body="Due on Monday 3 June, code 492817") == genes(body="Due on Friday 28 March, code 110")


@pytest.mark.parametrize("prefix", ["Re: ", "Fwd: RE: ", "[SPAM] ", "*****SPAM***** Re: "])
def test_a_prefix_does_not_change_the_subjects_genes(prefix):
    found = {gene for gene in genes(subject=f"{prefix}Invoices") if gene.startswith("subject:")}
    assert found == {"subject:invoic"}


@pytest.mark.parametrize(
    ("one", "other", "shared"),
    [
        ("本月的发票已经开好", "请查收发票", "发票"),
        ("ご請求書を送ります", "請求の件", "請求"),
        ("ส่งใบเสร็จแล้ว", "ขอใบเสร็จ", "ใบ"),
        ("आपकी किताब आई", "नई किताब", "किताब"),
        ("Ваш СЧЁТ готов", "счёт", "счёт"),
    ],
)
def test_texts_in_any_script_share_the_genes_of_a_shared_word(one, other, shared):
    assert shared in genes(body=one) & genes(body=other)


def test_encoded_data_is_not_a_word():
    assert words(f"see {'QmFzZQ' * 10} below") == ["see", "below"]


def test_a_flood_of_headers_yields_few_and_short_genes():
    names = genes(
        headers="".join(f"X-Note-{number}: {'x' * 50}\n" for number in range(900)), subject="y " * 900
    )
    assert len(names) < 80
    assert max(map(len, names)) < 200
