"""OAuth tokens at rest, and their renewal."""

import json
import time
from pathlib import Path

from filelock import FileLock
from oauthlib.oauth2 import Client

from mailimmune.auth.oauth import App, Token
from mailimmune.config.paths import make_private_dir, state_dir, write_private
from mailimmune.config.schema import Config
from mailimmune.errors import SignInError

_MARGIN_SECONDS = 300  # a session may end with its token, so none starts on the last minutes of one


def token_path(name: str) -> Path:
    return state_dir(name) / "oauth-token.json"


def access_token(config: Config) -> str:
    app = App.of(config)
    with _lock(app):
        token = _load(app)
        if token["expires_at"] < time.time() + _MARGIN_SECONDS:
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
    return [app.user, app.client_id, app.token_url]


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
