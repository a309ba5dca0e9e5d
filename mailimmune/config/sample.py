"""Write config files, with each key's description as its comment."""

from collections.abc import Mapping
from typing import Any

import tomlkit
from pydantic.fields import FieldInfo

from mailimmune.config.reference import TABLES

_ACTIVE_IN_EXAMPLE = {"imap": ("host", "user", "password_command"), "folders": ("later",)}


def commented_config(values: Mapping[str, Mapping[str, Any]]) -> str:
    """A short config that holds just these values, by table and key."""
    tables = (
        f"[{table}]\n" + "".join(_entry(key, TABLES[table][key], value) for key, value in keys.items())
        for table, keys in values.items()
    )
    return "\n".join(tables)


def example_config() -> str:
    """Every key that is not about tuning the engine, most of them commented out."""
    text = "# Copy to ~/.config/mailimmune/NAME.toml. Relative paths start at that folder.\n"
    for table, keys in TABLES.items():
        if table == "engine":
            continue
        active = _ACTIVE_IN_EXAMPLE.get(table, ())
        text += f"\n{'' if active else '#'}{heading(table)}\n"
        for key, field in keys.items():
            value = field.examples[0] if field.examples else field.default
            text += _entry(key, field, value, "" if key in active else "#")
    return text


def heading(table: str) -> str:
    return "[[rules]]" if table == "rules" else f"[{table}]"


def _entry(key: str, field: FieldInfo, value: Any, prefix: str = "") -> str:
    return f"# {field.description}\n{prefix}{key} = {tomlkit.item(value).as_string()}\n"
