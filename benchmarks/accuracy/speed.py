"""`mailimmune evaluate` as a whole process, beside bogofilter deciding and learning the same mail."""

import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable

from benchmarks.accuracy.programs import Bogofilter
from benchmarks.bench import PRODUCT, Bench, machine, require, table
from mailimmune.evaluation.sources import stored_mail
from mailimmune.policy.lessons import INBOX, LATER

QUICK_MESSAGES = 200
RUNS = 5  # the fastest counts, which also leaves out the filling of caches


def _timed(job: Callable[[], object], runs: int) -> tuple[float, float]:
    """Seconds on the clock, and of the processor in child processes."""
    timings = []
    for _ in range(runs):
        started, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        job()
        timings.append(
            (time.perf_counter() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used)
        )
    return min(timings)


def run(bench: Bench) -> None:
    require("bogofilter")
    corpus = bench.corpus("spamassassin")
    stored = stored_mail(corpus)
    sample = stored[:QUICK_MESSAGES] if bench.quick else stored

    def evaluate(**variables: str) -> None:
        command = [PRODUCT, "evaluate", corpus, "--oracle"]
        subprocess.run(command, capture_output=True, check=True, env=os.environ | variables)

    def first_use() -> None:
        with tempfile.TemporaryDirectory() as cache:
            evaluate(XDG_CACHE_HOME=cache)

    def in_bulk() -> None:
        bogofilter = Bogofilter()
        for steps in ({INBOX: "-n", LATER: "-s"}, {INBOX: "-TT", LATER: "-TT"}):
            for folder, step in steps.items():
                bogofilter.in_bulk(step, corpus / f"{folder}.mbox")

    def one_by_one() -> None:
        bogofilter = Bogofilter()
        for message in sample:
            raw = message.read(message.size)
            bogofilter.score(raw)
            bogofilter.train(raw, message.folder)

    runs = 1 if bench.quick else RUNS
    timings = {
        "`mailimmune evaluate --oracle`": (len(stored), *_timed(evaluate, runs)),
        "The same, compiling WordNet's table first": (len(stored), *_timed(first_use, runs)),
        "bogofilter, in bulk (`-M`)": (len(stored), *_timed(in_bulk, runs)),
        "bogofilter, a process for each step": (len(sample), *_timed(one_by_one, 1)),
    }
    count, seconds, _ = timings["bogofilter, in bulk (`-M`)"]
    bulk_rate = count / seconds
    rows = [
        [
            name,
            f"{count / seconds:,.0f}",
            f"{count / seconds / bulk_rate:.0%}",
            f"{seconds:.1f}",
            f"{used:.1f}",
        ]
        for name, (count, seconds, used) in timings.items()
    ]
    headings = ["System", "Messages a second", "Of bulk bogofilter", "Seconds", "Processor seconds"]
    bench.publish("benchmarks.md", "speed", f"{table(headings, rows)}\n\nMeasured on {machine()}.")
