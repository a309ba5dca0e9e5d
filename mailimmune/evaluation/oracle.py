"""The protocol that the peers are measured by: after each decision, the true folder is taught firmly.

No mailbox gives the daemon such lessons, so this measures the model alone.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain
from random import Random

from mailimmune.antigen.lexicon import Lexicon, open_lexicon
from mailimmune.batches import batched
from mailimmune.evaluation.metrics import Outcome, outcome_of, topics_among
from mailimmune.evaluation.user import MAIL_A_DAY, Recorded, User
from mailimmune.immune.adaptive.binding import antigen_of
from mailimmune.immune.innate.receptors import nature_of
from mailimmune.immune.settings import EngineSettings
from mailimmune.mail.message import LimitError, Mail
from mailimmune.mail.parse import parse
from mailimmune.model.model import Model
from mailimmune.parallel import in_parallel
from mailimmune.policy.decision import Facts, Policy, decide
from mailimmune.policy.lessons import INBOX, LATER, Assessment, Evidence, Lesson

_BATCH = 100

Parsed = tuple[str, Mail | None]  # the true folder, and the mail unless it is past a limit


def oracle_replay(
    messages: Iterable[Parsed],
    settings: EngineSettings,
    lexicon: Lexicon,
    user: User,
    *,
    folders: Sequence[str],
) -> Iterator[Outcome]:
    model, chance = Model(settings, lexicon, topics_among(folders)), Random(user.seed)
    waiting: deque[tuple[int, Mail, Lesson, Assessment]] = deque()
    for origin, (folder, mail) in enumerate(messages):
        while waiting and waiting[0][0] + user.delay < origin:
            model.teach(*waiting.popleft())
        if origin % MAIL_A_DAY == 0:
            model.age()
            if user.reader:
                model.accept(suggestion.key for suggestion in model.suggestions())
        assessment = model.assess(mail) if mail else Assessment()
        moved_to = (
            decide(Facts(mail.envelope, nature_of(mail), assessment), Policy()).destination if mail else None
        )
        yield outcome_of(folder, assessment, moved_to, folders)
        if mail and (lesson := oracle_lesson(user, folder, moved_to, chance)):
            waiting.append((origin, mail, lesson, assessment))


def oracle_lesson(user: User, folder: str, moved_to: str | None, chance: Random) -> Lesson | None:
    reaction, wanted = user.reaction(folder, moved_to, chance), folder != LATER
    if user.reader:
        return (
            None
            if moved_to
            else Lesson(Evidence.KEPT if reaction.reads else Evidence.IGNORED, reaction.reads)
        )
    if reaction.drags_to:
        return Lesson(Evidence.REVERSAL if moved_to else Evidence.DRAG, wanted, folder if wanted else None)
    return (
        Lesson(Evidence.EXPLICIT, wanted, folder if wanted else None)
        if (moved_to or INBOX) == folder
        else None
    )


def parsed(messages: Sequence[Recorded], genes: bool = False) -> Iterator[Parsed]:
    """Other processes read ahead. With `genes` they also make the default engine's, half of its work."""
    with closing(in_parallel(partial(_reader, genes), batched(messages, _BATCH), len(messages))) as batches:
        yield from chain.from_iterable(batches)


@contextmanager
def _reader(genes: bool) -> Iterator[Callable[[list[Recorded]], list[Parsed]]]:
    lexicon = open_lexicon(in_bulk=True) if genes else None

    def read(message: Recorded) -> Mail | None:
        try:
            mail = parse(message.read())
        except LimitError:
            return None
        if lexicon:
            mail.memo["antigen"] = antigen_of(mail, lexicon)
        return mail

    yield lambda batch: [(message.folder, read(message)) for message in batch]
