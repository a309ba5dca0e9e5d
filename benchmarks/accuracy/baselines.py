"""Three textbook learners, given the default engine's own genes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from zlib import crc32

import numpy as np

from benchmarks.accuracy.mailboxes import Letter, lexicon
from benchmarks.accuracy.systems import best_of
from mailimmune.antigen.genes import express
from mailimmune.evaluation.metrics import Outcome
from mailimmune.immune.adaptive.library import Genes, Weights
from mailimmune.mail.message import Mail

BUCKETS = 1 << 19  # genes are hashed; few of a mailbox's 200,000 collide with one that matters
SMOOTHING = 0.1
LEARNING_RATE = 1.0


@cache
def _features(mail: Mail | None) -> tuple[Genes, Weights]:
    antigen = express(mail, lexicon()) if mail else None
    names, counts = (antigen.names, antigen.counts) if antigen else ([], [])
    hashed = np.array([crc32(name.encode(errors="replace")) % BUCKETS for name in names], np.intp)
    genes, first = np.unique(hashed, return_index=True)
    return genes, 1 + np.log(np.array(counts, float)[first])


class Linear(ABC):
    """A weight for each gene and folder."""

    def __init__(self, folders: Sequence[str]) -> None:
        self._folders = list(folders)
        self._weights = np.zeros((BUCKETS, len(folders)), np.float32)
        self._holders = np.zeros(BUCKETS)
        self._messages = np.zeros(len(folders))

    def guess(self, letter: Letter) -> Outcome:
        scores = self._scores(*_features(letter.mail)).tolist()
        return best_of(
            letter, {self._folders[known]: scores[known] for known in np.flatnonzero(self._messages)}
        )

    def learn(self, letter: Letter, folder: str) -> None:
        genes, counts = _features(letter.mail)
        self._holders[genes] += 1
        self._messages[self._folders.index(folder)] += 1
        self._update(genes, counts, self._folders.index(folder))

    def _tf_idf(self, genes: Genes, counts: Weights) -> Weights:
        vector: Weights = counts * np.log((self._messages.sum() + 2) / (self._holders[genes] + 1))
        return vector / (float(np.linalg.norm(vector)) or 1.0)

    @abstractmethod
    def _scores(self, genes: Genes, counts: Weights) -> Weights: ...

    @abstractmethod
    def _update(self, genes: Genes, counts: Weights, folder: int) -> None: ...


class NaiveBayes(Linear):
    """Multinomial, over the genes present, and scored per gene so that long mail is no surer than short."""

    def __init__(self, folders: Sequence[str]) -> None:
        super().__init__(folders)
        self._totals = np.zeros(len(folders))
        self._vocabulary = 1

    def _scores(self, genes: Genes, counts: Weights) -> Weights:
        seen = self._weights[genes[self._holders[genes] > 0]]
        likelihood = np.log((seen + SMOOTHING) / (self._totals + SMOOTHING * self._vocabulary)).sum(axis=0)
        scores: Weights = (likelihood + np.log(self._messages + 1)) / (len(seen) + 1)
        return scores

    def _update(self, genes: Genes, counts: Weights, folder: int) -> None:
        self._weights[genes, folder] += 1
        self._totals[folder] += len(genes)
        self._vocabulary += int((self._holders[genes] == 1).sum())


class LogisticRegression(Linear):
    """Softmax over tf-idf, with one AdaGrad step for each message."""

    def __init__(self, folders: Sequence[str]) -> None:
        super().__init__(folders)
        self._squares = np.zeros(BUCKETS)

    def _scores(self, genes: Genes, counts: Weights) -> Weights:
        return self._tf_idf(genes, counts) @ self._weights[genes]

    def _update(self, genes: Genes, counts: Weights, folder: int) -> None:
        scores = self._scores(genes, counts)
        error = np.exp(scores - scores.max())
        error /= error.sum()
        error[folder] -= 1
        gradient = np.outer(self._tf_idf(genes, counts), error)
        self._squares[genes] += (gradient**2).sum(axis=1)
        self._weights[genes] -= LEARNING_RATE * gradient / np.sqrt(self._squares[genes, None] + 1e-3)


class Rocchio(Linear):
    """The cosine with each folder's sum of tf-idf vectors."""

    def __init__(self, folders: Sequence[str]) -> None:
        super().__init__(folders)
        self._squared_lengths = np.full(len(folders), 1e-12)

    def _scores(self, genes: Genes, counts: Weights) -> Weights:
        lengths: Weights = np.sqrt(self._squared_lengths)
        return self._tf_idf(genes, counts) @ self._weights[genes] / lengths

    def _update(self, genes: Genes, counts: Weights, folder: int) -> None:
        vector = self._tf_idf(genes, counts)
        self._squared_lengths[folder] += 2 * vector @ self._weights[genes, folder] + vector @ vector
        self._weights[genes, folder] += vector
