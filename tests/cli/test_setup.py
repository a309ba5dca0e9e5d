import json
import stat
import tomllib

import pytest
from click.testing import CliRunner
from imapclient import SEEN

from mailimmune.cli import main
from mailimmune.demo.letters import OWNER, senders
from mailimmune.durations import DAY, HOUR
from mailimmune.imap.memory import MemoryMailbox
from mailimmune.paths import config_dir, config_path, database_path, state_dir
from tests.auth.token_server import token_server
from tests.support.proxy import refuse
from tests.support.scene import letter
from tests.support.servers import BARE


@pytest.fixture(autouse=True)
def no_systemd(monkeypatch):
    monkeypatch.setattr("mailimmune.operations.service.find_unit", lambda name: None)


@pytest.fixture
def newcomer(untrained):
    """A mailbox on the server, and nothing on this machine."""
    config_path("home").unlink()
    untrained.password_file.unlink()
    return untrained


@pytest.fixture
def terminal(monkeypatch):
    for module in ("init", "login"):
        monkeypatch.setattr(f"mailimmune.cli.{module}.at_terminal", lambda: True)


def init(scene, *arguments, input="secret\n", **options):
    server = (
        "--host",
        "localhost",
        "--port",
        str(scene.server.tls_port),
        "--ca-file",
        str(scene.server.ca_file),
    )
    flags = ("--user", scene.login, "--no-wordnet", "--password-stdin")
    return scene.cli("init", *server, *flags, *arguments, input=input, **options)


def written():
    return tomllib.loads(config_path("home").read_text())


def files(folder):
    return {
        path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and "-shm" not in path.name
    }


def checks(scene, expect):
    found = json.loads(scene.cli("doctor", "--json", expect=expect))
    assert all(each["remedy"] for each in found if each["result"] != "ok")
    return {each["check"]: f"{each['result']}: {each['detail']} {each['remedy']}" for each in found}


def test_a_script_sets_up_a_mailbox_that_then_runs(untrained):
    before = untrained.fill().user.everything()
    output = init(untrained, "--topic", "Receipts", "--force")
    assert "Of 120 messages, mailimmune would have moved" in output
    assert "secret" not in config_path("home").read_text() + output
    assert stat.S_IMODE(untrained.password_file.stat().st_mode) == 0o600
    assert written()["folders"] == {"later": "Later", "topics": ["Receipts"]}
    assert untrained.user.everything() == before
    untrained.sync()
    untrained.set_aside()


def test_a_person_is_asked_and_may_mistype(newcomer, terminal):
    newcomer.fill({"Receipts": ("receipts",), "Travel": ("travel",)}, each=10).user.create("Empty")
    config_path("home").unlink()
    answers = [newcomer.login, f"127.0.0.1:{newcomer.server.port}", "wrong", "secret", "7", "", "y"]
    flags = ("--security", "none", "--no-wordnet", "--no-backtest")
    output = newcomer.cli("init", *flags, input="\n".join(answers) + "\nn\n")
    assert "rejected the password" in output
    assert "Give numbers from 1 to 3" in output
    assert written()["folders"]["topics"] == ["Receipts", "Travel"]
    assert written()["daemon"] == {"preview": True}


def test_mail_from_a_person_that_is_never_read_is_suggested_and_then_set_aside(newcomer):
    bore = senders("personal")[0]
    for turn in range(60):
        age = 20 * DAY + (60 - turn) * 6 * HOUR
        newcomer.arrives("work", flags=[SEEN], age=age)
        newcomer.arrives("personal", bore, age=age + HOUR)
    assert "You rarely open this mail" in init(newcomer, "--accept-suggestions")
    newcomer.sync()
    note = newcomer.arrives("personal", bore)
    newcomer.sync()
    assert newcomer.user.where(note) == ["Later"]


@pytest.mark.parametrize(
    ("answer", "kinds"), [("", None), ("y", {"receipt": "Receipts", "newsletter": "Later/News"})]
)
def test_it_shows_what_last_month_would_have_become_and_offers_two_folders(newcomer, terminal, answer, kinds):
    for kind in ("promotions", "promotions", "personal", "receipts") * 5:
        newcomer.arrives(kind, senders(kind)[0], age=5 * DAY)
    newcomer.arrives("promotions", age=50 * DAY)
    output = init(newcomer, input=f"secret\n\n{answer}\n{answer}\n\n")
    assert {"Later/Never", "Later/Next week"} <= set(newcomer.user.folders())
    assert "10 of 20 would have gone to Later" in output
    assert senders("promotions")[0] in output
    assert written().get("kinds") == kinds
    newcomer.sync()
    newcomer.set_aside()


@pytest.mark.parametrize(
    ("arguments", "password", "status", "problem"),
    [
        ((), "wrong\n", 77, "rejected the password"),
        ((), "", 2, "no password"),
        (("--topic", "Reciepts"), "secret\n", 78, "no folder 'Reciepts'"),
        (("--token-command", "true"), "secret\n", 2, "one way to sign in"),
    ],
)
def test_a_failed_init_leaves_no_config_and_no_password(newcomer, arguments, password, status, problem):
    assert problem in init(newcomer, *arguments, input=password, expect=status)
    assert not files(config_dir())


def test_an_existing_config_is_not_replaced_unasked(untrained):
    before = files(config_dir())
    assert "--force" in init(untrained, expect=1)
    assert files(config_dir()) == before


@pytest.mark.parametrize(
    ("arguments", "flag"),
    [
        ((), "--address"),
        (("--address", "me@example.org"), "--host"),
        (("--address", "me@fastmail.com"), "--password-stdin"),
        (("--address", "me@outlook.com"), "--client-id"),
    ],
)
def test_a_script_is_told_which_flag_is_missing(arguments, flag):
    result = CliRunner().invoke(main, ["init", *arguments])
    assert (result.exit_code, flag in result.output) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "table", "expected"),
    [
        (("me@gmail.com", "--password-command", "true"), "imap", {"host": "imap.gmail.com"}),
        (("me@pm.me", "--password-command", "true"), "imap", {"port": 1143, "security": "starttls"}),
        (("me@outlook.com", "--client-id", "app"), "oauth", {"provider": "microsoft", "client_id": "app"}),
        (
            ("me@example.org", "--oauth", "microsoft", "--client-id", "a"),
            "imap",
            {"host": "outlook.office365.com"},
        ),
    ],
)
def test_big_providers_are_known_by_the_address(arguments, table, expected, monkeypatch):
    monkeypatch.setattr("mailimmune.cli.init.sign_in", lambda config: MemoryMailbox())
    result = CliRunner().invoke(main, ["init", "--no-wordnet", "--no-backtest", "--address", *arguments])
    assert result.exit_code == 0, result.output
    assert expected.items() <= written()[table].items()


def test_login_stores_a_new_password_only_once_it_is_accepted(untrained, terminal):
    untrained.cli("login", "--password-stdin", input="wrong\n", expect=77)
    assert untrained.password_file.read_text() == "secret\n"
    untrained.password_file.write_text("outdated\n")
    untrained.sync(expect=77)
    assert "Signed in" in untrained.cli("login", input="secret\n")
    untrained.sync()


def test_login_with_oauth_lets_the_daemon_sign_in_with_the_token(scene_on, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    scene = scene_on(password="access-1")
    del scene.settings["imap"]["password_file"]
    with token_server() as provider:
        endpoints = {"authorize_url": f"{provider.url}/authorize", "token_url": f"{provider.url}/token"}
        scene.configure(oauth={"provider": "microsoft", "client_id": "app", **endpoints})
        assert "mailimmune login home" in scene.sync(expect=77)
        assert "WXYZ" in scene.cli("login")
    scene.sync()
    assert scene.status()["healthy"]


def test_doctor_changes_nothing_before_or_after_the_first_run(untrained):
    assert "will be created" in checks(untrained, expect=0)["folders"]
    assert "Later" not in untrained.user.folders()
    assert not state_dir("home").exists()
    untrained.sync()
    database = database_path("home").read_bytes()
    found = checks(untrained, expect=0)
    assert all(found[check].startswith("ok") for check in ("connection", "capabilities", "state", "sync"))
    assert database_path("home").read_bytes() == database


def test_doctor_reports_every_failure_with_its_remedy(scene_on):
    scene = scene_on(**BARE)
    scene.sync()
    scene.configure(folders={"topics": ["Absent"]})
    scene.password_file.chmod(0o644)
    database_path("home").write_bytes(b"not a database" * 100)
    found = checks(scene, expect=1)
    assert "neither MOVE nor UIDPLUS" in found["capabilities"]
    assert "no folder 'Absent'" in found["folders"]
    assert "mailimmune rebuild home" in found["state"]
    assert "chmod 600" in found["secret"]


def test_doctor_goes_on_after_a_rejected_password_or_a_bad_config(untrained):
    untrained.password_file.write_text("wrong\n")
    assert "mailimmune login home" in checks(untrained, expect=1)["connection"]
    untrained.configure(imap={"hots": "x"})
    output = untrained.cli("doctor", expect=1)
    assert "Did you mean host?" in output
    assert "service" in output


def test_doctors_report_holds_no_personal_data(untrained, tmp_path):
    untrained.user.create("Divorce")
    untrained.configure(folders={"topics": ["Divorce"]})
    untrained.sync()
    reports = [untrained.cli("doctor", "--report")]
    assert untrained.cli("doctor").endswith(reports[0])
    assert all(fact in reports[0] for fact in ("mailimmune 0.", "Python 3.", "UIDPLUS", "1 topic", "1 sent"))
    untrained.configure(folders={"topics": ["Divorcee"]})
    reports.append(untrained.cli("doctor", "--report", expect=1))
    words = b"NO [AUTHENTICATIONFAILED] No %s here" % untrained.login.encode()
    untrained.behind_proxy().on_command = refuse(b" LOGIN ", words)
    untrained.sync(expect=77)
    reports.append(untrained.cli("doctor", "--report", expect=1))
    assert "connection: failed; SignInError [AUTHENTICATIONFAILED]" in reports[-1]
    for private in (untrained.login, "Divorce", "127.0.0.1", "secret", "home", str(tmp_path)):
        assert private not in "".join(reports)


def test_init_proposes_no_calendar_label_view_or_sent_folder_as_a_topic(untrained, terminal):
    untrained.fill(
        {"INBOX": ("personal",), "Folders/Bills": ("receipts",), "Labels/Trips": ("travel",)}, each=10
    )
    untrained.user.create("Dagatal", "Everything", "Replies")
    untrained.user.copy("INBOX", "Everything", *untrained.user.holds("INBOX"))
    for number in range(10):
        stub = f"Retrieval using the IMAP4 protocol failed for the following message: {number}"
        untrained.user.deliver(letter(stub), "Dagatal")
        untrained.user.deliver(letter("Hi", sender=OWNER, To="pat@example.com"), "Replies")
    init(
        untrained,
        "--force",
        "--no-backtest",
        "--no-preview",
        "--later",
        "Folders/Later",
        input="secret\n\n\n\n",
    )
    assert written()["folders"]["topics"] == ["Folders/Bills"]
