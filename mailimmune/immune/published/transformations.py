"""The WordNet half of Algorithms 8 and 13: each word of a cell also stands for some of its relatives."""

from collections.abc import Iterable

from mailimmune.antigen.lexicon import Lexicon
from mailimmune.immune.published.population import Receptor

OPERATIONS = ("hyponym", "hypernym", "holonym", "meronym", "antonym")  # Table 4.1
# A general word has hundreds of hyponyms, which would drown all the other words' relatives.
RELATIVES_PER_WORD = 3


def transform(word: str, operation: str, lexicon: Lexicon) -> list[str]:
    """The nearest relatives, up to two levels away. A word that has none stands for itself."""
    relatives = list(lexicon.relatives(word, operation))
    if operation != "antonym" and 0 < len(relatives) < RELATIVES_PER_WORD:
        relatives += lexicon.relatives(relatives[0], operation)
    return relatives[:RELATIVES_PER_WORD] or [word]


def two_part_receptor(own: Iterable[str], generated: Iterable[str]) -> Receptor:
    """Weights whose sum over a message is the mean of the shares of either set that the message has."""
    receptor: dict[str, float] = {}
    for part in (dict.fromkeys(own), dict.fromkeys(generated)):
        for word in part:
            receptor[word] = receptor.get(word, 0.0) + 0.5 / len(part)
    return receptor
