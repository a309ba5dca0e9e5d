"""Reach the user unasked: in the inbox, or else on the desktop or through their own command."""

import logging
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, make_msgid
from hashlib import blake2b

from mailimmune.config.schema import Config
from mailimmune.imap.mailbox import Mailbox, RefusedError
from mailimmune.policy.lessons import INBOX
from mailimmune.reports.digest import gather_digest
from mailimmune.reports.wording import render
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store
from mailimmune.sync.decide import policy_of
from mailimmune.sync.learner import Learner
from mailimmune.sync.standings import Standings
from mailimmune.sync.suggestions import proposals
from mailimmune.text import printable

log = logging.getLogger(__name__)

_COMMAND_SECONDS = 20


def notice_domain(config: Config) -> str:
    """Ends the Message-ID of all that we write. It differs by user, so that bulk mail cannot copy it."""
    return f"{blake2b(config.imap.user.encode(), digest_size=6).hexdigest()}.mailimmune.invalid"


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


def post_digest_if_due(
    config: Config, mailbox: Mailbox, learner: Learner, standings: Standings, now: float
) -> None:
    """Also catches up when the machine was off at the time."""
    store, last = learner.store, learner.store.facts[Fact.DIGEST_AT]
    local = datetime.fromtimestamp(now)  # noqa: DTZ006 - the digest goes by the wall clock
    due = datetime.combine(local.date(), config.digest.at.replace(tzinfo=None))
    if last and last >= (due if due <= local else due - timedelta(days=1)).timestamp():
        return
    proposed = proposals(learner.model, store, standings, policy_of(config, store))
    # A suggestion that the user has passed over does not come back every day.
    suggested = store.facts[Fact.SUGGESTED] or []
    fresh = [proposal for proposal in proposed if proposal.key not in suggested] if last else []
    digest = gather_digest(store, config.name, standings.layout, last or now, fresh)
    if config.digest.enabled and not digest.is_empty:
        text, html = (render(f"digest.{kind}", digest=digest) for kind in ("txt", "html"))
        try:
            post(config, mailbox, now, digest.subject, text, html)
        except RefusedError as error:
            log.warning("The digest could not be put in the inbox. %s", error)
    with store.transaction():
        store.facts[Fact.DIGEST_AT] = now
        store.facts[Fact.SUGGESTED] = suggested + [proposal.key for proposal in digest.suggestions]
        store.facts[Fact.UPGRADED] = None


def announce_troubles(config: Config, mailbox: Mailbox, store: Store, now: float) -> None:
    """Each is told once, and again only if it has been over in between."""
    troubles = {}
    if reason := store.facts[Fact.BRAKE]:
        troubles["mailimmune: sorting has stopped"] = (
            f"The brake has tripped: {reason}. New mail stays in the inbox.\n\n"
            f"See what it moved:   mailimmune log {config.name} --moved\n"
            f"Move that mail back: mailimmune undo {config.name} --since 1d\n"
            f"Carry on sorting:    mailimmune resume {config.name}\n"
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
