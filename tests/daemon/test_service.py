"""The units go through systemd-analyze. Booting systemd needs root, so a fake stands in for the manager."""

import os
import shlex
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from mailimmune.cli import main
from mailimmune.errors import ConfigError, MailimmuneError, SignInError, StateError
from mailimmune.operations import service
from mailimmune.paths import config_path, state_dir

needs_analyzer = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
TEMPLATES = (service.USER_TEMPLATE, service.SYSTEM_TEMPLATE)
UNIT = "mailimmune@home.service"


def analyze(*arguments, runtime):
    environment = {**os.environ, "XDG_RUNTIME_DIR": str(runtime)}
    result = subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True, env=environment)
    assert result.returncode == 0, result.stdout + result.stderr


class Manager:
    """Starts the real daemon as the drop-in says, with the drop-in's environment and no other."""

    def __init__(self):
        self.enabled = False
        self.process = None

    def __call__(self, scope, verb, *arguments):
        if verb in ("enable", "disable"):
            self.enabled = verb == "enable"
        elif verb == "start":
            self.start()
        elif verb == "stop":
            self.stop()
        elif verb == "show" and scope == "--user":
            phase = "dead" if not self.process else "failed" if self.process.poll() else "running"
            return (
                f"SubState={phase}\nUnitFileState={'enabled' if self.enabled else 'disabled'}\nStatusText=\n"
            )
        elif verb == "show":
            return "SubState=dead\nUnitFileState=\nStatusText=\n"
        return ""

    def start(self):
        settings = [line.partition("=") for line in service.drop_in_path("home").read_text().splitlines()]
        variables = [shlex.split(value)[0] for key, _, value in settings if key == "Environment"]
        command = [value for key, _, value in settings if key == "ExecStart"][-1].replace("%i", "home")
        self.process = subprocess.Popen(
            shlex.split(command), env=dict(each.split("=", 1) for each in variables)
        )

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()
        self.process = None


@pytest.fixture
def manager(monkeypatch):
    fake = Manager()
    monkeypatch.setattr(service, "_systemctl", fake)
    yield fake
    fake.stop()


def run(*arguments, expect=0):
    result = CliRunner().invoke(main, ["service", *arguments], catch_exceptions=False)
    assert result.exit_code == expect, result.output
    return result.output


@needs_analyzer
@pytest.mark.parametrize("template", TEMPLATES)
def test_each_template_is_valid_and_confined(template, tmp_path):
    unit = tmp_path / service.unit_name("home", template)
    is_system = template == service.SYSTEM_TEMPLATE
    unit.write_text(run("show", *["--system"] * is_system))
    analyze("verify", "--system" if is_system else "--user", "--recursive-errors=no", unit, runtime=tmp_path)
    analyze("security", "--offline=true", "--threshold=20", unit, runtime=tmp_path)


@needs_analyzer
@pytest.mark.parametrize("namespaces", [True, False])
def test_the_installed_unit_is_valid_with_awkward_paths(namespaces, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / '100% "my" state'))
    service.write_unit("home", namespaces)
    drop_in = service.drop_in_path("home").read_text()
    assert r"100%% \"my\" state" in drop_in
    assert ("PrivateUsers=no" in drop_in) != namespaces
    analyze("verify", "--user", "--recursive-errors=no", UNIT, runtime=tmp_path)


@pytest.mark.parametrize("template", TEMPLATES)
def test_failures_that_need_a_person_are_not_restarted(template):
    statuses = " ".join(str(error.exit_code) for error in (StateError, SignInError, ConfigError))
    assert f"RestartPreventExitStatus={statuses}\n" in service.template(template)


def test_the_service_shares_the_users_files_and_uninstalls_cleanly(untrained, manager):
    output = run("install")
    assert "has signed in" in output
    assert "Lingering" in output
    assert untrained.status()["running"]
    assert service.find_unit("home").is_enabled
    run("uninstall", "home")
    assert not untrained.status()["running"]
    assert not manager.enabled
    assert not list(service.unit_dir().iterdir())
    assert config_path("home").exists()
    assert state_dir("home").exists()


def test_nothing_is_installed_when_the_password_is_wrong(untrained, manager):
    untrained.password_file.write_text("wrong\n")
    run("install", expect=77)
    assert not service.unit_dir().exists()


def test_a_password_command_that_works_only_in_the_shell_is_found_out(untrained, manager, monkeypatch):
    monkeypatch.setenv("ONLY_HERE", "secret")
    del untrained.settings["imap"]["password_file"]
    untrained.configure(imap={"password_command": "echo $ONLY_HERE"})
    assert "is installed, but" in run("install", expect=1)
    assert "mailimmune@home.service is not running" in untrained.cli("doctor", expect=1)


def test_the_template_stays_while_another_mailbox_uses_it(manager):
    for name in ("home", "work"):
        service.write_unit(name)
    run("uninstall", "home")
    assert sorted(path.name for path in service.unit_dir().iterdir()) == [
        "mailimmune@.service",
        "mailimmune@work.service.d",
    ]


def test_without_systemd_the_alternatives_are_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert service.find_unit("home") is None
    with pytest.raises(MailimmuneError, match=r"no systemctl.*--once"):
        service.start("home")
