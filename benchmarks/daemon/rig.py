"""A server, mailboxes of real mail on it, and stopwatches."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import psutil
from imapclient import SEEN

from benchmarks.bench import PRODUCT, Bench
from mailimmune.demo.dovecot import Dovecot
from mailimmune.evaluation.sources import stored_mail
from tests.support.scene import Scene

MEGABYTE = 1e6
HISTORY = 2000  # of spamassassin's messages, in their folders before the daemon starts


@dataclass(frozen=True)
class Sample:
    folder: str
    raw: bytes
    arrived: float


def samples(bench: Bench, corpus: str) -> list[Sample]:
    return [
        Sample(stored.folder, re.sub(rb"\r?\n", b"\r\n", stored.read(stored.size)), stored.arrived or 0)
        for stored in stored_mail(bench.corpus(corpus))
    ]


@contextmanager
def server(**options: str) -> Iterator[Dovecot]:
    with tempfile.TemporaryDirectory() as home, Dovecot(tls=False, **options) as dovecot:
        os.environ |= {"XDG_CONFIG_HOME": f"{home}/config", "XDG_STATE_HOME": f"{home}/state"}
        yield dovecot


def mailbox(dovecot: Dovecot, history: Sequence[Sample] = (), name: str = "home") -> Scene:
    scene = Scene(dovecot, name=name)
    scene.program = (str(PRODUCT),)
    scene.user.create("Later")
    for sample in history:
        scene.user.deliver(sample.raw, sample.folder, [SEEN], age=time.time() - sample.arrived)
    return scene


def count(scene: Scene, folder: str) -> int:
    scene.user.imap.noop()  # STATUS of the selected folder would be stale
    return scene.user.imap.folder_status(folder, ["MESSAGES"])[b"MESSAGES"]


def timed(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def command(scene: Scene, name: str, *arguments: str) -> None:
    words = [name] if name.startswith("-") else [name, scene.name]
    subprocess.run([*scene.program, *words, *arguments], check=True, capture_output=True)


def idle_cost(processes: Sequence[subprocess.Popen[bytes]], seconds: float) -> tuple[float, float]:
    """The mean share of a core, and bytes written to disk a minute."""

    def used() -> tuple[float, int]:
        each = [psutil.Process(process.pid) for process in processes]
        return sum(sum(p.cpu_times()[:2]) for p in each), sum(p.io_counters().write_bytes for p in each)

    cpu, written = used()
    time.sleep(seconds)
    cpu_after, written_after = used()
    return (cpu_after - cpu) / seconds / len(processes), (written_after - written) / seconds * 60 / len(
        processes
    )
