"""Open a verified connection and sign in, without ever locking the account."""

import hashlib
import json
import socket
import ssl
import time
from contextlib import suppress
from typing import Any

from imapclient.exceptions import IMAPClientError, ProtocolError

from mailimmune.auth.credentials import Credential, fetch_credential
from mailimmune.config.schema import Config, ImapSettings
from mailimmune.durations import HOUR
from mailimmune.errors import ConfigError, SignInError, UnreachableError
from mailimmune.imap.failures import translated
from mailimmune.imap.mailbox import RefusedError, TryLaterError
from mailimmune.imap.session import Session
from mailimmune.paths import sign_in_path, write_private

_TRIES = 2  # one rejection may be the server's slip
_PAUSE_SECONDS = 2
_REST = 6 * HOUR


def open_client(config: Config) -> Session:
    """A rejected secret is remembered, so that cron or a restart loop cannot lock the account with it."""
    record = _read_record(config)
    has_worked = record.get("worked") == config.imap.account_key
    credential = fetch_credential(config)
    try:
        return _try_to_open(config, credential, has_worked)
    except SignInError:
        if not has_worked and not config.oauth:
            raise
    time.sleep(0 if config.oauth else _PAUSE_SECONDS)
    credential = fetch_credential(config, rejected=credential)
    try:
        return _try_to_open(config, credential, has_worked)
    except SignInError as error:
        if not (has_worked and credential.is_token):
            raise
        # Microsoft rejects good tokens during an outage. A token is no guess, so it locks no account.
        remedy = f"It has worked before, so it will be tried again. If this lasts: {error.remedy}"
        raise UnreachableError(error.problem, remedy, _PAUSE_SECONDS) from None


def _try_to_open(config: Config, credential: Credential, has_worked: bool) -> Session:
    path, last = sign_in_path(config.name), _read_record(config)
    tries = last["tries"] if "digest" in last and last["digest"] == _digest(config, credential) else 0
    if tries >= _TRIES and abs(time.time() - last["time"]) < _REST:
        raise SignInError(f"{last['problem']} It was not tried again.", last["remedy"])
    try:
        client = _open(config, credential)
    except SignInError as error:
        if not (has_worked and credential.is_token):
            record = {"digest": _digest(config, credential), "tries": tries + 1, "time": time.time()}
            write_private(path, json.dumps({**record, "problem": error.problem, "remedy": error.remedy}))
        raise
    worked = {"worked": config.imap.account_key}
    if last != worked and path.parent.is_dir():
        with suppress(OSError):  # a full disk must not keep us from telling the user so
            write_private(path, json.dumps(worked))
    return client


def _read_record(config: Config) -> dict[str, Any]:
    try:
        return dict(json.loads(sign_in_path(config.name).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _digest(config: Config, credential: Credential) -> str:
    """Short and slow: enough to see that the secret changed, too little to recover it."""
    salt = config.imap.account_key.encode()
    return hashlib.pbkdf2_hmac("sha256", credential.secret.encode(), salt, 100_000, dklen=2).hex()


def _open(config: Config, credential: Credential) -> Session:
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
    except TryLaterError as error:
        raise UnreachableError(error.problem, "Try again later.", _PAUSE_SECONDS) from None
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
        with suppress(IMAPClientError, ProtocolError):
            client.id_({"name": "mailimmune"})
