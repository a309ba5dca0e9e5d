"""Which systems run which tasks. Each part can be run again alone; the others' figures are kept."""

import sys
from collections.abc import Callable, Sequence

from benchmarks.accuracy import protocols, tasks
from benchmarks.accuracy.baselines import LogisticRegression, NaiveBayes, Rocchio
from benchmarks.accuracy.page import publish
from benchmarks.accuracy.programs import Bogofilter, Ifile
from benchmarks.accuracy.results import DEFAULT, Results
from benchmarks.accuracy.systems import Ours, Peer, System
from benchmarks.bench import Bench, require
from mailimmune.immune.settings import ABLATIONS, EngineName, EngineSettings

Task = Callable[[Bench, System], tasks.Figures]

RANKING: tuple[Task, ...] = (tasks.interest, tasks.changing_interest)
FILING: tuple[Task, ...] = (tasks.topics, tasks.open_topics)
USERS: tuple[Task, ...] = (tasks.late_user, tasks.lazy_user)
CLASSIFYING: tuple[Task, ...] = (protocols.single_class, protocols.parallel_topics)
SHARED = (*RANKING, *FILING, *USERS, *CLASSIFYING, protocols.adapting_profile)


def default(bench: Bench) -> None:
    everything = (*SHARED, tasks.cold_start, tasks.shuffled_labels)
    _run(bench, "default", {Ours(DEFAULT, EngineSettings()): everything})


def ablation(bench: Bench) -> None:
    variants = [Ours(label, EngineSettings(**changes)) for label, changes in ABLATIONS.items()]  # type: ignore[arg-type]
    _run(bench, "ablation", dict.fromkeys(variants, (*RANKING, tasks.topics)))


def peers(bench: Bench) -> None:
    require("bogofilter", "ifile")
    bogofilter, ifile = Peer("bogofilter", Bogofilter), Peer("ifile", Ifile)
    _run(bench, "peers", {bogofilter: (*RANKING, *USERS), ifile: (*RANKING, *FILING)})


def baselines(bench: Bench) -> None:
    learners = [
        Peer("naive Bayes", NaiveBayes),
        Peer("logistic regression", LogisticRegression),
        Peer("Rocchio", Rocchio),
    ]
    _run(bench, "baselines", dict.fromkeys(learners, SHARED))


def published(bench: Bench) -> None:
    ranking = (*RANKING, tasks.cold_start, protocols.adapting_profile)
    plan: dict[EngineName, Sequence[Task]] = {
        "aisec": (*RANKING, *CLASSIFYING),
        "extended-aisec": (*RANKING, *FILING, *CLASSIFYING),
        "proaddcs": ranking,
        "danger": ranking,
    }
    _run(bench, "published", {Ours(f"`{name}`", EngineSettings(name)): plan[name] for name in plan})


def _run(bench: Bench, part: str, plan: dict[System, Sequence[Task]]) -> None:
    measured: dict[str, dict[str, tasks.Figures]] = {}
    for system, its_tasks in plan.items():
        for task in its_tasks:
            print(f"{system.name}: {task.__name__}", file=sys.stderr, flush=True)
            measured.setdefault(system.name, {})[task.__name__] = task(bench, system)
    results = Results(bench.docs or bench.scratch)
    results.record(part, measured)
    publish(bench, results)
