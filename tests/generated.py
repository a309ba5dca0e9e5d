"""Files that are written from the code. `make docs` refreshes them, and a test fails when one is stale."""

from pathlib import Path

import click
import tomlkit

from mailimmune.cli import SECTIONS, main
from mailimmune.config.sample import TABLES, commented_key

ROOT = Path(__file__).parent.parent
MARK = "<!-- Everything below is written by `make docs`. -->\n"
ACTIVE_IN_EXAMPLE = {"imap": ("host", "user", "password_command"), "folders": ("later",)}


def example_config():
    """Every key that is not about tuning the engine, most of them commented out."""
    text = "# Copy to ~/.config/mailimmune/NAME.toml. Relative paths start at that folder.\n"
    for table, keys in TABLES.items():
        if table == "engine":
            continue
        active = ACTIVE_IN_EXAMPLE.get(table, ())
        text += f"\n{'' if active else '#'}{heading(table)}\n"
        for key, field in keys.items():
            value = field.examples[0] if field.examples else field.default
            text += commented_key(key, field, value, "" if key in active else "#")
    return text


def heading(table):
    return "[[rules]]" if table == "rules" else f"[{table}]"


def default_of(field):
    if field.is_required():
        return "required"
    if field.default in (None, ()):
        return ""
    return f"`{tomlkit.item(field.default).as_string()}`"


def config_reference():
    text = ""
    for table, keys in TABLES.items():
        text += f"\n## `{heading(table)}`\n\n| Key | Default | Meaning |\n|---|---|---|\n"
        text += "".join(
            f"| `{key}` | {default_of(field)} | {field.description} |\n" for key, field in keys.items()
        )
    return text


def help_of(command, name, parent):
    context = click.Context(command, parent, info_name=name, terminal_width=96)
    text = (
        f"\n### {context.command_path.removeprefix('mailimmune ')}\n\n```\n{command.get_help(context)}\n```\n"
    )
    return text + "".join(
        help_of(each, name, context) for name, each in getattr(command, "commands", {}).items()
    )


def command_reference():
    root = click.Context(main, info_name="mailimmune", **main.context_settings)
    return "".join(
        f"\n## {section}\n" + "".join(help_of(main.get_command(root, name), name, root) for name in names)
        for section, names in SECTIONS.items()
    )


def generated():
    def below_mark(page, text):
        path = ROOT / "docs" / page
        return {path: path.read_text().partition(MARK)[0] + MARK + text}

    return {
        ROOT / "deploy/example.toml": example_config(),
        **below_mark("configuration.md", config_reference()),
        **below_mark("commands.md", command_reference()),
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
