"""Sorted mail, delivered again to the daemon's own round while a simulated user handles it."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from random import Random

from mailimmune.antigen.lexicon import Lexicon
from mailimmune.config.schema import Config, DaemonSettings, FolderSettings, ImapSettings
from mailimmune.evaluation.metrics import Outcome, outcome_of, topics_among
from mailimmune.evaluation.simulation import Letter, Simulation, simulation
from mailimmune.evaluation.user import MAIL_A_DAY, Reaction, Recorded, User
from mailimmune.immune.settings import EngineSettings
from mailimmune.policy.flags import Flags
from mailimmune.policy.lessons import LATER, Assessment
from mailimmune.sync.fetch import parse_all


def replay(
    messages: Sequence[Recorded],
    settings: EngineSettings,
    lexicon: Lexicon,
    user: User,
    *,
    folders: Sequence[str],
) -> Iterator[Outcome]:
    """Each message is sorted, and only then does the user see it. `folders` names all of the mailbox's."""
    config = Config(
        name="replay",
        imap=ImapSettings(host="localhost", user="replay"),
        # The names are a store's own, and need not be ones that a config could hold.
        folders=FolderSettings.model_construct(topics=tuple(topics_among(folders))),
        daemon=DaemonSettings(brake=False),  # the user would release it
        engine=settings,
    )
    chance = Random(user.seed)
    waiting: deque[tuple[Letter, Reaction]] = deque()
    with simulation(config, lexicon) as mailbox:
        model = mailbox.learner.model
        for position, message in enumerate(messages):
            mailbox.now = max(mailbox.now, message.arrived or 0)
            if position == 0:
                mailbox.sync()
            if user.reader and position % MAIL_A_DAY == 0:
                model.accept(suggestion.key for suggestion in model.suggestions())
            letter = partial(message.read)  # one of its own, even for a repeated message
            mailbox.deliver(letter, mailbox.now)
            mailbox.sync()
            assessment, moved_to = _what_became_of(letter, mailbox)
            outcome = outcome_of(message.folder, assessment, moved_to, folders)
            # The cells' score knows nothing of a drag or of reading, on which most moves rest.
            score = max(outcome.score, 0) + 1 if moved_to == LATER else outcome.score
            yield replace(outcome, predicted=moved_to or outcome.predicted, score=score)
            waiting.append((letter, user.reaction(message.folder, moved_to, chance)))
            if len(waiting) > user.delay:
                _react(mailbox, *waiting.popleft())


def _what_became_of(letter: Letter, mailbox: Simulation) -> tuple[Assessment, str | None]:
    verdict = mailbox.verdict_on(letter)
    if verdict and verdict.assessment and verdict.time == mailbox.now:
        return verdict.assessment, verdict.destination
    # A second copy of a known message is not sorted, but still has its score.
    mail = parse_all([(0, letter())]).mail
    return mailbox.learner.model.assess(mail[0]) if mail else Assessment(), None


def _react(mailbox: Simulation, letter: Letter, reaction: Reaction) -> None:
    if reaction.reads:
        mailbox.mark(letter, Flags.SEEN)
    if reaction.drags_to:
        mailbox.drag(letter, reaction.drags_to)
