import pytest

from mailimmune.config.load import load_config
from mailimmune.errors import ConfigError
from mailimmune.paths import config_path, make_private_dir

MINIMAL = '[imap]\nhost = "imap.example.org"\nuser = "me@example.org"\n'


def load(text, encoding="utf-8"):
    make_private_dir(config_path("home").parent)
    config_path("home").write_bytes(text.encode(encoding))
    return load_config("home")


def problems(text, **options):
    with pytest.raises(ConfigError) as raised:
        load(text, **options)
    return str(raised.value)


def test_the_defaults_are_verified_tls_and_no_topics():
    config = load(MINIMAL)
    assert (config.imap.security, config.imap.effective_port) == ("tls", 993)
    assert (config.folders.later, config.folders.topics) == ("Later", ())


def test_a_file_as_people_type_it_means_the_same():
    clean = MINIMAL + 'port = 143\nsecurity = "starttls"\n[folders]\ntopics = ["Büro"]\n'
    typed = MINIMAL + 'port = "143"\nsecurity = "STARTTLS"\n[folders]\ntopics = " Bu\u0308ro/ "\n'
    assert load(typed.replace("\n", "\r\n"), "utf-8-sig") == load(clean)


def test_paths_start_beside_the_config():
    assert load(MINIMAL + 'ca_file = "bridge.pem"').imap.ca_file == config_path("home").with_name(
        "bridge.pem"
    )


def test_every_problem_is_reported_with_its_key():
    text = '[imap]\nhots = "x"\nuser = "me"\nport = 70000\n[engine]\nmax_cell = 1\n[[rules]]\nlist = "a"\n'
    report = problems(text)
    for expected in (
        "imap.host: missing",
        "Did you mean host?",
        "imap.port:",
        "Did you mean max_cells?",
        "rules[1]:",
    ):
        assert expected in report


@pytest.mark.parametrize(
    ("addition", "advice"),
    [
        ('security = "none"', "would expose the password"),
        ('password = "hunter2"', "use password_command or password_file"),
        ('topics = ["Receipts"]', "belongs under [folders]"),
        ('password_file = "a"\npassword_command = "b"', "only one of"),
        ('[folder]\nlater = "x"', "Did you mean folders?"),
        ('[folders]\ntopics = ["inbox"]', "has another job"),
        ('[folders]\nfile_when_read = ["Receipts"]', "add it to topics"),
        ('[rules]\nsender = "a@example.org"', "double brackets"),
        ("ca_file = “a.pem”", "line 4"),
    ],
)
def test_a_slip_gets_its_next_step(addition, advice):
    report = problems(MINIMAL + addition)
    assert advice in report
    assert "hunter2" not in report


def test_a_host_with_a_scheme_or_port_is_explained():
    assert "just the name" in problems(MINIMAL.replace("imap.example.org", "imaps://imap.example.org:993"))


def test_another_encoding_is_named():
    assert "UTF-8" in problems(MINIMAL, encoding="utf-16")
