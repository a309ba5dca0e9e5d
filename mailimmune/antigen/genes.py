"""From a message to its genes. A gene's name starts with its field, except for words of the text."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from hashlib import blake2b
from itertools import chain, islice

from mailimmune.antigen import form
from mailimmune.antigen.lexicon import Lexicon
from mailimmune.antigen.words import Memo, is_word, letter_runs, punctuation_runs, words
from mailimmune.mail.message import Mail

# How much each field counts, chosen on all benchmark mailboxes together.
FIELD_WEIGHTS = {
    "text": 1.0,
    "style": 0.75,
    "subject": 0.9,
    "thread": 0.6,
    "from": 1.2,
    "with": 0.9,
    "header": 0.9,
    "relay": 0.3,
    "link": 0.45,
    "id": 0.7,
    "reply": 0.7,
    "line": 0.35,
    "kind": 0.7,
    "concept": 0.3,
}

# Reading further gains nothing measurable, and costs time.
_TEXT_CHARACTERS = 5000
_SUBJECT_CHARACTERS = 300
_CONCEPT_WORDS = 20
_LINES = 60
_MOST_PER_FIELD = 40
_LONGEST_NAME = 160
_SUBJECT_REPEATS = 3  # the subject counts as text too, and for more than the body

_CALENDAR = frozenset(
    words(
        """january february march april may june july august september october november december
        jan feb mar apr jun jul aug sep sept oct nov dec mon tue tues wed thu thur thurs fri sat sun
        monday tuesday wednesday thursday friday saturday sunday"""
    )
)
_SUBJECT_PREFIX = re.compile(
    r"\s*(?:(?:re|fwd?|aw|wg|sv)\s*:\s*|[\[{(*]++[\w ]{0,12}?spam\b[^\]})*]*+[\]})*]++\s*)*", re.IGNORECASE
)
_ONCE = array("i", [1])
_STYLE_GENES = Memo[str, str](lambda run: f"style:{run[:3]}", 2048)
_LINE_GENES = Memo[str, str]("line:".__add__, 2048)


@dataclass(frozen=True, slots=True)
class Antigen:
    """A message's distinct genes, field after field in the order of FIELD_WEIGHTS."""

    names: list[str]
    counts: "array[int]"  # which numpy reads without a copy
    field_sizes: list[int]


def express(mail: Mail, lexicon: Lexicon, kind: str = "") -> Antigen:
    envelope, text, stem = mail.envelope, mail.text[:_TEXT_CHARACTERS], _stems(lexicon).__getitem__
    subject, body = list(filter(stem, letter_runs(_title(mail)))), letter_runs(text)
    stems = Counter(map(stem, subject * _SUBJECT_REPEATS + body))
    del stems[""]
    style = Counter(map(_STYLE_GENES.__getitem__, punctuation_runs(text)))
    opening = islice(filter(stem, chain(subject, body)), _CONCEPT_WORDS)
    # A forgery must teach nothing about the sender that it names.
    sender, name = ("forged", "") if envelope.forged else (envelope.sender, envelope.sender_name)
    fields = (
        _named("subject", map(stem, subject)),
        _named(
            "thread",
            map(
                _hashed,
                (envelope.message_id or envelope.fingerprint, " ".join(subject), *envelope.references),
            ),
        ),
        _named("from", (sender, "@" + sender.rpartition("@")[2], *words(name))),
        _named("with", (sender, *envelope.recipients)),
        form.header_genes(mail),
        form.relay_genes(mail),
        _named("link", (*mail.content_types, *mail.link_hosts)),
        form.id_genes(mail),
        form.reply_genes(mail),
        [_LINE_GENES[line[:2]] for line in text.split("\n", _LINES)],
        _named("kind", [kind]),
        _named("concept", chain.from_iterable(map(lexicon.concepts, opening))),
    )
    names, counts, sizes = [*stems, *style], [*stems.values(), *style.values()], [len(stems), len(style)]
    for field in fields:
        genes = list(dict.fromkeys(field))[:_MOST_PER_FIELD]
        names += genes
        sizes.append(len(genes))
    return Antigen(names, array("i", counts) + _ONCE * (len(names) - len(counts)), sizes)


def sender_gene(address: str) -> str:
    return f"from:{address[:_LONGEST_NAME]}"


def name_genes(folder: str, lexicon: Lexicon) -> list[str]:
    """The genes of mail that mentions this folder's name."""
    stems = dict.fromkeys(map(lexicon.stem, words(folder)))
    return [*stems, *_named("subject", stems)]


def is_recognisable(gene: str) -> bool:
    """Whether it is a word, a sender or a list, and not a detail of form."""
    return ":" not in gene or gene.startswith(("subject:", "from:", "header:list-id="))


def readable(genes: Iterable[str], mail: Mail, lexicon: Lexicon) -> list[str]:
    """Those of a message's genes that a person would recognise, spelt as the message spells them."""
    runs = letter_runs(f"{_title(mail)} {mail.text[:_TEXT_CHARACTERS]}")[::-1]
    spellings = dict(zip(map(_stems(lexicon).__getitem__, runs), runs, strict=True))
    spellings |= {f"subject:{stem}": word for stem, word in spellings.items()}
    spellings |= {f"link:{host}": host for host in mail.link_hosts}
    spellings[sender_gene(mail.envelope.sender)] = mail.envelope.sender
    return list(dict.fromkeys(filter(None, map(spellings.get, genes))))


def _named(field: str, values: Iterable[str]) -> list[str]:
    return [f"{field}:{value[:_LONGEST_NAME]}" for value in values if value]


def _hashed(text: str) -> str:
    """A whole subject is only ever compared, and as a gene it would outlive its retention."""
    return text and blake2b(text[:_LONGEST_NAME].encode(errors="replace"), digest_size=8).hexdigest()


def _title(mail: Mail) -> str:
    """The subject without Re:, Fwd: or another filter's spam tag."""
    return _SUBJECT_PREFIX.sub("", mail.envelope.subject[:_SUBJECT_CHARACTERS], count=1)


@lru_cache(1)
def _stems(lexicon: Lexicon) -> Memo[str, str]:
    return Memo(partial(_stem, lexicon), lexicon.memo_words)


def _stem(lexicon: Lexicon, run: str) -> str:
    """Empty for what is no gene."""
    return lexicon.stem(run) if is_word(run) and run not in _CALENDAR else ""
