from datetime import UTC, datetime

from mailimmune.demo.letters import KINDS, Letters, senders
from mailimmune.mail.parse import parse

WHEN = datetime(2026, 3, 2, tzinfo=UTC)


def write_all(seed):
    letters = Letters(seed)
    return [letters.write(kind, WHEN) for kind in KINDS * 50]


def test_a_seed_decides_the_mail():
    assert write_all(1) == write_all(1) != write_all(2)


def test_every_letter_is_distinct_readable_and_in_reserved_domains():
    mails = [parse(raw) for raw in write_all(1)]
    assert len({mail.envelope.message_id for mail in mails}) == len(mails)
    for mail in mails:
        assert len(mail.text) > 80
        assert not {"{", "<"} & set(mail.text + mail.envelope.subject)
        for host in (mail.envelope.sender, *mail.link_hosts):
            assert host.endswith((".example", "example.net", "example.org"))


def test_a_sender_can_be_chosen():
    sender = senders("newsletters")[1]
    assert parse(Letters(1).write("newsletters", sender=sender)).envelope.sender == sender
