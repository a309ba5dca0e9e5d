"""Which systems run which tasks. Each part can be run again alone; the others' figures are kept."""

import sys
from collections.abc import Callable, Sequence

from benchmarks.accuracy import mechanisms, protocols, tasks
from benchmarks.accuracy.baselines import LogisticRegression, NaiveBayes, Rocchio
from benchmarks.accuracy.nootropia import Nootropia
from benchmarks.accuracy.page import publish
from benchmarks.accuracy.programs import Bogofilter, Ifile
from benchmarks.accuracy.recurrent import RecurrentNetwork
from benchmarks.accuracy.results import DEFAULT, Results
from benchmarks.accuracy.systems import Ours, Peer, System
from benchmarks.bench import Bench, require
from mailimmune.immune.settings import ABLATIONS, EngineName, EngineSettings

Task = Callable[[Bench, System], tasks.Figures]

RANKING: tuple[Task, ...] = (tasks.interest, tasks.changing_interest)
FILING: tuple[Task, ...] = (tasks.topics, tasks.open_topics)
USERS: tuple[Task, ...] = (tasks.late_user, tasks.lazy_user)
ONE_CLASS: tuple[Task, ...] = (protocols.single_class, protocols.uneven_class, protocols.spam_class)
CLASSIFYING = (*ONE_CLASS, protocols.parallel_topics)
SHARED = (*RANKING, *FILING, *USERS, tasks.erring_user, *CLASSIFYING, protocols.adapting_profile)
SCARCITY: tuple[Task, ...] = (mechanisms.few_lessons, mechanisms.short_mail, mechanisms.full_population)

CLOSER = (*SCARCITY, protocols.adapting_profile, tasks.erring_user)
CLOSELY_EXAMINED = ("no WordNet concepts", "no cloning and mutation", "no promotion to memory", "no ageing")
OTHER_OVERSHOOTS = (1.0, 1.7)
TUNED_THRESHOLD = 0.25  # for `kc` and `ka`: the best on samples drawn with another seed, as in section 4.3


def default(bench: Bench) -> None:
    everything = (*SHARED, *SCARCITY, tasks.cold_start, tasks.shuffled_labels)
    _run(bench, "default", {Ours(DEFAULT, EngineSettings()): everything})


def ablation(bench: Bench) -> None:
    plan: dict[System, Sequence[Task]] = {}
    for label, changes in ABLATIONS.items():
        closer = CLOSER if label in CLOSELY_EXAMINED else ()
        plan[Ours(label, EngineSettings(**changes))] = (*RANKING, tasks.topics, *closer)  # type: ignore[arg-type]
    for dose in OTHER_OVERSHOOTS:
        plan[Ours(f"`overshoot = {dose}`", EngineSettings(overshoot=dose))] = (*RANKING, tasks.erring_user)
    forgetful = Ours("`naive_share = 0.5`", EngineSettings(naive_share=0.5))
    plan[forgetful] = (*RANKING, tasks.topics, *CLOSER)
    _run(bench, "ablation", plan)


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
    of_the_thesis: dict[System, Sequence[Task]] = {
        Peer("recurrent network", RecurrentNetwork): [protocols.parallel_topics],
        Peer("Nootropia", Nootropia): [protocols.adapting_profile],
    }
    _run(bench, "baselines", {**dict.fromkeys(learners, SHARED), **of_the_thesis})


def published(bench: Bench) -> None:
    ranking = (*RANKING, tasks.cold_start, protocols.adapting_profile)
    plan: dict[EngineName, Sequence[Task]] = {
        "aisec": (*RANKING, *CLASSIFYING),
        "extended-aisec": (*RANKING, *FILING, *CLASSIFYING),
        "proaddcs": ranking,
        "danger": ranking,
    }
    systems: dict[System, Sequence[Task]] = {}
    for name, its_tasks in plan.items():
        systems[Ours(f"`{name}`", EngineSettings(name))] = its_tasks
        if protocols.single_class in its_tasks:
            tuned = EngineSettings(name, kc=TUNED_THRESHOLD, ka=TUNED_THRESHOLD)
            systems[Ours(f"`{name}`, tuned", tuned)] = CLASSIFYING
    _run(bench, "published", systems)


def _run(bench: Bench, part: str, plan: dict[System, Sequence[Task]]) -> None:
    measured: dict[str, dict[str, tasks.Figures]] = {}
    for system, its_tasks in plan.items():
        for task in its_tasks:
            print(f"{system.name}: {task.__name__}", file=sys.stderr, flush=True)
            measured.setdefault(system.name, {})[task.__name__] = task(bench, system)
    results = Results(bench.docs or bench.scratch)
    results.record(part, measured)
    publish(bench, results)
