"""Three weeks in the life of people who never train it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any
from unittest.mock import patch

from benchmarks.bench import Bench, require, table
from benchmarks.life.generator import Delivery, generate
from benchmarks.life.people import DAYS, HABITS, HISTORY_DAYS, START, Fate, Person, Sorter
from benchmarks.life.sorters import TrainedBogofilter, UnsubscribeRule, ours
from mailimmune.evaluation.metrics import share
from mailimmune.evaluation.report import percent
from mailimmune.model.model import Model
from mailimmune.policy import decision, standing
from mailimmune.policy.lessons import INBOX, LATER

SEEDS = (11, 12, 13, 14)
FIRST_DAYS, LAST_WEEK = 3, DAYS - 7
HEADINGS = [
    "Unwanted kept out, days 1-3",
    "In week 3",
    "Wanted set aside",
    "Urgent out unread",
    "People set aside",
    "Follows a drag",
]

Open = Callable[[str], AbstractContextManager[Sorter]]  # given the habit

_assess = Model.assess


def _without_cells(model: Model, mail: Any) -> Any:
    return replace(_assess(model, mail), set_aside=False, unheeded=False, favoured=False, file=False)


ABLATIONS: dict[str, Callable[[], AbstractContextManager[object]]] = {
    "all layers": nullcontext,
    "no default for a kind": lambda: patch.dict(decision._PRIORS, dict.fromkeys(standing.UNWANTED_KINDS, 0)),
    "no reading habits": lambda: patch.object(standing.Habits, "evidence", lambda *_: 0),
    "no standing from a drag": lambda: patch.object(standing, "settling_drag", lambda *_: None),
    "no cells": lambda: patch.object(Model, "assess", _without_cells),
}


@cache
def _mail(seed: int) -> list[Delivery]:
    return generate(seed, START, HISTORY_DAYS + DAYS)


def _lives(
    opened: Open, habit: str, drags: int, seeds: Sequence[int], history: int = HISTORY_DAYS
) -> list[Fate]:
    fates = []
    for seed in seeds:
        with opened(habit) as sorter:
            fates += Person(habit, drags, sorter, Random(seed)).live(_mail(seed), history)
    return fates


def _hidden(fates: Sequence[Fate], digits: int = 0) -> str:
    return percent(share(sum(fate.landed == LATER for fate in fates), len(fates)), digits)


def _figures(fates: Sequence[Fate]) -> list[str]:
    unwanted, wanted = ([fate for fate in fates if fate.mail.wanted is side] for side in (False, True))
    urgent, people = [f for f in wanted if f.mail.urgent], [f for f in wanted if f.mail.kind == "person"]
    return [
        _hidden([fate for fate in unwanted if fate.day < FIRST_DAYS]),
        _hidden([fate for fate in unwanted if fate.day >= LAST_WEEK]),
        _hidden(wanted, 1),
        f"{sum(fate.landed != INBOX for fate in urgent)} of {len(urgent):,}",
        f"{sum(fate.landed == LATER for fate in people)} of {len(people):,}",
        _hidden([fate for fate in unwanted if fate.follows_a_drag]),
    ]


def _filing(fates: Sequence[Fate]) -> list[str]:
    right = sum(fate.filed == fate.mail.topic for fate in fates if fate.filed)
    of_topics, filed = sum(bool(fate.mail.topic) for fate in fates), sum(bool(fate.filed) for fate in fates)
    return [percent(share(right, of_topics)), percent(share(right, filed))]


def run(bench: Bench) -> None:
    require("bogofilter")
    seeds = SEEDS[:1] if bench.quick else SEEDS
    lives = {(habit, drags): _lives(ours, habit, drags, seeds) for habit in HABITS for drags in (0, 2)}
    rows = [[HABITS[habit], str(drags), *_figures(fates)] for (habit, drags), fates in lives.items()]
    rows.append(["Leaves everything, in a new mailbox", "2", *_figures(_lives(ours, "leaver", 2, seeds, 0))])
    bench.publish("benchmarks.md", "life", table(["Person", "Drags a day", *HEADINGS], rows))
    rows = [[str(drags), *_filing(lives["filer", drags])] for drags in (0, 2)]
    bench.publish(
        "benchmarks.md", "life-filing", table(["Drags to `Later` a day", "Filed", "Filings right"], rows)
    )

    def everyone(opened: Open) -> list[Fate]:
        return [fate for habit in HABITS for fate in _lives(opened, habit, 2, seeds)]

    all_layers = [fate for habit in HABITS for fate in lives[habit, 2]]
    systems = {
        "**mailimmune**": all_layers,
        "bogofilter": everyone(lambda _: nullcontext(TrainedBogofilter())),
        "`List-Unsubscribe` goes to `Later`": everyone(lambda _: nullcontext(UnsubscribeRule())),
    }
    rows = [[name, *_figures(fates)] for name, fates in systems.items()]
    bench.publish("benchmarks.md", "life-peers", table(["System", *HEADINGS], rows))
    rows = []
    for name, ablated in ABLATIONS.items():
        with ablated():
            fates = all_layers if ablated is nullcontext else everyone(ours)
        cold = [fate for fate in fates if fate.mail.kind == "person" and not fate.mail.wanted]
        rows.append([name, *_figures(fates), _hidden(cold)])
    bench.publish("benchmarks.md", "life-ablation", table(["With", *HEADINGS, "Cold letters kept out"], rows))
