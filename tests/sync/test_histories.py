"""Generated histories of deliveries, user moves, refusals, cut connections, wrong clocks and restarts."""

import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from mailimmune.config.load import parse_config
from mailimmune.durations import DAY
from mailimmune.errors import UnreachableError
from mailimmune.imap.mailbox import Abilities, TryLaterError
from mailimmune.imap.memory import MemoryMailbox, StoredMessage
from mailimmune.mail.parse import parse_headers
from mailimmune.policy.feedback import BY_HAND
from mailimmune.policy.flags import Flags
from mailimmune.store.database import scratch_store
from mailimmune.sync.learner import Learner
from mailimmune.sync.round import Sync
from tests.support.scene import letter

FOLDERS = ["INBOX", "Later", "Receipts", "Archive", "Trash", "Junk"]
FLAGS = [Flags.NONE, Flags.NONE, Flags.SEEN, Flags.ANSWERED, Flags.FLAGGED]
# Whether the mail is wanted, and its topic.
FIRM_LESSONS = {
    ("INBOX", "Later"): (False, None),
    ("INBOX", "Receipts"): (True, "Receipts"),
    ("Later", "INBOX"): (True, None),
    ("Later", "Receipts"): (True, "Receipts"),
    ("Receipts", "INBOX"): (True, "INBOX"),
}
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
    """A connection that fails just before, or just after, one of its calls."""

    def __init__(self, mailbox):
        self.mailbox, self.fuse, self.is_refusal = mailbox, None, False
        self.abilities = mailbox.abilities

    def __getattr__(self, name):
        def call(*arguments):
            self._burn()
            result = getattr(self.mailbox, name)(*arguments)
            if not self.is_refusal:
                self._burn()
            return result

        return call

    def _burn(self):
        if self.fuse is not None:
            self.fuse -= 1
            if self.fuse < 0 and self.is_refusal:
                self.fuse = None
                raise TryLaterError("Not now.")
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
        self.expected, self.moves, self.unseen, self.may_stay = {}, defaultdict(list), set(), set()
        self.is_muddled, self.clock_error = False, 0
        self.restart()
        self.sync(None)

    @rule()
    def restart(self):
        self.config = parse_config("home", CONFIG, Path("home.toml"))
        self.learner = Learner(self.config, self.store)
        self.rounds = None

    @rule(days=st.sampled_from([0, 3, -3, 365]))
    def set_the_clock(self, days):
        self.clock_error = days * DAY

    @rule(
        sender=st.sampled_from(FOLDERS[:3]),
        folder=st.sampled_from(["INBOX", "INBOX", "INBOX", "Junk"]),
        flags=st.sampled_from(FLAGS),
    )
    def deliver(self, sender, folder, flags):
        number = len(self.expected)
        raw = letter(f"Number {number}", sender=f"{sender}@example.net", Message_ID=f"<{number}@example.net>")
        self.mailbox.stored[folder].add(StoredMessage(lambda: raw, time.time(), flags))
        is_held = flags is Flags.FLAGGED
        self.expected[raw] = sender if folder == "INBOX" and not is_held else folder
        self.unseen.add(raw)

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
        raw = message.read()
        doubled = sum(other.read() == raw for _, _, other in visible) > 1
        if source == destination or (doubled and raw in self.moves):
            return
        # Once unseen mail has passed through a folder, the server may not show which message it was.
        self.is_muddled |= raw in self.unseen and (source != "INBOX" or doubled)
        self.mailbox.stored[destination].add(message)
        if late_expunge:
            self.mailbox.stored[source].set_flags(uid, message.flags | Flags.DELETED)
        else:
            self.mailbox.stored[source].pop(uid)
        self.expected[raw] = destination
        self.moves[raw].append((source, destination, doubled or raw in self.unseen))

    @rule(fail_after=st.none() | st.integers(0, 45), is_refusal=st.booleans())
    def sync(self, fail_after, is_refusal=False):
        self.connection.fuse, self.connection.is_refusal = fail_after, is_refusal
        if self.is_muddled:
            self.may_stay |= self.unseen - self.moves.keys()
        try:
            self.rounds = self.rounds or Sync(self.config, self.connection, self.learner, self.clock)
            self.rounds.run()
        except (UnreachableError, TryLaterError):
            self.rounds = None
        if fail_after is None:
            self.unseen, self.is_muddled = set(), False
        assert {message.read() for _, _, message in self.visible()} == self.expected.keys(), "lost"

    def clock(self):
        return time.time() + self.clock_error

    def check_lessons(self):
        for raw in self.expected:
            [message] = self.store.messages.by_fingerprint([parse_headers(raw).envelope.fingerprint]).values()
            moves, lesson = self.moves.get(raw, []), message.lesson
            firm = (lesson.wanted, lesson.topic) if lesson and lesson.evidence in BY_HAND else None
            if not moves:
                assert firm is None, "learned from no move of the user's"
            elif len(moves) == 1 and moves[0][:2] in FIRM_LESSONS:
                source, destination, may_be_hidden = moves[0]
                assert firm == FIRM_LESSONS[source, destination] or (may_be_hidden and firm is None)

    def teardown(self):
        with self.stack:
            self.rounds = None
            self.sync(None)
            found = Counter((message.read(), name) for name, _, message in self.visible())
            self.expected |= {
                raw: "INBOX" for raw in self.may_stay - self.moves.keys() if (raw, "INBOX") in found
            }
            assert found == Counter(self.expected.items()), "doubled, or moved against the user"
            corrections, model = self.store.tallies.total().corrections, self.store.learned.load()
            assert corrections <= sum(map(len, self.moves.values()))
            self.check_lessons()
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
        settings=settings(max_examples=40, stateful_step_count=30, phases=[Phase.generate]),
    )
