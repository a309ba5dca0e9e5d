"""Verdicts and times in a user's words."""

from datetime import datetime
from typing import Any

from mailimmune.store.records import Message, Outcome, Verdict
from mailimmune.text import printable

_OUTCOMES = {
    Outcome.KEPT: "kept",
    Outcome.WAITING: "to {} once read",
    Outcome.PREVIEWED: "would move to {}",
    Outcome.MOVING: "moving to {}",
    Outcome.MOVED: "moved to {}",
    Outcome.FAILED: "not moved to {}",
    Outcome.UNDONE: "moved to {}, undone",
    Outcome.CORRECTED: "moved to {}, corrected",
    Outcome.SNOOZED: "snoozed in {}",
    Outcome.NOTED: "obeyed",
}


def outcome_words(verdict: Verdict) -> str:
    return _OUTCOMES[verdict.outcome].format(verdict.destination)


def subject_of(message: Message) -> str:
    return printable(message.subject) or ("(no subject)" if message.named_at else "(details no longer kept)")


def verdict_line(verdict: Verdict, message: Message) -> str:
    return printable(f"{outcome_words(verdict)}: {message.sender}: {subject_of(message)} ({verdict.reason})")


def iso_time(time: float | None) -> str | None:
    return None if time is None else datetime.fromtimestamp(time).astimezone().isoformat(timespec="seconds")


def message_fields(message: Message) -> dict[str, Any]:
    return {
        "message_id": f"<{message.message_id}>" if message.message_id else None,
        "sender": message.sender,
        "subject": subject_of(message),
        "folder": message.home,
    }


def verdict_fields(verdict: Verdict, message: Message) -> dict[str, Any]:
    return {
        "time": iso_time(verdict.time),
        **message_fields(message),
        "outcome": verdict.outcome,
        "destination": verdict.destination,
        "summary": outcome_words(verdict),
        "reason": verdict.reason,
    }


def render(template: str, **values: Any) -> str:
    import jinja2  # the daemon needs it at most once a day

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mailimmune.reports"),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(values)
