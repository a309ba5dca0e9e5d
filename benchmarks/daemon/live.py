"""Real mail arrives at the running daemon, while a second client corrects its mistakes."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing

from benchmarks.bench import Bench, table
from benchmarks.daemon.rig import HISTORY, Sample, command, count, mailbox, samples, server
from mailimmune.operations.status import gather_status
from tests.support.scene import Scene, eventually

DELIVERED = 500


def _until_sorted(scene: Scene, seen: int, corrections: int) -> None:
    def done() -> bool:
        status = gather_status(scene.name)
        moving = any(decision["outcome"] == "moving" for decision in status["recent"])
        return (status["seen"], status["corrections"]) == (seen, corrections) and not moving

    eventually(done)


def _sweep(history: Sequence[Sample]) -> list[list[str]]:
    """Every third unwanted message has been left unread in the inbox."""
    left = [sample for sample in history if sample.folder == "Later"][::3]
    wanted = [sample for sample in history if sample.folder == "INBOX"]
    with server() as dovecot, closing(mailbox(dovecot, [s for s in history if s not in left])) as scene:
        for sample in left:
            scene.user.deliver(sample.raw, age=time.time() - sample.arrived)
        command(scene, "run", "--once")
        command(scene, "sweep", "--yes")
        inbox = set(scene.user.holds("INBOX"))
    return [
        [f"`sweep`: {name} mail moved", _share(sum(sample.raw not in inbox for sample in some), len(some))]
        for name, some in (("unwanted", left), ("wanted", wanted))
    ]


def _share(moved: int, total: int) -> str:
    return f"{moved} of {total} ({moved / max(total, 1):.1%})"


def run(bench: Bench) -> None:
    mail = samples(bench, "spamassassin")
    history, new = mail[:HISTORY], mail[HISTORY : HISTORY + (20 if bench.quick else DELIVERED)]
    outcomes: Counter[tuple[str, str]] = Counter()
    with server() as dovecot, closing(mailbox(dovecot, history)) as scene:
        scene.configure(daemon={"scan_seconds": 0.1})
        imap, expected, corrections = scene.user.imap, scene.user.everything(), 0
        with scene.daemon():
            for seen, sample in enumerate(new, 1):
                in_later = count(scene, "Later")
                scene.user.deliver(sample.raw)
                _until_sorted(scene, seen, corrections)
                landed = "Later" if count(scene, "Later") > in_later else "INBOX"
                outcomes[sample.folder, landed] += 1
                expected[sample.folder, sample.raw, frozenset()] += 1
                if landed != sample.folder:
                    imap.select_folder(landed)
                    imap.move([max(imap.search())], sample.folder)
                    corrections += 1
                    _until_sorted(scene, seen, corrections)
        found, status = scene.user.everything(), gather_status(scene.name)

    def share(folder: str) -> str:
        return _share(outcomes[folder, "Later"], outcomes[folder, "Later"] + outcomes[folder, "INBOX"])

    moves = outcomes["Later", "Later"] + outcomes["INBOX", "Later"]
    rows = [
        ["`Later` mail moved", share("Later")],
        ["Wanted mail moved", share("INBOX")],
        [
            "Messages lost, doubled or with a flag changed",
            str((found - expected).total() + (expected - found).total()),
        ],
        ["Moves: seen by the client / counted by `status`", f"{moves} / {status['moved']}"],
        ["Corrections: made / counted by `status`", f"{corrections} / {status['corrections']}"],
        *_sweep(history),
    ]
    bench.publish("benchmarks.md", "live", table(["What", "Result"], rows))
