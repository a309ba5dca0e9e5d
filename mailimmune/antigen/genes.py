"""From a message to its genes. A gene's name starts with its field, except for words of the text."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, filterfalse

from mailimmune.antigen.lexicon import Lexicon
from mailimmune.antigen.mail import Envelope, Mail
from mailimmune.antigen.words import punctuation
from mailimmune.antigen.words import words as words

# Reading further changed no benchmark figure, and costs time.
TEXT_CHARACTERS = 5000
CONCEPT_WORDS = 20
_SUBJECT_REPEATS = 3  # the subject counts as text too, and for more than the body
_LINES = 60
_MOST_PER_FIELD = 40
_LONGEST_VALUE = 80

_CALENDAR = frozenset(
    words(
        """january february march april may june july august september october november december
        jan feb mar apr jun jul aug sep sept oct nov dec mon tue tues wed thu thur thurs fri sat sun
        monday tuesday wednesday thursday friday saturday sunday"""
    )
)
_SUBJECT_PREFIX = re.compile(
    r"\s*(?:(?:re|fwd?|aw|wg|sv)\s*:\s*|[\[{(*]+\W*spam\b[^\]})*]*[\]})*]+\s*)*", re.I
)
# Dates, other filters' verdicts, what a mail client notes afterwards, signatures, and fields read elsewhere.
_UNEXPRESSED_HEADER = re.compile(
    r"date|time|expires|reply-by"
    r"|spam|junk|bogo|crm114|scan|virus|score|verdict|scl$|pyzor|razor|dcc|filter|classif|phish|x-ms-exchange"
    r"|status|keywords|label|folder|^x-uid|^x-mozilla|^x-evolution"
    r"|signature|^arc-|^autocrypt|^x-gm-|^x-google-smtp|^x-received|^thread-|message-id"
    r"|^(x-)?(subject|from|to|b?cc|references|in-reply-to|received)$"
)
_CLOCK = re.compile(r"\d:\d\d")
_RELAY = re.compile(r"[a-z\d][a-z\d-]*+\.[a-z\d.-]++")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_ID_RUNS = re.compile(r"(\w)\1+")
_ID_SHAPE = str.maketrans(
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", "a" * 26 + "A" * 26 + "0" * 10
)

# How much each field counts, chosen on all benchmark mailboxes together.
FIELD_WEIGHTS = {
    "text": 1.0,
    "subject": 0.9,
    "thread": 0.6,
    "from": 1.2,
    "with": 0.9,
    "header": 0.9,
    "relay": 0.3,
    "link": 0.45,
    "id": 0.7,
    "style": 0.75,
    "reply": 0.7,
    "line": 0.5,
    "concept": 0.3,
}


@dataclass(frozen=True, slots=True)
class Antigen:
    """A message's distinct genes, field after field in the order of FIELD_WEIGHTS."""

    names: list[str]
    counts: list[int]
    field_sizes: list[int]


def express(mail: Mail, lexicon: Lexicon, concepts: bool = True) -> Antigen:
    envelope = mail.envelope
    title = _title(envelope.subject)
    subject = _telling_words(title)
    text = mail.text[:TEXT_CHARACTERS]
    body = _telling_words(text)
    opening = (subject + body)[: CONCEPT_WORDS * concepts]
    thread = (envelope.message_id or envelope.fingerprint, *envelope.references, " ".join(subject))
    fields = {
        "subject": map(lexicon.stem, subject),
        "thread": thread,
        "from": (envelope.sender, "@" + envelope.sender.rpartition("@")[2], *words(envelope.sender_name)),
        "with": (envelope.sender, *envelope.recipients),
        "header": _header_values(mail),
        "relay": _relays(mail),
        "link": (*mail.content_types, *mail.link_hosts),
        "id": _id_form(envelope),
        "style": punctuation(text),
        "reply": _reply_marks(envelope, text),
        "line": [line[:2] for line in text.split("\n", _LINES)],
        "concept": chain.from_iterable(map(lexicon.concepts, opening)),
    }
    stems = Counter(map(lexicon.stem, subject * _SUBJECT_REPEATS + body))
    antigen = Antigen(list(stems), list(stems.values()), [len(stems)])
    for field, values in fields.items():
        genes = Counter(filter(None, values))
        antigen.names.extend([f"{field}:{value}" for value in genes][:_MOST_PER_FIELD])
        antigen.counts.extend(list(genes.values())[:_MOST_PER_FIELD])
        antigen.field_sizes.append(min(len(genes), _MOST_PER_FIELD))
    return antigen


def sender_gene(address: str) -> str:
    return f"from:{address}"


def name_genes(folder: str, lexicon: Lexicon) -> list[str]:
    """The genes of mail that mentions this folder's name."""
    stems = dict.fromkeys(map(lexicon.stem, words(folder)))
    return [*stems, *(f"subject:{stem}" for stem in stems)]


def _title(subject: str) -> str:
    return _SUBJECT_PREFIX.sub("", subject[:300], count=1)


def _telling_words(text: str) -> list[str]:
    return list(filterfalse(_CALENDAR.__contains__, words(text)))


@lru_cache(1024)
def _is_expressed(header: str) -> bool:
    return not _UNEXPRESSED_HEADER.search(header)


def _header_values(mail: Mail) -> list[str]:
    """Whole values tell senders apart better than their words do."""
    return [
        f"{name}={value}"[:_LONGEST_VALUE].translate(_NO_DIGITS)
        for name, value in mail.headers
        if _is_expressed(name) and not _CLOCK.search(value)
    ]


def _relays(mail: Mail) -> list[str]:
    route = " ".join(value[:200].partition(" with ")[0] for name, value in mail.headers if name == "received")
    return _RELAY.findall(route.lower())


def _reply_marks(envelope: Envelope, text: str) -> list[str]:
    marks = {
        "re": envelope.subject[:3].lower() == "re:",
        "references": envelope.references,
        "quotes": "\n>" in text,
    }
    return [mark for mark, present in marks.items() if present] or ["no"]


def _id_form(envelope: Envelope) -> Iterable[str]:
    """The pattern of a Message-ID gives away the program that sent it."""
    local, _, host = envelope.message_id.partition("@")
    return _ID_RUNS.sub(r"\1", local[:40].translate(_ID_SHAPE))[:12], f"@{host}"


def readable(genes: Iterable[str], mail: Mail, lexicon: Lexicon) -> Iterable[str]:
    """Those of a message's genes that a person would recognise, spelt as the message spells them."""
    text = f"{_title(mail.envelope.subject)} {mail.text[:TEXT_CHARACTERS]}"
    spellings = {lexicon.stem(word): word for word in reversed(words(text))}
    shown = {}
    for gene in genes:
        field, _, value = gene.rpartition(":")
        if field in ("", "subject"):
            shown[spellings.get(value, value)] = None
        elif value == mail.envelope.sender or (field == "link" and value in mail.link_hosts):
            shown[value] = None
    return shown
