"""Lengths of time, in seconds."""

from collections.abc import Callable

from mailimmune.text import plural

Clock = Callable[[], float]  # seconds since the epoch

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY


def spoken(seconds: float) -> str:
    for length, unit in ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute")):
        if seconds >= 2 * length:
            return plural(int(seconds // length), unit)
    return plural(max(0, round(seconds)), "second")
