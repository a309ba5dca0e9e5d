import pytest

from mailimmune.policy.roles import Role, is_managed, recognise


def roles(*names, **fixed):
    return recognise(dict.fromkeys(names, frozenset()), fixed)


@pytest.mark.parametrize(
    ("role", "names"),
    [
        (
            Role.SENT,
            ["Éléments envoyés", "Elements envoyes", "sent-mail", "INBOX/Sent", "INBOX.Sent", "已发送"],
        ),
        (Role.SENT, ["Sent/2026", "sent-mail-jan-2026", "[Gmail]/Sent Mail", "Archive/Sent", "Отправленные"]),
        (Role.TRASH, ["Gelöschte Elemente", "Cestino", "Удаленные", "Trash/Sent", "Inbox/Deleted Items/Old"]),
        (Role.JUNK, ["Junk/Phishing", "Courrier indésirable", "INBOX/spam/old", "Junk E-mail", "迷惑メール"]),
        (Role.ARCHIVE, ["Archives/2025", "Archive 2025", "Archiwum"]),
        (Role.IGNORED, ["Entwürfe", "INBOX/Drafts"]),
        (Role.OTHER, ["Work/Sent", "Sentences", "Presents", "2026", "INBOX/Bills", "Contacts", "Labels/Old"]),
    ],
)
def test_usual_names(role, names):
    assert roles(*names) == dict.fromkeys(names, role)


def test_the_config_beats_attributes_and_attributes_beat_names():
    listing = {"Spam": frozenset({"\\trash"}), "Old": frozenset({"\\sent"}), "Spam/x": frozenset()}
    assert recognise(listing, {"Old": Role.TOPIC}) == {"Spam": "trash", "Old": "topic", "Spam/x": "trash"}


@pytest.mark.parametrize(
    "names",
    [
        [
            "Calendar",
            "Calendar/Birthdays",
            "Contacts",
            "Tasks",
            "Journal",
            "Sync Issues/Conflicts",
            "Sync Issues",
        ],
        ["Calendrier", "Contacts", "Tâches", "Journal", "Problèmes de synchronisation"],
        ["予定表", "連絡先", "タスク"],
    ],
)
def test_exchanges_calendars_and_contacts_are_no_mail(names):
    assert roles(*names, "Bills") == dict.fromkeys(names, Role.IGNORED) | {"Bills": Role.OTHER}


def test_protons_labels_are_views():
    assert roles("Folders/Bills", "Labels/Bills") == {"Folders/Bills": "other", "Labels/Bills": "ignored"}


def test_folders_that_a_client_manages():
    listing = {"Notes": frozenset(), "Zzz": frozenset({"\\snoozed"}), "Bills": frozenset()}
    assert [name for name in listing if is_managed(name, listing)] == ["Notes", "Zzz"]
