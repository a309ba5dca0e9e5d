"""Reach the user unasked: in the inbox, or else on the desktop or through their own command."""

import logging
import shutil
import subprocess
from datetime import UTC, datetime
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, make_msgid
from hashlib import blake2b

from mailimmune.config.schema import Config
from mailimmune.durations import DAY
from mailimmune.imap.mailbox import Mailbox, RefusedError
from mailimmune.policy.commands import Action, Links
from mailimmune.policy.lessons import INBOX
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store
from mailimmune.text import printable

log = logging.getLogger(__name__)

_COMMAND_SECONDS = 20


def notice_domain(config: Config) -> str:
    """Ends the Message-ID of all that we write. It differs by user, so that bulk mail cannot copy it."""
    return f"{blake2b(config.imap.user.encode(), digest_size=6).hexdigest()}.mailimmune.invalid"


def links_of(config: Config, store: Store, since: float, until: float) -> Links:
    imap = config.imap
    found = imap.user if "@" in imap.user else store.facts[Fact.OWN_ADDRESS] or f"{imap.user}@{imap.host}"
    return Links(imap.address or found, store.facts[Fact.SECRET] or "", since, until)


def post(config: Config, mailbox: Mailbox, now: float, subject: str, text: str, html: str = "") -> None:
    message = EmailMessage(SMTP)
    message["From"] = Address("mailimmune", "mailimmune", "mailimmune.invalid")
    message["To"] = "undisclosed-recipients:;"
    message["Subject"] = printable(subject)
    message["Date"] = format_datetime(datetime.fromtimestamp(now, UTC).astimezone())
    message["Message-ID"] = make_msgid(domain=notice_domain(config))
    message["Auto-Submitted"] = "auto-generated"  # RFC 3834
    message.set_content(text, cte="quoted-printable")
    if html:
        message.add_alternative(html, subtype="html", cte="quoted-printable")
    mailbox.append(INBOX, message.as_bytes())


def announce_troubles(config: Config, mailbox: Mailbox, store: Store, now: float) -> None:
    """Each is told once, and again only if it has been over in between."""
    troubles = {}
    if reason := store.facts[Fact.BRAKE]:
        links = links_of(config, store, now - DAY, now)
        troubles["mailimmune: sorting has stopped"] = (
            f"The brake has tripped: {reason}. New mail stays in the inbox.\n\n"
            f"See what it moved:   mailimmune log {config.name} --moved\n"
            f"Move that mail back: mailimmune undo {config.name} --since 1d\n"
            f"Carry on sorting:    mailimmune resume {config.name}\n\n"
            "Or open one of these, and send the mail that it writes:\n"
            f"Move that mail back: {links.to(Action.UNDO, 'today')}\n"
            f"Carry on sorting:    {links.to(Action.RESUME, 'sorting')}\n"
        )
    if (refusal := store.facts[Fact.REFUSAL]) and not refusal.get("brief"):
        troubles["mailimmune: mail could not be moved"] = f"{refusal['text']} Nothing is lost."
    told = store.facts[Fact.ANNOUNCED] or []
    if told != list(troubles):
        for subject in troubles.keys() - told:
            try:
                post(config, mailbox, now, subject, troubles[subject])
            except RefusedError:
                alert(config.daemon.notify_command, subject, troubles[subject])
        with store.transaction():
            store.facts[Fact.ANNOUNCED] = list(troubles)


def alert(command: str | None, subject: str, text: str) -> None:
    """The text goes by standard input or as an argument, and never through a shell."""
    text = printable(text)
    if command:
        arguments = ["/bin/sh", "-c", command]
    elif desktop := shutil.which("notify-send"):
        escaped = text.replace("&", "&amp;").replace("<", "&lt;")
        arguments = [desktop, "--urgency=critical", "--", subject, escaped]
    else:
        return
    try:
        told = f"{subject}\n{text}\n".encode()
        subprocess.run(arguments, input=told, stdout=subprocess.DEVNULL, timeout=_COMMAND_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        log.warning("The notification failed. Check daemon.notify_command.")
