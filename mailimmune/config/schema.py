"""Every config key, defined once: validation, the example file and the reference all come from here."""

import ipaddress
import re
import unicodedata
from datetime import time
from email.utils import parseaddr
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationInfo,
    model_validator,
)

from mailimmune.immune.innate.kinds import Kind
from mailimmune.immune.settings import EngineSettings
from mailimmune.policy.lessons import INBOX


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    directory: Path = (info.context or {}).get("directory", Path())
    return directory / path.expanduser()


def _folder_name(name: str) -> str:
    """Spaces at its ends may be part of it, unless it is written with a slash there too."""
    bare = name.strip().strip("/")
    name = unicodedata.normalize("NFC", name if bare == name.strip() else bare)
    if not name.strip() or re.search(r"[\x00-\x1f]", name):
        raise ValueError("is not a folder name")
    return INBOX if name.strip().upper() == INBOX else name


def _host_name(host: str) -> str:
    if not re.fullmatch(
        r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*", host, re.ASCII
    ):
        raise ValueError('should be just the name, such as "imap.example.org"; the port has its own key')
    return host


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _period(typed: object) -> object:
    word = str(typed).strip().lower()
    return {"daily": "day", "weekly": "week"}.get(word, word)


def _address(typed: str) -> str:
    address = parseaddr(typed.removeprefix("mailto:"))[1]
    if "@" not in address.strip("@"):
        raise ValueError("should be a mail address, such as me@example.org")
    return address


def _secure_url(url: str) -> str:
    parts = urlsplit(url)
    if not parts.hostname or not (
        parts.scheme == "https" or (parts.scheme == "http" and _is_loopback(parts.hostname))
    ):
        raise ValueError("should start with https://")
    return url


_AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Text = Annotated[str, Field(min_length=1)]
File = Annotated[Path, AfterValidator(_beside_config)]
FolderName = Annotated[str, StringConstraints(strip_whitespace=False), AfterValidator(_folder_name)]
FolderNames = Annotated[tuple[FolderName, ...], _OneOrMany]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, defer_build=True)


class ImapSettings(Section):
    host: Annotated[str, AfterValidator(_host_name)] = Field(
        description="The IMAP server.", examples=["imap.example.org"]
    )
    port: int | None = Field(
        default=None, ge=1, le=65535, description='By default 993 with "tls", else 143.', examples=[993]
    )
    security: Annotated[Literal["tls", "starttls", "none"], _AnyCase] = Field(
        default="tls", description='"tls" or "starttls"; "none" is accepted for loopback only.'
    )
    user: Text = Field(description="The name to sign in with.", examples=["me@example.org"])
    address: Annotated[str, AfterValidator(_address)] | None = Field(
        default=None,
        description="Where the digest's links write to. By default found from user, or the Sent folder.",
        examples=["me@example.org"],
    )
    password_command: Text | None = Field(
        default=None,
        description="A shell command whose first line is the password.",
        examples=["pass show mail"],
    )
    password_file: File | None = Field(
        default=None, description="A file that holds the password.", examples=["home.password"]
    )
    token_command: Text | None = Field(
        default=None,
        description="A shell command that prints an OAuth access token.",
        examples=["pizauth show home"],
    )
    ca_file: File | None = Field(
        default=None, description="A private certificate to trust.", examples=["bridge.pem"]
    )
    timeout_seconds: float = Field(
        default=60, ge=1, le=120, description="How long a silent server is waited for before reconnecting."
    )

    @property
    def effective_port(self) -> int:
        return self.port or (993 if self.security == "tls" else 143)

    @property
    def account_key(self) -> str:
        """Names the mailbox without giving the address away."""
        return blake2b(
            f"{self.user}@{self.host}:{self.effective_port}".lower().encode(), digest_size=8
        ).hexdigest()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.security == "none" and not _is_loopback(self.host):
            raise ValueError('security = "none" would expose the password; use "tls" or "starttls"')
        if sum(map(bool, (self.password_command, self.password_file, self.token_command))) > 1:
            raise ValueError("keep only one of password_command, password_file and token_command")
        return self


class OAuthSettings(Section):
    provider: Annotated[Literal["google", "microsoft"], _AnyCase] = Field(
        description='"google" or "microsoft". Sign in once with `mailimmune login`.', examples=["microsoft"]
    )
    client_id: Text = Field(description="Your own app's client id.", examples=["0000-your-client-id"])
    client_secret_file: File | None = Field(
        default=None,
        description="A file that holds the app's client secret (Google).",
        examples=["home.client"],
    )
    tenant: Text = Field(default="common", description="The Microsoft tenant.")
    flow: Annotated[Literal["redirect", "device"], _AnyCase] | None = Field(
        default=None,
        description='"redirect" (the default) signs in through a browser; "device" by a code (Microsoft).',
        examples=["device"],
    )
    authorize_url: Annotated[str, AfterValidator(_secure_url)] | None = Field(
        default=None,
        description="Replaces the provider's authorization (or device code) endpoint.",
        examples=["https://login.example.org/authorize"],
    )
    token_url: Annotated[str, AfterValidator(_secure_url)] | None = Field(
        default=None,
        description="Replaces the provider's token endpoint.",
        examples=["https://login.example.org/token"],
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.flow == "device" and self.provider == "google":
            raise ValueError('Google allows no flow = "device" for mail')
        return self


class FolderSettings(Section):
    later: FolderName = Field(
        default="Later", description="Where uninteresting mail goes. Created when missing."
    )
    topics: FolderNames = Field(
        default=(),
        description='Folders to file into. Write "/" between levels, whatever the server uses.',
        examples=[["Receipts", "Work/Apollo"]],
    )
    file_when_read: FolderNames = Field(
        default=(),
        description="Topics that are filed only once you have read the message.",
        examples=[["Receipts"]],
    )
    expire_days: int = Field(
        default=0,
        ge=0,
        le=3650,
        description="Unread, unflagged mail that was set aside goes to Trash after this long. 0 is never.",
        examples=[30],
    )
    archive: FolderName | None = Field(
        default=None, description="If not found by itself.", examples=["Archive"]
    )
    junk: FolderName | None = Field(default=None, description="If not found by itself.", examples=["Spam"])
    trash: FolderName | None = Field(default=None, description="If not found by itself.", examples=["Bin"])
    sent: FolderName | None = Field(default=None, description="If not found by itself.", examples=["Outbox"])

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.later == INBOX:
            raise ValueError("later cannot be the inbox")
        if clash := {INBOX, self.later} & set(self.topics):
            raise ValueError(f"take {clash.pop()!r} out of topics: it has another job")
        if stray := set(self.file_when_read) - set(self.topics):
            raise ValueError(f"{stray.pop()!r} is in file_when_read; add it to topics too")
        return self


def _kind(description: str, example: str) -> Any:
    return Field(default=None, description=description, examples=[example])


_Place = Annotated[
    FolderName, BeforeValidator(lambda name: INBOX if str(name).strip().lower() == "stay" else name)
]


class KindSettings(Section):
    """Each is a folder, which is created when missing, or "stay"."""

    promotion: _Place | None = _kind(
        'Selling and fundraising. Set aside, unless you read it. "stay" turns that off.', "stay"
    )
    social: _Place | None = _kind("A network's likes and suggestions. Likewise.", "stay")
    newsletter: _Place | None = _kind(
        'Set aside if you leave it unread. "stay" turns that off.', "Later/News"
    )
    list: _Place | None = _kind("A discussion list's posts. Likewise.", "Lists")
    notification: _Place | None = _kind("Other mail from a service. Likewise.", "Notifications")
    receipt: _Place | None = _kind("Orders, shipping, bookings, statements and bills.", "Receipts")
    security: _Place | None = _kind("Codes and account alerts. Filed only once read.", "Security")
    calendar: _Place | None = _kind("Invitations. Filed only once read.", "Invitations")
    person: _Place | None = _kind("Written by someone to you.", "People")

    @property
    def folders(self) -> dict[Kind, str]:
        """INBOX is "stay"."""
        return {kind: folder for kind in Kind if (folder := getattr(self, kind))}

    @property
    def destinations(self) -> tuple[str, ...]:
        return tuple(folder for folder in self.folders.values() if folder != INBOX)


class RuleSettings(Section):
    sender: Text | None = Field(default=None, description="An address.", examples=["school@example.org"])
    domain: Text | None = Field(
        default=None, description="Or a domain, with its subdomains.", examples=["example.org"]
    )
    list: Text | None = Field(default=None, description="Or a List-Id.", examples=["news.example.org"])
    keep: bool = Field(default=False, description="Always keep it in the inbox.", examples=[True])
    folder: FolderName | None = Field(default=None, description="Or always move it here.", examples=["Later"])

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(map(bool, (self.sender, self.domain, self.list))) != 1:
            raise ValueError("give exactly one of sender, domain and list")
        if self.keep == bool(self.folder):
            raise ValueError("give either keep = true or a folder")
        return self


class DaemonSettings(Section):
    preview: bool = Field(
        default=False, description="Learn and report what would be moved, but move nothing."
    )
    scan_seconds: float = Field(
        default=55,
        ge=0.1,
        le=120,
        description="How often the folders are looked at. The inbox is watched all the while.",
    )
    read_grace_seconds: float = Field(
        default=60,
        ge=0,
        le=86400,
        description="How long mail that is filed once read stays after you open it.",
    )
    brake: bool = Field(default=True, description="Stop sorting when far more mail is moved than usual.")
    notify_command: Text | None = Field(
        default=None,
        description="A shell command that gets a lasting failure on standard input. Default: notify-send.",
        examples=["curl -fsS --data-binary @- https://ntfy.example.org/mailimmune"],
    )
    retention_days: int = Field(
        default=90, ge=1, le=3650, description="How long subjects and senders are kept."
    )


class DigestSettings(Section):
    enabled: bool = Field(default=True, description="Put a digest of what was moved in the inbox.")
    every: Annotated[Literal["day", "week"], BeforeValidator(_period)] = Field(
        default="day", description='"day", or "week" for Mondays.', examples=["week"]
    )
    at: time = Field(
        default=time(7), description="Local time of day. Snoozed mail returns then too.", examples=["07:00"]
    )

    @property
    def hour(self) -> time:
        return self.at.replace(tzinfo=None)


class Config(Section):
    name: str = Field(exclude=True)  # from the file's name
    imap: ImapSettings
    oauth: OAuthSettings | None = None
    folders: FolderSettings = Field(default_factory=FolderSettings)
    kinds: KindSettings = Field(default_factory=KindSettings)
    rules: tuple[RuleSettings, ...] = ()
    daemon: DaemonSettings = Field(default_factory=DaemonSettings)
    digest: DigestSettings = Field(default_factory=DigestSettings)
    engine: EngineSettings = Field(default_factory=EngineSettings)

    @property
    def piles(self) -> frozenset[str]:
        """The folders under Later that kinds are set aside in."""
        under = f"{self.folders.later}/"
        return frozenset(
            f for f in self.kinds.destinations if f.startswith(under) and f not in self.folders.topics
        )

    @property
    def folder_names(self) -> set[str]:
        """Every folder that it names."""
        own = self.folders
        named = (own.later, *own.topics, own.archive, own.junk, own.trash, own.sent, *self.kinds.destinations)
        return set(filter(None, (*named, *(rule.folder for rule in self.rules))))
