"""The one door to learning, for the daemon and for replay alike."""

from collections.abc import Iterable, Sequence

from mailimmune.antigen.lexicon import Lexicon
from mailimmune.antigen.mail import Mail
from mailimmune.immune.engine import Explanation, Stimulus
from mailimmune.immune.registry import build_engine
from mailimmune.immune.settings import EngineSettings
from mailimmune.immune.state import State
from mailimmune.sorting.assessment import Assessment, Suggestion
from mailimmune.sorting.lessons import INBOX, LATER, Evidence, Lesson


class Model:
    def __init__(
        self, settings: EngineSettings, lexicon: Lexicon, topics: Sequence[str], saved: State | None = None
    ) -> None:
        self._topics = list(topics)
        self._engine = build_engine(settings, lexicon, saved or State())

    def assess(self, mail: Mail) -> Assessment:
        response = self._engine.respond(mail, self._topics)
        file = response.topic in self._topics and response.topic_score > 0.5
        return Assessment(response.later, response.later > 0.3, response.topic, response.topic_score, file)

    def teach(self, origin: int, mail: Mail, lesson: Lesson, first: Assessment | None = None) -> None:
        self.withdraw(origin)
        if lesson.evidence is not Evidence.IGNORED:
            self._engine.learn(origin, mail, Stimulus(lesson.wanted, lesson.topic, lesson.weight))

    def withdraw(self, origin: int) -> None:
        self._engine.withdraw(origin)

    def forget_topic(self, topic: str) -> None:
        self._engine.forget_topic(topic)

    def rename_topic(self, old: str, new: str) -> None:
        self._engine.rename_topic(old, new)

    def explain(self, mail: Mail) -> Explanation:
        assessment = self.assess(mail)
        return self._engine.explain(mail, LATER if assessment.set_aside else assessment.topic or INBOX)

    def age(self) -> None:
        pass

    def suggestions(self) -> list[Suggestion]:
        return []

    def accept(self, keys: Iterable[str]) -> None:
        pass

    def strongest_genes(self, limit: int) -> dict[str, list[tuple[str, float]]]:
        return {}

    def take_changes(self) -> State:
        return self._engine.take_changes()
