"""The mail tasks. Each runs one system and returns its figures by name."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from statistics import fmean
from typing import Any

from benchmarks.accuracy import mailboxes
from benchmarks.accuracy.mailboxes import ENRON, Letter, load
from benchmarks.accuracy.systems import System
from benchmarks.bench import Bench
from mailimmune.evaluation.metrics import Outcome, measure, share
from mailimmune.evaluation.user import User
from mailimmune.policy.lessons import INBOX, LATER

Figures = dict[str, Any]

WARM_UP, READER_WARM_UP = 800, 1500
STRICT_RATE = 0.0005  # of wanted mail moved: bogofilter's own, at its default threshold
TRADE_OFF_RATES = (0.00025, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05)
WRONG_LESSONS, WRONG_LESSON_SEEDS = 0.01, 3
CURVE_STEP = 5  # messages after a change to a point of the curve


def guessed_wrong(outcome: Outcome) -> bool:
    return outcome.predicted != outcome.folder


def by_name(runs: Sequence[Figures]) -> Figures:
    """Each figure as a list, with one value for each run."""
    return {name: [run[name] for run in runs] for name in runs[0]}


def _interest(bench: Bench, system: System, user: User, warm_up: int = WARM_UP) -> list[Outcome]:
    return _scored(bench, system.replay(load(bench, "spamassassin"), user), warm_up)


def _scored(bench: Bench, outcomes: list[Outcome], warm_up: int = WARM_UP) -> list[Outcome]:
    return outcomes[len(outcomes) // 4 if bench.quick else warm_up :]


def _at_threshold(outcomes: Sequence[Outcome]) -> Figures:
    figures = measure(outcomes)
    return {
        "1-auc": figures.one_minus_auc,
        "caught": figures.recall,
        "wanted moved": figures.false_positive_rate,
    }


def missed_at(outcomes: Sequence[Outcome], rate: float) -> float:
    """The share of Later mail left, at the lowest threshold that moves at most this share of wanted mail."""
    wanted = sorted((o.score for o in outcomes if o.folder != LATER), reverse=True)
    threshold = wanted[int(rate * len(wanted))]
    return fmean(o.score <= threshold for o in outcomes if o.folder == LATER)


def interest(bench: Bench, system: System) -> Figures:
    outcomes = _interest(bench, system, User())
    trade_off = [missed_at(outcomes, rate) for rate in TRADE_OFF_RATES]
    return {**_at_threshold(outcomes), "missed": missed_at(outcomes, STRICT_RATE), "curve": trade_off}


def late_user(bench: Bench, system: System) -> Figures:
    return _at_threshold(_interest(bench, system, User(delay=30)))


def lazy_user(bench: Bench, system: System) -> Figures:
    return _at_threshold(_interest(bench, system, User(corrects=0.5)))


def erring_user(bench: Bench, system: System) -> Figures:
    """Some lessons name the wrong side, and are never taken back. Each figure is a list, by seed."""
    letters, runs = load(bench, "spamassassin"), []
    for seed in range(WRONG_LESSON_SEEDS):
        outcomes = system.replay(mailboxes.with_wrong_sides(letters, WRONG_LESSONS, Random(seed)), User())
        judged = [replace(o, folder=letter.folder) for o, letter in zip(outcomes, letters, strict=True)]
        runs.append(_at_threshold(_scored(bench, judged)))
    return by_name(runs)


def cold_start(bench: Bench, system: System) -> Figures:
    return _at_threshold(_interest(bench, system, User(reader=True), READER_WARM_UP))


def _filing(runs: Sequence[Sequence[Outcome]]) -> Figures:
    """Each figure is a list, by mailbox."""
    of_topics = [[o for o in outcomes if o.folder != INBOX] for outcomes in runs]
    return {
        "wrong": [fmean(map(guessed_wrong, outcomes)) for outcomes in runs],
        "filed": [fmean(bool(o.moved_to) for o in outcomes) for outcomes in of_topics],
        "right": [measure(outcomes).precision for outcomes in runs],
    }


def topics(bench: Bench, system: System) -> Figures:
    runs = [system.replay(load(bench, name), User()) for name in ENRON]
    strangers = (_from_new_senders(load(bench, name), run) for name, run in zip(ENRON, runs, strict=True))
    return _filing(runs) | {"new senders": [fmean(map(guessed_wrong, outcomes)) for outcomes in strangers]}


def _from_new_senders(letters: Sequence[Letter], outcomes: Sequence[Outcome]) -> Iterator[Outcome]:
    senders = set()
    for letter, outcome in zip(letters, outcomes, strict=True):
        if letter.mail and letter.mail.envelope.sender not in senders:
            senders.add(letter.mail.envelope.sender)
            yield outcome


def open_topics(bench: Bench, system: System) -> Figures:
    return _filing([system.replay(mailboxes.with_open_topics(load(bench, name)), User()) for name in ENRON])


def changing_interest(bench: Bench, system: System) -> Figures:
    wrong, ranking = [], []
    by_delay: dict[int, list[bool]] = {}
    for name in ENRON:
        original = load(bench, name)
        letters, scored = mailboxes.with_changing_interest(original)
        outcomes = system.replay(letters, User())
        wrong.append(fmean(guessed_wrong(outcomes[position]) for position in scored))
        ranking.append(measure(outcomes).one_minus_auc)
        for folder in {original[position].folder for position in scored}:
            for delay, position in enumerate(p for p in scored if original[p].folder == folder):
                by_delay.setdefault(delay // CURVE_STEP, []).append(guessed_wrong(outcomes[position]))
    return {"wrong": wrong, "1-auc": ranking, "curve": [fmean(by_delay[step]) for step in sorted(by_delay)]}


def shuffled_labels(bench: Bench, system: System) -> Figures:
    figures = {}
    for name in ("spamassassin", *ENRON):
        shuffled = measure(system.replay(mailboxes.with_shuffled_labels(load(bench, name)), User()))
        figures[name] = {
            "accuracy": shuffled.accuracy,
            "largest folder": share(shuffled.folders[0].messages, shuffled.messages),
            "mcc": shuffled.mcc,
            "1-auc": shuffled.one_minus_auc,
            "moved": share(shuffled.moved, shuffled.messages),
        }
    return figures
