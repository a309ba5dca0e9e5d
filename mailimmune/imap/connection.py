"""Open a verified connection and sign in."""

import imaplib
import socket
import ssl
from contextlib import suppress

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientError

from mailimmune.auth.credentials import Credential, fetch_credential
from mailimmune.config.schema import Config, ImapSettings
from mailimmune.errors import ConfigError, UnreachableError
from mailimmune.imap.failures import translated
from mailimmune.imap.mailbox import RefusedError
from mailimmune.imap.rejections import limited_tries

# A SEARCH reply is one line, and imaplib's own cap is too low for a folder of 150,000 messages.
imaplib._MAXLINE = 64 * 1024 * 1024  # type: ignore[attr-defined]


def open_client(config: Config) -> IMAPClient:
    credential = fetch_credential(config)
    with limited_tries(config, credential.secret):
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


def close_client(client: IMAPClient) -> None:
    """No LOGOUT: the server may be the reason for closing, and a dropped connection expunges nothing."""
    with suppress(OSError):
        client.shutdown()


def _connect(config: Config) -> IMAPClient:
    imap = config.imap
    try:
        with translated(config):
            tls = _tls_context(imap) if imap.security == "tls" else None
            client = IMAPClient(
                imap.host, imap.effective_port, ssl=bool(tls), ssl_context=tls, timeout=imap.timeout_seconds
            )
            # Pipelined commands would otherwise wait for the server's delayed ACK.
            client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    except RefusedError as error:
        raise UnreachableError(error.problem, "Check imap.host and imap.port, or try again later.") from None
    client._imap.debug = 0  # imapclient formats every line for a log that nobody reads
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


def _secure(client: IMAPClient, imap: ImapSettings) -> None:
    if imap.security != "starttls":
        return
    if not client.has_capability("STARTTLS"):
        raise UnreachableError(f"{imap.host} does not offer STARTTLS.", 'Set imap.security = "tls".')
    client.starttls(_tls_context(imap))


def _sign_in(client: IMAPClient, user: str, credential: Credential) -> None:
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


def _introduce(client: IMAPClient) -> None:
    """NetEase opens no folder until it has had an ID (RFC 2971)."""
    if client.has_capability("ID"):
        with suppress(IMAPClientError):
            client.id_({"name": "mailimmune"})
