"""Generated histories of deliveries, user moves, cut connections and restarts."""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from mailimmune.config.load import parse_config
from mailimmune.errors import UnreachableError
from mailimmune.imap.mailbox import Abilities
from mailimmune.imap.memory import MemoryMailbox
from mailimmune.policy.flags import Flags
from mailimmune.store.database import scratch_store
from mailimmune.sync.learner import Learner
from mailimmune.sync.round import Sync
from tests.support.scene import letter

FOLDERS = ["INBOX", "Later", "Receipts", "Archive", "Trash"]
# Rules make every move certain, whatever the generated user teaches.
CONFIG = """
imap = { host = "localhost", user = "me" }
folders = { topics = ["Receipts"] }
rules = [
    { sender = "Later@example.net", folder = "Later" },
    { sender = "Receipts@example.net", folder = "Receipts" },
    { sender = "INBOX@example.net", keep = true },
]
"""


class Flaky:
    """A connection that is cut just before, or just after, one of its calls."""

    def __init__(self, mailbox):
        self.mailbox, self.fuse = mailbox, None
        self.abilities = mailbox.abilities

    def __getattr__(self, name):
        def call(*arguments):
            self._burn()
            result = getattr(self.mailbox, name)(*arguments)
            self._burn()
            return result

        return call

    def _burn(self):
        if self.fuse is not None:
            self.fuse -= 1
            if self.fuse < 0:
                raise UnreachableError("Cut.")


class History(RuleBasedStateMachine):
    abilities = Abilities()

    @initialize()
    def start(self):
        self.mailbox = MemoryMailbox(self.abilities)
        for folder in FOLDERS[1:]:
            self.mailbox.create(folder)
        self.stack = ExitStack()
        self.store = self.stack.enter_context(scratch_store())
        self.connection = Flaky(self.mailbox)
        self.expected, self.placed_by_user, self.read = {}, set(), set()
        self.user_moves = 0
        self.restart()
        self.sync(None)

    @rule()
    def restart(self):
        self.config = parse_config("home", CONFIG, Path("home.toml"))
        self.learner = Learner(self.config, self.store)
        self.rounds = None

    @rule(destination=st.sampled_from(FOLDERS[:3]))
    def deliver(self, destination):
        number = len(self.expected)
        raw = letter(
            f"Number {number}", sender=f"{destination}@example.net", Message_ID=f"<{number}@example.net>"
        )
        self.mailbox.append("INBOX", raw)
        self.expected[raw] = destination

    def visible(self):
        return [
            (name, uid, message)
            for name, folder in self.mailbox.stored.items()
            for uid, message in folder.messages.items()
            if Flags.DELETED not in message.flags
        ]

    @precondition(lambda self: self.expected)
    @rule(choice=st.integers(0, 50), destination=st.sampled_from(FOLDERS), late_expunge=st.booleans())
    def user_moves_a_message(self, choice, destination, late_expunge):
        visible = self.visible()
        source, uid, message = visible[choice % len(visible)]
        doubled = sum(other.read() == message.read() for _, _, other in visible) > 1
        # Mail that was back in the inbox before it was ever seen cannot be told from new mail.
        unknown = not self.store.messages.find(f"{list(self.expected).index(message.read())}@example.net")
        if (
            source == destination
            or (unknown and destination == "INBOX")
            or (doubled and message.read() in self.placed_by_user)
        ):
            return
        self.mailbox.stored[destination].add(message)
        if late_expunge:
            self.mailbox.stored[source].set_flags(uid, message.flags | Flags.DELETED)
        else:
            self.mailbox.stored[source].pop(uid)
        self.expected[message.read()] = destination
        self.placed_by_user.add(message.read())
        self.user_moves += 1

    @rule(cut_after=st.none() | st.integers(0, 45))
    def sync(self, cut_after):
        self.connection.fuse = cut_after
        try:
            self.rounds = self.rounds or Sync(self.config, self.connection, self.learner)
            self.rounds.run()
        except UnreachableError:
            self.rounds = None
        assert {message.read() for _, _, message in self.visible()} == self.expected.keys(), "lost"

    def teardown(self):
        with self.stack:
            self.rounds = None
            self.sync(None)
            found = Counter((message.read(), name) for name, _, message in self.visible())
            assert found == Counter(self.expected.items()), "doubled, or moved against the user"
            corrections, model = self.store.tallies.total().corrections, self.store.learned.load()
            assert corrections <= self.user_moves
            assert not self.store.journal.pending()
            self.restart()
            self.sync(None)
            assert (self.store.tallies.total().corrections, self.store.learned.load()) == (corrections, model)


@pytest.mark.parametrize(
    "abilities", [Abilities(), Abilities(move=False, condstore=False)], ids=["MOVE", "COPY"]
)
def test_nothing_is_lost_doubled_learned_twice_or_moved_against_the_user(abilities):
    machine = type("History", (History,), {"abilities": abilities})
    run_state_machine_as_test(
        machine,
        settings=settings(max_examples=40, stateful_step_count=30),
    )
