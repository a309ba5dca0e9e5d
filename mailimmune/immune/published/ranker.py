"""Engines that rank mail by interest. Their cells recognise wanted mail, and they know no topics."""

from abc import abstractmethod
from collections.abc import Collection, Sequence

from mailimmune.immune.engine import Response, Stimulus
from mailimmune.immune.published.base import PublishedEngine
from mailimmune.mail.message import Mail

# A ranking has no cut-off. A best guess needs one: midway between the ratings of the last
# hundred or so wanted and unwanted messages.
RATING_MEMORY = 100


class Ranker(PublishedEngine):
    def respond(self, mail: Mail, topics: Sequence[str]) -> Response:
        usual = self._progress.get("usual_ratings", {})
        cut_off = sum(mean for mean, _ in usual.values()) / 2 if "unwanted" in usual else 0.0
        return Response(cut_off - self._rating(self._antigen(mail)))

    def _adapt(self, origin: int, mail: Mail, stimulus: Stimulus) -> None:
        antigen = self._antigen(mail)
        wanted = False if stimulus.ignored else stimulus.wanted  # both papers learn from what goes unread
        if wanted is None or not antigen:
            return
        usual = self._progress.setdefault("usual_ratings", {})
        side = "wanted" if wanted else "unwanted"
        mean, count = usual.get(side, (0.0, 0))
        count = min(count + 1, RATING_MEMORY)
        usual[side] = (mean + (self._rating(antigen) - mean) / count, count)
        self._population.library.observe(list(antigen))
        self._feed_back(origin, mail, wanted)

    @abstractmethod
    def _rating(self, antigen: Collection[str]) -> float:
        """From 0 to 1, rising with interest."""

    @abstractmethod
    def _feed_back(self, origin: int, mail: Mail, wanted: bool) -> None: ...
