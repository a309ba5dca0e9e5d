import multiprocessing
import os
import time
from datetime import timedelta

import pytest

from mailimmune.antigen.genes import express
from mailimmune.antigen.lexicon import Lexicon
from mailimmune.errors import MailimmuneError
from mailimmune.evaluation.oracle import parsed
from mailimmune.evaluation.sources import stored_mail
from mailimmune.mail.limits import READ_BYTES
from mailimmune.mail.parse import parse
from tests.evaluation.mailboxes import START, lifelike, write_maildir, write_mboxes


def note(folder, hours, subject="Hello"):
    return folder, START + timedelta(hours=hours), f"Subject: {subject}\n\nText.\n".encode()


def subjects(root):
    return [mail.envelope.subject for _, mail in parsed(stored_mail(root))]


@pytest.mark.parametrize("write", [write_mboxes, write_maildir])
def test_mail_comes_in_order_of_arrival_across_nested_folders(tmp_path, write):
    root = write(
        tmp_path / "mail", [note("INBOX", 3), note("Work/Apollo", 1), note("Later", 2), note("INBOX", 0)]
    )

    assert [message.folder for message in stored_mail(root)] == ["INBOX", "Work/Apollo", "Later", "INBOX"]


def test_inbox_and_later_may_be_spelt_in_any_case(tmp_path):
    write_mboxes(tmp_path, [note("Inbox", 0), note("later", 1), note("Inbox/Tax 2.0", 2)])

    assert [message.folder for message in stored_mail(tmp_path)] == ["INBOX", "Later", "Tax 2.0"]


def test_a_servers_folder_names_are_decoded(tmp_path):
    root = write_maildir(tmp_path / "mail", [note("B&APw-ro", 0), note("R&-D", 1)])

    assert [message.folder for message in stored_mail(root)] == ["Büro", "R&D"]


def test_maildirs_may_be_plain_subfolders_and_unfinished_deliveries_are_left_out(tmp_path):
    write_maildir(tmp_path / "Inbox", [note("INBOX", 0)])
    write_maildir(tmp_path / "Travel", [note("INBOX", 1)])
    (tmp_path / "Travel/tmp/half").write_text("Subject: Half")

    assert [message.folder for message in stored_mail(tmp_path)] == ["INBOX", "Travel"]


def test_windows_line_ends_and_empty_files_do_no_harm(tmp_path):
    write_mboxes(tmp_path, [note("INBOX", 1, "Second"), note("INBOX", 0, "First")])
    inbox = tmp_path / "INBOX.mbox"
    inbox.write_bytes(inbox.read_bytes().replace(b"\n", b"\r\n"))
    (tmp_path / "Later.mbox").touch()

    assert subjects(tmp_path) == ["First", "Second"]


@pytest.mark.parametrize(
    "sentence",
    [
        b"From here it is far.\n",
        b"From our blog\nhttps://blog.example/\n",
        b"From our blog\nNew: ten ways to fold a map\n",
        b"From Monday 5 Jan 2026 10:00 onwards\nwe are open.\n",
        b"From Mei\n\n",
        b"From Mei\nPS: bring a map\n\n",
    ],
)
def test_a_sentence_that_starts_with_from_stays_in_its_message(tmp_path, sentence):
    raw = b"Subject: A\n\n" + sentence + b">From there too.\n"
    (tmp_path / "INBOX.mbox").write_bytes((b"From - Mon Jan 01 09:00:00 2024\n" + raw + b"\n") * 2)

    assert [message.read() for message in stored_mail(tmp_path)] == [raw.replace(b">From", b"From")] * 2


@pytest.mark.parametrize("write", [write_mboxes, write_maildir])
def test_messages_come_back_as_they_were_written(tmp_path, write):
    messages = lifelike(30)

    found = stored_mail(write(tmp_path / "mail", messages))

    assert [message.read() for message in found] == [raw for *_, raw in messages]


def test_a_maildir_message_is_followed_when_a_client_renames_it_and_missed_when_it_goes(tmp_path):
    root = write_maildir(tmp_path / "mail", [note("INBOX", 0)])
    (message,), (path,) = stored_mail(root), root.glob("new/*")

    path = path.rename(root / "cur" / f"{path.name}:2,S")
    assert message.read().startswith(b"Subject: Hello")

    path.unlink()
    with pytest.raises(MailimmuneError):
        message.read()


def test_from_lines_of_other_programs_give_the_time_and_the_date_header_fills_gaps(tmp_path):
    (tmp_path / "INBOX.mbox").write_text(
        "From 17@xxx Mon Jan 01 12:00:00 +0200 2024\nSubject: Ten\n\n"
        "From - Mon Jan 01 09:00:00 2024\nSubject: Nine\n\n"
        "From nobody\nDate: Mon, 1 Jan 2024 11:00:00 +0000\nSubject: Eleven\n\n"
        "From nobody\nDate: Mon, 1 Jan 99999 11:00:00 +0000\nSubject: After eleven\n\n"
    )

    assert subjects(tmp_path) == ["Nine", "Ten", "Eleven", "After eleven"]


def test_folders_take_turns_when_no_time_tells_their_mail_apart(tmp_path):
    write_mboxes(tmp_path, [note("INBOX", 0)] * 3 + [note("Later", 0)] * 3)

    assert [message.folder for message in stored_mail(tmp_path)] == ["INBOX", "Later"] * 3


def test_a_copied_maildir_is_ordered_by_its_date_headers(tmp_path):
    messages = lifelike(80)
    root = write_maildir(tmp_path / "mail", messages)
    for number, path in enumerate(sorted(root.rglob("new/*"))):
        os.utime(path, (2e9, 2e9 + number / 100))

    assert [message.folder for message in stored_mail(root)] == [folder for folder, *_ in messages]


def test_only_the_start_of_a_huge_message_is_read(tmp_path):
    write_mboxes(
        tmp_path, [("INBOX", START, b"Subject: Big\n\n" + b"x" * 3_000_000 + b"\n"), note("INBOX", 1)]
    )

    big, small = stored_mail(tmp_path)

    assert len(big.read()) == READ_BYTES
    assert small.read().startswith(b"Subject: Hello")


def test_wrong_paths_say_what_is_wrong(tmp_path):
    with pytest.raises(MailimmuneError, match="There is no mail"):
        stored_mail(tmp_path)
    (tmp_path / "INBOX.mbox").write_bytes(b"\x1f\x8b zipped")
    with pytest.raises(MailimmuneError, match="not an mbox file"):
        stored_mail(tmp_path)
    with pytest.raises(MailimmuneError, match="not an mbox file"):
        stored_mail(tmp_path / "INBOX.mbox")


def test_other_processes_keep_the_order_and_report_vanished_mail(tmp_path, spread_work):
    spread_work()
    count = 601
    write_mboxes(tmp_path, [note("INBOX", hour, f"Note {hour}") for hour in range(count)])
    assert subjects(tmp_path) == [f"Note {hour}" for hour in range(count)]

    recording = parsed(stored_mail(tmp_path))
    (tmp_path / "INBOX.mbox").unlink()

    with pytest.raises(MailimmuneError, match=r"Cannot read .*INBOX\.mbox"):
        list(recording)


def test_an_abandoned_replay_leaves_no_process_behind(tmp_path, spread_work):
    spread_work()
    messages = parsed(stored_mail(write_mboxes(tmp_path, lifelike(600))))
    next(messages)
    readers = multiprocessing.active_children()

    messages.close()

    assert [reader.exitcode for reader in readers] == [0, 0]


FOLDERS = {"personal": "INBOX", "promotions": "Later", "receipts": "Trips/Rail", "work": "Büro"}


def append(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(data)
    return path


def entry(when, raw):
    return f"From - {time.asctime(when.utctimetuple())}\n".encode() + raw + b"\n"


def takeout(root, folder, when, raw):
    labels = {"INBOX": "Inbox,Unread", "Büro": "=?UTF-8?Q?Archived,B=C3=BCro?="}.get(folder, folder)
    headers = f"X-GM-THRID: 17\nX-Gmail-Labels: {labels},Opened,\n Category Updates\n".encode()
    append(root / "Takeout/Mail/All mail Including Spam and Trash.mbox", entry(when, headers + raw))


def thunderbird(root, folder, when, raw):
    account = root / "ImapMail/imap.example.org"
    path = account / folder.replace("INBOX", "Inbox").replace("/", ".sbd/")
    append(path, entry(when, b"X-Mozilla-Status: 0001\nX-Mozilla-Status2: 00010000\n" + raw))
    append(path.with_suffix(".msf"), b"// <!-- <mdb:mork:z/> -->\n")
    append(account / "Inbox", entry(when, b"X-Mozilla-Status: 0009\n" + raw))
    append(account / "Inbox", entry(when, b"X-Mozilla-Status: 0001\nX-Mozilla-Status2: 00200000\n" + raw))
    append(root / "notes.txt", b"From the old laptop\n")


def apple_mail(root, folder, when, raw):
    append(root / f"Export/{folder}.mbox/mbox", entry(when, raw))
    append(root / f"Export/{folder}.mbox/table_of_contents", b"\0")


def eml_files(root, folder, when, raw):
    append(root / folder / f"{hash(raw)}.eml", raw)


def eml_files_beside_an_mbox(root, folder, when, raw):
    if when.hour % 2:
        eml_files(root, folder, when, raw)
    else:
        write_mboxes(root, [(folder, when, raw)])


def maildirs(spell):
    def write(root, folder, when, raw):
        maildir = root / spell(folder.replace("ü", "&APw-"))
        append(maildir / f"cur/{hash(raw)}.host,U=7:2,S", b"X-TUID: abc\n" + raw)
        append(maildir / f"cur/{hash(raw)}.host,U=8:2,ST", raw)
        append(maildir / ".uidvalidity", b"1\n")
        (maildir / "new").mkdir(exist_ok=True)

    return write


STORES = {
    "Takeout": takeout,
    "Thunderbird": thunderbird,
    "Apple Mail": apple_mail,
    "eml": eml_files,
    "eml and mbox": eml_files_beside_an_mbox,
    "OfflineIMAP": maildirs(lambda name: name if name == "INBOX" else "INBOX." + name.replace("/", ".")),
    "mbsync Verbatim": maildirs(lambda name: f"account/{name}"),
    "mbsync Maildir++": maildirs(lambda name: "" if name == "INBOX" else "." + name.replace("/", ".")),
    "mbsync Legacy": maildirs(lambda name: name.replace("/", "/.")),
    "mbsync Flatten": maildirs(lambda name: name.replace("/", ".")),
}


@pytest.mark.parametrize("store", STORES)
def test_every_store_reads_like_the_same_mail_in_mbox_files(tmp_path, store):
    messages, lexicon = lifelike(24, FOLDERS, seed=1), Lexicon(None, tmp_path)
    assert {folder for folder, *_ in messages} == set(FOLDERS.values())
    for message in reversed(messages):
        STORES[store](tmp_path / "store", *message)

    def replayed(root):
        return [(m.folder, m.arrived, express(parse(m.read()), lexicon)) for m in stored_mail(root)]

    assert replayed(tmp_path / "store") == replayed(write_mboxes(tmp_path / "plain", messages))


@pytest.mark.parametrize(
    ("labels", "folder"),
    [
        ("", "INBOX"),
        ("Archived,Important,Starred,IMAP_NonJunk", "INBOX"),
        ("Inbox,Later", "INBOX"),
        ("Trips,later", "Later"),
        ("Inbox,Trips,Trips/Rail", "Trips/Rail"),
        ('Opened,"Bills, paid"', "Bills, paid"),
        ("Sent,Trips", "Sent"),
        ("Sent,Inbox", "INBOX"),
        ("Trash,Later", "Trash"),
        ("Spam,Unread", "Spam"),
        ("Drafts", "Drafts"),
    ],
)
def test_gmails_labels_give_one_folder(tmp_path, labels, folder):
    for value in (labels, "Inbox"):
        path = append(tmp_path / "Alle E-Mails.mbox", entry(START, f"X-Gmail-Labels: {value}\n\n".encode()))

    assert sorted(message.folder for message in stored_mail(path)) == sorted([folder, "INBOX"])


def test_mail_that_was_filed_after_it_left_gmail_stays_where_it_is(tmp_path):
    write_mboxes(tmp_path, [note("INBOX", 1), ("Later", START, b"X-Gmail-Labels: Inbox\n\n")])

    assert [message.folder for message in stored_mail(tmp_path)] == ["Later", "INBOX"]


def test_a_dot_in_a_maildirs_name_need_not_part_folders(tmp_path):
    for hour, name in enumerate(["INBOX", "Tax 2.0", "example.org", "work", "work.apollo"]):
        write_maildir(tmp_path / name, [note("INBOX", hour)])

    folders = [message.folder for message in stored_mail(tmp_path)]

    assert folders == ["INBOX", "Tax 2.0", "example.org", "work", "work/apollo"]
