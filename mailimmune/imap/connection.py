"""Open a verified connection and sign in, without ever locking the account."""

import hashlib
import json
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from imapclient.exceptions import IMAPClientError

from mailimmune.auth.credentials import Credential, fetch_credential
from mailimmune.config.paths import rejection_path, write_private
from mailimmune.config.schema import Config, ImapSettings
from mailimmune.durations import HOUR
from mailimmune.errors import ConfigError, SignInError, UnreachableError
from mailimmune.imap.failures import translated
from mailimmune.imap.mailbox import RefusedError
from mailimmune.imap.session import Session

_TRIES = 2  # one rejection may be the server's slip
_REST = 6 * HOUR


def open_client(config: Config) -> Session:
    credential = fetch_credential(config)
    with _limited_tries(config, credential.secret):
        client = _connect(config)
        try:
            with translated(config):
                _secure(client, config.imap)
                _sign_in(client, config.imap.user, credential)
                _introduce(client)
        except BaseException:
            close_client(client)
            raise
    return client


def close_client(client: Session) -> None:
    """No LOGOUT: the server may be the reason for closing, and a dropped connection expunges nothing."""
    with suppress(OSError):
        client.shutdown()


def _connect(config: Config) -> Session:
    imap = config.imap
    try:
        with translated(config):
            tls = _tls_context(imap) if imap.security == "tls" else None
            client = Session(imap.host, imap.effective_port, tls, imap.timeout_seconds)
            # Pipelined commands would otherwise wait for the server's delayed ACK.
            client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    except RefusedError as error:
        raise UnreachableError(error.problem, "Check imap.host and imap.port, or try again later.") from None
    return client


def _tls_context(imap: ImapSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=imap.ca_file)
    except OSError as error:
        raise ConfigError(
            f"imap.ca_file: cannot use {imap.ca_file}: {error.strerror}.", "Name a certificate in PEM form."
        ) from None
    if imap.ca_file:
        # Python 3.13's strict checks refuse the self-signed certificates of local bridges.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _secure(client: Session, imap: ImapSettings) -> None:
    if imap.security != "starttls":
        return
    if not client.has_capability("STARTTLS"):
        raise UnreachableError(f"{imap.host} does not offer STARTTLS.", 'Set imap.security = "tls".')
    client.starttls(_tls_context(imap))


def _sign_in(client: Session, user: str, credential: Credential) -> None:
    # LOGIN carries ASCII only (RFC 3501 4.3), and imaplib leaves the user name unquoted.
    fits_login = credential.secret.isascii() and user.isascii() and not set(user) & set(' \\"(){%*')
    if credential.is_token:
        client.oauth2_login(user, credential.secret)
    elif fits_login and not client.has_capability("LOGINDISABLED"):
        client.login(user, credential.secret)
    elif client.has_capability("AUTH=PLAIN"):
        client.plain_login(user, credential.secret)
    else:
        raise ConfigError(
            "The server offers no way to sign in with this user name and password.",
            "Use an app password or OAuth; see docs/providers.md.",
        )


def _introduce(client: Session) -> None:
    """NetEase opens no folder until it has had an ID (RFC 2971)."""
    if client.has_capability("ID"):
        with suppress(IMAPClientError):
            client.id_({"name": "mailimmune"})


@contextmanager
def _limited_tries(config: Config, secret: str) -> Iterator[None]:
    """Remember a rejected password, so that cron or a restart loop cannot lock the account with it."""
    path = rejection_path(config.name)
    tries = 0
    with suppress(FileNotFoundError, ValueError, KeyError):
        last = json.loads(path.read_text())
        if last["digest"] == _digest(config, secret):
            tries = last["tries"]
            if tries >= _TRIES and time.time() < last["time"] + _REST:
                raise SignInError(f"{last['problem']} It was not tried again.", last["remedy"])
    try:
        yield
    except SignInError as error:
        record = {"digest": _digest(config, secret), "tries": tries + 1, "time": time.time()}
        write_private(path, json.dumps({**record, "problem": error.problem, "remedy": error.remedy}))
        raise
    path.unlink(missing_ok=True)


def _digest(config: Config, secret: str) -> str:
    """Short and slow: enough to see that the secret changed, too little to recover it."""
    return hashlib.pbkdf2_hmac(
        "sha256", secret.encode(), config.imap.account_key.encode(), 100_000, dklen=2
    ).hex()
