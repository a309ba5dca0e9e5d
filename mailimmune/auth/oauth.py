"""Requests to a provider's OAuth 2 endpoints. oauthlib writes them and reads the replies."""

import json
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPException
from typing import Any, Self
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit
from urllib.request import Request, urlopen

from oauthlib.oauth2.rfc6749.parameters import parse_token_response

from mailimmune.auth.sources import read_secret_file
from mailimmune.config.schema import Config
from mailimmune.errors import ConfigError, SignInError, UnreachableError
from mailimmune.text import shorten

_ENDPOINTS = {
    "google": (
        "https://accounts.google.com/o/oauth2/v2/auth",
        "https://oauth2.googleapis.com/token",
        "https://mail.google.com/",
    ),
    "microsoft": (
        "https://login.microsoftonline.com/{tenant}/oauth2/v2.0/devicecode",
        "https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token",
        "https://outlook.office.com/IMAP.AccessAsUser.All offline_access",
    ),
}
_PASSING_ERRORS = ("server_error", "temporarily_unavailable")
_MAX_REPLY_BYTES = 256 * 1024

Token = dict[str, Any]


class RefusalError(SignInError):
    """The provider answered with an OAuth error (RFC 6749, section 5.2)."""

    def __init__(self, code: str, description: str, mailbox: str) -> None:
        detail = f"{code}: {description}" if description else code
        check = "Check client_id and client_secret_file under [oauth]. " if "client" in code else ""
        super().__init__(
            f"The provider refused the sign-in ({shorten(detail, 200)}).",
            f"{check}Sign in again with `mailimmune login {mailbox}`.",
        )
        self.code = code


@dataclass(frozen=True)
class App:
    """The user's own registered app, and where to find its provider."""

    mailbox: str
    user: str
    client_id: str
    client_secret: str | None = field(repr=False)
    authorize_url: str
    token_url: str
    scope: str
    timeout: float

    @classmethod
    def of(cls, config: Config) -> Self:
        settings = config.oauth
        if settings is None:
            raise ConfigError(
                "This mailbox does not use built-in OAuth.", "Add an [oauth] table to its config."
            )
        authorize_url, token_url, scope = _ENDPOINTS[settings.provider]
        tenant = quote(settings.tenant, safe="")
        secret_file = settings.client_secret_file
        return cls(
            config.name,
            config.imap.user,
            settings.client_id,
            read_secret_file(secret_file, "client_secret_file").strip() if secret_file else None,
            settings.authorize_url or authorize_url.format(tenant=tenant),
            settings.token_url or token_url.format(tenant=tenant),
            scope,
            config.imap.timeout_seconds,
        )

    def request_token(self, body: str) -> Token:
        reply = self.post(self.token_url, body, expected=("access_token",))
        try:
            return dict(parse_token_response(json.dumps(reply)))
        except (TypeError, ValueError):
            raise _unusable(self.token_url, "an unreadable token") from None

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
