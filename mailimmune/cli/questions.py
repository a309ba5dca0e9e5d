"""Questions for a person at a terminal. A script is never asked: it gets the default, or the flag's name."""

import sys
from dataclasses import dataclass

import click


def at_terminal() -> bool:
    return sys.stdin.isatty()


@dataclass(frozen=True)
class Questions:
    may_ask: bool

    def text(self, question: str, flag: str, default: str | None = None) -> str:
        if self.may_ask:
            return str(click.prompt(question, default=default, show_default=bool(default))).strip()
        if default is None:
            raise click.UsageError(f"{question} is needed: give {flag}, or run this on a terminal.")
        return default

    def confirm(self, question: str, default: bool) -> bool:
        return click.confirm(question, default) if self.may_ask else default

    def secret(self, question: str, optional: bool = False) -> str:
        return str(
            click.prompt(question, default="" if optional else None, show_default=False, hide_input=True)
        )


def secret_from_stdin() -> str:
    if secret := sys.stdin.readline().rstrip("\r\n"):
        return secret
    raise click.UsageError("--password-stdin found no password on standard input.")
