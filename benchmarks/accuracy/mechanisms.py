"""Short experiments on the cases that concepts, mutation, promotion and ageing are meant for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from random import Random
from statistics import fmean

from benchmarks.accuracy.mailboxes import Letter, by_folder, load
from benchmarks.accuracy.systems import Ours, System
from benchmarks.accuracy.tasks import Figures, guessed_wrong, topics
from benchmarks.bench import Bench
from mailimmune.antigen.words import words
from mailimmune.evaluation.metrics import Outcome
from mailimmune.evaluation.user import User
from mailimmune.mail.message import Envelope, Mail

ROUNDS = 4  # of one story for each topic; the first is not scored
SEEDS = 30
FEW_CELLS = 200


def few_lessons(bench: Bench, system: System) -> Figures:
    return {
        "wrong": fmean(guessed_wrong(outcome) for outcome, _ in _rounds(bench, system, lambda story: story))
    }


def short_mail(bench: Bench, system: System) -> Figures:
    scored = list(_rounds(bench, system, _subject_alone))
    return {
        "wrong": fmean(guessed_wrong(outcome) for outcome, _ in scored),
        "other words": fmean(guessed_wrong(outcome) for outcome, is_reworded in scored if is_reworded),
    }


def full_population(bench: Bench, system: System) -> Figures:
    assert isinstance(system, Ours)
    return topics(bench, replace(system, settings=replace(system.settings, max_cells=FEW_CELLS)))


def _rounds(bench: Bench, system: System, cut: Callable[[Letter], Letter]) -> Iterator[tuple[Outcome, bool]]:
    """Each scored outcome, and whether its subject shares no word with its topic's earlier subjects."""
    stories = [letters for letters in by_folder(load(bench, "reuters")).values() if len(letters) >= ROUNDS]
    for seed in range(2 if bench.quick else SEEDS):
        chance = Random(seed)
        rounds = zip(*(chance.sample(letters, ROUNDS) for letters in stories), strict=True)
        stream = [cut(story) for each in rounds for story in chance.sample(each, len(each))]
        yield from list(zip(system.replay(stream, User()), _reworded(stream), strict=True))[len(stories) :]


def _reworded(stream: Sequence[Letter]) -> Iterator[bool]:
    vocabularies: dict[str, set[str]] = {}
    for letter in stream:
        subject = words(letter.mail.envelope.subject) if letter.mail else []
        vocabulary = vocabularies.setdefault(letter.folder, set())
        yield vocabulary.isdisjoint(subject)
        vocabulary.update(subject)


def _subject_alone(letter: Letter) -> Letter:
    if not letter.mail:
        return letter
    envelope = letter.mail.envelope
    return replace(letter, mail=Mail(Envelope(envelope.fingerprint, subject=envelope.subject)))
