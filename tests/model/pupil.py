"""A model with a pile of generated mail to learn from."""

from itertools import count
from pathlib import Path

from mailimmune.antigen.lexicon import Lexicon
from mailimmune.demo.letters import Letters
from mailimmune.immune.engine import State
from mailimmune.immune.settings import EngineSettings
from mailimmune.mail.parse import parse
from mailimmune.model.model import Model
from mailimmune.policy.lessons import INBOX, LATER, Evidence, Lesson

LEXICON = Lexicon(None, Path())
RECEIPTS = "Receipts"
FOLDERS = {"personal": INBOX, "work": INBOX, "receipts": RECEIPTS, "promotions": LATER}
RESCUE = Lesson(Evidence.REVERSAL, wanted=True)
DRAG_TO_LATER = Lesson(Evidence.DRAG, wanted=False)


def lesson_for(folder, evidence=Evidence.HISTORY):
    return Lesson(evidence, folder != LATER, None if folder == LATER else folder)


class Pupil:
    def __init__(self, topics=(RECEIPTS,), **settings):
        self.settings, self.topics = EngineSettings(**settings), topics
        self.model = Model(self.settings, LEXICON, topics)
        self.saved = State()
        self._letters = Letters(seed=1)
        self._origins = count(1)

    def mail(self, kind, sender=None):
        return parse(self._letters.write(kind, sender=sender))

    def teach(self, mail, lesson):
        origin = next(self._origins)
        self.model.teach(origin, mail, lesson)
        return origin

    def study(self, rounds=40, folders=FOLDERS, evidence=Evidence.HISTORY):
        for _ in range(rounds):
            for kind, folder in folders.items():
                self.teach(self.mail(kind), lesson_for(folder, evidence))
        return self

    def destination(self, mail):
        assessment = self.model.assess(mail)
        return LATER if assessment.set_aside else assessment.topic if assessment.file else INBOX

    def explain(self, mail):
        return self.model.explain(mail, self.model.assess(mail))

    def share(self, kind, folder, sender=None):
        """How much new mail of this kind would end up in the folder."""
        return sum(self.destination(self.mail(kind, sender)) == folder for _ in range(20)) / 20

    def save(self):
        changes = self.model.take_changes()
        for table in ("cells", "genes", "outcomes", "scalars"):
            rows = getattr(self.saved, table) | getattr(changes, table)
            setattr(self.saved, table, {key: row for key, row in sorted(rows.items()) if row is not None})
        return changes

    def restart(self):
        self.save()
        self.model = Model(self.settings, LEXICON, self.topics, self.saved)
