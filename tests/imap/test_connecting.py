"""Signing in, and one clear message for each way that it fails."""

import socket

import pytest

from mailimmune.paths import write_private
from tests.support.proxy import CutError, refuse


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_a_private_certificate_is_refused_until_it_is_named(untrained, security):
    server = untrained.server
    untrained.configure(
        imap={"security": security, "port": server.tls_port if security == "tls" else server.port}
    )
    assert "imap.ca_file" in untrained.sync(expect=69)
    assert "certificate" in untrained.status()["problem"]
    untrained.configure(imap={"ca_file": str(server.ca_file)})
    untrained.sync()
    assert untrained.status()["healthy"]


def test_tls_on_a_plain_port_suggests_starttls(untrained):
    untrained.configure(imap={"security": "tls"})
    assert "starttls" in untrained.sync(expect=69)


def test_an_unreachable_server_ends_a_first_start_with_the_next_step(untrained):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        untrained.configure(imap={"port": unused.getsockname()[1]})
        assert "Check imap.host and imap.port" in untrained.cli("run", expect=69)


@pytest.mark.parametrize("password", ["pässwörd-密码", 'a "quoted" \\ one {5}'])
def test_awkward_passwords_work(scene_on, password):
    scene = scene_on(password=password)
    scene.sync()
    assert scene.status()["healthy"]


def test_a_token_command_signs_in_with_xoauth2(untrained):
    del untrained.settings["imap"]["password_file"]
    proxy = untrained.behind_proxy()
    untrained.configure(imap={"token_command": "echo secret"})
    untrained.sync()
    assert proxy.sent(b"AUTHENTICATE XOAUTH2")


def test_a_rejected_password_is_not_tried_over_and_over(untrained):
    proxy = untrained.behind_proxy()
    write_private(untrained.password_file, "hunter2")
    outputs = [untrained.cli("run", expect=77) for _ in range(5)]
    assert proxy.connections == 2
    assert all("mailimmune login home" in output and "hunter2" not in output for output in outputs)
    assert "rejected the password" in untrained.cli("status", expect=1)
    write_private(untrained.password_file, "secret")
    untrained.sync()


@pytest.mark.parametrize(
    "reply",
    [
        b"NO [UNAVAILABLE] Try later",
        b"NO User is authenticated but not connected.",
        b"NO Server Unavailable. 15",
        b"BAD Server Unavailable. 15",
        b"NO [ALERT] Too many simultaneous connections. (Failure)",
        None,
    ],
)
def test_trouble_while_signing_in_is_not_taken_for_a_wrong_password(untrained, reply):
    def fail_login(line, answer):
        if b" LOGIN " not in line:
            return line
        if reply is None:
            raise CutError
        return answer(line.split()[0] + b" " + reply + b"\r\n")

    untrained.behind_proxy().on_command = fail_login
    assert "rejected" not in untrained.sync(expect=69)


@pytest.mark.parametrize("reply", [b"[AUTHENTICATIONFAILED] Try again later", b"Wrong password, try later"])
def test_a_wrong_password_is_not_tried_again_however_kind_the_words(untrained, reply):
    proxy = untrained.behind_proxy()
    proxy.on_command = refuse(b" LOGIN ", b"NO " + reply)
    for _ in range(4):
        untrained.sync(expect=77)
    assert proxy.connections == 2


def test_a_password_that_has_worked_gets_one_more_try_and_no_third(untrained):
    proxy = untrained.behind_proxy()
    untrained.sync()
    proxy.on_command = refuse(b" LOGIN ", b"NO LOGIN failed.", lambda _: proxy.connections != 3)
    untrained.sync()
    for _ in range(3):
        untrained.sync(expect=77)
    assert proxy.connections == 5


def test_a_rejected_token_is_final_only_if_none_has_ever_worked(untrained):
    del untrained.settings["imap"]["password_file"]
    proxy = untrained.behind_proxy()
    untrained.configure(imap={"token_command": "echo wrong"})
    untrained.sync(expect=77)
    untrained.configure(imap={"token_command": "echo secret"})
    untrained.sync()
    proxy.on_command = refuse(b" AUTHENTICATE ", b"NO AUTHENTICATE failed.", lambda _: proxy.connections < 7)
    for _ in range(2):
        assert "will be tried again" in untrained.sync(expect=69)
    untrained.sync()


@pytest.mark.parametrize("command", [b" NAMESPACE", b" LIST ", b" EXAMINE "])
def test_authenticated_but_not_connected_names_its_likely_causes(untrained, command):
    untrained.arrives("personal")
    untrained.behind_proxy().on_command = refuse(command, b"BAD User is authenticated but not connected.")
    output = untrained.sync(expect=69)
    assert all(cause in output for cause in ("IMAP is turned on", "shared mailbox", "scope", "IPv6"))


def test_a_misspelt_topic_gets_a_suggestion(untrained):
    untrained.user.create("Receipts")
    untrained.configure(folders={"topics": ["Reciepts"]})
    assert "Did you mean 'Receipts'?" in untrained.sync(expect=78)
