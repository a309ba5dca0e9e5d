"""Whether mail that the user sent asks a person something."""

import re

from mailimmune.mail.message import Mail

_OTHERS_WORDS = re.compile(
    r"^(?:-- ?$|-{4,}|_{8,}|(?:From|Von|De|Da|Van) ?: |Begin forwarded)"
    r"|^(?:On|Am|Le|El|Il|Em|Op) [^\n]{0,200}\d[^\n]{0,200}\n?[^\n]{0,200}:[ \t]*$",
    re.MULTILINE,
)
_QUOTED_OR_LINK = re.compile(r"^[ \t]*>.*|\b(?:https?://|www\.)\S+", re.MULTILINE)
_ASKING = re.compile(
    r"[?\N{FULLWIDTH QUESTION MARK}\N{ARABIC QUESTION MARK}]|\bplease (?:confirm|advise|reply|send)\b"
    r"|\b(?:could|can|would) you\b|\blet me know (?:when|whether|what|which|by)\b",
    re.IGNORECASE,
)
_NO_PERSON = re.compile(r"no.?reply|do.?not.?reply|unsubscribe|bounce|^reply\+|@(?:lists?|googlegroups)\.")


def asked_of(mail: Mail) -> list[str]:
    """The people who owe an answer, if there is a question in the user's own words."""
    envelope = mail.envelope
    own_words = _QUOTED_OR_LINK.sub("", _OTHERS_WORDS.split(mail.text, maxsplit=1)[0])
    opening = "" if envelope.references else envelope.subject
    if envelope.automatic or envelope.list_id or not _ASKING.search(f"{opening}\n{own_words}"):
        return []
    return [to for to in envelope.recipients if to != envelope.sender and not _NO_PERSON.search(to)]
