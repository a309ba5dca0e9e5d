import pytest

from mailimmune.auth.credentials import Credential, fetch_credential
from mailimmune.auth.providers import provider_for_address, provider_for_host
from mailimmune.config.schema import Config
from mailimmune.errors import ConfigError, UnreachableError


def credential(**settings):
    imap = {"host": "localhost", "user": "me", **settings}
    return fetch_credential(Config.model_validate({"name": "home", "imap": imap}))


def test_the_password_is_the_commands_first_line_exactly():
    found = credential(password_command=r"printf ' pässwörd \r\nurl: example.org\n'")
    assert found == Credential(" pässwörd ")
    assert "pässwörd" not in repr(found)


def test_a_token_command_gives_a_token():
    assert credential(token_command="echo abc") == Credential("abc", is_token=True)


def test_a_file_or_a_systemd_credential_gives_the_password(tmp_path, monkeypatch):
    (tmp_path / "password").write_text("secret\n")
    assert credential(password_file=tmp_path / "password") == Credential("secret")
    monkeypatch.delenv("CREDENTIALS_DIRECTORY", raising=False)
    with pytest.raises(ConfigError, match="does not say how to sign in"):
        credential()
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    assert credential() == Credential("secret")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ConfigError, match=r"password_file .*absent: No such file"):
        credential(password_file=tmp_path / "absent")


@pytest.mark.parametrize(
    ("command", "kind", "problem"),
    [
        ("echo hunter2; echo hunter2 >&2; exit 3", UnreachableError, "exit status 3"),
        ("echo hunter2; sleep 600", UnreachableError, "did not finish"),
        ("hunter2", ConfigError, "cannot be found"),
        ("echo; echo hunter2", ConfigError, "gave nothing"),
        (r"printf 'hunter2\377'", ConfigError, "UTF-8"),
    ],
)
def test_a_bad_command_is_explained_without_its_secret(command, kind, problem, monkeypatch, capfd):
    monkeypatch.setattr("mailimmune.auth.credentials.COMMAND_SECONDS", 1 if "sleep" in command else 60)
    with pytest.raises(kind, match=f"password_command.*{problem}") as failure:
        credential(password_command=command)
    assert "hunter2" not in str(failure.value) + capfd.readouterr().err


def test_an_agent_that_the_command_leaves_running_is_not_waited_for(tmp_path):
    release = tmp_path / "release"
    command = f"(while [ ! -e {release} ]; do sleep 0.1; done) & echo secret"
    try:
        assert credential(password_command=command).secret == "secret"
    finally:
        release.touch()


def test_providers_are_known_by_whole_domain_or_by_host():
    assert provider_for_address("Me@GMail.com").host == "imap.gmail.com"
    assert provider_for_address("me@firm.onmicrosoft.com").oauth == "microsoft"
    assert provider_for_address("me@gmail.com.example") is None
    assert provider_for_host("imap.gmail.com").oauth == "google"
    assert provider_for_address("me@zohomail.eu").host == "imap.zoho.eu"
    assert provider_for_address("me@zohomail.com.au").host == "imap.zoho.com.au"
    assert provider_for_host("imappro.zoho.in").name == "Zoho"
    assert provider_for_host("127.0.0.1") is None
