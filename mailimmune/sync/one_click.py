"""The RFC 8058 request. A stranger chooses its target, so it goes to the public internet only."""

import ipaddress
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from http import HTTPStatus
from http.client import HTTPException, HTTPSConnection
from urllib.parse import urlsplit, urlunsplit

SECONDS = 10
_TRANSLATED = ipaddress.ip_network("64:ff9b::/96")  # RFC 6052: an IPv4 address behind NAT64
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv4Address):
        return ip.is_global and not ip.is_multicast
    if ip in _TRANSLATED:
        return is_public(str(ipaddress.IPv4Address(ip.packed[-4:])))
    return ip in _GLOBAL_UNICAST and ip.is_global and not (ip.sixtofour or ip.teredo)


def request(url: str, may_reach: Callable[[str], bool] = is_public, seconds: float = SECONDS) -> str | None:
    """Returns why it failed, if it did. http.client knows no redirects, cookies or proxies."""
    try:
        parts = urlsplit(url)
        if parts.scheme != "https" or not parts.hostname or "@" in parts.netloc:
            return "its link is not a plain HTTPS address"
        found = socket.getaddrinfo(parts.hostname, parts.port or 443, type=socket.SOCK_STREAM)
        addresses = [str(each[4][0]) for each in found]
        if not all(map(may_reach, addresses)):
            return "its link leads to a private address"
        target = urlunsplit(("", "", parts.path or "/", parts.query, ""))
        status = _post(addresses[0], parts.hostname, parts.port or 443, target, seconds)
    except ssl.SSLCertVerificationError:
        return "its server's certificate is not valid"
    except (OSError, ValueError, HTTPException):
        return "its server did not answer"
    return None if status < HTTPStatus.MULTIPLE_CHOICES else f"its server answered {status}"


def _post(address: str, host: str, port: int, target: str, seconds: float) -> int:
    """It connects to the address that was checked: a second look-up could give another."""
    with socket.create_connection((address, port), seconds) as plain, plain.dup() as handle:
        deadline = threading.Timer(seconds, _cut, [handle])  # for a server that answers byte by byte
        deadline.start()
        try:
            context = ssl.create_default_context()
            with closing(HTTPSConnection(host, port, context=context)) as connection:
                connection.sock = context.wrap_socket(plain, server_hostname=host)
                form = {"Content-Type": "application/x-www-form-urlencoded"}
                connection.request("POST", target, "List-Unsubscribe=One-Click", form)
                return connection.getresponse().status
        finally:
            deadline.cancel()


def _cut(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
