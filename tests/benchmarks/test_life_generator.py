import email
import re
from collections import defaultdict

import pytest

from benchmarks.life.generator import DAY, USER_ADDRESS, generate

START = 1_780_000_000.0
DAYS = 66


@pytest.fixture(scope="module")
def mail():
    return generate(1, START, DAYS)


@pytest.fixture(scope="module")
def parsed(mail):
    return [(delivery, email.message_from_bytes(delivery.raw)) for delivery in mail]


def test_a_seed_fixes_the_bytes_however_long_the_run(mail):
    first_days = [delivery for delivery in mail if delivery.arrived < START + 3 * DAY]

    assert generate(1, START, 3) == first_days != generate(2, START, 3)


def test_mail_comes_in_order_and_in_a_lifelike_mix(mail):
    moments = [delivery.arrived for delivery in mail]
    incoming = [delivery for delivery in mail if not delivery.sent]

    assert moments == sorted(moments)
    assert START <= moments[0] < moments[-1] < START + DAYS * DAY
    assert 37 < len(incoming) / DAYS < 43
    assert 0.55 < sum(not delivery.wanted for delivery in incoming) / len(incoming) < 0.62
    assert len({delivery.kind for delivery in incoming}) == 9


def test_a_stream_is_wanted_or_not_as_a_whole_and_urgent_mail_is_wanted(mail):
    verdicts = defaultdict(set)
    for delivery in mail:
        verdicts[delivery.stream].add(delivery.wanted)

    assert all(len(each) == 1 for each in verdicts.values())
    assert all(delivery.wanted for delivery in mail if delivery.urgent or delivery.topic)


def test_messages_are_well_formed_and_name_only_reserved_domains(parsed):
    for delivery, message in parsed:
        assert delivery.raw.count(b"\n") == delivery.raw.count(b"\r\n")
        assert (USER_ADDRESS in message["From"]) == delivery.sent
        assert not any(part.defects for part in message.walk())
        parts = [part for part in message.walk() if part.get_content_maintype() == "text"]
        texts = [part.get_payload(decode=True) for part in parts if not part.is_multipart()]
        text = b"\n".join([delivery.raw.partition(b"\r\n\r\n")[0], *texts]).decode(errors="replace")
        assert all(host.endswith(".example") for host in re.findall(r"(?:\w@|https://)([\w.-]*\w)", text))
        assert not re.search(r"\||\{\w+\}|<<", text), "a template was left unfilled"


def test_replies_follow_what_they_answer(parsed):
    seen = set()
    for delivery, message in parsed:
        # The first days also answer mail from before the start.
        if message["In-Reply-To"] and delivery.arrived > START + 20 * DAY:
            assert message["In-Reply-To"] in seen
        seen.add(message["Message-ID"])

    assert len(seen) == len(parsed)
