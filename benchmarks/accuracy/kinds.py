"""The innate receptors on real mail, with no lessons."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from benchmarks.bench import Bench, machine, table
from mailimmune.evaluation.sources import stored_mail
from mailimmune.immune.innate.kinds import Kind, Nature
from mailimmune.immune.innate.receptors import recognise
from mailimmune.mail.message import LimitError, Mail
from mailimmune.mail.parse import parse

SET_ASIDE = {Kind.PROMOTION, Kind.SOCIAL}
MASS = {*SET_ASIDE, Kind.NEWSLETTER}
WORK_MAILBOXES = ("beck-s", "farmer-d", "lokay-m")
QUICK_MESSAGES = 300
RUNS = 5  # the fastest counts

Test = Callable[[Nature], bool]


def run(bench: Bench) -> None:
    def mail_of(corpus: str) -> list[tuple[str, Mail]]:
        return list(_parsed(bench.corpus(corpus), QUICK_MESSAGES if bench.quick else None))

    modern = mail_of("modern")

    def labelled(*kinds: Kind) -> list[Mail]:
        return [mail for folder, mail in modern if folder in kinds]

    promotions, receipts, security = map(labelled, (Kind.PROMOTION, Kind.RECEIPT, Kind.SECURITY))
    mass = labelled(Kind.PROMOTION, Kind.NEWSLETTER)
    people = [mail for name in WORK_MAILBOXES for mail in _from_people(mail_of(name))]
    posts = [mail for _, mail in mail_of("lists")]

    measures: list[tuple[str, list[Mail], Test]] = [
        ("Promotions set aside", promotions, _is(*SET_ASIDE)),
        ("Newsletters set aside", labelled(Kind.NEWSLETTER), _is(*SET_ASIDE)),
        ("Receipts set aside", receipts, _is(*SET_ASIDE)),
        ("Security mail set aside", security, _is(*SET_ASIDE)),
        ("People's mail set aside", people, _is(*SET_ASIDE)),
        ("Bulk mail recognised as bulk", mass, _is(*MASS)),
        ("People's mail recognised", people, _is(Kind.PERSON, Kind.CALENDAR)),
        ("Receipts recognised", receipts, _is(Kind.RECEIPT)),
        ("List posts recognised", posts, _is(Kind.LIST)),
        ("Security mail found urgent", security, _is_urgent),
        ("Bulk mail taken for urgent", mass, _is_urgent),
    ]
    rows = [
        [name, f"{len(mails):,}", _share(mails, test), _share([*map(_without_body, mails)], test)]
        for name, mails, test in measures
    ]
    figures = table(["Measure", "Messages", "Whole message", "Headers alone"], rows)
    times = (
        f"A message of `modern` takes {_milliseconds([mail for _, mail in modern]):.2f} ms, "
        f"and one from a person {_milliseconds(people):.2f} ms, on {machine()}."
    )
    bench.publish("benchmarks.md", "kinds", f"{figures}\n\n{times}")


def _parsed(corpus: Path, most: int | None) -> Iterator[tuple[str, Mail]]:
    for stored in stored_mail(corpus)[:most]:
        with suppress(LimitError):
            yield stored.folder, parse(stored.read())


def _from_people(mailbox: Sequence[tuple[str, Mail]]) -> list[Mail]:
    """These have no labels. A sender who ever replied to something is taken for a person."""
    envelopes = (mail.envelope for _, mail in mailbox)
    people = {envelope.sender for envelope in envelopes if envelope.subject.lower().startswith("re:")}
    return [mail for _, mail in mailbox if mail.envelope.sender in people]


def _without_body(mail: Mail) -> Mail:
    return Mail(mail.envelope, mail.headers, content_types=mail.content_types[:1])


def _is(*kinds: Kind) -> Test:
    return lambda nature: nature.kind in kinds


def _is_urgent(nature: Nature) -> bool:
    return bool(nature.urgent)


def _share(mails: Sequence[Mail], test: Test) -> str:
    count = sum(test(recognise(mail)) for mail in mails)
    return f"{count:,} ({count / len(mails):.1%})" if mails else ""


def _milliseconds(mails: Sequence[Mail]) -> float:
    timings = []
    for _ in range(RUNS):
        started = time.process_time()
        for mail in mails:
            recognise(mail)
        timings.append(time.process_time() - started)
    return 1000 * min(timings) / len(mails)
