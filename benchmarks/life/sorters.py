"""What sorts a simulated person's mail: the daemon's own round, bogofilter, or one rule."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from benchmarks.accuracy.mailboxes import lexicon
from benchmarks.accuracy.programs import SPAM_CUTOFF, Bogofilter
from benchmarks.life.generator import USER_ADDRESS, Delivery
from benchmarks.life.people import TOPICS
from mailimmune.config.schema import Config
from mailimmune.evaluation.simulation import Letter, Simulation, simulation
from mailimmune.mail.parse import parse_headers
from mailimmune.policy.flags import Flags
from mailimmune.policy.lessons import INBOX, LATER


class Ours:
    def __init__(self, mailbox: Simulation) -> None:
        self.mailbox = mailbox
        self.letter = cache(_letter)

    def deliver(self, mail: Delivery) -> None:
        self.mailbox.deliver(self.letter(mail), mail.arrived, "Sent" if mail.sent else INBOX)

    def sort(self, now: float) -> None:
        self.mailbox.now = now
        self.mailbox.sync()

    def folder_of(self, mail: Delivery) -> str:
        return self.mailbox.folder_of(self.letter(mail))

    def read(self, mail: Delivery) -> None:
        self.mailbox.mark(self.letter(mail), Flags.SEEN)

    def drag(self, mail: Delivery, folder: str) -> None:
        self.mailbox.drag(self.letter(mail), folder)


def _letter(mail: Delivery) -> Letter:
    return lambda: mail.raw


@contextmanager
def ours(habit: str) -> Iterator[Ours]:
    settings = {"name": "life", "imap": {"host": "localhost", "user": USER_ADDRESS}}
    config = Config.model_validate({**settings, "folders": {"topics": TOPICS if habit == "filer" else ()}})
    with simulation(config, lexicon(), ("Sent", "Archive", "Trash")) as mailbox:
        yield Ours(mailbox)


class UnsubscribeRule:
    """Mail with a List-Unsubscribe header goes to Later."""

    def __init__(self) -> None:
        self._folders: dict[Delivery, str] = {}
        self._new: list[Delivery] = []
        self._started = False

    def deliver(self, mail: Delivery) -> None:
        self._folders[mail] = INBOX
        self._new += [mail] if self._started and not mail.sent else []

    def sort(self, now: float) -> None:
        self._folders |= {mail: LATER for mail in self._new if self._is_unwanted(mail)}
        self._new, self._started = [], True

    def folder_of(self, mail: Delivery) -> str:
        return self._folders[mail]

    def read(self, mail: Delivery) -> None:
        pass

    def drag(self, mail: Delivery, folder: str) -> None:
        self._folders[mail] = folder

    def _is_unwanted(self, mail: Delivery) -> bool:
        return "list-unsubscribe" in dict(parse_headers(mail.raw).headers)


class TrainedBogofilter(UnsubscribeRule):
    """Drags and mail deleted unread are its spam, and mail that the person opens is its ham."""

    def __init__(self) -> None:
        super().__init__()
        self._bogofilter = Bogofilter()
        self._opened: set[Delivery] = set()

    def read(self, mail: Delivery) -> None:
        self._opened.add(mail)
        self._bogofilter.train(mail.raw, INBOX)

    def drag(self, mail: Delivery, folder: str) -> None:
        super().drag(mail, folder)
        if folder == LATER or (folder == "Trash" and mail not in self._opened):
            self._bogofilter.train(mail.raw, LATER)

    def _is_unwanted(self, mail: Delivery) -> bool:
        return self._bogofilter.score(mail.raw) >= SPAM_CUTOFF
