"""The corpora as lists of letters, and the relabellings that make tasks of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from random import Random

from benchmarks.bench import Bench
from mailimmune.antigen.lexicon import Lexicon, open_lexicon
from mailimmune.antigen.wordnet import WORDNET_REMEDY, find_wordnet
from mailimmune.errors import MailimmuneError
from mailimmune.evaluation.oracle import parsed
from mailimmune.evaluation.sources import Stored, stored_mail
from mailimmune.mail.message import Mail
from mailimmune.policy.lessons import INBOX, LATER

ENRON = ("beck-s", "farmer-d", "lokay-m")
QUICK_MESSAGES = 400
CHANGING_FOLDERS, SCORED_AFTER_CHANGE = 6, 50
_OTHER_SIDE = {INBOX: LATER, LATER: INBOX}


@dataclass(frozen=True, slots=True)
class Letter:
    folder: str
    arrived: float
    mail: Mail | None
    stored: Stored

    def read(self) -> bytes:
        return self.stored.read()

    def raw(self) -> bytes:
        return self.stored.read(self.stored.size)


@cache
def lexicon() -> Lexicon:
    if not find_wordnet():
        raise MailimmuneError("The benchmarks need WordNet.", WORDNET_REMEDY)
    return open_lexicon()


@cache
def load(bench: Bench, name: str) -> list[Letter]:
    stored = stored_mail(bench.corpus(name))
    if bench.quick:
        stored = stored[:: max(len(stored) // QUICK_MESSAGES, 1)]
    pairs = zip(parsed(stored, genes=True), stored, strict=True)
    return [Letter(folder, place.arrived or 0, mail, place) for (folder, mail), place in pairs]


def by_size(letters: Sequence[Letter]) -> list[str]:
    sizes = Counter(letter.folder for letter in letters)
    return sorted(sizes, key=lambda folder: (-sizes[folder], folder))


def by_folder(letters: Sequence[Letter]) -> dict[str, list[Letter]]:
    """The largest first."""
    return {folder: [letter for letter in letters if letter.folder == folder] for folder in by_size(letters)}


def _relabelled(letters: Sequence[Letter], folders: Sequence[str]) -> list[Letter]:
    return [replace(letter, folder=folder) for letter, folder in zip(letters, folders, strict=True)]


def two_sided(letters: Sequence[Letter], later: Sequence[str]) -> list[Letter]:
    return _relabelled(letters, [LATER if letter.folder in later else INBOX for letter in letters])


def with_open_topics(letters: Sequence[Letter]) -> list[Letter]:
    """Every third folder by size becomes mail of no topic."""
    inbox = by_size(letters)[2::3]
    return _relabelled(letters, [INBOX if letter.folder in inbox else letter.folder for letter in letters])


def with_changing_interest(letters: Sequence[Letter]) -> tuple[list[Letter], list[int]]:
    """Every second folder is Later, and the largest change sides halfway. Also says which mail to score."""
    ranked = by_size(letters)
    sides = [letter.folder for letter in two_sided(letters, ranked[1::2])]
    scored = []
    for folder in ranked[:CHANGING_FOLDERS]:
        positions = [position for position, letter in enumerate(letters) if letter.folder == folder]
        changed = positions[len(positions) // 2 :]
        for position in changed:
            sides[position] = _OTHER_SIDE[sides[position]]
        scored += changed[:SCORED_AFTER_CHANGE]
    return _relabelled(letters, sides), scored


def with_wrong_sides(letters: Sequence[Letter], share: float, chance: Random) -> list[Letter]:
    """This share of a two-sided mailbox is put on the other side."""
    sides = [letter.folder for letter in letters]
    for position in chance.sample(range(len(sides)), round(share * len(sides))):
        sides[position] = _OTHER_SIDE[sides[position]]
    return _relabelled(letters, sides)


def with_shuffled_labels(letters: Sequence[Letter]) -> list[Letter]:
    return _relabelled(letters, Random(0).sample([letter.folder for letter in letters], len(letters)))


def in_order(letters: Sequence[Letter]) -> list[Letter]:
    return sorted(letters, key=lambda letter: letter.arrived)
