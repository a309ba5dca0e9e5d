"""The default engine."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from mailimmune.antigen.genes import Antigen, express
from mailimmune.antigen.lexicon import Lexicon
from mailimmune.antigen.mail import Mail
from mailimmune.immune.cells import Cell, Repertoire
from mailimmune.immune.engine import INBOX, LATER, Explanation, Response, Stimulus
from mailimmune.immune.library import GeneLibrary, Genes, Weights
from mailimmune.immune.settings import EngineSettings
from mailimmune.immune.state import State

WANTED = ""


class ClonalEngine:
    def __init__(self, settings: EngineSettings, lexicon: Lexicon, saved: State) -> None:
        self._lexicon = lexicon
        self._library = GeneLibrary(saved.genes)
        self._repertoire = Repertoire(saved.cells)

    def _weigh(self, antigen: Antigen, genes: Genes) -> Weights:
        rarity = np.log((self._library.counts.max() + 2) / (self._library.counts[genes] + 1))
        weights: Weights = (1 + np.log(antigen.counts)) * rarity**0.75
        return weights / np.linalg.norm(weights)

    def _affinities(self, mail: Mail) -> Weights:
        antigen = express(mail, self._lexicon)
        genes = self._library.look_up(antigen.names)
        return self._repertoire.affinities(genes, self._weigh(antigen, genes))

    def _responses(self, mail: Mail) -> dict[str, float]:
        affinities = self._affinities(mail).tolist()
        responses: dict[str, float] = defaultdict(float)
        for slot, cell in sorted(self._repertoire.cells.items()):
            for folder, concentration in cell.traits.items():
                responses[folder] += affinities[slot] * concentration
        return responses

    def respond(self, mail: Mail, topics: Sequence[str]) -> Response:
        responses = self._responses(mail)
        ranked = sorted((t for t in (*topics, INBOX) if t in responses), key=lambda t: -responses[t])
        later = responses[LATER] - responses[WANTED]
        if not ranked:
            return Response(later)
        return Response(later, ranked[0], responses[ranked[0]] - responses[ranked[1]] if ranked[1:] else 0)

    def learn(self, origin: int, mail: Mail, stimulus: Stimulus) -> None:
        responses = self._responses(mail)
        traits = {}
        if stimulus.wanted is not None:
            sign = -1 if stimulus.wanted else 1
            if (lack := 1 - sign * responses[LATER]) > 0:
                traits[LATER] = sign * min(lack, 3 * stimulus.strength)
        if stimulus.topic:
            rivals = [t for t in responses if t not in (LATER, stimulus.topic)]
            rival = max(rivals, key=responses.__getitem__, default=None)
            if (lack := 1 - responses[stimulus.topic] + (responses[rival] if rival else 0)) > 0:
                traits[stimulus.topic] = min(lack / 2, 3 * stimulus.strength)
                if rival:
                    traits[rival] = -traits[stimulus.topic]
        antigen = express(mail, self._lexicon)
        genes = self._library.observe(antigen.names)
        if traits:
            folder = LATER if stimulus.wanted is False else stimulus.topic or INBOX
            self._repertoire.add(Cell(origin, folder, False, genes, self._weigh(antigen, genes), traits))

    def withdraw(self, origin: int) -> None:
        for slot in self._repertoire.raised_by(origin):
            self._repertoire.remove(slot)

    def explain(self, mail: Mail, folder: str) -> Explanation:
        affinities = self._affinities(mail)
        cells = [self._repertoire.cells.get(slot) for slot in np.argsort(-affinities)[:20].tolist()]
        return Explanation(tuple(c.origin for c in cells if c and c.origin and c.folder == folder)[:3])

    def take_changes(self) -> State:
        return State(self._repertoire.take_changes(), self._library.take_changes())
