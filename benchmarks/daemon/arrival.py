"""From delivery to moved: one message at a time, a burst, and a burst over a slow link."""

import random
import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing

from benchmarks.bench import Bench, machine, require, table
from benchmarks.daemon.peer import imapfilter, trained_bogofilter
from benchmarks.daemon.rig import HISTORY, Sample, count, mailbox, samples, server, timed
from tests.support.scene import Scene, eventually

_SINGLES = 60
_BURST = 1000
_SLOW_BURSTS = (20, 200)
_ROUND_TRIP = 0.05
_POLL = 0.004

Sorter = Callable[[Scene], AbstractContextManager[object]]


def _percentiles(seconds: Sequence[float]) -> str:
    return f"{statistics.median(seconds):.3f} / {statistics.quantiles(seconds, n=20)[-1]:.3f} s"


def _idle_delay(scene: Scene, mail: Sequence[bytes]) -> list[float]:
    delays = []
    with closing(scene.sign_in()) as watcher:
        watcher.imap.select_folder("INBOX", readonly=True)
        for raw in mail:
            watcher.imap.idle()
            scene.user.deliver(raw)
            delays.append(timed(lambda: watcher.imap.idle_check(10)))
            watcher.imap.idle_done()
    return delays


def _until_moved(scene: Scene, raw: bytes) -> float:
    before = count(scene, "Later")
    scene.user.deliver(raw)
    return timed(lambda: eventually(lambda: count(scene, "Later") > before, pause=_POLL))


def _singles(scene: Scene, mail: Sequence[bytes]) -> list[float]:
    pauses = random.Random(1)
    return [time.sleep(pauses.uniform(0.1, 1)) or _until_moved(scene, raw) for raw in mail]


def _burst(scene: Scene, mail: Sequence[Sample], last: bytes) -> float:
    """Ends with a message that is sure to be moved, and lasts until that one has been."""
    marker = f"burst-{time.time_ns()}"
    imap = scene.user.imap
    imap.select_folder("Later", readonly=True)
    first_new = imap.folder_status("Later", ["UIDNEXT"])[b"UIDNEXT"]
    time.sleep(1)
    scene.drop(
        [*(sample.raw for sample in mail[:-1]), f"Message-ID: <{marker}@example.net>\r\n".encode() + last]
    )

    def arrived() -> bool:
        return bool(imap.noop()[1] and imap.search(["UID", f"{first_new}:*", "HEADER", "Message-ID", marker]))

    return timed(lambda: eventually(arrived, seconds=300, pause=0.02))


def run(bench: Bench) -> None:
    require("bogofilter", "imapfilter")
    mail = samples(bench, "spamassassin")
    history, later_mail = mail[:HISTORY], mail[HISTORY:]
    bogofilter = trained_bogofilter(history)
    # Spam that both have learned, under new identities: the time to a move needs a move.
    spam = [sample.raw for sample in history[::-1] if sample.folder == "Later"]
    sure = [b"Message-ID: <again-%d@example.net>\r\n" % n + raw for n, raw in enumerate(spam[:300])]
    sure = [raw for raw in sure if bogofilter.score(raw) == 1]
    singles, burst = (5, 50) if bench.quick else (_SINGLES, _BURST)

    sorters: dict[str, Sorter] = {
        "mailimmune": Scene.daemon,
        "peer": lambda scene: imapfilter(scene, bogofilter),
    }
    columns: dict[str, list[str]] = {}
    with server() as dovecot:
        with closing(mailbox(dovecot)) as scene:
            floor = _idle_delay(scene, sure[: singles // 3 + 2])
        for name, sorter in sorters.items():
            with closing(mailbox(dovecot, history, name)) as scene:
                scene.configure(daemon={"brake": False})  # the single messages are all spam
                if name == "mailimmune":
                    sure = _moved_by_mailimmune(scene, sure)
                with sorter(scene):
                    column = columns[name] = [_percentiles(_singles(scene, sure[1 : singles + 1]))]
                    bursts = (later_mail[turn * burst :][:burst] for turn in range(3))
                    column.append(
                        f"{statistics.median(_burst(scene, each, sure[0]) for each in bursts):.2f} s"
                    )
                proxy = scene.behind_proxy(_ROUND_TRIP)
                with sorter(scene):
                    for start, size in enumerate(_SLOW_BURSTS):
                        time.sleep(2)
                        trips = proxy.round_trips
                        seconds = _burst(scene, later_mail[3 * burst + 100 * start :][:size], sure[0])
                        column.append(f"{seconds:.1f} s, {proxy.round_trips - trips} round trips")

    labels = [
        f"Delivery to moved, median / p95 (IDLE alone: {_percentiles(floor)})",
        f"A burst of {burst:,}, median of three",
        *(f"A burst of {size}, with 50 ms added to each round trip" for size in _SLOW_BURSTS),
    ]
    rows = [list(row) for row in zip(labels, *columns.values(), strict=True)]
    result = table(["What", "mailimmune", "imapfilter and bogofilter"], rows)
    bench.publish("benchmarks.md", "arrival", f"{result}\n\nMeasured on {machine()}.")


def _moved_by_mailimmune(scene: Scene, mail: list[bytes]) -> list[bytes]:
    scene.sync()
    probes = {raw.replace(b"<again-", b"<probe-", 1): raw for raw in mail}
    scene.drop(probes)
    scene.sync()
    return [probes[raw] for raw in scene.user.holds("Later") if raw in probes]
