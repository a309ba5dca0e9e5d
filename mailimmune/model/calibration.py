"""Thresholds from this mailbox's own outcomes. A score must exceed its threshold; NEVER moves nothing."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mailimmune.immune.settings import EngineSettings
from mailimmune.model.ledger import Entry
from mailimmune.policy.lessons import INBOX, LATER, Evidence
from mailimmune.policy.standing import UNWANTED_KINDS

NEVER = 1e9

# Mail unlike anything seen scores near 0, so no threshold goes below a floor, which falls as evidence grows.
SCORE_FLOOR = 0.2
LEAD_FLOOR = 0.1
THIN_FLOOR = 0.3
THIN_OUTCOMES = 50

# Most mailboxes need about these thresholds. Leaning that way by a few errors stops them from swinging.
USUAL_SCORE = 0.2
USUAL_LEAD = 0.35
USUAL_SPREAD = 0.2
LEANING = 3
LEANING_PER_MOVE = 0.02

WARM_UP = 5  # scores from before this many lessons of each side are guesses, not evidence
LEAST_GAIN = 6  # right moves, net of wrong ones, that a threshold must have earned
WRONG_MOVE_COST = 4  # in right moves
BUDGET_USED = 0.8  # of the allowed share of wanted mail, since the next months will differ from the last
FORGIVEN_RESCUES = 2  # a rescue protects its own kind of mail, so it need not stop all other moves
PRECEDENT_ERRORS = 0.03  # beyond the forgiven ones, before drags are no longer followed at once
FAVOURED_SENDERS, FAVOUR_ODDS = 6, 2  # before the cells may overrule a kind's default
DOUBT = 0.7  # wrong filings assumed on top of those seen

# Weak lessons are sometimes slips. The rate is measured, given some leeway, and never assumed above this.
MOST_SLIPS = 0.12
SLIP_LEEWAY = 1.5
_IGNORED = Evidence.IGNORED.value
_WEAK = frozenset({Evidence.HISTORY, Evidence.KEPT, Evidence.DELIVERED})

# An outcome weighs a power of its place in line. Interest is learned sooner, so its outcomes date faster.
INTEREST_RECENCY = 1.5
TOPIC_RECENCY = 0.5

Column = NDArray[Any]


class Thresholds(NamedTuple):
    later: float = NEVER
    stranger: float = NEVER
    filing: float = NEVER
    follow_precedents: bool = True
    favoured: float = -NEVER  # below this score, mail of a kind that goes has mostly been wanted


@dataclass(frozen=True, slots=True)
class _Outcomes:
    """Scores in the order of their lessons, and whether moving each message would have been wrong."""

    scores: Column
    wrong: Column
    weights: Column
    weak: Column
    reversed: Column
    seen: Column

    @classmethod
    def of(cls, entries: list[Entry], scores: list[float], wrong: list[bool | None]) -> "_Outcomes":
        evidence = [entry.evidence for entry in entries]
        return cls(
            np.array(scores, float),
            np.array(wrong, bool),
            np.array([entry.weight for entry in entries], float),
            np.fromiter(map(_WEAK.__contains__, evidence), bool),
            np.fromiter(map(Evidence.REVERSAL.value.__eq__, evidence), bool),
            np.fromiter(map(Evidence.UNCHALLENGED.value.__ne__, evidence), bool),
        )

    def only_seen(self) -> "_Outcomes":
        columns = (self.scores, self.wrong, self.weights, self.weak, self.reversed, self.seen)
        return _Outcomes(*(column[self.seen] for column in columns))


def calibrate(entries: Collection[Entry], settings: EngineSettings, current: Thresholds) -> Thresholds:
    """Only outcomes that the user looked at can lower a threshold. The rest can merely hold it."""
    judged = [entry for entry in entries if entry.wanted is not None]
    taught = [entry for entry in judged if entry.evidence != _IGNORED]
    guessed = [
        e
        for e in entries
        if e.guess not in (None, INBOX) and (e.topic or (e.wanted is False and not e.ignored))
    ]

    outcomes = _Outcomes.of(taught, [e.taught_score for e in taught], [e.wanted for e in taught])
    later = _set_aside(outcomes, settings, current.later)
    stranger = NEVER
    if len(judged) > len(taught) or current.stranger < NEVER:
        scores = [entry.habit_score if entry.stranger else -NEVER for entry in judged]
        stranger = _set_aside(
            _Outcomes.of(judged, scores, [e.wanted for e in judged]), settings, current.stranger
        )
    outcomes = _Outcomes.of(guessed, [e.topic_score for e in guessed], [e.guess != e.topic for e in guessed])
    filing = min(
        _filing(outcomes.only_seen(), settings, DOUBT), max(_filing(outcomes, settings, 0), current.filing)
    )

    followed = [e.wanted for e in taught if e.precedent == LATER and e.evidence != Evidence.UNCHALLENGED]
    follow = followed.count(True) <= FORGIVEN_RESCUES + len(followed) * PRECEDENT_ERRORS
    return Thresholds(
        later, stranger, filing, follow, _favoured([e for e in judged if e.kind in UNWANTED_KINDS])
    )


def _favoured(entries: list[Entry]) -> float:
    """The highest score below which the user has wanted most promotions, from many senders."""
    ignored, kept = (
        sum(e.ignored for e in entries),
        sum(e.evidence in _WEAK and bool(e.wanted) for e in entries),
    )
    if ignored < kept:  # someone who archives everything has read it all
        entries = [e for e in entries if not (e.wanted and e.evidence in _WEAK)]
    wanted = [entry.sender for entry in entries if entry.wanted]
    if len(set(wanted)) >= FAVOURED_SENDERS <= len(entries) - len(wanted) < len(wanted):
        return NEVER
    senders: set[str] = set()
    lead, best, threshold = 0.0, 0.0, -NEVER
    for entry in sorted((e for e in entries if e.habit_score < 0), key=lambda e: e.habit_score):
        lead += entry.weight * (1 if entry.wanted else -FAVOUR_ODDS)
        senders.update([entry.sender] if entry.wanted else ())
        if lead > best and len(senders) >= FAVOURED_SENDERS:
            best, threshold = lead, entry.habit_score / 2
    return threshold


def _set_aside(outcomes: _Outcomes, settings: EngineSettings, current: float) -> float:
    """The best-paying threshold within the budget of wanted mail, or the current one while that holds."""
    seen = outcomes.only_seen()
    warm = np.minimum(seen.wrong.cumsum(), (~seen.wrong).cumsum()) > WARM_UP
    cuts, gains = _gains(seen, seen.weights * warm, settings)
    best = len(gains) - 1 - gains[::-1].argmax()
    earned = cuts[best] if gains[best] >= LEAST_GAIN else NEVER
    if earned <= current:
        return float(earned)
    cuts, gains = _gains(outcomes, outcomes.weights, settings)
    return float(min(earned, max(cuts[gains >= 0][-1], current)))


def _gains(outcomes: _Outcomes, weights: Column, settings: EngineSettings) -> tuple[Column, Column]:
    """Each possible threshold, the strictest first, and what it would have gained; -inf over the budget."""
    wanted, weights = outcomes.wrong, weights.copy()
    for side in (wanted, ~wanted):
        weights[side] = _by_recency(weights[side], INTEREST_RECENCY)
    budget = BUDGET_USED * settings.wanted_moved * weights[wanted].sum()
    order, cuts = _cuts(outcomes.scores, SCORE_FLOOR, wanted.sum())
    rescued = np.zeros_like(wanted)
    rescued[order[(wanted & outcomes.reversed)[order]][:FORGIVEN_RESCUES]] = True
    right, wrong, excusable, forgiven = (
        _running((weights * rows)[order]) for rows in (~wanted, wanted, wanted & outcomes.weak, rescued)
    )
    # The surest half holds next to no wanted mail, so "wanted" there shows how often the user slips.
    half = right.searchsorted(right[-1] / 2)
    slips = min(SLIP_LEEWAY * excusable[half] / (right[half] + 1), MOST_SLIPS)
    wrong -= np.minimum(excusable, slips * right)
    leaning = _leaning(right * LEANING_PER_MOVE * (budget > 0), outcomes.scores[order], USUAL_SCORE)
    within = wrong <= np.maximum(budget + leaning, forgiven + np.clip(leaning, 0, budget))
    return cuts, np.where(within, right - WRONG_MOVE_COST * (wrong - forgiven), -np.inf)


def _filing(outcomes: _Outcomes, settings: EngineSettings, doubt: float) -> float:
    """The lowest threshold above which filings were precise enough."""
    order, cuts = _cuts(outcomes.scores, LEAD_FLOOR, len(outcomes.scores))
    weights = _by_recency(outcomes.weights, TOPIC_RECENCY)[order]
    allowed = (1 - settings.filing_precision) * _running(weights)
    allowed += _leaning(allowed, outcomes.scores[order], USUAL_LEAD)
    precise = _running(weights * outcomes.wrong[order]) + doubt <= allowed
    return float(cuts[precise].min(initial=NEVER))


def _cuts(scores: Column, lowest: float, evidence: int) -> tuple[Column, Column]:
    """Positions of the scores above the floor, the highest first, and thresholds that move 0, 1, 2, ..."""
    floor = lowest + THIN_FLOOR * THIN_OUTCOMES / (THIN_OUTCOMES + evidence)
    positions = (scores > floor).nonzero()[0]
    order = positions[(-scores[positions]).argsort(kind="stable")]
    return order, np.append(scores[order], floor)


def _leaning(most: Column, falling_scores: Column, usual: float) -> Column:
    """Errors forgiven at thresholds above the usual one, and added at those below it."""
    lowest = np.concatenate(([np.inf], falling_scores))
    errors: Column = np.minimum(most, LEANING) * np.tanh((lowest - usual) / USUAL_SPREAD)
    return errors


def _by_recency(weights: Column, power: float) -> Column:
    """Newer outcomes say more about the cells of today. The mean weight is unchanged."""
    places = (np.arange(len(weights)) + 0.5) / max(len(weights), 1)
    weighted: Column = weights * (1 + power) * places**power
    return weighted


def _running(weights: Column) -> Column:
    """Totals of the first 0, 1, 2, ... weights."""
    return np.concatenate(([0.0], weights.cumsum()))
