"""Match the config's folders with the server's."""

import difflib
from collections.abc import Collection

from mailimmune.config.schema import Config
from mailimmune.errors import ConfigError
from mailimmune.imap.mailbox import Mailbox, RefusedError
from mailimmune.policy.layout import Layout, Role, assign_roles
from mailimmune.policy.lessons import INBOX


def read_layout(mailbox: Mailbox, config: Config) -> Layout:
    named = {folder: role for role, folder in _named_folders(config).items()}
    return assign_roles(mailbox.folders(), config.folders.later, config.folders.topics, named)


def create_later(mailbox: Mailbox, config: Config) -> Layout:
    later = config.folders.later
    try:
        mailbox.create(later)
        refusal = "The server lists it under another name."
    except RefusedError as error:
        refusal = error.problem
    layout = read_layout(mailbox, config)
    if later not in layout.roles:
        raise ConfigError(
            f"folders.later: cannot create {later!r}. {refusal}",
            "Create a folder in your mail client, and name it in the config.",
        )
    return layout


def missing_folders(layout: Layout, config: Config) -> dict[str, str]:
    """The configured folders that the server does not have, each with its key."""
    keys = {
        rule.folder: f"rules[{number}].folder" for number, rule in enumerate(config.rules, 1) if rule.folder
    }
    keys |= {folder: f"folders.{role}" for role, folder in _named_folders(config).items()}
    keys |= dict.fromkeys(config.folders.topics, "folders.topics")
    return {name: key for name, key in keys.items() if name not in (*layout.roles, INBOX, layout.later)}


def check_folders(layout: Layout, config: Config, known: Collection[str] = ()) -> None:
    """A folder that was never there is a slip in the config. If a `known` one has gone, sorting goes on."""
    by_lower_case = {name.lower(): name for name in layout.roles}
    problems = []
    for name, key in missing_folders(layout, config).items():
        if name not in known:
            close = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
            hint = f" Did you mean {by_lower_case[close[0]]!r}?" if close else ""
            problems.append(f"{key}: the server has no folder {name!r}.{hint}")
    for number, rule in enumerate(config.rules, 1):
        if rule.folder and layout.role(rule.folder) in (Role.SENT, Role.ALL, Role.IGNORED):
            problems.append(f"rules[{number}].folder: mail cannot be filed in {rule.folder!r}.")
    if problems:
        raise ConfigError("\n".join(problems), "Correct the name, or create the folder in your mail client.")


def _named_folders(config: Config) -> dict[Role, str]:
    roles = (Role.ARCHIVE, Role.JUNK, Role.TRASH, Role.SENT)
    return {role: folder for role in roles if (folder := getattr(config.folders, role))}
