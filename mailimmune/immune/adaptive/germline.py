"""What is known before any lesson: mail that mentions a topic's name leans towards that topic."""

from collections.abc import Iterable

from mailimmune.antigen.genes import name_genes
from mailimmune.antigen.lexicon import Lexicon
from mailimmune.immune.adaptive.binding import Binding
from mailimmune.immune.engine import INBOX


class Germline:
    def __init__(self, lexicon: Lexicon, concentration: float) -> None:
        self._lexicon = lexicon
        self._concentration = concentration
        self._topics = {INBOX}
        self._receptors: dict[str, dict[str, float]] = {}  # by gene, each topic's weight

    def responses(self, binding: Binding, topics: Iterable[str]) -> dict[str, float]:
        """For those of `topics`, and of topics asked about earlier, that the message mentions."""
        for topic in set(topics) - self._topics:
            self._topics.add(topic)
            genes = name_genes(topic, self._lexicon)
            for gene in genes:
                self._receptors.setdefault(gene, {})[topic] = self._concentration * (2 / len(genes)) ** 0.5
        responses: dict[str, float] = {}
        for gene in sorted(self._receptors.keys() & binding.names):
            weight = float(binding.weights[binding.names.index(gene)])
            for topic, share in self._receptors[gene].items():
                responses[topic] = responses.get(topic, 0) + weight * share
        return responses
