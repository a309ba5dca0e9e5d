"""The messages of `cases/`, one to a line: kind, with ! if urgent | headers | sender | subject | text."""

import re
from email.message import EmailMessage
from pathlib import Path
from typing import NamedTuple

from mailimmune.mail.message import Mail
from mailimmune.mail.parse import parse

HEADERS = {
    "plain": {},
    "bulk": {"List-Unsubscribe": "<https://mail.example.org/leave>"},
    "reply": {"In-Reply-To": "<earlier@example.org>"},
}


def written(sender: str, subject: str, text: str = "", headers: dict[str, str] | None = None) -> EmailMessage:
    message = EmailMessage()
    for name, value in {
        "From": sender,
        "To": "sam@example.org",
        "Subject": subject,
        **(headers or {}),
    }.items():
        message[name] = value
    message.set_content(text)
    return message


class Case(NamedTuple):
    expected: str
    headers: str
    sender: str
    subject: str
    text: str

    def mail(self) -> Mail:
        sender = re.sub(">$", "@example.com>", self.sender)
        return parse(written(sender, self.subject, self.text, HEADERS[self.headers]).as_bytes())


def cases(folder: Path = Path(__file__).parent / "cases") -> list[Case]:
    return [
        Case(*(field.strip() for field in line.split("|")))
        for path in sorted(folder.glob("*.txt"))
        for line in path.read_text(encoding="utf-8").splitlines()
        if not line.startswith("#")
    ]
