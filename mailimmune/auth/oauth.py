"""OAuth 2 tokens: asking for them, keeping and renewing them. oauthlib writes the requests."""

import json
import re
import time
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit
from urllib.request import Request, urlopen

from filelock import FileLock
from oauthlib.oauth2 import Client
from oauthlib.oauth2.rfc6749.parameters import parse_token_response

from mailimmune.auth.credentials import read_secret_file
from mailimmune.config.schema import Config
from mailimmune.errors import ConfigError, SignInError, UnreachableError
from mailimmune.paths import make_private_dir, state_dir, write_private
from mailimmune.text import shorten

_MICROSOFT = "https://login.microsoftonline.com/{tenant}/oauth2/v2.0"


class _Service(NamedTuple):
    authorize_url: str
    device_url: str
    token_url: str
    scope: str
    loopback: str  # the host that the browser is sent back to
    options: dict[str, str]


_SERVICES = {
    "google": _Service(
        "https://accounts.google.com/o/oauth2/v2/auth",
        "",
        "https://oauth2.googleapis.com/token",
        "https://mail.google.com/",
        "127.0.0.1",
        {"access_type": "offline", "prompt": "consent"},  # or only the first sign-in gets a refresh token
    ),
    "microsoft": _Service(
        f"{_MICROSOFT}/authorize",
        f"{_MICROSOFT}/devicecode",
        f"{_MICROSOFT}/token",
        "https://outlook.office.com/IMAP.AccessAsUser.All offline_access",
        "localhost",  # the redirect URI that Entra's form offers
        {},
    ),
}
_OWN_TENANT = "Set tenant under [oauth] (or give --tenant) to your organisation's domain or directory id."
_REDIRECT_URI = "In Entra, add the redirect URI http://localhost to the app, under Mobile and desktop."
_MICROSOFT_ADVICE = {
    "530035": 'Your organisation blocks sign-in by a code. Set flow = "redirect" under [oauth].',
    "9002331": 'The app is for personal accounts. Set tenant = "consumers" under [oauth] (or give --tenant).',
    "50059": f"The app belongs to one organisation. {_OWN_TENANT}",
    "50194": f"The app belongs to one organisation. {_OWN_TENANT}",
    "50011": _REDIRECT_URI,
    "500113": _REDIRECT_URI,
    "7000218": "In Entra, allow public client flows for the app.",
}
_PASSING_ERRORS = ("server_error", "temporarily_unavailable")
_MAX_REPLY_BYTES = 256 * 1024

Token = dict[str, Any]
_MARGIN_SECONDS = 300  # a session may end with its token, so none starts on the last minutes of one


class RefusalError(SignInError):
    """The provider answered with an OAuth error (RFC 6749, section 5.2)."""

    def __init__(self, code: str, description: str, mailbox: str) -> None:
        detail = f"{code}: {description}" if description else code
        check = "Check client_id and client_secret_file under [oauth]." if "client" in code else ""
        if number := re.search(r"AADSTS(\d+)", description):
            check = _MICROSOFT_ADVICE.get(number[1], check)
        super().__init__(
            f"The provider refused the sign-in ({shorten(detail, 200)}).",
            f"{check} Sign in again with `mailimmune login {mailbox}`.".strip(),
        )
        self.code = code


@dataclass(frozen=True)
class App:
    """The user's own registered app, and where to find its provider."""

    mailbox: str
    user: str
    client_id: str
    client_secret: str | None = field(repr=False)
    service: _Service
    timeout: float

    @classmethod
    def of(cls, config: Config) -> Self:
        settings = config.oauth
        if settings is None:
            raise ConfigError(
                "This mailbox does not use built-in OAuth.", "Add an [oauth] table to its config."
            )
        usual = _SERVICES[settings.provider]
        tenant = quote(settings.tenant, safe="")
        secret_file = settings.client_secret_file
        return cls(
            config.name,
            config.imap.user,
            settings.client_id,
            read_secret_file(secret_file, "client_secret_file").strip() if secret_file else None,
            usual._replace(
                authorize_url=settings.authorize_url or usual.authorize_url.format(tenant=tenant),
                device_url=settings.authorize_url or usual.device_url.format(tenant=tenant),
                token_url=settings.token_url or usual.token_url.format(tenant=tenant),
            ),
            config.imap.timeout_seconds,
        )

    def request_token(self, body: str) -> Token:
        reply = self.post(self.service.token_url, body, expected=("access_token",))
        try:
            return dict(parse_token_response(json.dumps(reply)))
        except (TypeError, ValueError):
            raise _unusable(self.service.token_url, "an unreadable token") from None

    def post(self, url: str, body: str, expected: tuple[str, ...]) -> dict[str, Any]:
        status, content = self._exchange(url, body)
        try:
            reply = dict(json.loads(content))
        except (TypeError, ValueError):
            reply = {}
        is_passing = status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS
        if "error" in reply and not is_passing and reply["error"] not in _PASSING_ERRORS:
            raise RefusalError(str(reply["error"]), str(reply.get("error_description", "")), self.mailbox)
        if not all(isinstance(reply.get(key), str) for key in expected):
            raise _unusable(url, f"HTTP status {status} and no {expected[0]}")
        return reply

    def _exchange(self, url: str, body: str) -> tuple[int, bytes]:
        request = Request(url, body.encode(), {"Accept": "application/json"})
        try:
            try:
                response = urlopen(request, timeout=self.timeout)
            except HTTPError as refusal:
                response = refusal
            with response:
                return response.status, response.read(_MAX_REPLY_BYTES)
        except (OSError, HTTPException) as error:
            reason = getattr(error, "reason", error)
            raise UnreachableError(
                f"Cannot reach the sign-in service {urlsplit(url).hostname}: {reason}.",
                "Check the network connection.",
            ) from None


def _unusable(url: str, answer: str) -> UnreachableError:
    return UnreachableError(
        f"The sign-in service {urlsplit(url).hostname} answered with {answer}.", "Try again later."
    )


def token_path(name: str) -> Path:
    return state_dir(name) / "oauth-token.json"


def access_token(config: Config, rejected: str | None = None) -> str:
    """Renewed when it is about to expire, or is the one that the mail server has `rejected`."""
    app = App.of(config)
    with _lock(app):
        token = _load(app)
        if token["expires_at"] < time.time() + _MARGIN_SECONDS or token["access_token"] == rejected:
            body = Client(app.client_id).prepare_refresh_body(
                refresh_token=token["refresh_token"], client_id=app.client_id, client_secret=app.client_secret
            )
            # Some providers replace the refresh token each time; the others leave it out.
            token = {"refresh_token": token["refresh_token"], **app.request_token(body)}
            _write(app, token)
    return str(token["access_token"])


def store_token(app: App, token: Token) -> None:
    if not token.get("refresh_token"):
        raise SignInError(
            "The provider gave no refresh token, so the sign-in would last only an hour.",
            "Allow offline access for your app, and sign in again.",
        )
    with _lock(app):
        _write(app, token)


def _lock(app: App) -> FileLock:
    """The daemon and a command must not both spend a refresh token that works only once."""
    return FileLock(make_private_dir(state_dir(app.mailbox)) / "oauth-token.lock", mode=0o600)


def _issued_to(app: App) -> list[str]:
    """After the config changes, the old tokens must not go to a different account or service."""
    return [app.user, app.client_id, app.service.token_url]


def _write(app: App, token: Token) -> None:
    record = {key: token.get(key, 0) for key in ("access_token", "refresh_token", "expires_at")}
    write_private(token_path(app.mailbox), json.dumps({**record, "issued_to": _issued_to(app)}))


def _load(app: App) -> Token:
    try:
        stored = json.loads(token_path(app.mailbox).read_bytes())
    except (FileNotFoundError, ValueError):
        stored = None
    match stored:
        case {
            "access_token": str(),
            "refresh_token": str(),
            "expires_at": int() | float(),
            "issued_to": owner,
        }:
            if owner == _issued_to(app):
                return dict(stored)
    raise SignInError(f"{app.user} is not signed in.", f"Sign in with `mailimmune login {app.mailbox}`.")
