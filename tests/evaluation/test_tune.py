from dataclasses import fields
from typing import get_args

import pytest

from mailimmune.evaluation.metrics import Outcome
from mailimmune.evaluation.tune import candidates, tune, tuning_lines
from mailimmune.immune.settings import EngineName, EngineSettings

SIZE = 1000
VALUES = {"kc": [0.3, 0.6], "ka": [0.5, 0.9]}


def tuned(is_caught):
    """Tune an engine that catches the messages for which `is_caught(settings, position)` holds."""

    def run(settings, count):
        caught = (is_caught(settings, position) for position in range(count))
        return [Outcome("Later", "Later", 1, "Later" if hit else None) for hit in caught]

    return tune(run, SIZE, EngineSettings("aisec"), VALUES, lambda done, total: None)


def test_a_value_that_wins_on_older_and_newer_mail_is_proposed():
    tuning = tuned(lambda settings, position: settings.kc == 0.6 and position % 2)

    assert tuning.proposal == {"kc": 0.6}
    assert (tuning.later_cost, tuning.proposal_cost) == (100, 50)
    assert tuning_lines(tuning, "home.toml", "aisec")[-3:] == ["[engine]", 'name = "aisec"', "kc = 0.6"]


def test_a_value_that_wins_only_in_the_sweep_is_not():
    tuning = tuned(lambda settings, position: settings.kc == 0.6 and position < 700)

    assert tuning.sweeps[0].best == 0.6
    assert tuning.proposal == {}
    assert tuning_lines(tuning, "home.toml", None)[-1].startswith("Keep your settings")


def test_a_win_by_a_message_or_two_is_chance():
    assert tuned(lambda settings, position: settings.kc == 0.6 and position % 150 == 0).proposal == {}


def test_the_newer_mail_does_not_choose_the_value():
    assert tuned(lambda settings, position: settings.kc == 0.6 and position >= 700).proposal == {}


def test_winners_are_combined_only_when_they_win_together():
    def helps(settings, position):
        return (settings.kc == 0.6 and position % 4 < 2) or (settings.ka == 0.9 and position % 4 == 2)

    def clashes(settings, position):
        return helps(settings, position) and (settings.kc, settings.ka) != (0.6, 0.9)

    assert tuned(helps).proposal == {"kc": 0.6, "ka": 0.9}
    assert tuned(clashes).proposal == {"kc": 0.6}


@pytest.mark.parametrize("engine", get_args(EngineName))
def test_every_candidate_is_a_value_that_the_config_accepts(engine):
    bounds = {field.name: field.metadata for field in fields(EngineSettings)}

    for key, values in candidates(EngineSettings(engine)).items():
        assert bounds[key].get("ge", 0) <= min(values) < max(values) <= bounds[key].get("le", max(values))
