"""The simple recurrent network of the thesis's section 4.4.2, trained online."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from benchmarks.accuracy.mailboxes import Letter
from benchmarks.accuracy.systems import best_of
from mailimmune.antigen.words import words
from mailimmune.evaluation.metrics import Outcome
from mailimmune.mail.message import Mail

HIDDEN_UNITS = 320
LEARNING_RATE = 0.01
# The thesis gives no values for these.
MOMENTUM = 0.5
WORDS_READ = 30
CONTEXT_GAIN = 0.9  # below 1, so that the context fades rather than swells

Matrix = NDArray[np.float32]


@cache
def _opening(mail: Mail | None) -> list[str]:
    return words(f"{mail.envelope.subject} {mail.text[:1000]}")[:WORDS_READ] if mail else []


class RecurrentNetwork:
    """Elman's network. It reads a word at a time, as that word's frequency in each folder."""

    def __init__(self, folders: Sequence[str]) -> None:
        self._folders = list(folders)
        self._frequencies: dict[str, NDArray[np.float64]] = {}
        self._messages = np.zeros(len(folders))
        chance, inputs = np.random.default_rng(0), len(folders) + 1  # the last is a bias
        self._input = chance.normal(0, 0.1, (inputs, HIDDEN_UNITS)).astype(np.float32)
        self._context = chance.normal(0, CONTEXT_GAIN / HIDDEN_UNITS**0.5, (HIDDEN_UNITS,) * 2).astype(
            np.float32
        )
        self._output = np.zeros((HIDDEN_UNITS, len(folders)), np.float32)
        self._layers = (self._input, self._context, self._output)
        self._velocities = [np.zeros_like(layer) for layer in self._layers]
        self._read = lru_cache(1)(self._activations)  # a message is guessed, then learned

    def guess(self, letter: Letter) -> Outcome:
        scores = (self._read(letter.mail)[1][-1] @ self._output).tolist()
        return best_of(letter, dict(zip(self._folders, scores, strict=True)))

    def learn(self, letter: Letter, folder: str) -> None:
        """Every word is trained towards the folder. As in Elman's rule, no error flows back through time."""
        inputs, states = self._read(letter.mail)
        self._read.cache_clear()
        contexts, hidden, target = states[:-1], states[1:], self._folders.index(folder)
        scores = hidden @ self._output
        errors = np.exp(scores - scores.max(axis=1, keepdims=True))
        errors /= errors.sum(axis=1, keepdims=True)
        errors[:, target] -= 1
        errors *= LEARNING_RATE / max(len(errors), 1)
        blame = (errors @ self._output.T) * (1 - hidden**2)
        steps = (inputs.T @ blame, contexts.T @ blame, hidden.T @ errors)
        for layer, velocity, step in zip(self._layers, self._velocities, steps, strict=True):
            velocity *= MOMENTUM
            velocity -= step
            layer += velocity
        self._messages[target] += 1
        for word in _opening(letter.mail):
            self._frequencies.setdefault(word, np.zeros(len(self._folders)))[target] += 1

    def _activations(self, mail: Mail | None) -> tuple[Matrix, Matrix]:
        """The inputs, and the hidden layer before the first of them and after each."""
        inputs = self._semantic_vectors(_opening(mail))
        states = np.zeros((len(inputs) + 1, HIDDEN_UNITS), np.float32)
        for step, drive in enumerate(inputs @ self._input):
            np.tanh(drive + states[step] @ self._context, out=states[step + 1])
        return inputs, states

    def _semantic_vectors(self, text: list[str]) -> Matrix:
        """Equations 4.8 and 4.9 for each known word, centred on 0, with a bias."""
        known = [self._frequencies[word] for word in text if word in self._frequencies]
        rates = np.reshape(known, (-1, len(self._folders))) / np.maximum(self._messages, 1)
        shares = rates / rates.sum(axis=1, keepdims=True)
        return np.column_stack((shares * len(self._folders) - 1, np.ones(len(known)))).astype(np.float32)
