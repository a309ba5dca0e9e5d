"""The daemon as a real process."""

import os
import socket
from contextlib import suppress

import pytest

from mailimmune.durations import HOUR, MINUTE
from mailimmune.paths import config_path
from tests.support import servers
from tests.support.proxy import CutError
from tests.support.scene import eventually


def is_sorted(scene):
    offer = scene.arrives("promotions")
    return eventually(lambda: scene.user.where(offer) == ["Later"]) and offer


@pytest.mark.parametrize("server", [{}, servers.NO_IDLE], ids=["IDLE", "polling"])
def test_it_sorts_on_arrival_learns_from_a_rescue_and_stops_cleanly(scene_on, server):
    scene = scene_on(**server).fill()
    scene.configure(daemon={"scan_seconds": 0.3})
    with scene.daemon() as process:
        offer = is_sorted(scene)
        scene.user.move("Later", "INBOX", offer)
        eventually(lambda: scene.counts() == (1, 1))
        assert scene.status()["running"]
    assert process.returncode == 0


def test_idle_alone_brings_new_mail_and_commands_are_answered(scene):
    scene.configure(daemon={"scan_seconds": 120})
    with scene.daemon():
        offer = is_sorted(scene)
        eventually(lambda: scene.counts() == (1, 0))
        scene.cli("undo", "--since", "1h")
        assert scene.user.where(offer) == ["INBOX"]
        scene.cli("pause")
        held = scene.arrives("promotions")
        eventually(lambda: scene.status()["held"] == 1)
        scene.cli("resume")
        eventually(lambda: scene.user.where(held) == ["Later"])


def test_a_second_daemon_is_refused_even_under_another_name(scene):
    config_path("again").write_text(config_path("home").read_text())
    with scene.daemon():
        assert "already running for home" in scene.sync(expect=75)
        assert scene.status()["healthy"]
        scene.name = "again"
        assert "under another name" in scene.sync(expect=75)


@pytest.mark.parametrize("mishap", ["cut", "stall"])
def test_a_dead_connection_is_noticed_and_replaced(scene, mishap):
    proxy = scene.behind_proxy()
    scene.configure(imap={"timeout_seconds": 2}, daemon={"scan_seconds": 0.3})
    with scene.daemon():
        getattr(proxy, mishap)()
        is_sorted(scene)
    assert "Trying again" in scene.log.read_text()


def test_while_the_server_is_away_it_backs_off_and_is_not_healthy(scene):
    def hang_up(line):
        raise CutError

    proxy = scene.behind_proxy()
    with scene.daemon():
        proxy.on_reply = hang_up
        proxy.cut()
        eventually(lambda: "again in 2 seconds" in scene.log.read_text())
        assert not scene.status()["healthy"]
        assert "Paused" in scene.cli("pause")
        assert proxy.connections <= 4
        proxy.on_reply = lambda line: line
        eventually(lambda: scene.status()["healthy"])


def test_sigterm_ends_a_wait_for_a_silent_server(scene):
    proxy = scene.behind_proxy()
    with scene.daemon() as process:
        proxy.stall()
    assert process.returncode == 0


def test_systemd_is_told_and_the_watchdog_starves_while_the_loop_is_stuck(scene):
    proxy = scene.behind_proxy()
    address = f"mailimmune-test-{scene.login}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("\0" + address)
        systemd.settimeout(1.5)
        process = scene.start(env={**os.environ, "NOTIFY_SOCKET": f"@{address}", "WATCHDOG_USEC": "300000"})
        told = []

        def listen():
            with suppress(TimeoutError):
                told.append(systemd.recv(1000))
                return True
            return False

        try:
            eventually(
                lambda: listen() and b"STATUS=Watching the inbox" in told and told[-3:] == [b"WATCHDOG=1"] * 3
            )
            proxy.stall()
            eventually(lambda: not listen())
        finally:
            process.kill()
            process.wait()
    assert told[0] == b"READY=1"


def test_an_old_sync_is_not_healthy(scene, time_passes):
    time_passes(2 * HOUR)
    assert "last sync was" in scene.cli("status", expect=1)


def test_a_lasting_failure_reaches_the_user_once(scene, tmp_path, time_passes):
    scene.configure(daemon={"notify_command": f"cat >> {tmp_path}/told"})
    scene.behind_proxy().close()
    scene.sync(expect=69)
    assert not (tmp_path / "told").exists()
    time_passes(31 * MINUTE)
    scene.sync(expect=69)
    scene.sync(expect=69)
    assert (tmp_path / "told").read_text().count("is not sorting home") == 1


def test_a_quiet_scan_only_asks_for_counts(scene_on):
    scene = scene_on(**servers.NO_CONDSTORE).trained()
    proxy = scene.behind_proxy()
    scene.configure(daemon={"scan_seconds": 0.1})
    with scene.daemon():
        eventually(lambda: len(proxy.sent(b"IDLE")) > 1)
        proxy.commands.clear()
        eventually(lambda: len(proxy.sent(b"IDLE")) > 3)
    assert {line.split()[-1 if line.startswith(b"DONE") else 1] for line in proxy.commands} == {
        b"IDLE",
        b"DONE",
        b"STATUS",
        b"EXAMINE",
        b"UID",
    }
    assert proxy.sent(b" UID ") == proxy.sent(b" UID SEARCH UNSEEN")
