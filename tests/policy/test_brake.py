import pytest

from mailimmune.durations import HOUR
from mailimmune.policy.brake import Brake

CASES = {
    "a flood": (300, 0.3, 1.0, 1, True),
    "a busy day with the usual share": (300, 0.6, 0.6, 1, False),
    "just under nine in ten": (300, 0.3, 0.85, 1, False),
    "too little to know what is usual": (0, 0, 1.0, 1, False),
    "nearly all is usually moved": (300, 0.95, 1.0, 1, False),
    "what stays has not fallen to a fifth": (300, 0.8, 0.92, 1, False),
    "spread over days": (300, 0.3, 1.0, HOUR, False),
}


def moves(count, share):
    return [int((number + 1) * share) > int(number * share) for number in range(count)]


@pytest.mark.parametrize(("earlier", "usual", "share", "pace", "trips"), CASES.values(), ids=CASES)
def test_when_it_trips(earlier, usual, share, pace, trips):
    brake = Brake([(0, moved) for moved in moves(earlier, usual)])
    reasons = [brake.trips(number * pace, moved) for number, moved in enumerate(moves(150, share))]
    assert any(reasons) == trips
