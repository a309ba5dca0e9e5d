"""Match the config's folders with the server's."""

import difflib
from collections.abc import Collection, Mapping
from dataclasses import replace

from mailimmune.config.schema import Config
from mailimmune.errors import ConfigError
from mailimmune.imap.mailbox import Mailbox, RefusedError, TryLaterError
from mailimmune.policy.layout import CLAIM, Layout, Role, assign_roles, piles_of
from mailimmune.policy.lessons import INBOX
from mailimmune.policy.roles import has_special_use, is_proton_label
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store


def read_layout(mailbox: Mailbox, config: Config, adopted: Collection[str] = ()) -> Layout:
    listing, own = mailbox.folders(), {config.folders.later: "folders.later"}
    claims = tuple(filter(CLAIM.search, listing))
    listing = {name: marks for name, marks in listing.items() if name not in claims}
    for name, key in (_configured(config) | dict.fromkeys(config.kinds.destinations, "kinds") | own).items():
        if is_proton_label(name, listing):
            raise ConfigError(
                f"{key}: {name!r} is a label, and mail that is moved to a label stays in the inbox.",
                "Name a folder under Folders/ instead.",
            )
    named = {folder: role for role, folder in _named_folders(config).items()}
    later, piles, others = config.folders.later, config.piles, config.kinds.destinations
    named |= dict.fromkeys(piles, Role.LATER)
    topics = dict.fromkeys((*config.folders.topics, *(name for name in adopted if name in listing)))
    layout = assign_roles(listing, later, list(topics), named)
    # A name is only a guess, and a rule that files mail there says otherwise.
    guessed = set(layout.folders(Role.SENT, Role.IGNORED)) - named.keys()
    ruled = {name for name in guessed & {*_configured(config), *others} if not has_special_use(name, listing)}
    layout = with_roles(layout, dict.fromkeys(ruled, Role.OTHER))
    # A kind's folder is a topic in all but that the cells do not file into it. The archive stays the archive.
    filed = [name for name in others if layout.role(name) is Role.OTHER]
    roles = {name: Role.TOPIC if name in filed else role for name, role in layout.roles.items()}
    return replace(
        layout,
        roles=roles,
        piles=piles | layout.piles,
        claims=claims,
        created=tuple(dict.fromkeys((later, *others))),
    )


def stored_layout(config: Config, store: Store) -> Layout:
    """As the last full scan found it."""
    roles = {name: Role(role) for name, role in (store.facts[Fact.ROLES] or {}).items()}
    later = config.folders.later
    return Layout(roles, later, config.folders.topics, config.piles | piles_of(roles, later))


def with_roles(layout: Layout, roles: Mapping[str, Role]) -> Layout:
    return replace(layout, roles={**layout.roles, **roles})


def unexplained_folders(layout: Layout, config: Config) -> list[str]:
    """Those that only their mail can give a role."""
    configured = _configured(config)
    return [name for name in layout.folders(Role.OTHER) if name not in configured]


def create_missing(mailbox: Mailbox, config: Config, layout: Layout) -> Layout:
    for folder in (name for name in layout.created if name not in layout.roles):
        try:
            mailbox.create(folder)
            refusal = "The server lists it under another name."
        except TryLaterError:
            raise
        except RefusedError as error:
            refusal = error.problem
        if folder not in (layout := read_layout(mailbox, config, layout.topics)).roles:
            key = "folders.later" if folder == layout.later else "kinds"
            raise ConfigError(
                f"{key}: cannot create {folder!r}. {refusal}",
                "Create a folder in your mail client, and name it in the config.",
            )
    return layout


def missing_folders(layout: Layout, config: Config) -> dict[str, str]:
    """The configured folders that the server does not have, each with its key."""
    present = (*layout.roles, INBOX, layout.later)
    return {name: key for name, key in _configured(config).items() if name not in present}


def check_folders(layout: Layout, config: Config, known: Collection[str] = ()) -> None:
    """A folder that was never there is a slip in the config. If a `known` one has gone, sorting goes on."""
    by_lower_case = {name.lower(): name for name in layout.roles}
    problems = []
    for name, key in missing_folders(layout, config).items():
        if name not in known:
            close = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
            hint = f" Did you mean {by_lower_case[close[0]]!r}?" if close else ""
            problems.append(f"{key}: the server has no folder {name!r}.{hint}")
    targets = {f"rules[{number}].folder": rule.folder for number, rule in enumerate(config.rules, 1)}
    for key, folder in (
        targets | {f"kinds.{kind}": name for kind, name in config.kinds.folders.items()}
    ).items():
        if folder and layout.role(folder) in (Role.SENT, Role.ALL, Role.IGNORED):
            problems.append(f"{key}: mail cannot be filed in {folder!r}.")
    if problems:
        raise ConfigError("\n".join(problems), "Correct the name, or create the folder in your mail client.")


def _configured(config: Config) -> dict[str, str]:
    keys = {
        rule.folder: f"rules[{number}].folder" for number, rule in enumerate(config.rules, 1) if rule.folder
    }
    keys |= {folder: f"folders.{role}" for role, folder in _named_folders(config).items()}
    return keys | dict.fromkeys(config.folders.topics, "folders.topics")


def _named_folders(config: Config) -> dict[Role, str]:
    roles = (Role.ARCHIVE, Role.JUNK, Role.TRASH, Role.SENT)
    return {role: folder for role in roles if (folder := getattr(config.folders, role))}
