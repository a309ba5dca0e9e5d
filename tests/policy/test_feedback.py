import pytest

from mailimmune.durations import DAY, HOUR
from mailimmune.policy import feedback
from mailimmune.policy.feedback import ENGAGED, IGNORED, KEPT_IN_INBOX, NOWHERE, ReadingPace
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX, Evidence, Lesson

ROLES = {INBOX: Role.INBOX, "Later": Role.LATER, "Tax": Role.TOPIC, "Club": Role.OTHER, "All": Role.ALL}
LAYOUT = Layout(
    ROLES | {name: Role(name.lower()) for name in ("Junk", "Trash", "Archive", "Sent")},
    "Later",
    ("Tax",),
    frozenset({"Later/Never"}),
)
DRAG, REVERSAL, HISTORY = Evidence.DRAG, Evidence.REVERSAL, Evidence.HISTORY


@pytest.mark.parametrize(
    ("source", "destination", "how", "lesson"),
    [
        (INBOX, "Later", "", Lesson(DRAG, False)),
        (INBOX, "Junk", "", Lesson(DRAG, False)),
        (INBOX, "Tax", "", Lesson(DRAG, True, "Tax")),
        ("Later", INBOX, "", Lesson(DRAG, True)),
        ("Later", INBOX, "ours", Lesson(REVERSAL, True)),
        ("Later", "Tax", "ours", Lesson(REVERSAL, True, "Tax")),
        ("Tax", INBOX, "ours", Lesson(REVERSAL, True, INBOX)),
        ("Junk", INBOX, "", Lesson(DRAG, True)),
        ("Trash", INBOX, "", Lesson(DRAG, True)),
        ("Archive", INBOX, "", None),
        ("Later", "Trash", "ours", Lesson(Evidence.UNCHALLENGED, False)),
        ("Later", "Archive", "ours read", None),
        ("Junk", "Trash", "", None),
        (INBOX, "Trash", "unread", IGNORED),
        (INBOX, "Trash", "read", Lesson(Evidence.OPENED, None)),
        (INBOX, "Trash", "", None),
        (INBOX, "Archive", "read", Lesson(Evidence.KEPT, True)),
        (INBOX, "Club", "read", Lesson(Evidence.KEPT, True)),
        (INBOX, "Archive", "unread", None),
        (NOWHERE, "Tax", "", Lesson(Evidence.DELIVERED, True, "Tax")),
        (NOWHERE, "Junk", "", None),
    ],
)
def test_what_a_move_teaches(source, destination, how, lesson):
    facts = {"unread": "unread" in how.split(), "read": "read" in how.split(), "was_our_move": "ours" in how}
    assert feedback.lesson_of_move(source, destination, LAYOUT, **facts) == lesson


@pytest.mark.parametrize(
    ("previous", "folders", "labels", "home"),
    [
        (INBOX, ["Later"], False, "Later"),
        (INBOX, ["Later", INBOX], False, INBOX),
        (INBOX, ["All", "Later"], False, "Later"),
        (INBOX, [], False, None),
        (INBOX, ["Sent"], False, None),
        ("Later", ["Later", INBOX, "All"], True, INBOX),
        (INBOX, [INBOX, "Tax"], True, "Tax"),
        (INBOX, ["All"], True, "All"),
        ("Tax", ["Later/Never", "Tax", "All"], True, "Later/Never"),
        ("Tax", ["Later/Never", "Tax", INBOX], True, "Tax"),
        ("Later/Never", ["Tax", "Later/Never"], True, "Tax"),
    ],
)
def test_which_folder_counts(previous, folders, labels, home):
    assert feedback.choose_home(previous, folders, LAYOUT, labels) == home


@pytest.mark.parametrize(
    ("old", "new", "revised"),
    [
        (None, IGNORED, IGNORED),
        (KEPT_IN_INBOX, Lesson(DRAG, False), Lesson(DRAG, False)),
        (Lesson(REVERSAL, True), Lesson(DRAG, True, "Tax"), Lesson(REVERSAL, True, "Tax")),
        (Lesson(REVERSAL, True), Lesson(DRAG, False), Lesson(DRAG, False)),
        (Lesson(DRAG, True), ENGAGED, None),
        (Lesson(HISTORY, True, "Tax"), ENGAGED, Lesson(Evidence.EXPLICIT, True, "Tax")),
        (Lesson(DRAG, False), KEPT_IN_INBOX, None),
        (Lesson(DRAG, True), IGNORED, None),
        (Lesson(HISTORY, True, INBOX), IGNORED, IGNORED),
        (Lesson(HISTORY, None, INBOX), KEPT_IN_INBOX, KEPT_IN_INBOX),
        (IGNORED, KEPT_IN_INBOX, KEPT_IN_INBOX),
    ],
)
def test_which_lesson_stands(old, new, revised):
    assert feedback.revised(old, new) == revised


@pytest.mark.parametrize(
    ("age", "newer_read", "ignored"),
    [(30 * DAY, 2, False), (3 * DAY, 3, True), (2 * DAY, 49, False), (HOUR, 50, True)],
)
def test_when_unread_mail_counts_as_ignored(age, newer_read, ignored):
    assert ReadingPace([(1, 1)] * newer_read, now=99 * DAY, mail_time=age).ignores((0, 0)) == ignored
