from random import Random

import pytest

from mailimmune.immune.settings import EngineSettings
from mailimmune.model.calibration import NEVER, Thresholds, calibrate
from mailimmune.model.ledger import Entry
from mailimmune.policy.lessons import LATER, Evidence

SETTINGS = EngineSettings()
BLANK = Entry(0, Evidence.EXPLICIT, 1.0, None, None, 0.0, 0.0, None, 0.0, None, "", "", True)


def outcome(score, wanted, evidence=Evidence.EXPLICIT):
    return BLANK._replace(taught_score=score, wanted=wanted, evidence=evidence)


def filing(lead, right, evidence=Evidence.EXPLICIT):
    return BLANK._replace(
        topic_score=lead, guess="Bills", topic="Bills" if right else "Trips", evidence=evidence
    )


def overlapping(size, seed=0):
    chance = Random(seed)
    return [outcome(chance.gauss(-0.4 if n % 3 else 1.2, 0.4), bool(n % 3)) for n in range(size)]


def filings(size, seed=0):
    chance = Random(seed)
    leads = [chance.uniform(0, 1.3) for _ in range(size)]
    return [filing(lead, chance.random() < 0.5 + 0.7 * lead) for lead in leads]


def test_without_evidence_nothing_moves():
    assert calibrate([], SETTINGS, Thresholds()) == Thresholds(NEVER, NEVER, NEVER)


@pytest.mark.parametrize("budget", [0.005, 0.03])
def test_the_threshold_keeps_future_wanted_mail_within_the_budget(budget):
    threshold = calibrate(overlapping(3000), EngineSettings(wanted_moved=budget), Thresholds()).later
    future = overlapping(30_000, seed=1)
    moved = [entry.wanted for entry in future if entry.taught_score > threshold]
    assert moved.count(True) <= 1.3 * budget * 20_000
    assert moved.count(False) >= 0.85 * 10_000


def test_filings_above_the_threshold_are_as_precise_as_asked():
    threshold = calibrate(filings(3000), SETTINGS, Thresholds()).filing
    right = [entry.topic == entry.guess for entry in filings(30_000, seed=1) if entry.topic_score > threshold]
    assert 0.94 <= sum(right) / len(right) <= 0.97


def test_moves_that_nobody_checked_never_lower_a_threshold():
    checked = overlapping(600) + filings(600)
    before = calibrate(checked, SETTINGS, Thresholds())
    unchecked = [outcome(0.2, False, Evidence.UNCHALLENGED), filing(0.2, True, Evidence.UNCHALLENGED)] * 900
    assert calibrate(checked + unchecked, SETTINGS, before) == before
    assert calibrate(unchecked, SETTINGS, Thresholds()) == Thresholds()


def test_a_threshold_holds_while_its_moves_go_unchallenged_and_rises_when_they_are_undone():
    current = Thresholds(later=0.3, filing=0.3)
    quiet = [outcome(0.6, False, Evidence.UNCHALLENGED), filing(0.6, True, Evidence.UNCHALLENGED)] * 300
    assert calibrate([outcome(-1, True)] * 300 + quiet, SETTINGS, current)[:3:2] == (0.3, 0.3)
    undone = [outcome(0.7, True, Evidence.REVERSAL), filing(0.7, False, Evidence.REVERSAL)] * 40
    assert min(calibrate(quiet + undone, SETTINGS, current)[:3:2]) >= 0.7


@pytest.mark.parametrize(("evidence", "moves"), [(Evidence.KEPT, True), (Evidence.EXPLICIT, False)])
def test_slips_are_allowed_for_in_weak_lessons_only(evidence, moves):
    chance = Random(0)
    entries = [
        outcome(entry.taught_score, True, evidence) if entry.wanted or chance.random() < 0.06 else entry
        for entry in overlapping(3000)
    ]
    assert (calibrate(entries, SETTINGS, Thresholds()).later < 0.8) == moves


def test_precedents_are_no_longer_followed_once_they_keep_proving_wrong():
    wrong = outcome(1, True)._replace(precedent=LATER)
    assert calibrate([wrong], SETTINGS, Thresholds()).follow_precedents
    assert not calibrate([wrong] * 4, SETTINGS, Thresholds()).follow_precedents
