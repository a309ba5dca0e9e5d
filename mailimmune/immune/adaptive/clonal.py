"""The default engine: a folder's response is the sum, over cells, of affinity times concentration."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mailimmune.antigen.lexicon import Lexicon
from mailimmune.immune.adaptive import selection
from mailimmune.immune.adaptive.binding import Binding, antigen_of, weigh
from mailimmune.immune.adaptive.cells import Cell
from mailimmune.immune.adaptive.explanation import explain, strongest_genes
from mailimmune.immune.adaptive.germline import Germline
from mailimmune.immune.adaptive.library import UNKNOWN, GeneLibrary, Genes
from mailimmune.immune.adaptive.population import HABIT, TAUGHT, Population, Traits, traits_of
from mailimmune.immune.adaptive.selection import interest_dose, is_needed, topic_doses
from mailimmune.immune.engine import INBOX, Explanation, Response, State, Stimulus
from mailimmune.immune.settings import EngineSettings
from mailimmune.mail.message import Mail

DISSENT = 0.65  # a guess is less sure when a cell of another folder binds well
FULL_DOSE = 1.6  # more would turn a confident mistake round sooner, and let one slip do far more harm
TOLERANCE = 0.25  # of the interest dose; gives a lone folder about half a margin
PRUNED_SHARE = 0.1  # of a full library at a time, so that few lessons pay for it


class ClonalEngine:
    def __init__(self, settings: EngineSettings, lexicon: Lexicon, saved: State) -> None:
        self._settings = settings
        self._lexicon = lexicon
        self._library = GeneLibrary(saved.genes)
        self._population = Population(settings, saved)
        self._germline = Germline(lexicon, settings.germline)
        self._binding: Binding | None = None  # the last one made, until the cells change

    def respond(self, mail: Mail, topics: Sequence[str]) -> Response:
        binding = self._bind(mail)
        cells = [self._population.cells[slot] for slot in selection.precedents(self._population, binding)]
        newest = max(cells, key=lambda cell: traits_of(cell)["serial"], default=None)
        topic, lead = self._best_topic(binding, topics)
        interest = binding.interest
        return Response(interest[TAUGHT], topic, lead, interest[HABIT], newest.folder if newest else None)

    def learn(self, origin: int, mail: Mail, stimulus: Stimulus) -> None:
        population, settings = self._population, self._settings
        binding, folder = self._bind(mail), selection.home(stimulus)
        self._binding = None
        genes = binding.genes
        # Every new message brings a new gene, if only its id. One met again is not counted twice.
        if (genes == UNKNOWN).any():
            genes = self._library.observe(binding.names, genes)
            population.clock += 1
        exception = selection.is_exception(population, binding, stimulus)
        cap = stimulus.strength * FULL_DOSE
        interest, topics = self._doses(binding, stimulus, cap)
        kin = selection.best_kin(population, binding, folder)
        if kin is not None and settings.promotion and not stimulus.ignored:
            population.promote(kin)
        blows = selection.suppress(population, binding, stimulus, 0 if exception else settings.suppression)
        if stimulus.insistent or blows or is_needed(interest, topics, settings.overshoot, cap):
            traits = Traits(
                serial=population.births,
                born=population.clock,
                renewed=population.clock,
                vigour=1.0,
                interest=interest,
                topics=topics,
                insistent=stimulus.insistent,
                lasting=stimulus.lasting,
                overruled=0,
                blows=blows,
            )
            positions, weights = selection.clone(population, binding, folder, settings.mutation)
            population.add(Cell(origin, folder, stimulus.lasting, genes[positions], weights, dict(traits)))
        if len(self._library) > self._settings.max_genes:
            self._prune_library()

    def withdraw(self, origin: int) -> None:
        for slot in self._population.repertoire.raised_by(origin):
            self._population.withdraw(slot)
            self._binding = None

    def overlook(self, origin: int | None) -> None:
        self._population.repertoire.overlook(origin)
        self._binding = None

    def forget_topic(self, topic: str) -> None:
        self._population.forget_topic(topic)
        self._binding = None

    def forget_sender(self, address: str) -> None:
        names_it = re.compile(rf"[:=< ]{re.escape(address)}(?![\w.-])", re.IGNORECASE).search
        naming = [gene for gene, name in enumerate(self._library.names) if "@" in name and names_it(name)]
        self._drop(np.array(naming, np.intp))

    def drop_unused_genes(self, most_messages: int) -> None:
        self._library.drop(self._population.repertoire.uncarried(self._library.rare(most_messages)))
        self._binding = None

    def explain(self, mail: Mail, folder: str) -> Explanation:
        return explain(self._population, self._library, self._bind(mail), folder, self._lexicon)

    def age(self) -> None:
        self._population.bury_faded()
        self._binding = None

    def strongest_genes(self, limit: int) -> dict[str, list[tuple[str, float]]]:
        return strongest_genes(self._population, self._library, limit)

    def take_changes(self) -> State:
        return replace(self._population.take_changes(), genes=self._library.take_changes())

    def _bind(self, mail: Mail) -> Binding:
        if self._binding is None or self._binding.mail is not mail:
            population = self._population
            antigen = antigen_of(mail, self._lexicon)
            genes = self._library.look_up(antigen.names)
            weights = weigh(antigen, self._library.counts[genes], population.clock, self._settings)
            affinities = population.repertoire.affinities(genes, weights)
            activity = affinities * population.strengths()
            interest = (population.interest[:, : len(activity)] * activity).sum(axis=1).tolist()
            self._binding = Binding(mail, antigen.names, genes, weights, affinities, activity, interest)
        return self._binding

    def _topic_responses(self, binding: Binding, topics: Sequence[str] = ()) -> dict[str, float]:
        folders = self._population.folders
        responses = dict(
            zip(folders, self._population.topic_responses(binding.activity).tolist(), strict=False)
        )
        for topic, response in self._germline.responses(binding, [*folders, *topics]).items():
            if topic in folders or topic in topics:
                responses[topic] = responses.get(topic, 0) + response
        return responses

    def _best_topic(self, binding: Binding, topics: Sequence[str]) -> tuple[str | None, float]:
        """The guess, and its lead over the next."""
        if not topics:
            return None, 0.0
        responses = self._topic_responses(binding, topics)
        guess = max(filter(responses.__contains__, (INBOX, *topics)), key=responses.__getitem__, default=None)
        if guess is None or guess not in self._population.folders:
            return guess, 0.0
        lead = responses.pop(guess) - max(responses.values(), default=0)
        return guess, lead - DISSENT * selection.dissent(self._population, binding, guess)

    def _doses(
        self, binding: Binding, stimulus: Stimulus, cap: float
    ) -> tuple[list[float], dict[str, float]]:
        """The concentrations that a new cell would need: of interest, and by topic."""
        overshoot = self._settings.overshoot
        interest = [0.0, 0.0]
        if stimulus.ignored:
            interest[HABIT] = interest_dose(binding.interest[HABIT], False, overshoot, cap)
        elif stimulus.wanted is not None:
            interest = [interest_dose(now, stimulus.wanted, overshoot, cap) for now in binding.interest]
        if not stimulus.topic:
            return interest, {}
        folders = self._population.folders
        folders.setdefault(stimulus.topic, len(folders))
        if len(folders) > 1:
            return interest, topic_doses(self._topic_responses(binding), stimulus.topic, cap)
        # No rival yet. Tolerance built now keeps a topic that is added later from claiming everything.
        return interest, {stimulus.topic: -interest[TAUGHT] * TOLERANCE}

    def _prune_library(self) -> None:
        """Drop the genes that few messages had and that no strong cell carries."""
        values = self._library.counts.astype(float)
        worths = self._population.worths()
        for slot, cell in sorted(self._population.cells.items()):
            values[cell.genes] += 1 + worths[slot]
        known = np.flatnonzero(values)
        excess = len(known) - int(self._settings.max_genes * (1 - PRUNED_SHARE))
        self._drop(known[values[known].argsort(kind="stable")[:excess]])

    def _drop(self, genes: Genes) -> None:
        self._population.repertoire.shed(genes)
        self._library.drop(genes)
        self._binding = None
