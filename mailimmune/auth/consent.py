"""The user's consent to an OAuth sign-in, by a browser's redirect or by a device code."""

import os
import secrets
import select
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import SimpleQueue
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from oauthlib.oauth2 import DeviceClient, WebApplicationClient

from mailimmune.auth.oauth import App, RefusalError, Token, store_token
from mailimmune.config.schema import Config, OAuthSettings
from mailimmune.errors import UnreachableError
from mailimmune.text import printable

_WAIT_SECONDS = 900
_VERIFIER_LENGTH = 64  # RFC 7636 allows 43 to 128
_POLL_SECONDS = 0.1
_MAX_PASTE_BYTES = 8192
# RFC 8628, sections 3.2 and 3.5
_DEFAULT_INTERVAL = 5
_SLOW_DOWN_SECONDS = 5
_USUAL_LIFETIME = 900


def sign_in(config: Config, say: Callable[[str], None]) -> None:
    """Ask for the user's consent, and keep the token."""
    app = App.of(config)
    assert config.oauth
    flow = config.oauth.flow or _unnamed_flow(app, config.oauth)
    if flow == "redirect" and config.oauth.provider == "microsoft":
        say('The app needs the redirect URI http://localhost. Without it, set flow = "device" under [oauth].')
    store_token(app, (sign_in_by_device if flow == "device" else sign_in_by_redirect)(app, say))


def _unnamed_flow(app: App, settings: OAuthSettings) -> str:
    """For Microsoft, authorize_url may name either kind of endpoint, and only its answer tells which."""
    if settings.provider == "microsoft" and settings.authorize_url:
        if settings.authorize_url.endswith("/devicecode"):
            return "device"
        with suppress(RefusalError, UnreachableError):
            _device_offer(app)
            return "device"
    return "redirect"


def sign_in_by_redirect(app: App, say: Callable[[str], None]) -> Token:
    """RFC 8252. A browser on another machine cannot load the last page, so its address may be pasted."""
    client = WebApplicationClient(app.client_id)
    verifier = client.create_code_verifier(_VERIFIER_LENGTH)
    with _Listener() as listener:
        redirect_uri = f"http://{app.service.loopback}:{listener.server_port}/"
        url = client.prepare_request_uri(
            app.service.authorize_url.replace(
                "http:", "https:", 1
            ),  # oauthlib makes no exception for loopback
            redirect_uri=redirect_uri,
            scope=app.service.scope,
            state=listener.state,
            code_challenge=client.create_code_challenge(verifier, "S256"),
            code_challenge_method="S256",
            login_hint=app.user,
            **app.service.options,
        )
        address = urlsplit(url)._replace(scheme=urlsplit(app.service.authorize_url).scheme).geturl()
        say(f"Open this address in a browser, and allow access:\n\n{address}\n")
        say("A browser on another machine cannot load the last page. Paste that page's address here.")
        answer = listener.wait(say)
    if "code" not in answer:
        raise RefusalError(answer["error"], answer.get("error_description", ""), app.mailbox)
    return app.request_token(
        client.prepare_request_body(
            answer["code"], redirect_uri, code_verifier=verifier, client_secret=app.client_secret
        )
    )


class _Listener(ThreadingHTTPServer):
    """Takes the provider's answer from the browser or from the terminal, whichever has it first."""

    timeout = _POLL_SECONDS

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Page)
        self.state = secrets.token_urlsafe()
        self._answers: SimpleQueue[dict[str, str]] = SimpleQueue()

    def offer(self, address: str) -> bool:
        """An answer to any other request than ours is ignored (RFC 6749, section 10.12)."""
        answer = dict(parse_qsl(address.strip().partition("?")[2].partition("#")[0]))
        is_ours = answer.get("state") == self.state and ("code" in answer or "error" in answer)
        if is_ours:
            self._answers.put(answer)
        return is_ours

    def wait(self, say: Callable[[str], None]) -> dict[str, str]:
        deadline = time.monotonic() + _WAIT_SECONDS
        watched: list[Any] = [self, sys.stdin]
        while self._answers.empty():
            if time.monotonic() > deadline:
                return {"error": "timeout", "error_description": "access was not allowed in time"}
            ready = select.select(watched, [], [], _POLL_SECONDS)[0]
            if self in ready:
                self.handle_request()
            if sys.stdin in ready:
                if not (pasted := os.read(sys.stdin.fileno(), _MAX_PASTE_BYTES)):
                    watched.remove(sys.stdin)
                elif not any(map(self.offer, pasted.decode(errors="replace").split())):
                    say("That is not this sign-in's last page. Its address has code= in it.")
        return self._answers.get()


class _Page(BaseHTTPRequestHandler):
    server: _Listener

    def do_GET(self) -> None:
        is_ours = self.server.offer(self.path)
        self.send_response(HTTPStatus.OK if is_ours else HTTPStatus.BAD_REQUEST)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.end_headers()
        self.wfile.write(
            b"Done. Go back to the terminal." if is_ours else b"This is not the sign-in in progress."
        )

    def log_message(self, format: str, *args: object) -> None:
        """The request line holds the authorization code."""


def sign_in_by_device(app: App, say: Callable[[str], None]) -> Token:
    """RFC 8628."""
    offer = _device_offer(app)
    say(printable(f"Open {offer['verification_uri']} on any device and enter the code {offer['user_code']}"))
    body = DeviceClient(app.client_id).prepare_request_body(
        offer["device_code"], include_client_id=True, client_secret=app.client_secret
    )
    interval = float(offer.get("interval", _DEFAULT_INTERVAL))
    deadline = time.monotonic() + float(offer.get("expires_in", _USUAL_LIFETIME))
    while time.monotonic() < deadline:
        time.sleep(interval)
        try:
            return app.request_token(body)
        except RefusalError as refusal:
            if refusal.code == "slow_down":
                interval += _SLOW_DOWN_SECONDS
            elif refusal.code != "authorization_pending":
                raise
        except UnreachableError:
            interval += _SLOW_DOWN_SECONDS
    raise RefusalError("expired_token", "the code was not entered in time", app.mailbox)


def _device_offer(app: App) -> dict[str, Any]:
    request = urlencode({"client_id": app.client_id, "scope": app.service.scope})
    return app.post(
        app.service.device_url, request, expected=("device_code", "user_code", "verification_uri")
    )
