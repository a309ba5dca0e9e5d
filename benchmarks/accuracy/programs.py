"""Debian's bogofilter and ifile with their default settings, one process for each step."""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.accuracy.mailboxes import Letter
from benchmarks.accuracy.systems import best_of
from mailimmune.evaluation.metrics import Outcome
from mailimmune.policy.lessons import INBOX, LATER

SPAM_CUTOFF = 0.99  # bogofilter's default
VERDICTS = (0, 1, 2)  # its exit codes for spam, ham and unsure
# Their databases are kept off the disk, since `evaluate` waits for none either.
IN_MEMORY = "/dev/shm" if Path("/dev/shm").is_dir() else None


def _run(command: list[str], message: bytes, fine: Sequence[int] = (0,)) -> str:
    finished = subprocess.run(command, input=message, capture_output=True, check=False)
    if finished.returncode not in fine:
        raise RuntimeError(f"{command} failed: {finished.stderr.decode(errors='replace')}")
    return finished.stdout.decode()


class Bogofilter:
    def __init__(self, folders: Sequence[str] = ()) -> None:
        self._home = tempfile.TemporaryDirectory(dir=IN_MEMORY)
        self.command = ["bogofilter", "-C", "-d", self._home.name]
        _run([*self.command, "-n"], b"")  # creates the word list

    def score(self, message: bytes) -> float:
        return float(_run([*self.command, "-TT"], message, fine=VERDICTS))

    def train(self, message: bytes, folder: str) -> None:
        _run([*self.command, "-s" if folder == LATER else "-n"], message)

    def in_bulk(self, step: str, mbox: Path) -> None:
        _run([*self.command, "-M", step, "-I", str(mbox)], b"", fine=VERDICTS)

    def guess(self, letter: Letter) -> Outcome:
        score = self.score(letter.raw())
        return Outcome(
            letter.folder, LATER if score > 0.5 else INBOX, score, LATER if score >= SPAM_CUTOFF else None
        )

    def learn(self, letter: Letter, folder: str) -> None:
        self.train(letter.raw(), folder)


class Ifile:
    def __init__(self, folders: Sequence[str]) -> None:
        self._home = tempfile.TemporaryDirectory(dir=IN_MEMORY)
        self._command = ["ifile", "-b", f"{self._home.name}/idata"]
        self._folders = list(folders)  # ifile is given their numbers, since it splits names at spaces
        self._trained = False

    def guess(self, letter: Letter) -> Outcome:
        lines = _run([*self._command, "-q"], letter.raw()).splitlines() if self._trained else []
        ratings = (line.split() for line in lines if line[:1].isdigit())
        return best_of(letter, {self._folders[int(number)]: float(rating) for number, rating in ratings})

    def learn(self, letter: Letter, folder: str) -> None:
        _run([*self._command, "-i", str(self._folders.index(folder))], letter.raw())
        self._trained = True
