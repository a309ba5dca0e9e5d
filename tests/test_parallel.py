import os
import signal
import subprocess
import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import pytest

from mailimmune.errors import MailimmuneError
from mailimmune.parallel import in_parallel
from tests.support.scene import eventually

SLEEPER = """
import contextlib, functools, multiprocessing, os, time
from mailimmune.parallel import in_parallel

os.cpu_count = lambda: 2
results = in_parallel(functools.partial(contextlib.nullcontext, abs), range(9), 10_000)
next(results)
print(*(child.pid for child in multiprocessing.active_children()), flush=True)
time.sleep(60)
"""


def refuse():
    raise MailimmuneError("It cannot be opened.")


def is_alive(pid):
    try:
        return ") Z" not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


def test_a_failed_setup_gives_its_own_error(spread_work):
    spread_work()
    with pytest.raises(MailimmuneError, match="cannot be opened"):
        list(in_parallel(refuse, range(9), 9))


def test_a_process_that_dies_is_reported(spread_work):
    spread_work()
    with pytest.raises(MailimmuneError, match="free memory"):
        list(in_parallel(partial(nullcontext, signal.raise_signal), [signal.SIGKILL] * 9, 9))


def test_a_killed_command_leaves_no_process_behind():
    with subprocess.Popen([sys.executable, "-c", SLEEPER], stdout=subprocess.PIPE, text=True) as command:
        workers = command.stdout.readline().split()
        assert workers
        assert all(map(is_alive, workers))
        os.kill(command.pid, signal.SIGKILL)
    eventually(lambda: not any(map(is_alive, workers)))
