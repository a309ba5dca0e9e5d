import multiprocessing
import os
from datetime import timedelta

import pytest

from mailimmune.errors import MailimmuneError
from mailimmune.evaluation.oracle import BATCH, parsed
from mailimmune.evaluation.sources import stored_mail
from mailimmune.mail.limits import FETCH_BYTES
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


def test_an_apple_mail_export_is_read(tmp_path):
    write_mboxes(tmp_path / "Travel.mbox", [note("x", 0)])
    (tmp_path / "Travel.mbox/x.mbox").rename(tmp_path / "Travel.mbox/mbox")

    assert [message.folder for message in stored_mail(tmp_path)] == ["Travel"]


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

    assert len(big.read()) == FETCH_BYTES
    assert small.read().startswith(b"Subject: Hello")


def test_wrong_paths_say_what_is_wrong(tmp_path):
    with pytest.raises(MailimmuneError, match="There is no mail"):
        stored_mail(tmp_path)
    (tmp_path / "INBOX.mbox").write_bytes(b"\x1f\x8b zipped")
    with pytest.raises(MailimmuneError, match="not an mbox file"):
        stored_mail(tmp_path)
    with pytest.raises(MailimmuneError, match="is not a folder"):
        stored_mail(tmp_path / "INBOX.mbox")


def test_the_second_process_keeps_the_order_and_reports_vanished_mail(tmp_path):
    count = 3 * BATCH + 1
    write_mboxes(tmp_path, [note("INBOX", hour, f"Note {hour}") for hour in range(count)])
    assert subjects(tmp_path) == [f"Note {hour}" for hour in range(count)]

    recording = parsed(stored_mail(tmp_path))
    (tmp_path / "INBOX.mbox").unlink()

    with pytest.raises(MailimmuneError, match=r"Cannot read .*INBOX\.mbox"):
        list(recording)


def test_an_abandoned_replay_leaves_no_process_behind(tmp_path):
    messages = parsed(stored_mail(write_mboxes(tmp_path, lifelike(3 * BATCH))))
    next(messages)
    (reader,) = multiprocessing.active_children()

    messages.close()

    assert reader.exitcode == 0
