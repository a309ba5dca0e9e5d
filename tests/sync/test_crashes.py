"""kill -9 at every step of a move and of a lesson."""

import shutil
import subprocess
from itertools import count

import pytest

from mailimmune.paths import database_path, state_dir
from mailimmune.store.controls import Fact
from mailimmune.store.database import open_store
from mailimmune.store.records import key_of
from tests.support import servers
from tests.support.crashes import sync_and_die_at
from tests.support.scene import Scene

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def twin_of(scene):
    """Another user with the same mailbox, UIDs and all, and the same state."""
    twin = Scene(scene.server, name="twin")
    source, target = scene.server.maildir(scene.login), scene.server.maildir(twin.login)
    twin.user.close()
    shutil.rmtree(target)
    subprocess.run(["cp", "-a", source, target], check=True)
    shutil.rmtree(state_dir("twin"), ignore_errors=True)
    shutil.copytree(state_dir("home"), state_dir("twin"), ignore=shutil.ignore_patterns("wake"))
    with open_store(database_path("twin")) as store, store.transaction():
        store.facts[Fact.ACCOUNT] = key_of(f"{twin.login}@127.0.0.1")
    twin.configure(folders=scene.settings["folders"])
    twin.user = twin.sign_in()
    return twin


@pytest.mark.parametrize("server", [{}, servers.NO_MOVE], ids=["MOVE", "COPY"])
def test_after_a_kill_at_any_step_the_mailbox_and_the_model_are_as_without_it(scene_on, server):
    scene = scene_on(**server).trained()
    scene.user.move("Later", "INBOX", scene.set_aside())
    for kind in ("promotions", "promotions", "receipts", "personal"):
        scene.arrives(kind)

    endings = []
    for step in count():
        twin = twin_of(scene)
        died = sync_and_die_at("twin", step)
        twin.sync()
        endings.append((twin.user.everything(), twin.model(), twin.counts()))
        twin.close()
        if not died:
            break
    assert len(endings) > 8
    assert endings[-1][2][0] >= 3
    assert [step for step, ending in enumerate(endings) if ending != endings[-1]] == []
