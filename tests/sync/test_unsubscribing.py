"""Every request goes to a server of the test's own, on loopback."""

import ssl
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mailimmune.demo.letters import senders
from mailimmune.durations import DAY
from mailimmune.sync import one_click
from tests.mail.test_unsubscribe import PASS, POST, SIGNED
from tests.support.scene import eventually, without_header

SHOP = senders("promotions")[0]


@pytest.mark.parametrize("address", ["93.184.215.14", "2606:2800:21f::1", "64:ff9b::5db8:d70e"])
def test_public_addresses(address):
    assert one_click.is_public(address)


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.169.254", "100.64.0.1"),
        *("224.0.0.1", "::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff02::1", "::ffff:10.0.0.1"),
        *("::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::1"),
    ],
)
def test_private_addresses(address):
    assert not one_click.is_public(address)


@pytest.fixture
def shop(dovecot_with, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append(
                (self.path, self.rfile.read(int(self.headers["Content-Length"])), self.headers)
            )
            server.may_answer.wait(30)
            self.send_response(server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    dovecot = dovecot_with()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(dovecot.home / "server.pem", dovecot.home / "server.key")
    monkeypatch.setenv("SSL_CERT_FILE", str(dovecot.ca_file))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.requests, server.status, server.may_answer = [], 200, threading.Event()
        server.may_answer.set()
        server.url = f"https://127.0.0.1:{server.server_port}/out?id=1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.may_answer.set()
        server.shutdown()


@pytest.fixture
def reachable(monkeypatch):
    monkeypatch.setattr(one_click, "request", partial(one_click.request, may_reach="127.0.0.1".__eq__))


def test_a_redirect_a_silence_and_a_bad_certificate_are_failures(shop, reachable, monkeypatch):
    shop.status = 302
    assert "302" in one_click.request(shop.url)
    shop.may_answer.clear()
    assert "did not answer" in one_click.request(shop.url, seconds=0.5)
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificate" in one_click.request(shop.url)
    assert [path for path, _, _ in shop.requests] == ["/out?id=1"] * 2


def offer(scene, shop):
    raw = scene.letters.write("promotions", sender=SHOP)
    raw = without_header(without_header(raw, "List-Unsubscribe"), "List-Unsubscribe-Post")
    return scene.user.deliver(
        f"{PASS}\r\n{SIGNED}\r\nList-Unsubscribe: <{shop.url}>\r\n{POST}\r\n".encode() + raw
    )


def drag(scene, shop):
    raws = [offer(scene, shop) for _ in range(2)]
    scene.sync()
    scene.user.create("Later/Unsubscribe")
    scene.user.move("Later", "Later/Unsubscribe", *raws)
    scene.sync()
    return raws


def test_a_drag_sends_one_request_and_the_digest_says_who_ignores_it(scene, shop, reachable, time_passes):
    raws = drag(scene, shop)
    scene.sync()
    [(_, body, headers)] = shop.requests
    assert (body, "Cookie" in headers) == (b"List-Unsubscribe=One-Click", False)
    assert "cannot be undone" in scene.why(raws[0])["reason"]
    time_passes(3 * DAY)
    another = offer(scene, shop)
    scene.sync()
    assert scene.user.where(another) == ["Later/Unsubscribe"]
    assert "ignores your request" in scene.cli("digest")
    assert len(shop.requests) == 1


def test_a_private_address_is_never_asked_and_the_digest_gives_the_link(scene, shop):
    drag(scene, shop)
    assert not shop.requests
    assert f'href="{shop.url}"' in scene.cli("digest", "--html")


def test_it_waits_while_paused_and_in_preview(scene, shop, reachable):
    raw = offer(scene, shop)
    scene.configure(daemon={"preview": True})
    scene.user.create("Later/Unsubscribe")
    scene.sync()
    scene.user.move("INBOX", "Later/Unsubscribe", raw)
    scene.sync()
    scene.cli("pause")
    scene.configure(daemon={"preview": False})
    scene.sync()
    assert not shop.requests
    scene.cli("resume")
    scene.sync()
    assert len(shop.requests) == 1


def test_the_command(scene, shop, reachable):
    offer(scene, shop)
    scene.sync()
    assert "cannot be undone" in scene.cli("unsubscribe", SHOP)
    eventually(lambda: len(shop.requests) == 1)
    assert "unsubscribed; this cannot" in scene.cli("digest")
