from datetime import date

import pytest

from mailimmune.policy.piles import wake_day

WEDNESDAY = date(2027, 3, 24)


@pytest.mark.parametrize(
    ("name", "days"),
    [
        ("Tomorrow", 1),
        ("TOMORROW", 1),
        ("Next week", 5),
        ("NextWeek", 5),
        ("Next month", 8),
        ("Weekend", 3),
        ("Friday", 2),
        ("wednesday", 7),
        ("3 days", 3),
        ("In two weeks", 14),
        ("1 Day", 1),
        ("News", None),
        ("2026", None),
        ("Friday club", None),
    ],
)
def test_the_day_that_a_name_means(name, days):
    day = wake_day(name, WEDNESDAY)
    assert (day and (day - WEDNESDAY).days) == days
