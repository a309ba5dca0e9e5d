"""Sign in by typing a code into any browser (RFC 8628), as Microsoft allows for mail."""

import time
from collections.abc import Callable
from urllib.parse import urlencode

from oauthlib.oauth2 import DeviceClient

from mailimmune.auth.oauth import App, RefusalError, Token
from mailimmune.errors import UnreachableError
from mailimmune.text import printable

# RFC 8628, sections 3.2 and 3.5
_DEFAULT_INTERVAL = 5
_SLOW_DOWN_SECONDS = 5
_USUAL_LIFETIME = 900


def sign_in_by_device(app: App, say: Callable[[str], None]) -> Token:
    request = urlencode({"client_id": app.client_id, "scope": app.scope})
    offer = app.post(app.authorize_url, request, expected=("device_code", "user_code", "verification_uri"))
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
