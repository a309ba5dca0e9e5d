"""Replies that real servers give, put into Dovecot's by a proxy."""

import os
import re
from contextlib import ExitStack, closing

import pytest
from imapclient import FLAGGED, SEEN

from mailimmune.config.load import load_config
from mailimmune.imap.client import connect
from mailimmune.imap.mailbox import TryLaterError, withheld
from mailimmune.policy.flags import Flags
from tests.support import servers
from tests.support.profiles import NetEase
from tests.support.proxy import refuse, refuse_messages
from tests.support.scene import letter

YAHOO = b"NO [UNAVAILABLE] UID FETCH Server error - Please try again later"


@pytest.fixture
def proxy(untrained):
    return untrained.behind_proxy()


@pytest.fixture
def opened():
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(connect(load_config("home"))))


@pytest.fixture
def never():
    """A descriptor that does not become readable."""
    ends = os.pipe()
    yield ends[0]
    for end in ends:
        os.close(end)


def respell(proxy, listed, quoted):
    """Dovecot's folder Odd is `listed` so in replies, and answers only to `quoted`."""
    proxy.on_reply = lambda line: line.replace(b" Odd", b" " + listed) if line.startswith(b"* ") else line
    proxy.on_command = lambda line, _: line.replace(quoted, b"Odd")


@pytest.mark.parametrize(
    ("listed", "quoted", "name"),
    [
        (b"Da\tOggetto\t", b'"Da\tOggetto\t"', "Da\tOggetto\t"),
        (b"Old (2019) mail", b'"Old (2019) mail"', "Old (2019) mail"),
        (b'"R&D"', b'"R&D"', "R&D"),
        (b'"AT&T-Mobile"', b'"AT&T-Mobile"', "AT&T-Mobile"),
        (b'"R&D B&APw-ro"', b'"R&D B&APw-ro"', "R&D Büro"),
        ('"Büro"'.encode(), '"Büro"'.encode(), "Büro"),
        (b'"B\xfcro"', b'"B\xfcro"', "B\\xfcro"),
        (b'"Bu&Awg-ro"', b'"Bu&Awg-ro"', "Büro"),
        (b"[old", b'"[old"', "[old"),
        (b"NIL", b'"NIL"', "NIL"),
        (b"007", b'"007"', "007"),
        (b'"Say "hi""', b'"Say \\"hi\\""', 'Say "hi"'),
        (b"{7}\r\nTravel ", b'"Travel "', "Travel "),
    ],
)
def test_an_oddly_listed_folder_is_used_by_the_servers_own_spelling(
    untrained, proxy, opened, listed, quoted, name
):
    untrained.user.create("Odd")
    raw = untrained.user.deliver(letter("Hello"))
    respell(proxy, listed, quoted)
    mailbox = opened()
    assert {name, "Sent"} <= mailbox.folders().keys()
    mailbox.move("INBOX", [1], name)
    assert mailbox.status([name, "Sent", "INBOX"])[name].messages == 1
    assert mailbox.bodies(name, [1]) == {1: raw}


@pytest.mark.parametrize(
    "junk", [b"* LIST", b"* LIST (", b'* LIST () "/"', b"* list what", b"", b"* STATUS x ("]
)
def test_a_line_that_makes_no_sense_is_skipped(proxy, opened, junk):
    proxy.on_reply = lambda line: junk + b"\r\n" + line if b" Junk" in line else line
    mailbox = opened()
    assert len(mailbox.status(list(mailbox.folders()))) == 5


def test_a_status_reply_may_spell_the_folder_otherwise(proxy, opened):
    proxy.on_reply = lambda line: line.replace(b"STATUS Junk", b"STATUS JUNK")
    assert opened().status(["Junk", "Sent"]).keys() == {"Junk", "Sent"}


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (rb"FLAGS \(", b"FLAGS ([unclosed "),
        (rb"FLAGS \((.*?)\)", rb"FLAGS ([a \1 b])"),
        (rb"FLAGS \(", b'FLAGS (half"quoted (nested '),
        (rb"\(UID (\d+) ", rb"(UID \1) "),
        (rb"^\)", b"))"),
        (rb"^\)", b")\r\n)"),
        (rb"^\* 1 FETCH", b"* 1 FETCH (FLAGS\r\n* 1 FETCH"),
        (rb"^\* 1 FETCH \(UID 1", b"* 1 FETCH (UID 1)\r\n* 1 FETCH (X-NOTHING NIL"),
        (rb'INTERNALDATE "', b'INTERNALDATE "nonsense'),
    ],
)
def test_an_odd_fetch_reply_is_repaired(untrained, proxy, opened, pattern, replacement):
    for subject in ("One", "Two"):
        untrained.user.deliver(letter(subject), flags=[SEEN, FLAGGED])
    proxy.on_reply = lambda line: re.sub(pattern, replacement, line)
    mailbox = opened()
    assert [
        (each.uid, each.flags, b"Subject" in each.header) for each in mailbox.headers("INBOX", [1, 2])
    ] == [(uid, Flags.SEEN | Flags.FLAGGED, True) for uid in (1, 2)]
    assert mailbox.flags("INBOX", [1, 2]) == dict.fromkeys([1, 2], Flags.SEEN | Flags.FLAGGED)


def test_flags_nil_are_no_flags(untrained, proxy, opened):
    untrained.user.deliver(letter("One"))
    proxy.on_reply = lambda line: re.sub(rb"(FETCH .*FLAGS) \(.*?\)", rb"\1 NIL", line)
    assert opened().flags("INBOX", [1]) == {1: Flags.NONE}


def test_a_reply_that_cannot_be_followed_costs_only_its_message(untrained, proxy, opened):
    raws = [untrained.user.deliver(letter(subject)) for subject in ("One", "Two", "Three")]
    proxy.on_reply = lambda line: re.sub(rb"(\(UID 2 .*)\{\d+}", rb"\1{3}", line)
    assert opened().bodies("INBOX", [1, 2, 3]) == {1: raws[0], 3: raws[2]}


@pytest.mark.parametrize("reply", [YAHOO, b"BAD Server Unavailable. 15", b"NO Failed"])
@pytest.mark.parametrize("count", [1, 300])
def test_an_outage_is_no_answer_and_costs_few_commands(untrained, proxy, opened, reply, count):
    untrained.drop(letter("Hello") for _ in range(count))
    untrained.user.deliver(letter("Old"), "Archive")
    proxy.on_command = refuse(b" FETCH ", reply)
    mailbox = opened()
    mailbox.status(["Archive", "INBOX"])
    with pytest.raises(TryLaterError):
        mailbox.bodies("INBOX", range(1, count + 1))
    assert len(proxy.sent(b" FETCH ")) < 10


@pytest.mark.parametrize(("count", "bad"), [(1, {1}), (2, {1, 2}), (40, {1}), (40, {3, 4, 5, 21, 40})])
def test_bad_messages_are_told_from_an_outage_and_from_mail_that_has_gone(
    untrained, proxy, opened, count, bad
):
    untrained.drop(letter("Hello") for _ in range(count))
    untrained.user.deliver(letter("Old"), "Archive")
    proxy.on_command = refuse_messages(proxy, b"BODY", YAHOO, bad)
    mailbox = opened()
    mailbox.status(["Archive", "INBOX"])
    asked = [*range(1, count + 1), *([99] if count > 2 else [])]
    fetched = mailbox.bodies("INBOX", asked)
    assert (len(fetched), withheld(mailbox, "INBOX", asked, fetched)) == (count - len(bad), bad)


@pytest.mark.parametrize("options", [{}, servers.NO_CONDSTORE, servers.NO_IDLE])
def test_the_selected_folder_is_never_asked_for_its_status(scene_on, opened, never, options):
    scene = scene_on(**options)
    proxy, mailbox = scene.behind_proxy(), opened()
    for number in range(1, 4):
        raw = scene.user.deliver(letter("Hello"))
        assert mailbox.status(["Junk", "Sent", "INBOX"])["INBOX"].unseen == 1
        assert mailbox.uids("INBOX", number, number) == [number]
        mailbox.wait(0, never)
        scene.user.flag("INBOX", SEEN, raw)
        status = mailbox.status(["INBOX"])["INBOX"]
        assert (status.messages, status.unseen, status.uidnext) == (number, 0, number + 1)
    assert len([line for line in proxy.sent(b"STATUS") if b"INBOX" in line]) == 1


def test_without_uidnext_the_highest_uid_serves_and_never_falls(untrained, opened):
    NetEase(untrained)
    mailbox = opened()
    assert mailbox.status(["INBOX"])["INBOX"].uidnext == 1
    untrained.user.deliver(letter("One"))
    newest = untrained.user.deliver(letter("Two"))
    assert mailbox.status(["INBOX"])["INBOX"].uidnext == 3
    untrained.user.purge("INBOX", newest)
    assert mailbox.status(["INBOX"])["INBOX"].uidnext == 3


def test_news_in_the_same_packet_as_the_go_ahead_ends_a_wait(proxy, opened, never):
    proxy.on_reply = lambda line: line + b"* 1 EXISTS\r\n" if line.startswith(b"+") else line
    mailbox = opened()
    mailbox.status(["INBOX"])
    assert mailbox.wait(3600, never)


def test_a_server_that_offers_idle_and_refuses_it_is_polled(proxy, opened, never):
    proxy.on_command = refuse(b" IDLE", b"BAD Command not supported")
    mailbox = opened()
    mailbox.status(["INBOX"])
    assert not mailbox.wait(0, never)
    assert not mailbox.abilities.idle


def test_a_keepalive_is_no_news(proxy, opened, never):
    proxy.on_reply = lambda line: (
        line + b"* OK Still here\r\n* 0 EXISTS\r\n" if line.startswith(b"+") else line
    )
    mailbox = opened()
    mailbox.status(["INBOX"])
    assert not mailbox.wait(0.1, never)


@pytest.mark.parametrize("way", ["move", "copy"])
def test_whatever_mail_is_moved_into_is_subscribed(untrained, opened, way):
    untrained.user.create("Hidden")
    untrained.user.deliver(letter("Hello"))
    getattr(opened(), way)("INBOX", [1], "Hidden")
    assert "Hidden" in [name for _, _, name in untrained.user.imap.list_sub_folders()]


def test_a_server_without_subscriptions_still_moves(untrained, proxy, opened):
    proxy.on_command = refuse(b"SUBSCRIBE", b"NO Not supported")
    raw, mailbox = untrained.user.deliver(letter("Hello")), opened()
    mailbox.create("Later")
    mailbox.move("INBOX", [1], "Later")
    assert untrained.user.where(raw) == ["Later"]
