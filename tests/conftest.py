import os
import time
from contextlib import ExitStack, closing

import pytest
from hypothesis import HealthCheck, settings

from mailimmune.demo.dovecot import Dovecot
from tests.support.scene import Scene

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_files(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    # Shared, since WordNet takes seconds to compile.
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    monkeypatch.setenv("XDG_CACHE_HOME", str(shared / "cache"))
    for variable in ("NOTIFY_SOCKET", "CREDENTIALS_DIRECTORY", "NO_COLOR"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:")  # keeps notifications off the desktop


@pytest.fixture(scope="session")
def dovecot_with():
    """One server for each set of options, shared by all tests. Each test has its own user."""
    with ExitStack() as stack:
        servers = {}

        def server(**options):
            key = tuple(sorted(options.items()))
            if key not in servers:
                servers[key] = stack.enter_context(Dovecot(**options))
            return servers[key]

        yield server


@pytest.fixture
def scene_on(dovecot_with):
    with ExitStack() as stack:

        def scene(password="secret", name="home", **options):
            made = Scene(
                dovecot_with(**options), prefix=options.get("prefix", ""), password=password, name=name
            )
            return stack.enter_context(closing(made))

        yield scene


@pytest.fixture
def untrained(scene_on):
    return scene_on()


@pytest.fixture
def scene(untrained):
    """mailimmune has learned from a filled mailbox."""
    return untrained.trained()


@pytest.fixture
def time_passes(time_machine):
    return lambda seconds: time_machine.move_to(time.time() + seconds)


@pytest.fixture
def spread_work(monkeypatch):
    """From then on, even a little mail goes to two other processes."""

    def spread():
        monkeypatch.setattr("mailimmune.parallel.MESSAGES_A_PROCESS", 1)
        monkeypatch.setattr("os.cpu_count", lambda: 2)

    return spread
