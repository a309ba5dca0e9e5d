"""What `evaluate` and `tune` share: which mail to replay, and with which settings."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, get_args

import click

from mailimmune.antigen.wordnet import WORDNET_REMEDY, find_wordnet
from mailimmune.cli.common import progress_bar, resolve_name
from mailimmune.errors import MailimmuneError
from mailimmune.immune.settings import EngineName, EngineSettings
from mailimmune.paths import config_path, mailbox_names
from mailimmune.policy.lessons import LATER
from mailimmune.policy.roles import Role, recognise
from mailimmune.text import printable

if TYPE_CHECKING:
    from mailimmune.evaluation.metrics import Outcome
    from mailimmune.evaluation.user import Recorded, User

# Mail from a server is held in memory, and `tune` replays it dozens of times.
SAMPLE = 3000
_NOT_SORTED = (Role.SENT, Role.JUNK, Role.TRASH, Role.IGNORED)

Command = TypeVar("Command", bound=Callable[..., None])


def source_options(command: Command) -> Command:
    for option in (
        click.option(
            "--skip", multiple=True, metavar="FOLDER", help="Leave out a folder under PATH; repeatable."
        ),
        click.option("--later", metavar="FOLDER", help="The folder under PATH that plays the part of Later."),
        click.option(
            "--oracle",
            is_flag=True,
            help="Teach every message's true folder firmly, as the peers are taught.",
        ),
        click.option("--seed", type=click.IntRange(0), metavar="N", help="Seed of all random choices."),
        click.option("--engine", type=click.Choice(get_args(EngineName)), help="The engine to measure."),
        click.argument("place", metavar="[PATH|NAME]", required=False, type=click.Path()),
    ):
        command = option(command)
    return command


@dataclass(frozen=True)
class Source:
    place: str | None
    engine: EngineName | None
    seed: int | None
    later: str | None
    skip: tuple[str, ...]
    limit: int | None

    @property
    def config(self) -> str:
        """Where its settings are kept."""
        return "your config" if self._path else str(config_path(resolve_name(self.place)))

    def open(self) -> tuple[Sequence["Recorded"], EngineSettings]:
        recording, settings = (
            (self._from_disk(self._path), EngineSettings()) if self._path else self._from_server()
        )
        if not find_wordnet():
            click.echo(f"WordNet was not found, so this runs without it. {WORDNET_REMEDY}", err=True)
        seed = settings.seed if self.seed is None else self.seed
        return recording, replace(settings, name=self.engine or settings.name, seed=seed)

    @property
    def _path(self) -> Path | None:
        return Path(self.place) if self.place and self.place not in mailbox_names() else None

    def _from_server(self) -> tuple[Sequence["Recorded"], EngineSettings]:
        from mailimmune.config.load import load_config
        from mailimmune.operations.backlog import first_look

        if self.later or self.skip:
            raise click.UsageError("--later and --skip are for a PATH; a mailbox's config names its folders.")
        if self.place is None and not mailbox_names():
            raise click.UsageError("Say which mail: a mail store on disk, or a configured mailbox.")
        config = load_config(resolve_name(self.place))
        with progress_bar("Reading mail") as advance:
            messages = first_look(config, self.limit or SAMPLE, advance, suggest=False).sample
        if not messages:
            raise MailimmuneError(
                f"The folders that {config.name} sorts hold no mail.", "Try again once they do."
            )
        return messages, config.engine

    def _from_disk(self, root: Path) -> Sequence["Recorded"]:
        from mailimmune.evaluation.sources import stored_mail

        if not root.exists():
            known = f" ({', '.join(names)})" if (names := mailbox_names()) else ""
            raise MailimmuneError(
                f"{self.place!r} is neither a folder nor a configured mailbox.",
                f"Name a mail store on disk, or a mailbox{known}.",
            )
        stored = stored_mail(root)
        folders = {message.folder for message in stored}
        if unknown := sorted({*self.skip, *filter(None, [self.later])} - folders):
            raise MailimmuneError(
                f"{root} has no mail in a folder named {unknown[0]!r}.",
                f"It has: {', '.join(sorted(folders))}.",
            )
        roles = recognise(dict.fromkeys(folders, frozenset()), {self.later or LATER: Role.LATER})
        if unsorted := sorted({name for name in folders if roles[name] in _NOT_SORTED} - {*self.skip}):
            click.echo(printable(f"Leaving out {', '.join(unsorted)}."), err=True)
        if not (stored := [message for message in stored if message.folder not in (*self.skip, *unsorted)]):
            raise click.UsageError("That leaves no mail.")
        for message in stored:
            if message.folder == self.later:
                message.folder = LATER
        return stored[-self.limit :] if self.limit else stored


def replayed(
    messages: Sequence["Recorded"], settings: EngineSettings, user: "User", oracle: bool = False
) -> Iterator["Outcome"]:
    from mailimmune.antigen.lexicon import open_lexicon

    folders = sorted({message.folder for message in messages})
    if oracle:
        from mailimmune.evaluation.oracle import oracle_replay, parsed

        mail = parsed(messages, genes=settings.name == "default")
        return oracle_replay(mail, settings, open_lexicon(), user, folders=folders)
    from mailimmune.evaluation.replay import replay

    return replay(messages, settings, open_lexicon(in_bulk=True), user, folders=folders)
