"""Twenty mailboxes at once."""

import statistics
from contextlib import ExitStack, closing

import psutil

from benchmarks.bench import Bench, table
from benchmarks.daemon.rig import HISTORY, MEGABYTE, idle_cost, mailbox, samples, server, timed
from mailimmune.batches import grouped
from mailimmune.operations.status import gather_status
from tests.support.scene import eventually

_MAILBOXES = 20
_NEW = 100


def run(bench: Bench) -> None:
    mail = samples(bench, "spamassassin")
    with server() as dovecot, ExitStack() as stack:
        names = (f"box{number}" for number in range(2 if bench.quick else _MAILBOXES))
        scenes = [stack.enter_context(closing(mailbox(dovecot, name=name))) for name in names]
        for scene in scenes:
            for folder, group in grouped(mail[:HISTORY], lambda sample: sample.folder).items():
                scene.drop((sample.raw for sample in group), folder, read=True, days=300)
        daemons = [stack.enter_context(scene.daemon()) for scene in scenes]

        def deliver_to_all() -> None:
            for scene in scenes:
                scene.drop(sample.raw for sample in mail[HISTORY : HISTORY + _NEW])
            for scene in scenes:
                eventually(lambda name=scene.name: gather_status(name)["seen"] == _NEW)

        seconds = timed(deliver_to_all)
        share, _ = idle_cost(daemons, 5 if bench.quick else 60)
        memory = [psutil.Process(daemon.pid).memory_full_info() for daemon in daemons]
    rows = [
        ["Resident memory, each", f"{statistics.mean(each.rss for each in memory) / MEGABYTE:.0f} MB"],
        [
            "The same, with shared pages split among them",
            f"{statistics.mean(each.pss for each in memory) / MEGABYTE:.0f} MB",
        ],
        ["Idle share of a core, each", f"{share:.2%}"],
        [f"{_NEW} new messages in every mailbox, all sorted after", f"{seconds:.1f} s"],
    ]
    bench.publish("benchmarks.md", "crowd", table([f"{len(scenes)} daemons", "Result"], rows))
