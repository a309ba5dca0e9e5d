"""A throwaway mailbox, with the real daemon watching it and a second connection for its user."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from mailimmune.config.load import load_config
from mailimmune.config.sample import commented_config
from mailimmune.config.schema import Config
from mailimmune.daemon.loop import Loop
from mailimmune.daemon.monitor import Monitor
from mailimmune.daemon.process import open_loop
from mailimmune.demo.dovecot import Dovecot, find_dovecot
from mailimmune.imap.client import connect
from mailimmune.imap.mailbox import Mailbox
from mailimmune.imap.memory import MemoryMailbox
from mailimmune.operations.answers import answer_requests
from mailimmune.paths import config_path, write_private
from mailimmune.sync.history import no_progress

NAME = "demo"


@dataclass
class Stage:
    server: str
    user: Mailbox
    config: Config
    connect: Callable[[Config], Mailbox]

    @contextmanager
    def daemon(self) -> Iterator[Future[None]]:
        """On a thread, so that it can share a mailbox in memory."""
        loops: list[Loop] = []
        started = threading.Event()

        def run() -> None:
            monitor = Monitor(NAME, once=False, keep_record=True)
            with open_loop(self.config, answer_requests, monitor, no_progress, connect=self.connect) as loop:
                loops.append(loop)
                started.set()
                loop.run_forever()

        with ThreadPoolExecutor() as pool:
            running = pool.submit(run)
            running.add_done_callback(lambda _: started.set())
            try:
                yield running
            finally:
                started.wait()
                if not running.done():
                    loops[0].stop()


@contextmanager
def set_stage(in_memory: bool) -> Iterator[Stage]:
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mailimmune-demo-")))
        os.environ |= {f"XDG_{kind}_HOME": str(home / kind.lower()) for kind in ("CONFIG", "STATE")}
        dovecot = None if in_memory or not find_dovecot() else stack.enter_context(Dovecot(tls=False))
        imap = {"host": Dovecot.host, "security": "none", "user": NAME, "password_command": "echo demo"}
        port = {"port": dovecot.port} if dovecot else {}
        text = commented_config({"imap": {**imap, **port}, "daemon": {"scan_seconds": 1}})
        write_private(config_path(NAME), text)
        config = load_config(NAME)
        if dovecot:
            dovecot.add_user(NAME, "demo")
            user = stack.enter_context(closing(connect(config)))
            yield Stage(f"a private Dovecot on {dovecot.host}:{dovecot.port}", user, config, connect)
        else:
            mailbox = MemoryMailbox()
            yield Stage("the embedded in-memory mailbox", mailbox, config, lambda _: mailbox)
