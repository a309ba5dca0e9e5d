"""A provider's OAuth endpoints on loopback, as strict as the real ones about PKCE and used refresh tokens."""

import base64
import hashlib
import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit


class TokenServer(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lifetime = 3600
        self.rotates = True
        self.issued = 0
        self.refresh_token = None
        self.interruptions = []  # (status, reply), given before any real answer at the token endpoint
        self.requests = []
        self._consent = {}

    def allow(self, address):
        """The user allows access; gives the address that the browser is sent back to."""
        self._consent = dict(parse_qsl(urlsplit(address).query))
        return (
            f"{self._consent['redirect_uri']}?{urlencode({'code': 'c0de', 'state': self._consent['state']})}"
        )

    def answer(self, path, form):
        self.requests.append(form)
        if form.get("client_id") != "app":
            return 401, {"error": "invalid_client"}
        if path == "/authorize":
            return 200, {
                "device_code": "dev",
                "user_code": "WXYZ",
                "verification_uri": self.url,
                "interval": 0,
            }
        if path != "/token":
            return 400, {"error": "invalid_request"}
        if self.interruptions:
            return self.interruptions.pop(0)
        if not self._is_granted(form):
            return 400, {"error": "invalid_grant", "error_description": "Token has been revoked."}
        self.issued += 1
        token = {"access_token": f"access-{self.issued}", "token_type": "Bearer", "expires_in": self.lifetime}
        if self.rotates or form["grant_type"] != "refresh_token":
            self.refresh_token = token["refresh_token"] = f"refresh-{self.issued}"
        return 200, token

    def _is_granted(self, form):
        if form["grant_type"] == "refresh_token":
            return form["refresh_token"] == self.refresh_token
        if form["grant_type"] == "authorization_code":
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            proof = ("c0de", self._consent["redirect_uri"], self._consent["code_challenge"])
            return proof == (
                form["code"],
                form["redirect_uri"],
                base64.urlsafe_b64encode(digest).decode()[:-1],
            )
        return form["device_code"] == "dev"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        status, reply = self.server.answer(self.path, form)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@contextmanager
def token_server():
    with TokenServer() as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
