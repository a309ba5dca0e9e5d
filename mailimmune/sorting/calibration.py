"""Thresholds from this mailbox's own outcomes. A score must exceed its threshold; NEVER moves nothing."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mailimmune.immune.settings import EngineSettings
from mailimmune.sorting.ledger import Entry
from mailimmune.sorting.lessons import INBOX, LATER, Evidence

NEVER = 1e9

# Mail unlike anything seen scores near 0, so no threshold goes below a floor. It falls as evidence grows.
LATER_FLOOR = 0.1
FILING_FLOOR = 0.25
THIN_FLOOR = 0.35
THIN_OUTCOMES = 50

WARM_UP = 5  # scores from before this many lessons of each side are guesses, not evidence
LEAST_GAIN = 3  # right moves, net of wrong ones, that a threshold must have earned
WRONG_MOVE_COST = 4  # in right moves
BUDGET_USED = 0.8  # of the allowed share of wanted mail, since the next months will differ from the last
DOUBT = 0.7  # wrong filings assumed on top of those seen
MOST_SLIPS = 0.12
SLIP_LEEWAY = 1.5

_MAY_BE_SLIPS = (Evidence.HISTORY, Evidence.KEPT, Evidence.DELIVERED)

Column = NDArray[Any]


class Thresholds(NamedTuple):
    later: float = NEVER
    stranger: float = NEVER
    filing: float = NEVER
    follow_precedents: bool = True


def calibrate(entries: Iterable[Entry], settings: EngineSettings, current: Thresholds) -> Thresholds:
    """Only outcomes that the user looked at can lower a threshold; the others can merely hold it."""
    columns = zip(*entries, strict=True)
    outcomes = {name: np.array(values, object) for name, values in zip(Entry._fields, columns, strict=False)}
    if not outcomes:
        return Thresholds()
    evidence, wanted, topic, guess = (outcomes[name] for name in ("evidence", "wanted", "topic", "guess"))
    weights = outcomes["weight"].astype(float)
    seen = evidence != Evidence.UNCHALLENGED.value
    ignored = evidence == Evidence.IGNORED.value
    is_wanted, is_later = np.equal(wanted, True), np.equal(wanted, False)
    weak = np.isin(evidence, [kind.value for kind in _MAY_BE_SLIPS])
    taught = outcomes["taught_score"].astype(float)
    habit = np.where(outcomes["stranger"].astype(bool), outcomes["habit_score"].astype(float), -np.inf)
    leads = outcomes["topic_score"].astype(float)
    filed = (topic.astype(bool) | (is_later & ~ignored)) & guess.astype(bool) & (guess != INBOX)

    def thresholds(counted: Column, proof: float) -> tuple[float, float, float]:
        def set_aside(scores: Column, rows: Column) -> float:
            rows = rows & counted
            return _set_aside(scores[rows], is_wanted[rows], weak[rows], weights[rows], settings, proof)

        rows = filed & counted
        return (
            set_aside(taught, is_wanted | (is_later & ~ignored)),
            set_aside(habit, is_wanted | is_later) if ignored.any() else NEVER,
            _filing(leads[rows], (guess != topic)[rows], weights[rows], settings, proof),
        )

    earned = thresholds(seen, 1)
    tolerable = thresholds(np.ones_like(seen), 0)
    later, stranger, filing = map(min, earned, map(max, tolerable, current[:3]))
    followed = (outcomes["precedent"] == LATER) & seen
    trusted = (followed & is_wanted).sum() <= 2 + (followed & is_later).sum() / 10
    return Thresholds(later, stranger, filing, bool(trusted))


def _set_aside(
    scores: Column, wanted: Column, weak: Column, weights: Column, settings: EngineSettings, proof: float
) -> float:
    """The lowest threshold that keeps within the budget of wanted mail, and whose last moves still pay."""
    warm = np.minimum(wanted.cumsum(), (~wanted).cumsum()) > WARM_UP * proof
    floor = _floor(LATER_FLOOR, wanted.sum())
    weights = _by_recency(weights * warm)
    budget = BUDGET_USED * settings.wanted_moved * weights[wanted].sum()
    order = _above(scores, floor)
    right, wrong, excusable = (
        _running(weights[order] * rows[order]) for rows in (~wanted, wanted, wanted & weak)
    )
    # The surest half holds next to no wanted mail, so "wanted" there shows how often the user slips.
    half = right.searchsorted(right[-1] / 2)
    slips = min(SLIP_LEEWAY * excusable[half] / (right[half] + 1), MOST_SLIPS)
    wrong -= np.minimum(excusable, slips * right)
    gain = np.where(wrong <= budget, right - WRONG_MOVE_COST * wrong, -np.inf)
    moved = len(gain) - 1 - gain[::-1].argmax() if proof else (wrong <= budget).nonzero()[0][-1]
    return _cut(scores[order], moved, floor) if gain[moved] >= LEAST_GAIN or not proof else NEVER


def _filing(leads: Column, wrong: Column, weights: Column, settings: EngineSettings, proof: float) -> float:
    """The lowest threshold above which filings were precise enough."""
    floor = _floor(FILING_FLOOR, len(leads))
    order = _above(leads, floor)
    weights = _by_recency(weights)[order]
    errors = _running(weights * wrong[order])
    errors += proof * DOUBT + ZED * np.sqrt(errors)
    precise = (errors <= (1 - settings.filing_precision) * _running(weights)).nonzero()[0]
    return _cut(leads[order], precise[-1], floor) if len(precise) else NEVER


ZED = 0.0
REC = 0.5


def _floor(lowest: float, outcomes: int) -> float:
    return float(lowest + THIN_FLOOR * THIN_OUTCOMES / (THIN_OUTCOMES + outcomes))


def _by_recency(weights: Column) -> Column:
    """Newer outcomes say more about the cells of today. The mean weight is unchanged."""
    ramp: Column = (1 + REC) * ((np.arange(len(weights)) + 0.5) / max(len(weights), 1)) ** REC
    return weights * ramp


def _above(scores: Column, floor: float) -> Column:
    """Positions of the scores above the floor, the highest first."""
    positions = (scores > floor).nonzero()[0]
    return positions[(-scores[positions]).argsort(kind="stable")]


def _running(weights: Column) -> Column:
    """Totals of the first 0, 1, 2, ... weights."""
    return np.concatenate(([0.0], weights.cumsum()))


def _cut(falling_scores: Column, moved: int, floor: float) -> float:
    return float(falling_scores[moved]) if moved < len(falling_scores) else floor
