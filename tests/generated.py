"""Files that are written from the code. `make docs` refreshes them, and a test fails when one is stale."""

from pathlib import Path

import click
import tomlkit

from mailimmune.cli import SECTIONS, main
from mailimmune.config.reference import TABLES
from mailimmune.config.sample import example_config, heading

ROOT = Path(__file__).parent.parent
MARK = "<!-- Everything below is written by `make docs`. -->\n"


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
