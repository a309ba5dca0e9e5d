"""Turn what imapclient, ssl and sockets raise into errors with a next step."""

import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError, ProtocolError

from mailimmune.config.schema import Config
from mailimmune.durations import HOUR, MINUTE
from mailimmune.errors import MailimmuneError, SignInError, UnreachableError
from mailimmune.imap.mailbox import RefusedError
from mailimmune.text import shorten

_BACKOFF = re.compile(r"Suggested Backoff Time:? *(\d+)", re.IGNORECASE)  # Microsoft, in milliseconds
_THROTTLED = re.compile(r"throttled|exceeded command or bandwidth|rate limit", re.IGNORECASE)
_SESSION_OVER = re.compile(
    r"AccessTokenExpired|session (expired|invalidated)|but not connected", re.IGNORECASE
)
# RFC 5530 codes, and words, by which a server says that a failed sign-in is not the password's fault.
_NOT_NOW = re.compile(
    r"\[(UNAVAILABLE|INUSE|LIMIT|SERVERBUG)]|too many .*connections|temporar|try again later", re.IGNORECASE
)
_THROTTLED_WAIT = 5 * MINUTE


def raise_if_unavailable(reply: str) -> None:
    """Some refusals are about the session, not the command."""
    backoff = _BACKOFF.search(reply)
    if backoff or _THROTTLED.search(reply):
        wait = min(int(backoff[1][:12]) / 1000, HOUR) if backoff else _THROTTLED_WAIT
        raise UnreachableError("The server asks for a pause.", "Wait; nothing is lost.", retry_after=wait)
    if _SESSION_OVER.search(reply):
        raise UnreachableError("The server ended the session.", "Connect again.")


@contextmanager
def translated(config: Config) -> Iterator[None]:
    try:
        yield
    except LoginError as error:
        raise _sign_in_failure(config, error) from None
    except (OSError, IMAPClientAbortError, ProtocolError) as error:
        raise _connection_failure(config, error) from None
    except IMAPClientError as error:
        raise_if_unavailable(str(error))
        raise RefusedError(f"The server refused: {_words(error)}.", _refusal_remedy(str(error))) from None


def _words(error: BaseException) -> str:
    """imaplib puts the repr of the server's bytes in its messages."""
    return shorten(re.sub(r"\[?b['\"](.*)['\"]]?$", r"\1", str(error)), 200).rstrip(".")


def _refusal_remedy(reply: str) -> str:
    if "quota" in reply.lower():
        return "The mailbox is full; free some space."
    return "Check the folder and its permissions in your mail client."


def _sign_in_failure(config: Config, error: LoginError) -> MailimmuneError:
    # imapclient reports a connection that dies while signing in as a LoginError too.
    if isinstance(error.__context__, IMAPClientAbortError):
        return _connection_failure(config, error.__context__)
    raise_if_unavailable(str(error))
    if _NOT_NOW.search(str(error)):
        return UnreachableError(
            f"{config.imap.host} cannot sign you in just now: {_words(error)}.", "Try again later.", MINUTE
        )
    if config.oauth or config.imap.token_command:
        secret, fix = "token", "Check imap.user and sign in again"
    else:
        secret, fix = "password", "Check imap.user and the password (many providers want an app password)"
    return SignInError(
        f"{config.imap.host} rejected the {secret} for {config.imap.user}: {_words(error)}.",
        f"{fix}, then run `mailimmune login {config.name}`.",
    )


def _connection_failure(config: Config, error: BaseException) -> UnreachableError:
    server = f"{config.imap.host}:{config.imap.effective_port}"
    match error:
        case ssl.SSLCertVerificationError():
            return UnreachableError(
                f"The certificate of {server} is not trusted: {error.verify_message}.",
                "Check imap.host. For a private certificate, name its file in imap.ca_file.",
            )
        case ssl.SSLError(reason="WRONG_VERSION_NUMBER" | "RECORD_LAYER_FAILURE"):
            return UnreachableError(
                f"{server} does not speak TLS.", 'Check imap.port, or set imap.security = "starttls".'
            )
        case socket.gaierror():
            return UnreachableError(
                f"Cannot find the host {config.imap.host}.", "Check imap.host and your network."
            )
        case ConnectionRefusedError():
            return UnreachableError(
                f"Cannot connect to {server}: the connection was refused.",
                "Check imap.host and imap.port, and that the server is up.",
            )
        case TimeoutError():
            return UnreachableError(
                f"{server} did not answer in time.", "Check your network, imap.port and imap.security."
            )
    return UnreachableError(f"The connection to {server} failed: {_words(error)}.", "Check your network.")
