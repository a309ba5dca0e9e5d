"""Tell systemd how we are doing: sd_notify(3)."""

import os
import socket
from contextlib import suppress

from mailimmune.text import printable

_LONGEST_WAIT = 120


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            path = "\0" + address[1:] if address.startswith("@") else address
            channel.sendto(printable(state).encode(), socket.MSG_DONTWAIT, path)


def feed_watchdog() -> None:
    notify("WATCHDOG=1")


def longest_wait() -> float:
    """How long the loop may sleep and still feed the watchdog in good time."""
    microseconds = os.environ.get("WATCHDOG_USEC", "")
    return min(_LONGEST_WAIT, int(microseconds) / 3e6) if microseconds.isdigit() else _LONGEST_WAIT
