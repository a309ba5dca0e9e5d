"""From a message to its genes."""

import re
from collections import Counter
from dataclasses import dataclass

from mailimmune.antigen.lexicon import Lexicon
from mailimmune.antigen.mail import Mail

_WORD = re.compile(r"\w{2,30}")


@dataclass(frozen=True, slots=True)
class Antigen:
    names: list[str]
    counts: list[int]


def words(text: str) -> list[str]:
    """The text's words in lower case, in order."""
    return _WORD.findall(text.lower())


def express(mail: Mail, lexicon: Lexicon) -> Antigen:
    genes = Counter(map(lexicon.stem, words(mail.text[:5000])))
    genes.update(f"subject:{lexicon.stem(word)}" for word in words(mail.envelope.subject))
    genes.update([f"from:{mail.envelope.sender}", *(f"to:{to}" for to in mail.envelope.recipients)])
    return Antigen(list(genes), list(genes.values()))
