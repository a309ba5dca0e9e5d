"""The daemon's own stages, run over a recorded mailbox."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from random import Random

from mailimmune.antigen.lexicon import Lexicon
from mailimmune.evaluation.users import User
from mailimmune.immune.settings import EngineSettings
from mailimmune.mail.message import Mail
from mailimmune.model.model import Model
from mailimmune.policy.assessment import Assessment
from mailimmune.policy.decision import decide
from mailimmune.policy.lessons import INBOX, LATER, Lesson

# About a day's mail: how often the daemon's timed work runs and the reader looks at suggestions.
DAY = 50


@dataclass(frozen=True, slots=True)
class Recorded:
    folder: str
    arrived: datetime
    mail: Mail | None  # None when it is past a limit


@dataclass(frozen=True, slots=True)
class Outcome:
    folder: str
    predicted: str
    score: float
    moved_to: str | None


def replay(
    messages: Iterable[Recorded],
    settings: EngineSettings,
    lexicon: Lexicon,
    user: User = User(),  # noqa: B008 (frozen)
    *,
    folders: Sequence[str],
) -> Iterator[Outcome]:
    """Decide each message, and only then let the user react. `folders` names all of the mailbox's."""
    topics = [folder for folder in folders if folder not in (INBOX, LATER)]
    model = Model(settings, lexicon, topics)
    chance = Random(user.seed)
    waiting: deque[tuple[int, Mail, Lesson, Assessment]] = deque()
    default = INBOX if INBOX in folders or not topics else topics[0]
    for origin, message in enumerate(messages):
        while waiting and waiting[0][0] + user.delay < origin:
            model.teach(*waiting.popleft())
        if origin % DAY == 0:
            model.age()
            if user.reader:
                model.accept(suggestion.key for suggestion in model.suggestions())
        if message.mail is None:
            yield Outcome(message.folder, default, 0.0, None)
            continue
        assessment = model.assess(message.mail)
        moved_to = decide(message.mail, assessment).destination
        predicted = LATER if assessment.later_score > 0 else assessment.topic or default
        yield Outcome(message.folder, predicted, assessment.later_score, moved_to)
        if lesson := user.lesson(message.folder, moved_to, chance):
            waiting.append((origin, message.mail, lesson, assessment))
