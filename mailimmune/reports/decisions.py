"""The log of decisions, and the explanation of one."""

from collections.abc import Sequence
from typing import Any

from mailimmune.errors import MailimmuneError
from mailimmune.policy.lessons import INBOX, Evidence, Lesson
from mailimmune.reports.wording import message_fields, verdict_fields
from mailimmune.store.database import Store
from mailimmune.store.records import Message, Verdict

_HOW = {
    Evidence.REVERSAL: "you corrected its move",
    Evidence.DRAG: "you moved it",
    Evidence.EXPLICIT: "you answered or flagged it",
    Evidence.HISTORY: "it was already there",
    Evidence.KEPT: "you read and kept it",
    Evidence.OPENED: "you read and deleted it",
    Evidence.DELIVERED: "it was delivered there",
    Evidence.UNCHALLENGED: "you left it at that",
    Evidence.IGNORED: "you left it unread",
}


def listed(store: Store, verdicts: Sequence[Verdict]) -> list[dict[str, Any]]:
    messages = store.messages.get(verdict.message for verdict in verdicts)
    return [verdict_fields(verdict, messages[verdict.message]) for verdict in verdicts]


def find_message(store: Store, query: str) -> Message:
    if message := store.messages.find(query):
        return message
    raise MailimmuneError(
        f"No message that was sorted or learned from matches {query!r}.",
        "Give a Message-ID, or part of a sender or subject. `mailimmune log` lists recent ones.",
    )


def explain(store: Store, query: str) -> dict[str, Any]:
    message = find_message(store, query)
    about: dict[str, Any] = {
        "lesson": lesson_words(message.lesson),
        "pinned": message.pinned,
        "like": [],
        "words": [],
    }
    verdict = store.verdicts.of([message.id]).get(message.id)
    if verdict is None:
        reason = "it did not arrive in the inbox as new mail, or the decision has expired"
        return {
            **message_fields(message),
            "outcome": None,
            "summary": "not sorted",
            "reason": reason,
            **about,
        }
    if verdict.by_engine:
        earlier = store.messages.get(verdict.origins)
        alike = (earlier[origin] for origin in verdict.origins if origin in earlier)
        about["like"] = [{**message_fields(each), "lesson": lesson_words(each.lesson)} for each in alike]
        about["words"] = list(verdict.words)
    score = verdict.assessment and verdict.assessment.later_score
    return {**verdict_fields(verdict, message), "score": score, "kind": message.kind, **about}


def lesson_words(lesson: Lesson | None) -> str | None:
    if lesson is None:
        return None
    if lesson.wanted is None or lesson.evidence is Evidence.IGNORED:
        return _HOW[lesson.evidence]
    what = lesson.topic if lesson.topic not in (None, INBOX) else "wanted" if lesson.wanted else "set aside"
    return f"{what}: {_HOW[lesson.evidence]}"
