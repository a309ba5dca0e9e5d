"""What a folder under Later does. Its name says so."""

import re
from datetime import date, timedelta

NEVER, UNSUBSCRIBE = "Never", "Unsubscribe"
USUAL = (NEVER, UNSUBSCRIBE, "Tomorrow", "Next week")

# Not the calendar module's, which follow the locale.
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = ("a", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_DAYS_IN = {"day": 1, "week": 7, "month": 30}
_SPAN = re.compile(rf"(?:in)?(\d{{1,3}}|{'|'.join(_NUMBERS)})({'|'.join(_DAYS_IN)})s?")


def leaf_under(later: str, folder: str) -> str | None:
    prefix = f"{later}/"
    return folder[len(prefix) :].strip() if folder[: len(prefix)].casefold() == prefix.casefold() else None


def is_snooze(leaf: str) -> bool:
    return wake_day(leaf, date.min) is not None


def wake_day(leaf: str, today: date) -> date | None:
    """None if the name is not that of a snooze."""
    name = re.sub(r"[\s_-]", "", leaf.casefold())
    name = {"tomorrow": "1day", "nextweek": "monday", "weekend": "saturday"}.get(name, name)
    if name == "nextmonth":
        return (today.replace(day=1) + timedelta(days=31)).replace(day=1)
    if (weekday := name.removeprefix("next")) in _WEEKDAYS:
        return today + timedelta(days=(_WEEKDAYS.index(weekday) - today.weekday() - 1) % 7 + 1)
    if span := _SPAN.fullmatch(name):
        count = int(span[1]) if span[1].isdigit() else _NUMBERS.index(span[1])
        return today + timedelta(days=max(1, count) * _DAYS_IN[span[2]])
    return None
