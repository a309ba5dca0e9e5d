"""The thesis's own experiments. Each figure is a list with one value for each seed."""

from collections.abc import Sequence
from itertools import islice
from random import Random
from statistics import fmean

import numpy as np

from benchmarks.accuracy.mailboxes import ENRON, Letter, by_folder, by_size, in_order, load, two_sided
from benchmarks.accuracy.systems import System
from benchmarks.accuracy.tasks import Figures, by_name
from benchmarks.bench import Bench
from mailimmune.evaluation.metrics import measure
from mailimmune.evaluation.user import User

SEEDS = 6  # five is the fewest with which a rank-sum test can reach p < 0.01
SAMPLE, TRAINING = 2420, 200  # section 4.3
# Table 4.4's accuracies and MCCs go together at about this share, if both kinds of mistake are as many.
SMALLER_CLASS = 1 / 6
PARALLEL = (1, 2, 3, 4)
PERIODS, PERIOD_TOPICS, STORIES_PER_TOPIC = 3, 8, 100
LESSONS_PER_TOPIC = 30  # section 6.6
RANKED_TOPICS = 10  # the largest, which have enough stories for two phases and a test


def _seeds(bench: Bench) -> range:
    return range(2 if bench.quick else SEEDS)


def _some(letters: Sequence[Letter], count: int, chance: Random) -> list[Letter]:
    return chance.sample(letters, min(count, len(letters)))


def _stories(bench: Bench, topics: int) -> dict[str, list[Letter]]:
    return dict(islice(by_folder(load(bench, "reuters")).items(), topics))


def _classified(system: System, letters: Sequence[Letter], seed: int, chance: Random) -> Figures:
    sample = in_order(_some(letters, SAMPLE, chance))
    figures = measure(system.replay(sample, User(seed=seed))[min(TRAINING, len(sample) // 2) :])
    return {"accuracy": figures.accuracy, "mcc": figures.mcc}


def single_class(bench: Bench, system: System) -> Figures:
    """Section 4.3. Each seed draws a mailbox's messages, and the half of its folders that is Later."""
    runs = []
    for seed in _seeds(bench):
        for name in ENRON:
            chance, letters = Random(f"{seed} {name}"), load(bench, name)
            ranked = by_size(letters)
            later = [chance.choice(ranked[rank : rank + 2]) for rank in range(0, len(ranked) - 1, 2)]
            runs.append(_classified(system, two_sided(letters, later), seed, chance))
    return by_name(runs)


def uneven_class(bench: Bench, system: System) -> Figures:
    """The same with the thesis's balance. Each seed takes one mailbox, and draws folders up to that share."""
    runs = []
    for seed in _seeds(bench):
        chance, letters = Random(seed), load(bench, ENRON[seed % len(ENRON)])
        folders, later, room = by_folder(letters), [], SMALLER_CLASS * len(letters)
        for folder in chance.sample(list(folders), len(folders)):
            if len(folders[folder]) <= room:
                later.append(folder)
                room -= len(folders[folder])
        runs.append(_classified(system, two_sided(letters, later), seed, chance))
    return by_name(runs)


def spam_class(bench: Bench, system: System) -> Figures:
    """The same with classes that mean something."""
    letters = load(bench, "spamassassin")
    return by_name([_classified(system, letters, seed, Random(seed)) for seed in _seeds(bench)])


def parallel_topics(bench: Bench, system: System) -> Figures:
    """Section 4.4. One profile tells some topics from the rest; each period drops one and adds another."""
    stories = _stories(bench, PERIOD_TOPICS)
    figures: Figures = {str(count): [] for count in PARALLEL}
    for seed in _seeds(bench):
        chance = Random(seed)
        order = chance.sample(list(stories), len(stories))
        periods = [
            in_order([story for topic in order for story in _some(stories[topic], STORIES_PER_TOPIC, chance)])
            for _ in range(PERIODS)
        ]
        for count in PARALLEL:
            stream = [
                letter
                for first, period in enumerate(periods)
                for letter in two_sided(period, order[first : first + count])
            ]
            outcomes, length = system.replay(stream, User(seed=seed)), len(periods[0])
            by_period = (outcomes[start : start + length] for start in range(0, len(stream), length))
            figures[str(count)].append(fmean(measure(period).mcc or 0 for period in by_period))
    return figures


def average_precision(later_scores: Sequence[float], relevant: Sequence[bool]) -> float:
    """AUP (Equation 6.12), ranking the lowest score first."""
    hits = np.asarray(relevant)[np.argsort(later_scores, kind="stable")]
    return float((np.cumsum(hits) / np.arange(1, len(hits) + 1))[hits].mean()) if hits.any() else 0.0


def adapting_profile(bench: Bench, system: System) -> Figures:
    """Section 6.6: learn two topics (alpha), add a third (beta), or start with three and drop one (gamma)."""
    stories = _stories(bench, RANKED_TOPICS)
    return by_name([_adapt(system, stories, seed) for seed in _seeds(bench)])


def _adapt(system: System, stories: dict[str, list[Letter]], seed: int) -> dict[str, float]:
    chance = Random(seed)
    *kept, third = three = chance.sample(list(stories), 3)
    drawn = {topic: _some(letters, 3 * LESSONS_PER_TOPIC, chance) for topic, letters in stories.items()}
    others = [topic for topic in stories if topic not in three]
    # Shuffled, so that equal scores rank by chance.
    unseen = [story for letters in drawn.values() for story in letters[2::3]]
    chance.shuffle(unseen)

    def phase(number: int, wanted: Sequence[str]) -> list[Letter]:
        read = [story for topic in wanted for story in drawn[topic][number::3]]
        passed_over = _some(
            [story for topic in others for story in drawn[topic][number::3]], len(read), chance
        )
        return two_sided(in_order(read + passed_over), others)

    def aup(scores: Sequence[float], topics: Sequence[str]) -> float:
        return average_precision(scores, [story.folder in topics for story in unseen])

    two = phase(0, kept)
    added = system.scores(two + phase(1, three), unseen, seed)
    dropped = system.scores(phase(0, three) + phase(1, kept), unseen, seed)
    return {
        "learn two": aup(system.scores(two, unseen, seed), kept),
        "add a third": aup(added, three),
        "the two kept": aup(dropped, kept),
        "the one dropped": aup(dropped, [third]),
    }
