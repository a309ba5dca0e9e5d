"""The timed work: ageing, expiry, the digest, and telling the user of trouble."""

import logging
import time
from datetime import datetime, timedelta

from mailimmune.daemon import notices
from mailimmune.daemon.desk import Desk
from mailimmune.durations import DAY
from mailimmune.imap.mailbox import RefusedError
from mailimmune.reports.digest import gather_digest
from mailimmune.reports.pages import render
from mailimmune.reports.suggestions import proposals
from mailimmune.store.controls import Fact

log = logging.getLogger(__name__)

_MOST_VERDICTS = 25_000


def age_and_prune(desk: Desk) -> None:
    store, now = desk.store, time.time()
    horizon = now - desk.config.daemon.retention_days * DAY
    with desk.learner.learning():
        desk.learner.model.age()
        store.verdicts.expire(horizon, _MOST_VERDICTS)
        store.messages.forget_names(horizon)
        store.requests.expire(now - DAY)
        # While a folder is being read again, its mail only seems to have vanished.
        if all(folder.indexed_from <= 1 for folder in store.folders.by_name().values()):
            store.messages.remove_vanished(horizon)
    with store.transaction():
        store.tallies.note_population(now, **store.learned.cell_counts())


def post_digest_if_due(desk: Desk) -> None:
    """Also catches up when the machine was off at the time."""
    store, settings, now = desk.store, desk.config.digest, time.time()
    last = store.facts[Fact.DIGEST_AT]
    local = datetime.fromtimestamp(now)  # noqa: DTZ006 - the digest goes by the wall clock
    due = datetime.combine(local.date(), settings.at.replace(tzinfo=None))
    if last and last >= (due if due <= local else due - timedelta(days=1)).timestamp():
        return
    proposed = proposals(desk.learner.model.suggestions(), store)
    # A suggestion that the user has passed over does not come back every day.
    suggested = store.facts[Fact.SUGGESTED] or []
    fresh = [proposal for proposal in proposed if proposal.key not in suggested] if last else []
    digest = gather_digest(store, desk.config.name, desk.layout.later, last or now, fresh)
    if settings.enabled and not digest.is_empty:
        text, html = (render(f"digest.{kind}", digest=digest) for kind in ("txt", "html"))
        try:
            notices.post(desk.mailbox, desk.config, digest.subject, text, html)
        except RefusedError as error:
            log.warning("The digest could not be put in the inbox. %s", error)
    with store.transaction():
        store.facts[Fact.DIGEST_AT] = now
        store.facts[Fact.SUGGESTED] = suggested + [proposal.key for proposal in fresh]


def announce_troubles(desk: Desk) -> None:
    """Each is told once, and again only if it has been over in between."""
    store, name = desk.store, desk.config.name
    troubles = {}
    if reason := store.facts[Fact.BRAKE]:
        troubles["mailimmune: sorting has stopped"] = (
            f"The brake has tripped: {reason}. New mail stays in the inbox.\n\n"
            f"See what it moved:   mailimmune log {name} --moved\n"
            f"Move that mail back: mailimmune undo {name} --since 1d\n"
            f"Carry on sorting:    mailimmune resume {name}\n"
        )
    if refusal := store.facts[Fact.REFUSAL]:
        troubles["mailimmune: mail could not be moved"] = f"{refusal['text']} Nothing is lost."
    told = store.facts[Fact.ANNOUNCED] or []
    if told != list(troubles):
        for subject in troubles.keys() - told:
            notices.announce(desk.mailbox, desk.config, subject, troubles[subject])
        with store.transaction():
            store.facts[Fact.ANNOUNCED] = list(troubles)
