"""Lengths of time, in seconds."""

from collections.abc import Callable
from datetime import datetime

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


def local_time(time: float) -> datetime:
    """What the wall clock shows, in whatever zone the machine is in now."""
    return datetime.fromtimestamp(time)  # noqa: DTZ006


def spoken_date(time: float) -> str:
    day = local_time(time)
    return f"{day.day} {day:%B}"
