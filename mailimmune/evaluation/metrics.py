"""How good a replay's decisions were. A figure is None when the mail gives it no meaning."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np

from mailimmune.policy.lessons import INBOX, LATER, Assessment


@dataclass(frozen=True, slots=True)
class Outcome:
    folder: str
    predicted: str
    score: float
    moved_to: str | None


def topics_among(folders: Sequence[str]) -> list[str]:
    return [folder for folder in folders if folder not in (INBOX, LATER)]


def outcome_of(folder: str, assessment: Assessment, moved_to: str | None, folders: Sequence[str]) -> Outcome:
    guess = LATER if assessment.later_score > 0 else assessment.topic
    guess = guess or (INBOX if INBOX in folders else next(iter(topics_among(folders)), INBOX))
    return Outcome(folder, guess, assessment.later_score, moved_to)


@dataclass(frozen=True, slots=True)
class FolderFigures:
    folder: str
    messages: int
    guessed_right: int
    moved_here: int
    moved_here_wrongly: int

    @property
    def moved_here_rightly(self) -> int:
        return self.moved_here - self.moved_here_wrongly


@dataclass(frozen=True, slots=True)
class Figures:
    messages: int
    moved: int
    moved_wrongly: int
    accuracy: float | None  # of the best guess
    precision: float | None  # of the moves
    recall: float | None  # of the mail that belongs outside the inbox
    mcc: float | None  # of the best guess
    false_positive_rate: float | None  # wanted mail set aside
    false_negative_rate: float | None  # Later mail not set aside
    one_minus_auc: float | None
    folders: tuple[FolderFigures, ...]  # largest first


def measure(outcomes: Sequence[Outcome]) -> Figures:
    sizes = Counter(o.folder for o in outcomes)
    guessed = Counter(o.folder for o in outcomes if o.predicted == o.folder)
    moved = Counter(o.moved_to for o in outcomes if o.moved_to)
    wrong = Counter(o.moved_to for o in outcomes if o.moved_to and o.moved_to != o.folder)
    right = moved.total() - wrong.total()
    return Figures(
        messages=len(outcomes),
        moved=moved.total(),
        moved_wrongly=wrong.total(),
        accuracy=share(guessed.total(), len(outcomes)),
        precision=share(right, moved.total()),
        recall=share(right, len(outcomes) - sizes[INBOX]),
        mcc=matthews([o.folder for o in outcomes], [o.predicted for o in outcomes]),
        false_positive_rate=share(wrong[LATER], len(outcomes) - sizes[LATER]),
        false_negative_rate=share(sizes[LATER] - moved[LATER] + wrong[LATER], sizes[LATER]),
        one_minus_auc=one_minus_auc([o.score for o in outcomes], [o.folder == LATER for o in outcomes]),
        folders=tuple(
            FolderFigures(folder, sizes[folder], guessed[folder], moved[folder], wrong[folder])
            for folder in sorted(sizes | moved, key=lambda folder: (-sizes[folder], folder))
        ),
    )


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def matthews(truths: Sequence[object], guesses: Sequence[object]) -> float | None:
    """Matthews' correlation, in Gorodkin's form for any number of classes. A constant guess scores 0."""
    total = len(truths)
    true_sizes, guess_sizes = Counter(truths), Counter(guesses)
    if len(true_sizes) < 2:
        return None
    right = sum(truth == guess for truth, guess in zip(truths, guesses, strict=True))
    covariance = right * total - sum(size * guess_sizes[name] for name, size in true_sizes.items())
    true_spread, guess_spread = (
        total**2 - sum(size**2 for size in sizes.values()) for sizes in (true_sizes, guess_sizes)
    )
    return covariance / sqrt(true_spread * guess_spread) if guess_spread else 0.0


def one_minus_auc(scores: Sequence[float], positive: Sequence[bool]) -> float | None:
    """The share of pairs in which a negative outscores a positive. A tie counts half."""
    values, mask = np.asarray(scores, dtype=float), np.asarray(positive, dtype=bool)
    positives, negatives = np.sort(values[mask]), values[~mask]
    beaten = np.searchsorted(positives, negatives, "left") + np.searchsorted(positives, negatives, "right")
    return share(float(beaten.sum()) / 2, len(positives) * len(negatives))
