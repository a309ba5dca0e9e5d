"""What an idle daemon asks of the server."""

import os
import re
from contextlib import closing

import pytest
from imapclient import SEEN

from mailimmune.config.load import load_config
from mailimmune.config.schema import DaemonSettings
from mailimmune.imap.client import connect
from mailimmune.paths import database_path
from mailimmune.store.database import open_store
from mailimmune.sync.learner import Learner
from mailimmune.sync.round import Sync
from tests.support import servers
from tests.support.profiles import PROFILES, Gmail
from tests.support.scene import eventually, letter


@pytest.mark.parametrize("provider", [None, *PROFILES])
def test_a_quiet_minute_with_five_folders_watched_takes_under_ten_commands(untrained, provider, monkeypatch):
    story = provider.story if provider else {}
    later, topic = story.get("later", "Later"), story.get("topic", "Receipts")
    untrained.fill({"INBOX": ("personal",), later: ("promotions",), topic: ("receipts",)}, each=3)
    untrained.configure(folders={"later": later, "topics": [topic]})
    proxy = provider(untrained).proxy if provider else untrained.behind_proxy()
    config, seconds = load_config("home"), DaemonSettings().scan_seconds
    # The wait is played a hundred times as fast. A slow machine can only leave polls out.
    monkeypatch.setattr("mailimmune.imap.client._POLL_SECONDS", 0.15)
    never, unused = os.pipe()
    with open_store(database_path("home")) as store, closing(connect(config)) as mailbox:
        sync = Sync(config, mailbox, Learner(config, store))
        for _ in range(3):
            proxy.commands.clear()
            sync.run()
            mailbox.wait(seconds / 100, never)
    os.close(never)
    os.close(unused)
    commands = [line for line in proxy.commands if line != b"DONE\r\n"]
    assert seconds < 60
    assert len(commands) * 60 / seconds < 10, commands


@pytest.mark.parametrize("server", [{}, servers.NO_CONDSTORE])
def test_a_drag_out_of_the_inbox_needs_no_scan_to_be_noticed(scene_on, server):
    scene = scene_on(**server).trained()
    scene.configure(daemon={"scan_seconds": 120})
    proxy = scene.behind_proxy()
    with scene.daemon():
        eventually(lambda: proxy.sent(b" IDLE"))
        scene.user.move("INBOX", "Later", scene.user.holds("INBOX")[0])
        eventually(lambda: scene.counts() == (0, 1))


def test_any_other_drag_is_noticed_at_the_pace_that_the_config_sets(scene):
    scene.configure(daemon={"scan_seconds": 0.2})
    with scene.daemon():
        scene.user.move("Later", "Receipts", scene.user.holds("Later")[0])
        eventually(lambda: scene.counts() == (0, 1))


@pytest.mark.parametrize("known_as_gmail", [True, False])
def test_a_modseq_that_all_folders_share_opens_no_untouched_folder(untrained, known_as_gmail):
    folders = [f"Project {number}" for number in range(10)]
    untrained.user.create(*folders)
    for folder in folders:
        untrained.user.deliver(letter("Old"), folder, [SEEN])
    gmail = Gmail(untrained.fill())
    if not known_as_gmail:
        gmail.capabilities = gmail.capabilities.replace(" X-GM-EXT-1", "")
    untrained.sync()
    gmail.proxy.commands.clear()
    untrained.set_aside()
    opened = re.findall(rb'(?:EXAMINE|SELECT) "(.*)"', b"".join(gmail.proxy.commands))
    assert set(opened) == {b"INBOX", b"Later"}
