"""Turn what imapclient, ssl and sockets raise into errors with a next step."""

import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError, ProtocolError

from mailimmune.auth.providers import provider_for_host
from mailimmune.config.schema import Config
from mailimmune.durations import HOUR, MINUTE
from mailimmune.errors import MailimmuneError, SignInError, UnreachableError
from mailimmune.imap.mailbox import RefusedError, TryLaterError
from mailimmune.text import shorten

_BACKOFF = re.compile(r"Suggested Backoff Time:? *(\d+)", re.IGNORECASE)  # Microsoft, in milliseconds
_THROTTLED = re.compile(r"throttled|exceeded command or bandwidth|rate limit", re.IGNORECASE)
_SESSION_OVER = re.compile(r"AccessTokenExpired|session (expired|invalidated)", re.IGNORECASE)
_NOT_CONNECTED = re.compile(r"authenticated but not connected", re.IGNORECASE)  # Microsoft
# RFC 5530 codes, and words, by which a server says that the fault is its own and will pass.
_NOT_NOW = re.compile(
    r"\[(UNAVAILABLE|INUSE|LIMIT|SERVERBUG)]|too many .*(connections|sessions)|maximum number of connections"
    r"|temporar|try (again )?later|unavailable|(server|system|internal) (is )?(error|busy)|maintenance",
    re.IGNORECASE,
)
# These outrank the above: "Wrong password, try again later" must not be tried until the account locks.
_WRONG_SECRET = re.compile(
    r"\[(AUTHENTICATIONFAILED|AUTHORIZATIONFAILED|EXPIRED)]|invalid credentials|locked"
    r"|(wrong|incorrect|invalid) .*password|password (is )?(wrong|incorrect|error)",
    re.IGNORECASE,
)
# Dovecot hangs up on a message that it cannot read; others send a reply that cannot be followed.
_BAD_MESSAGE = re.compile(r"FETCH failed|unexpected response")
_SHORT_WAIT = 2
_THROTTLED_WAIT = 5 * MINUTE


class BrokenReplyError(UnreachableError):
    """The connection broke over a reply, which may be the fault of one message."""


def raise_if_unavailable(reply: str) -> None:
    """Some refusals are about the session, not the command."""
    backoff = _BACKOFF.search(reply)
    if backoff or _THROTTLED.search(reply):
        wait = min(int(backoff[1][:12]) / 1000, HOUR) if backoff else _THROTTLED_WAIT
        raise UnreachableError("The server asks for a pause.", "Wait; nothing is lost.", retry_after=wait)
    if _SESSION_OVER.search(reply):
        raise UnreachableError("The server ended the session.", "Connect again.", _SHORT_WAIT)
    if _NOT_CONNECTED.search(reply):
        raise UnreachableError(
            'The server accepted the sign-in, but then said "User is authenticated but not connected".',
            "This often passes. If it lasts, check that IMAP is turned on for the mailbox, that imap.user is "
            "its primary address (or the shared mailbox's), and that the token has the scope "
            "IMAP.AccessAsUser.All; some have cured it by turning IPv6 off.",
            _SHORT_WAIT,
        )


def refusal(reply: str, passing: bool = False) -> RefusedError:
    problem = f"The server refused: {_words(reply)}."
    if "quota" in reply.lower():
        return RefusedError(problem, "The mailbox is full; free some space.")
    if passing or _NOT_NOW.search(reply):
        return TryLaterError(problem, "It will be asked again; nothing is lost.")
    return RefusedError(problem, "Check the folder and its permissions in your mail client.")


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
        raise refusal(str(error)) from None


def _words(error: BaseException | str) -> str:
    """imaplib puts the repr of the server's bytes in its messages."""
    return shorten(re.sub(r"\[?b['\"](.*)['\"]]?$", r"\1", str(error)), 200).rstrip(".")


def _sign_in_failure(config: Config, error: LoginError) -> MailimmuneError:
    # imapclient reports a connection that dies while signing in as a LoginError too.
    if isinstance(error.__context__, IMAPClientAbortError):
        return _connection_failure(config, error.__context__)
    raise_if_unavailable(str(error))
    if _NOT_NOW.search(str(error)) and not _WRONG_SECRET.search(str(error)):
        return UnreachableError(
            f"{config.imap.host} cannot sign you in just now: {_words(error)}.",
            "Try again later.",
            _SHORT_WAIT,
        )
    if config.oauth or config.imap.token_command:
        secret, fix = "token", "Check imap.user and sign in again"
    else:
        secret, fix = "password", "Check imap.user and the password (many providers want an app password)"
    provider = provider_for_host(config.imap.host)
    advice = f" {provider.name}: {provider.advice}" if provider and secret == "password" else ""
    return SignInError(
        f"{config.imap.host} rejected the {secret} for {config.imap.user}: {_words(error)}.",
        f"{fix}, then run `mailimmune login {config.name}`.{advice}",
    )


def _connection_failure(config: Config, error: BaseException) -> UnreachableError:
    raise_if_unavailable(str(error))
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
    problem = f"The connection to {server} failed: {_words(error)}."
    if _NOT_NOW.search(str(error)) and "FETCH failed" not in str(error):
        return UnreachableError(problem, "Try again later.", _SHORT_WAIT)
    kind = BrokenReplyError if _BAD_MESSAGE.search(str(error)) else UnreachableError
    return kind(problem, "Check your network.")
