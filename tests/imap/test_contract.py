"""One contract for every mailbox. MAILIMMUNE_TEST_IMAP=PORT adds a loopback server that takes any login."""

import os
import uuid
from contextlib import closing

import pytest

from mailimmune.config.load import load_config
from mailimmune.daemon.lock import Waker
from mailimmune.imap.client import connect
from mailimmune.imap.mailbox import RefusedError
from mailimmune.imap.memory import MemoryMailbox
from mailimmune.mail.envelope import read_envelope
from mailimmune.mail.limits import FETCH_BYTES
from mailimmune.policy.flags import Flags
from tests.support.scene import letter

OTHER_PORT = os.environ.get("MAILIMMUNE_TEST_IMAP")


@pytest.fixture(params=["memory", "dovecot", "dovecot with a prefix", *(["other"] if OTHER_PORT else [])])
def mailbox(request, scene_on):
    if request.param == "memory":
        yield MemoryMailbox()
        return
    scene = scene_on(prefix="INBOX.") if "prefix" in request.param else scene_on()
    if request.param == "other":
        scene.configure(imap={"port": int(OTHER_PORT), "user": f"u{uuid.uuid4().hex[:12]}"})
    with closing(connect(load_config(scene.name))) as connected:
        yield connected


def fill(mailbox, count, folder="INBOX"):
    raws = [letter(f"Number {number}") for number in range(count)]
    for raw in raws:
        mailbox.append(folder, raw)
    return dict(zip(held(mailbox, folder), raws, strict=True))


def held(mailbox, folder):
    return mailbox.uids(folder, 1, mailbox.status([folder])[folder].uidnext - 1)


@pytest.mark.parametrize("name", ["Later", "Work/Apollo", "Büro & Co", "請求書", 'Say "hi"', "2024", "a\\b"])
def test_a_created_folder_is_listed_and_usable_under_its_name(mailbox, name):
    try:
        mailbox.create(name)
    except RefusedError as error:
        if OTHER_PORT and "Invalid mailbox name" in str(error):
            pytest.skip("Cyrus allows no quotes or backslashes in names")
        raise
    assert {"INBOX", name} <= mailbox.folders().keys()
    raws = fill(mailbox, 1, name)
    assert mailbox.bodies(name, raws) == raws


def test_status_counts_and_leaves_out_what_cannot_be_opened(mailbox):
    before = mailbox.status(["INBOX"])["INBOX"]
    fill(mailbox, 3)
    statuses = mailbox.status(["Nowhere", "INBOX"])
    after = statuses.pop("INBOX")
    assert not statuses
    assert (after.messages, after.unseen, after.uidnext - before.uidnext) == (3, 3, 3)
    assert after.uidvalidity == before.uidvalidity


def test_a_range_past_the_last_uid_is_empty(mailbox):
    last = max(fill(mailbox, 2))
    assert mailbox.uids("INBOX", last + 1, last + 50) == []
    assert mailbox.uids("INBOX", last + 1, last) == []


def test_reading_sets_no_flag_and_headers_identify_the_message(mailbox):
    raws = fill(mailbox, 2)
    listed = mailbox.headers("INBOX", raws)
    assert mailbox.bodies("INBOX", raws) == raws
    assert {each.uid: read_envelope(each.header) for each in listed} == {
        u: read_envelope(r) for u, r in raws.items()
    }
    assert mailbox.flags("INBOX", raws) == dict.fromkeys(raws, Flags.NONE)


def test_only_the_start_of_a_long_message_is_fetched(mailbox):
    raw = letter("Long", "line\r\n" * 30_000)
    mailbox.append("INBOX", raw)
    assert list(mailbox.bodies("INBOX", held(mailbox, "INBOX")).values()) == [raw[:FETCH_BYTES]]


def test_a_move_keeps_bytes_and_arrival_time_and_ignores_what_is_gone(mailbox):
    mailbox.create("Later")
    first, second = (raws := fill(mailbox, 2))
    [before] = mailbox.headers("INBOX", [first])
    mailbox.move("INBOX", [first, second + 9], "Later")
    [after] = mailbox.headers("Later", held(mailbox, "Later"))
    assert held(mailbox, "INBOX") == [second]
    assert (mailbox.bodies("Later", [after.uid]), after.arrived) == ({after.uid: raws[first]}, before.arrived)
    assert mailbox.flags("INBOX", [first]) == mailbox.bodies("INBOX", [first]) == {}


def test_copy_then_remove_touches_only_the_named_messages(mailbox):
    mailbox.create("Later")
    first, second = fill(mailbox, 2)
    mailbox.copy("INBOX", [first], "Later")
    mailbox.remove("INBOX", [first])
    mailbox.remove("INBOX", [])
    assert held(mailbox, "INBOX") == [second]
    assert list(mailbox.flags("Later", held(mailbox, "Later")).values()) == [Flags.NONE]


def test_a_move_to_a_missing_folder_is_refused_and_loses_nothing(mailbox):
    raws = fill(mailbox, 1)
    with pytest.raises(RefusedError):
        mailbox.move("INBOX", raws, "Nowhere")
    assert held(mailbox, "INBOX") == list(raws)


def test_changed_uids_are_those_since_the_modseq(mailbox):
    fill(mailbox, 2)
    modseq = mailbox.status(["INBOX"])["INBOX"].modseq
    assert mailbox.changed_uids("INBOX", modseq) == []
    mailbox.append("INBOX", letter("Newer"))
    newest = held(mailbox, "INBOX")[-1]
    assert mailbox.changed_uids("INBOX", modseq) == [newest]


def test_a_wait_ends_at_once_for_mail_that_came_since_the_last_status(mailbox):
    fill(mailbox, 1)
    mailbox.append("INBOX", letter("Just missed"))
    with closing(Waker(None)) as waker:
        mailbox.wait(3600, waker.descriptor)
    assert len(held(mailbox, "INBOX")) == 2


def test_the_waker_ends_a_wait_and_the_connection_goes_on(mailbox):
    with closing(Waker(None)) as waker:
        waker.wake()
        mailbox.wait(3600, waker.descriptor)
    assert len(fill(mailbox, 1)) == 1
