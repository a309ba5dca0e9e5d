"""Put the digest in the inbox, in place of the one before."""

from contextlib import suppress
from datetime import datetime, timedelta

from mailimmune.config.schema import Config
from mailimmune.durations import DAY, HOUR, local_time
from mailimmune.imap.mailbox import Mailbox, RefusedError
from mailimmune.mail.envelope import read_envelope
from mailimmune.policy.flags import Flags
from mailimmune.policy.layout import Layout
from mailimmune.policy.lessons import INBOX
from mailimmune.reports.digest import SUBJECT, gather_digest
from mailimmune.reports.wording import render
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store
from mailimmune.store.records import Outcome
from mailimmune.sync.decide import policy_of
from mailimmune.sync.learner import Learner
from mailimmune.sync.notices import links_of, notice_domain, post
from mailimmune.sync.standings import Standings
from mailimmune.sync.suggestions import proposals

_MOST_UNINDEXED = 500


def post_digest_if_due(
    config: Config, mailbox: Mailbox, learner: Learner, standings: Standings, now: float
) -> None:
    """Also catches up when the machine was off at the time."""
    store, last = learner.store, learner.store.facts[Fact.DIGEST_AT]
    refused = store.facts[Fact.DIGEST_REFUSED]
    if refused and 0 <= now - refused["time"] < refused["rest"]:
        return
    last = now - DAY if last and last > now + DAY else last  # the clock was ahead
    if last and last >= _latest_turn(config, store, last, now):
        return
    proposed = proposals(learner.model, store, standings, policy_of(config, store)) if last else []
    links = links_of(config, store, last or now, now)
    digest = gather_digest(store, config.name, standings.layout, links, proposed, repeat=False)
    if is_posted := config.digest.enabled and not digest.is_empty and bool(last or digest.upgraded):
        text, html = (render(f"digest.{kind}", digest=digest) for kind in ("txt", "html"))
        try:
            post(config, mailbox, now, digest.subject, text, html)
        except RefusedError as error:
            rest = min(2 * refused["rest"] + 1, HOUR) if refused else 0
            with store.transaction():
                text = f"The digest could not be put in the inbox, and will be tried again. {error}"
                store.facts[Fact.DIGEST_REFUSED] = {"text": text, "time": now, "rest": rest}
            return
    with store.transaction():
        store.facts[Fact.DIGEST_AT] = now
        store.facts[Fact.UPGRADED] = store.facts[Fact.DIGEST_REFUSED] = None
        if is_posted:
            offered = [each.key for each in (*digest.suggestions, *digest.topics)]
            store.facts[Fact.SUGGESTED] = [*(store.facts[Fact.SUGGESTED] or ()), *offered]
            store.questions.mark_told(each.message for each in digest.waiting)
    if is_posted:
        with suppress(RefusedError):  # the next digest takes these along
            _retire_earlier(config, mailbox, store, standings.layout)


def _latest_turn(config: Config, store: Store, last: float, now: float) -> float:
    local = local_time(now)
    turn = datetime.combine(local.date(), config.digest.hour)
    turn -= timedelta(days=turn > local)
    # Mail that is back from a snooze is easily missed, so it does not wait for Monday.
    if config.digest.every == "week" and not store.verdicts.newest(
        1, since=last + 1, outcomes=[Outcome.MOVED], destination=INBOX
    ):
        turn -= timedelta(days=turn.weekday())
    return turn.timestamp()


def _retire_earlier(config: Config, mailbox: Mailbox, store: Store, layout: Layout) -> None:
    """Our own mail is never indexed, so it is among what the index lacks before its cursor."""
    inbox = store.folders.by_name()[INBOX]
    unindexed = set(mailbox.uids(INBOX, inbox.indexed_from, inbox.uidnext - 1)).difference(
        store.placements.uids(INBOX)
    )
    listing = mailbox.headers(INBOX, sorted(unindexed)[-_MOST_UNINDEXED:]) if unindexed else []
    earlier = [
        each.uid
        for each in listing
        if (envelope := read_envelope(each.header)).message_id.endswith(f"@{notice_domain(config)}")
        and envelope.subject.startswith(SUBJECT)
        and not each.flags & (Flags.FLAGGED | Flags.DELETED)
    ]
    if earlier and mailbox.abilities.move:
        mailbox.move(INBOX, earlier, layout.bin)
    elif earlier and mailbox.abilities.uidplus:
        mailbox.copy(INBOX, earlier, layout.bin)
        mailbox.remove(INBOX, earlier)
