"""A mailbox of 100,000 messages in 30 folders, beside one a tenth of the size."""

import re
import shutil
import socket
import statistics
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import count as numbers
from itertools import cycle, islice
from pathlib import Path

import psutil

from benchmarks.bench import Bench, machine, table
from benchmarks.daemon.rig import MEGABYTE, command, idle_cost, mailbox, samples, server, timed
from mailimmune.batches import grouped
from mailimmune.operations.status import gather_status
from mailimmune.paths import database_path, state_dir
from mailimmune.store.database import visit_store
from tests.support.scene import Scene, eventually

_SIZES = (10_000, 100_000)
_TOPICS = 24  # with the inbox, Later, Archive, Junk, Trash and Sent: 30 folders
_SHARES = {"INBOX": 0.3, "Later": 0.1, "Archive": 0.3, "Sent": 0.06}
_SOAK = 10_000
_IDLE_SECONDS = 60


class _Mail:
    """The corpora's mail, repeated under new identities as often as needed."""

    def __init__(self, bench: Bench) -> None:
        interest = grouped(samples(bench, "spamassassin"), lambda sample: sample.folder)
        topics = grouped(
            [*samples(bench, "lists"), *samples(bench, "farmer-d")], lambda sample: sample.folder
        )
        self.topics = sorted(topics, key=lambda folder: -len(topics[folder]))[:_TOPICS]
        pools = {**topics, **interest, "Archive": samples(bench, "lokay-m"), "Sent": samples(bench, "beck-s")}
        self._pools = {folder: cycle(pool) for folder, pool in pools.items()}
        self._numbers = numbers()

    def take(self, folder: str, count: int) -> Iterator[bytes]:
        for sample in islice(self._pools[folder], count):
            yield b"Message-ID: <%d@example.net>\r\n" % next(self._numbers) + sample.raw

    def fill(self, scene: Scene, size: int) -> None:
        shares = _SHARES | dict.fromkeys(self.topics, (1 - sum(_SHARES.values())) / len(self.topics))
        scene.user.create(*shares)
        for folder in shares:
            scene.user.imap.select_folder(folder)  # Dovecot makes its special folders only now
        scene.configure(folders={"topics": self.topics}, daemon={"brake": False})
        for folder, share in shares.items():
            scene.drop(self.take(folder, round(size * share)), folder, read=True, days=2000)


def _bare_fetch(scene: Scene) -> tuple[float, int]:
    """Record a first start, which also builds Dovecot's indexes, and time its commands with no client."""
    proxy = scene.behind_proxy()
    command(scene, "run", "--once")
    scene.configure(imap={"port": scene.server.port})
    shutil.rmtree(state_dir(scene.name))

    def replay() -> None:
        with socket.create_connection((scene.server.host, scene.server.port)) as connection:
            for line in proxy.commands:
                if any(word in line for word in (b" LOGIN ", b" EXAMINE ", b" FETCH ")):
                    connection.sendall(line)
                    tail = b"\n"
                    while b"\n" + line.split()[0] + b" " not in tail:
                        tail = tail[-100:] + connection.recv(1 << 20)

    return timed(replay), proxy.bytes_down


def _first_move(scene: Scene) -> float:
    """Offers keep arriving. Returns when the first is in Later."""

    def count() -> int:
        return int(scene.user.imap.folder_status("Later", ["MESSAGES"])[b"MESSAGES"])

    before = count()
    eventually(lambda: scene.arrives("promotions") and count() > before, pause=0.2)
    return time.perf_counter()


def _is_indexed(scene: Scene) -> bool:
    with visit_store(database_path(scene.name)) as store:
        return all(folder.indexed_from <= 1 for folder in store.folders.by_name().values())


def _until(scene: Scene, field: str, value: int) -> None:
    eventually(lambda: gather_status(scene.name)[field] >= value, seconds=300, pause=0.2)


def _correct(scene: Scene, position: int) -> None:
    imap, made = scene.user.imap, gather_status(scene.name)["corrections"]
    imap.select_folder("Later")
    imap.move([imap.search()[position]], "INBOX")
    _until(scene, "corrections", made + 1)


def _state_size(scene: Scene) -> str:
    return f"{sum(path.stat().st_size for path in state_dir(scene.name).iterdir()) / MEGABYTE:.0f} MB"


def _running(scene: Scene, mail: _Mail, quick: bool) -> dict[str, str]:
    bare, downloaded = _bare_fetch(scene)
    started = time.perf_counter()
    with ThreadPoolExecutor(1) as user, ExitStack() as stack:
        first_move = user.submit(_first_move, scene)
        daemon = stack.enter_context(scene.daemon())
        figures = {"First start: sorting new mail after": f"{first_move.result() - started:.1f} s"}
        figures["First start: the cells are ready after"] = f"{time.perf_counter() - started:.1f} s"
        seen = gather_status(scene.name)["seen"]
        eventually(lambda: _is_indexed(scene), seconds=600, pause=0.5)
        figures["First start: every message indexed after"] = f"{time.perf_counter() - started:.1f} s"
        figures["A bare FETCH of the same bytes"] = f"{bare:.1f} s"
        figures["Downloaded"] = f"{downloaded / MEGABYTE:.0f} MB"
        figures["State"] = _state_size(scene)
        process = psutil.Process(daemon.pid)

        share, written = idle_cost([daemon], 10 if quick else _IDLE_SECONDS)
        figures["Idle: share of a core"] = f"{share:.2%}"
        figures["Idle: written to disk a minute"] = f"{written / 1000:.0f} kB"
        before = process.io_counters().write_bytes
        noticed = [timed(lambda at=position: _correct(scene, at)) for position in (0, 1, -1, -2)]
        figures["Noticing a rescue, slowest of four"] = f"{max(noticed):.1f} s"
        figures["Written for each of those lessons"] = (
            f"{(process.io_counters().write_bytes - before) / 4000:.0f} kB"
        )

        resident, step = [process.memory_info().rss], 20 if quick else _SOAK // 10
        for turn in range(1, 11):
            scene.drop([*mail.take("INBOX", step // 2), *mail.take("Later", step // 4)])
            scene.drop(mail.take(mail.topics[turn], step // 4))
            _until(scene, "seen", seen + turn * step)
            if turn % 3 == 1:
                _correct(scene, -1)
            time.sleep(1)
            resident.append(process.memory_info().rss)
        soak = " / ".join(f"{resident[turn] / MEGABYTE:.0f}" for turn in (0, 2, 6, 10))
        figures[f"Resident after 0 / {2 * step:,} / {6 * step:,} / {10 * step:,} new messages"] = f"{soak} MB"
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{daemon.pid}/status").read_text())[0]
        figures["Resident at the peak"] = f"{int(peak) * 1024 / MEGABYTE:.0f} MB"
        figures["State after those"] = _state_size(scene)
    return figures


def _commands(scene: Scene, scratch: str) -> dict[str, str]:
    def seconds(words: Sequence[str], runs: int) -> str:
        return f"{statistics.median(timed(lambda: command(scene, *words)) for _ in range(runs)):.2f} s"

    quick = [["--help"], ["status"], ["why", "re:"], ["log"], ["undo", "--all", "--dry-run"], ["top"]]
    quick += [["pause"], ["resume"], ["digest"], ["suggest"], ["inspect"]]
    slow = [["report", "-o", f"{scratch}/report.html"], ["doctor"], ["backup", scratch], ["run", "--once"]]
    slow += [
        ["undo", "--all"],
        ["forget", "--topic", scene.settings["folders"]["topics"][1]],
        ["evaluate"],
        ["rebuild"],
    ]
    return {
        f"`{' '.join(word for word in words if word.startswith('--') or word is words[0])}`": seconds(
            words, runs
        )
        for group, runs in ((quick, 7), ([["sweep", "--dry-run"]], 3), (slow, 1))
        for words in group
    }


def run(bench: Bench) -> None:
    mail, sizes = _Mail(bench), [size // 50 for size in _SIZES] if bench.quick else _SIZES
    results: dict[str, list[dict[str, str]]] = {"scale": [], "commands": []}
    for size in sizes:
        with server() as dovecot, closing(mailbox(dovecot)) as scene:
            mail.fill(scene, size)
            results["scale"].append(_running(scene, mail, bench.quick))
            results["commands"].append(_commands(scene, str(bench.scratch)))
    for name, columns in results.items():
        rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
        result = table(["What", *(f"{size:,} messages" for size in sizes)], rows)
        bench.publish("benchmarks.md", name, f"{result}\n\nMeasured on {machine()}.")
