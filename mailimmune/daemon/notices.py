"""Reach the user unasked: in the inbox, or else on the desktop or through their own command."""

import logging
import shutil
import subprocess
from contextlib import closing, suppress
from datetime import UTC, datetime
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, make_msgid
from hashlib import blake2b

from mailimmune.config.schema import Config
from mailimmune.errors import MailimmuneError, SignInError, UnreachableError
from mailimmune.imap.client import connect
from mailimmune.imap.mailbox import Mailbox, RefusedError
from mailimmune.policy.lessons import INBOX
from mailimmune.text import printable

log = logging.getLogger(__name__)

_COMMAND_SECONDS = 20


def notice_domain(config: Config) -> str:
    """Ends the Message-ID of all that we write. It differs by user, so that bulk mail cannot copy it."""
    return f"{blake2b(config.imap.user.encode(), digest_size=6).hexdigest()}.mailimmune.invalid"


def post(mailbox: Mailbox, config: Config, subject: str, text: str, html: str | None = None) -> None:
    message = EmailMessage(SMTP)
    message["From"] = Address("mailimmune", "mailimmune", "mailimmune.invalid")
    message["To"] = "undisclosed-recipients:;"
    message["Subject"] = printable(subject)
    message["Date"] = format_datetime(datetime.now(UTC).astimezone())
    message["Message-ID"] = make_msgid(domain=notice_domain(config))
    message["Auto-Submitted"] = "auto-generated"  # RFC 3834
    message.set_content(text, cte="quoted-printable")
    if html:
        message.add_alternative(html, subtype="html", cte="quoted-printable")
    mailbox.append(INBOX, message.as_bytes())


def announce(mailbox: Mailbox, config: Config, subject: str, text: str) -> None:
    try:
        post(mailbox, config, subject, text)
    except RefusedError:
        _alert(config.daemon.notify_command, subject, text)


def announce_failure(name: str, config: Config | None, error: MailimmuneError) -> None:
    subject = f"mailimmune is not sorting {name}"
    if config and not isinstance(error, SignInError | UnreachableError):
        with suppress(MailimmuneError), closing(connect(config)) as mailbox:
            post(mailbox, config, subject, str(error))
            return
    _alert(config.daemon.notify_command if config else None, subject, str(error))


def _alert(command: str | None, subject: str, text: str) -> None:
    """The text goes by standard input or as an argument, and never through a shell."""
    text = printable(text)
    if command:
        arguments = ["/bin/sh", "-c", command]
    elif desktop := shutil.which("notify-send"):
        arguments = [
            desktop,
            "--urgency=critical",
            "--",
            subject,
            text.replace("&", "&amp;").replace("<", "&lt;"),
        ]
    else:
        return
    try:
        subprocess.run(
            arguments,
            input=f"{subject}\n{text}\n".encode(),
            stdout=subprocess.DEVNULL,
            timeout=_COMMAND_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        log.warning("The notification failed. Check daemon.notify_command.")
