"""The config's tables and keys as data, for hints, samples and the manual."""

from dataclasses import fields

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
