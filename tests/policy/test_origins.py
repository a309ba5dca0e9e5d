import pytest

from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.origins import Gap, restored_mail

ROLES = {"INBOX": Role.INBOX, "Later": Role.LATER, "Junk": Role.JUNK, "Trash": Role.TRASH, "Sent": Role.SENT}

CASES = {
    "plain deliveries": (Gap({}, [1, 2]), [], None),
    "all came by way of Junk": (Gap({"Junk": 2}, [1, 2]), [0, 1], "Junk"),
    "one is older than the mail before it": (Gap({"Junk": 1}, [2, 1, 3]), [1], "Junk"),
    "any of them may be the one": (Gap({"Junk": 1}, [1, 2]), [0, 1], None),
    "from either of two folders": (Gap({"Junk": 1, "Later": 1}, [1, 2]), [0, 1], None),
    "a draft came and went": (Gap({"Sent": 1}, [1]), [], None),
    "known mail was deleted and purged": (Gap({"Trash": 1}, [1], known_purged=1), [], None),
    "known mail went there and back": (Gap({"Later": 1}, [1], known_returned=1, known_moved=1), [], None),
    "junk was moved to Trash": (Gap({"Junk": 1}, [1], unknown_in_trash=1), [], None),
}


@pytest.mark.parametrize(("gap", "positions", "source"), CASES.values(), ids=CASES)
def test_which_mail_the_user_restored(gap, positions, source):
    restored = restored_mail(gap, Layout(ROLES, "Later", ()))
    assert (list(restored.positions), restored.source) == (positions, source)
