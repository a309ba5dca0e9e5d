"""The config's tables and keys as data, and config files that have their descriptions as comments."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import tomlkit
from pydantic.fields import FieldInfo

from mailimmune.config import schema
from mailimmune.immune.settings import EngineSettings

TABLES: dict[str, dict[str, FieldInfo]] = {
    "imap": schema.ImapSettings.model_fields,
    "oauth": schema.OAuthSettings.model_fields,
    "folders": schema.FolderSettings.model_fields,
    "rules": schema.RuleSettings.model_fields,
    "daemon": schema.DaemonSettings.model_fields,
    "digest": schema.DigestSettings.model_fields,
    "engine": {
        field.name: FieldInfo(default=field.default, description=field.metadata.get("description"))
        for field in fields(EngineSettings)
    },
}


def commented_config(values: Mapping[str, Mapping[str, Any]]) -> str:
    """A short config that holds just these values, by table and key."""
    tables = (
        f"[{table}]\n" + "".join(commented_key(key, TABLES[table][key], value) for key, value in keys.items())
        for table, keys in values.items()
    )
    return "\n".join(tables)


def commented_key(key: str, field: FieldInfo, value: Any, prefix: str = "") -> str:
    return f"# {field.description}\n{prefix}{key} = {tomlkit.item(value).as_string()}\n"
