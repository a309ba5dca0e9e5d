"""Every system under test behind one interface: replay a mailbox, or rank mail after some lessons."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Protocol

from benchmarks.accuracy.mailboxes import Letter, lexicon
from mailimmune.evaluation.metrics import Outcome
from mailimmune.evaluation.oracle import oracle_lesson, oracle_replay
from mailimmune.evaluation.user import User
from mailimmune.immune.settings import EngineSettings
from mailimmune.model.model import Model
from mailimmune.policy.lessons import INBOX, LATER, Evidence, Lesson


class Learner(Protocol):
    def guess(self, letter: Letter) -> Outcome: ...

    def learn(self, letter: Letter, folder: str) -> None: ...


@dataclass(frozen=True)
class Ours:
    name: str
    settings: EngineSettings

    def replay(self, letters: Sequence[Letter], user: User) -> list[Outcome]:
        settings = replace(self.settings, seed=user.seed)
        mail = ((letter.folder, letter.mail) for letter in letters)
        return list(oracle_replay(mail, settings, lexicon(), user, folders=_folders(letters)))

    def scores(self, lessons: Sequence[Letter], unseen: Sequence[Letter], seed: int) -> list[float]:
        model = Model(replace(self.settings, seed=seed), lexicon(), ())
        for origin, letter in enumerate(lessons):
            if letter.mail:
                model.teach(origin, letter.mail, Lesson(Evidence.EXPLICIT, letter.folder != LATER))
        return [model.assess(letter.mail).later_score if letter.mail else 0.0 for letter in unseen]


@dataclass(frozen=True)
class Peer:
    name: str
    start: Callable[[Sequence[str]], Learner]  # given the folders

    def replay(self, letters: Sequence[Letter], user: User) -> list[Outcome]:
        learner, chance = self.start(_folders(letters)), Random(user.seed)
        waiting: deque[tuple[int, Letter, str]] = deque()
        outcomes = []
        for position, letter in enumerate(letters):
            while waiting and waiting[0][0] + user.delay < position:
                learner.learn(*waiting.popleft()[1:])
            outcomes.append(learner.guess(letter))
            if lesson := oracle_lesson(user, letter.folder, outcomes[-1].moved_to, chance):
                waiting.append((position, letter, LATER if lesson.wanted is False else lesson.topic or INBOX))
        return outcomes

    def scores(self, lessons: Sequence[Letter], unseen: Sequence[Letter], seed: int) -> list[float]:
        learner = self.start([INBOX, LATER])
        for letter in lessons:
            learner.learn(letter, letter.folder)
        return [learner.guess(letter).score for letter in unseen]


System = Ours | Peer


def best_of(letter: Letter, scores: dict[str, float]) -> Outcome:
    """The outcome for a peer without a threshold, which moves mail on every guess."""
    guess = max(scores, key=scores.__getitem__, default=INBOX)
    later = scores[LATER] - scores[INBOX] if scores.keys() >= {LATER, INBOX} else 0.0
    return Outcome(letter.folder, guess, later, None if guess == INBOX else guess)


def _folders(letters: Sequence[Letter]) -> list[str]:
    return sorted({letter.folder for letter in letters})
