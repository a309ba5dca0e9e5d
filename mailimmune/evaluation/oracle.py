"""The protocol that the peers are measured by: after each decision, the true folder is taught firmly.

No mailbox gives the daemon such lessons, so this measures the model alone.
"""

import multiprocessing
import signal
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from random import Random

from mailimmune.antigen.genes import with_genes
from mailimmune.antigen.lexicon import Lexicon, open_lexicon
from mailimmune.batches import batched
from mailimmune.errors import MailimmuneError
from mailimmune.evaluation.metrics import Outcome, outcome_of, topics_among
from mailimmune.evaluation.user import MAIL_A_DAY, Recorded, User
from mailimmune.immune.settings import EngineSettings
from mailimmune.mail.message import LimitError, Mail
from mailimmune.mail.parse import parse
from mailimmune.model.model import Model
from mailimmune.policy.decision import decide
from mailimmune.policy.lessons import INBOX, LATER, Assessment, Evidence, Lesson

BATCH = 200  # messages parsed ahead of the replay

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
        moved_to = decide(mail, assessment).destination if mail else None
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
    """Messages are read as their turn comes: by a second process, when there are enough to repay one.

    With `genes` the reader also makes the default engine's genes, which is half the work of a replay.
    """
    return (_read_ahead if len(messages) > 2 * BATCH else _read)(messages, genes)


def _read(messages: Sequence[Recorded], genes: bool) -> Iterator[Parsed]:
    lexicon = open_lexicon() if genes else None
    for message in messages:
        try:
            mail = parse(message.read())
        except LimitError:
            yield message.folder, None
        else:
            yield message.folder, with_genes(mail, lexicon) if lexicon else mail


def _read_ahead(messages: Sequence[Recorded], genes: bool) -> Iterator[Parsed]:
    receiver, sender = multiprocessing.Pipe(duplex=False)
    reader = multiprocessing.Process(target=_send, args=(messages, genes, receiver, sender), daemon=True)
    reader.start()
    sender.close()
    try:
        left = len(messages)
        while left:
            if isinstance(batch := receiver.recv(), MailimmuneError):
                raise batch
            left -= len(batch)
            yield from batch
    except EOFError:
        raise MailimmuneError("The process that reads the mail stopped.", "Check the free memory.") from None
    finally:
        receiver.close()
        reader.join()


def _send(messages: Sequence[Recorded], genes: bool, receiver: Connection, sender: Connection) -> None:
    # However the replay ends, even by Ctrl-C, the closed pipe then ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    receiver.close()
    with suppress(BrokenPipeError):
        try:
            for batch in batched(_read(messages, genes), BATCH):
                sender.send(batch)
        except MailimmuneError as error:
            sender.send(error)
