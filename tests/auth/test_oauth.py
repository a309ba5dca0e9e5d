import os
import re
import stat
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from pydantic import ValidationError

from mailimmune.auth import consent
from mailimmune.auth.consent import sign_in_by_device, sign_in_by_redirect
from mailimmune.auth.credentials import Credential, fetch_credential
from mailimmune.auth.oauth import App, store_token, token_path
from mailimmune.config.schema import Config
from mailimmune.errors import SignInError, UnreachableError
from tests.auth.token_server import token_server


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with token_server() as server:
        yield server


def configure(provider, kind="microsoft", user="me@example.org", **changes):
    endpoints = {"authorize_url": f"{provider.url}/authorize", "token_url": f"{provider.url}/token"}
    oauth = {"provider": kind, "client_id": "app", **endpoints, **changes}
    return Config.model_validate(
        {"name": "home", "imap": {"host": "localhost", "user": user}, "oauth": oauth}
    )


def sign_in(provider, **changes):
    config = configure(provider, **changes)
    store_token(App.of(config), sign_in_by_device(App.of(config), print))
    return config


@pytest.fixture
def google(provider, monkeypatch):
    """A redirect sign-in in progress: its result, the address it shows, and the terminal's input."""
    read_end, write_end = os.pipe()
    said = SimpleQueue()
    with os.fdopen(read_end) as stdin, os.fdopen(write_end, "w", 1) as terminal, ThreadPoolExecutor() as pool:
        monkeypatch.setattr("sys.stdin", stdin)
        monkeypatch.setattr("mailimmune.auth.consent._WAIT_SECONDS", 30)
        result = pool.submit(sign_in_by_redirect, App.of(configure(provider, "google")), said.put)
        yield result, re.search(r"http\S+", said.get(timeout=30))[0], terminal


def test_device_flow_waits_for_the_user_and_stores_the_token_privately(provider, capsys):
    provider.interruptions = [(400, {"error": "authorization_pending"})] * 2
    config = sign_in(provider)
    assert "WXYZ" in capsys.readouterr().out
    assert "offline_access" in provider.requests[0]["scope"]
    assert fetch_credential(config) == Credential("access-1", is_token=True)
    assert stat.S_IMODE(token_path("home").stat().st_mode) == 0o600


def test_device_flow_slows_down_when_asked(provider, monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    provider.interruptions = [(400, {"error": "slow_down"})]
    sign_in(provider)
    assert waits == [0, 5]


def test_a_wrong_client_id_is_pointed_at(provider):
    with pytest.raises(SignInError, match=r"invalid_client.*Check client_id"):
        sign_in(provider, client_id="typo")


def test_the_browser_finishes_the_redirect_flow_and_a_foreign_answer_does_not(provider, google):
    result, address, _ = google
    back = provider.allow(address)
    with pytest.raises(HTTPError, match="400"):
        urlopen(back.replace("state=", "state=other"))
    with urlopen(back) as page:
        assert b"Done" in page.read()
    assert result.result()["refresh_token"] == "refresh-1"


def test_on_a_headless_machine_the_last_address_is_pasted(provider, google):
    result, address, terminal = google
    print("something else", file=terminal)
    print(provider.allow(address), file=terminal)
    assert result.result()["access_token"] == "access-1"


def test_refusing_access_ends_the_redirect_flow(provider, google):
    result, address, terminal = google
    print(provider.allow(address).replace("code=c0de", "error=access_denied"), file=terminal)
    with pytest.raises(SignInError, match="access_denied"):
        result.result()


@pytest.mark.parametrize("rotates", [True, False])
def test_expiring_tokens_are_renewed_one_caller_at_a_time(provider, rotates):
    provider.lifetime, provider.rotates = 10, rotates
    config = sign_in(provider)
    with ThreadPoolExecutor() as pool:
        secrets = {found.secret for found in pool.map(fetch_credential, [config] * 3)}
    assert secrets == {"access-2", "access-3", "access-4"}


def test_a_revoked_token_asks_for_a_new_login(provider):
    provider.lifetime = 10
    config = sign_in(provider)
    provider.refresh_token = None
    with pytest.raises(SignInError, match=r"revoked.*mailimmune login home"):
        fetch_credential(config)


@pytest.mark.parametrize(
    "trouble",
    [(503, b"<html>"), (200, b"captive portal"), (429, {"error": "busy"}), (400, {"error": "server_error"})],
)
def test_passing_trouble_keeps_the_token(provider, trouble):
    provider.lifetime = 10
    config = sign_in(provider)
    provider.interruptions = [trouble]
    with pytest.raises(UnreachableError):
        fetch_credential(config)
    assert fetch_credential(config).secret == "access-2"


def test_a_provider_that_is_down_is_unreachable(provider):
    with token_server() as gone:
        gone.lifetime = 10
        config = sign_in(gone)
    with pytest.raises(UnreachableError, match=r"Cannot reach .*127\.0\.0\.1"):
        fetch_credential(config)


def test_tokens_of_another_account_or_a_damaged_file_are_not_used(provider):
    config = sign_in(provider)
    with pytest.raises(SignInError, match="not signed in"):
        fetch_credential(configure(provider, user="other@example.org"))
    token_path("home").write_text('{"access_token": ')
    with pytest.raises(SignInError, match="not signed in"):
        fetch_credential(config)


def test_tokens_are_never_sent_in_the_clear(provider):
    with pytest.raises(ValidationError, match="https"):
        configure(provider, token_url="http://login.example.org/token")


@pytest.mark.parametrize("changes", [{"authorize_url": None}, {"flow": "redirect"}, {"path": "/browser"}])
def test_microsoft_signs_in_by_redirect_and_over_ssh(provider, monkeypatch, changes):
    if "path" in changes:
        changes = {"authorize_url": provider.url + changes["path"]}
    config = configure(provider, **changes)
    read_end, write_end = os.pipe()
    shown = []

    def paste_the_last_page(text):
        if address := re.search(r"http\S+response_type=code\S+", text):
            shown.append(address[0])
            os.write(write_end, provider.allow(address[0]).encode())
            os.close(write_end)

    with os.fdopen(read_end) as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        consent.sign_in(config, paste_the_last_page)
    usual = "https://login.microsoftonline.com/common/oauth2/v2.0/authorize"
    assert shown[0].startswith(f"{config.oauth.authorize_url or usual}?")
    assert "redirect_uri=http%3A%2F%2Flocalhost%3A" in shown[0]
    assert fetch_credential(config).secret == "access-1"


@pytest.mark.parametrize("changes", [{"flow": "device"}, {}])
def test_the_device_flow_is_chosen_by_name_or_by_its_endpoint(provider, capsys, changes):
    consent.sign_in(configure(provider, **changes), print)
    assert "WXYZ" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("number", "advice"),
    [(530035, 'flow = "redirect"'), (9002331, 'tenant = "consumers"'), (50059, "organisation's domain")],
)
def test_microsofts_refusals_say_what_to_set(provider, number, advice):
    provider.interruptions = [
        (400, {"error": "invalid_request", "error_description": f"AADSTS{number}: No."})
    ]
    with pytest.raises(SignInError, match=advice):
        sign_in(provider)


def test_a_token_that_the_mail_server_rejects_is_renewed_at_once(provider, scene_on):
    scene = scene_on(password="access-2")
    config = sign_in(provider, user=scene.login)
    del scene.settings["imap"]["password_file"]
    scene.configure(oauth=config.oauth.model_dump(exclude_none=True))
    scene.sync()
