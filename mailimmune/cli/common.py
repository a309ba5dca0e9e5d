"""What the commands share: the NAME argument, --json, tables, colour and progress bars."""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import click

from mailimmune import durations
from mailimmune.errors import ConfigError
from mailimmune.paths import config_dir, config_path, mailbox_names
from mailimmune.text import printable, shorten

T = TypeVar("T")


def resolve_name(name: str | None) -> str:
    """The mailbox that was meant. The name may be left out when there is only one."""
    names = mailbox_names()
    if name in names:
        return name
    if name is not None:
        known = f"Configured: {', '.join(names)}. " if names else ""
        raise ConfigError(
            f"There is no mailbox named {name!r}: {config_path(name)} does not exist.",
            f"{known}Create it with `mailimmune init {name}`.",
        )
    if not names:
        raise ConfigError(f"There is no config in {config_dir()}.", "Start with `mailimmune init NAME`.")
    if len(names) > 1:
        raise click.UsageError(f"Say which mailbox: {', '.join(names)}.")
    return names[0]


def split_name(words: Sequence[str]) -> tuple[str, str | None]:
    """Read `[NAME] [QUERY]`, where a lone word that names no mailbox is the query."""
    if words and (words[0] in mailbox_names() or len(words) > 1):
        return resolve_name(words[0]), " ".join(words[1:]) or None
    return resolve_name(None), words[0] if words else None


def complete_name(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    return [name for name in mailbox_names() if name.startswith(typed)]


name_argument = click.argument(
    "name",
    required=False,
    shell_complete=complete_name,
    callback=lambda context, _, name: name if context.resilient_parsing else resolve_name(name),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def duration(text: str) -> float:
    """The type of options such as --since."""
    units = {"s": 1, "m": durations.MINUTE, "h": durations.HOUR, "d": durations.DAY, "w": durations.WEEK}
    match = re.fullmatch(
        r"(\d{1,6}(?:\.\d+)?) ?(s|sec|second|m|min|minute|h|hr|hour|d|day|w|week)s?", text.strip().lower()
    )
    if not match:
        raise ValueError(f"{text!r} is not a length of time. Write it as 30m, 1h, 2d or 1w.")
    return float(match[1]) * units[match[2][0]]


def examples(*lines: str) -> str:
    """A command's epilog."""
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


def echo_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2, default=str))


def echo_table(rows: Sequence[Sequence[str]], indent: str = "  ") -> None:
    """Aligned columns; the last one takes what is left of the terminal."""
    cells = [[*(shorten(cell, 34) for cell in row[:-1]), printable(row[-1])] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else 200
    for *leading, last in cells:
        start = indent + "".join(f"{cell:<{width}}  " for cell, width in zip(leading, widths, strict=False))
        click.echo((start + shorten(last, max(20, columns - len(start)))).rstrip())


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `advance(done, total)`. The bar is drawn on a terminal only, from the first call on."""
    with ExitStack() as stack:
        bar = None

        def advance(done: int, total: int) -> None:
            nonlocal bar
            if not sys.stderr.isatty():
                return
            if bar is None:
                bar = stack.enter_context(
                    click.progressbar(length=total, label=label, file=sys.stderr, show_pos=True)
                )
            bar.update(done - bar.pos)
            if done >= total:
                stack.close()
                bar = None

        yield advance


def with_progress(label: str, items: Iterable[T], total: int) -> Iterator[T]:
    with progress_bar(label) as advance:
        for done, item in enumerate(items, 1):
            advance(done, total)
            yield item
