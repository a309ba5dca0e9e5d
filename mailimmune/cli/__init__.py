"""Commands and their output, one module per group."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from mailimmune.cli.common import examples
from mailimmune.errors import MailimmuneError
from mailimmune.text import printable

# Heading, then command and module. A module is imported only when one of its commands is needed.
SECTIONS = {
    "Set up": {name: name for name in ("init", "login", "service", "doctor", "wordnet")},
    "Sort": {"run": "run", "pause": "steer", "resume": "steer", "suggest": "steer", "sweep": "sweep"},
    "Senders": dict.fromkeys(("senders", "keep", "aside", "never", "unsubscribe"), "senders"),
    "Folders": dict.fromkeys(("snooze", "expire", "topic"), "piles"),
    "Look": {
        "status": "status",
        "why": "decisions",
        "log": "decisions",
        "digest": "overviews",
        "top": "overviews",
        "report": "overviews",
        "inspect": "overviews",
    },
    "Repair": {"undo": "repair", "forget": "repair", "backup": "repair", "rebuild": "repair"},
    "Measure": {"evaluate": "evaluate", "tune": "evaluate"},
}
_MODULES = {command: module for section in SECTIONS.values() for command, module in section.items()}


def _speak_unicode() -> None:
    """Cron and minimal services have an ASCII locale, in which no accented path or subject can be spelt."""
    if sys.getfilesystemencoding() == "ascii":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = getattr(import_module(f"mailimmune.cli.{_MODULES[cmd_name]}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in SECTIONS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(heading):
                formatter.write_dl([(f"{n:<8}", c.get_short_help_str(66)) for n, c in commands.items() if c])

    def main(self, args: Any = None, *others: Any, **options: Any) -> Any:
        if args is None:
            _speak_unicode()
            atexit.register(gc.freeze)  # spares a tenth of a second of tidying up at the exit
        return super().main(args, *others, **options)

    def invoke(self, ctx: click.Context) -> Any:
        if os.environ.get("NO_COLOR"):
            ctx.color = False
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            failure = MailimmuneError(
                f"{where}{error.strerror or error}.", "Check the path, its permissions and the free space."
            )
        except MailimmuneError as error:
            failure = error
        lines = f"{failure.problem}\n{failure.remedy}".strip().split("\n")
        click.echo(click.style("Error: ", fg="red") + "\n  ".join(map(printable, lines)), err=True)
        raise click.exceptions.Exit(failure.exit_code)


@click.group(
    cls=_Root,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=examples("mailimmune init home", "mailimmune service install home", "mailimmune status"),
)
@click.version_option(package_name="mailimmune")
def main() -> None:
    """Sort an IMAP inbox, learning from how you handle your mail.

    NAME is a mailbox's name; leave it out when you have only one.
    """
    # The arrays are small, so a pool of BLAS threads would only cost start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and learning make many objects and few cycles; collecting less often saves a tenth of the time.
    gc.set_threshold(50_000)
