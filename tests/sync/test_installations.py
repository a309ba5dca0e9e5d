"""Only one installation sorts a mailbox."""

from collections import Counter
from contextlib import contextmanager

import pytest

from mailimmune.demo.letters import senders
from mailimmune.paths import state_dir
from tests.support import servers
from tests.support.scene import copy_state, eventually


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    @contextmanager
    def other_machine():
        with monkeypatch.context() as patch:
            patch.setenv("XDG_STATE_HOME", str(tmp_path / "other" / "state"))
            yield

    return other_machine


def test_the_newest_wins_and_the_other_stands_by_until_it_is_resumed(scene, elsewhere):
    with elsewhere():
        scene.sync()
    offer = scene.arrives("promotions")
    assert "standing by" in scene.sync()
    assert scene.user.where(offer) == ["INBOX"]
    assert "standing by" in scene.cli("status", expect=None)
    assert not scene.status()["healthy"]
    with elsewhere():
        scene.sync()
    assert scene.user.where(offer) == ["Later"]

    scene.cli("resume")
    scene.sync()
    scene.set_aside()
    assert scene.counts() == (1, 0), "the other's move is no lesson"
    with elsewhere():
        assert "standing by" in scene.sync()


@pytest.mark.parametrize("server", [{}, servers.NO_MOVE], ids=["MOVE", "COPY"])
def test_two_daemons_double_nothing_and_learn_nothing_from_each_other(scene_on, server, elsewhere):
    scene = scene_on(**server).trained()
    with scene.daemon(), elsewhere():
        with scene.daemon():
            offers = [scene.arrives("promotions") for _ in range(30)]
            eventually(lambda: scene.counts()[0] == 30)
        assert scene.counts() == (30, 0)
    assert Counter(folder for raw in offers for folder in scene.user.where(raw)) == {"Later": 30}
    assert scene.counts() == (0, 0)


def test_a_move_to_another_machine_is_one_step(scene, elsewhere):
    offer, old = scene.arrives("promotions", senders("promotions")[0]), state_dir("home")
    scene.sync()
    with elsewhere():
        copy_state(old, state_dir("home"))
        scene.user.move("Later", "INBOX", offer)
        new = scene.arrives("promotions", senders("promotions")[1])
        scene.sync()
        assert (scene.user.where(new), scene.counts()) == (["Later"], (2, 1))


def test_the_claim_is_out_of_the_users_way(scene):
    [claim] = [name for name in scene.user.folders() if "mailimmune" in name]
    assert claim not in [name for _, _, name in scene.user.imap.list_sub_folders()]
    assert not scene.user.holds(claim)


def test_a_preview_takes_nothing_over(scene, elsewhere):
    with elsewhere():
        scene.sync("--dry-run")
    scene.set_aside()
