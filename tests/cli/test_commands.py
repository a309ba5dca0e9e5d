"""The commands that look at a mailbox or put it right."""

import json
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner
from imapclient import FLAGGED, SEEN

from mailimmune.cli import SECTIONS, main
from mailimmune.demo.letters import senders
from mailimmune.durations import DAY, HOUR
from mailimmune.paths import config_path
from tests.support.scene import letter, message_id


def run(*arguments, **options):
    return CliRunner().invoke(main, arguments, catch_exceptions=False, **options)


def test_help_is_grouped_and_every_command_has_examples():
    overview = run("--help").output
    assert all(f"{heading}:" in overview for heading in SECTIONS)
    commands = [command for section in SECTIONS.values() for command in section]
    assert [command for command in commands if "Examples:" not in run(command, "--help").output] == []


def test_name_is_optional_only_with_one_mailbox_and_is_completed(untrained):
    assert run("run", "--once").exit_code == 0
    config_path("work").write_text("")
    assert "Say which mailbox: home, work" in run("log").output
    assert [each["healthy"] for each in json.loads(run("status", "--json").output)] == [True, False]
    typed = {"_MAILIMMUNE_COMPLETE": "bash_complete", "COMP_WORDS": "mailimmune run h", "COMP_CWORD": "2"}
    assert run(env=typed, prog_name="mailimmune").output == "plain,home\n"


@pytest.mark.parametrize("name", ["nowhere", "../home"])
def test_an_unknown_name_is_an_error(name):
    assert run("status", name).exit_code == 78


def test_status_before_the_first_start_has_every_field(untrained):
    status = untrained.status()
    assert (status["healthy"], status["cells"], status["genes"]) == (False, {"naive": 0, "memory": 0}, 0)
    assert untrained.counts() == (0, 0)


def test_no_color_is_honoured(untrained):
    assert "\x1b[" in run("status", color=True).output
    assert "\x1b[" not in run("status", color=True, env={"NO_COLOR": "1"}).output


def test_why_names_earlier_messages_and_words(scene):
    offer = scene.set_aside()
    found = scene.why(offer)
    assert found["like"][0]["folder"] == "Later"
    assert found["words"]
    assert "Moved to Later" in scene.cli("why", found["subject"].upper())
    assert "mailimmune log" in scene.cli("why", "100% unknown", expect=1)


def test_log_filters(scene):
    offer, receipt, note = (scene.arrives(kind) for kind in ("promotions", "receipts", "personal"))
    scene.sync()

    def listed(*options):
        return {entry["message_id"] for entry in json.loads(scene.cli("log", "--json", *options))}

    assert listed("--moved") == {message_id(offer), message_id(receipt)}
    assert listed("--kept") == listed("--search", scene.why(note)["sender"]) == {message_id(note)}
    assert listed("--to", "receipts", "--since", "1h") == {message_id(receipt)}
    assert "30m" in scene.cli("log", "--since", "yesterday", expect=2)


def test_a_subject_cannot_steer_the_terminal_or_the_page(scene, tmp_path):
    subject = "=?utf-8?q?odd=1B]0;x=07=0D=0Aforged_line<script>=E2=80=AE?="
    scene.configure(rules=[{"domain": "example.net", "folder": "Later"}])
    scene.user.deliver(letter(subject, sender='"<script>"@example.net'))
    outputs = [scene.sync("--dry-run", color=True), scene.sync("-v", color=True)]
    outputs += [
        scene.cli(*command)
        for command in (["status"], ["log"], ["why", "odd"], ["digest"], ["top", "-n", "99"])
    ]
    outputs.append(scene.cli("undo", "--all", "--dry-run"))
    for output in outputs:
        assert "forged line" in output
        assert not re.search("[\x07\x1b\u202e]|\nforged", output)
    scene.cli("report", "-o", str(tmp_path / "report.html"))
    assert "<script>" not in (tmp_path / "report.html").read_text()


def test_undo_moves_back_pins_and_teaches_nothing(scene, time_passes):
    earlier = scene.set_aside()
    time_passes(2 * HOUR)
    recent, trashed = scene.set_aside(), scene.set_aside()
    scene.user.move("Later", "Trash", trashed)
    scene.sync()
    model = scene.model()
    assert "Would move 1 message" in scene.cli("undo", "--since", "1h", "--dry-run")
    assert scene.user.where(recent) == ["Later"]
    scene.cli("undo", "--since", "1h")
    scene.sync()
    assert [scene.user.where(raw) for raw in (earlier, recent, trashed)] == [["Later"], ["INBOX"], ["Trash"]]
    scene.cli("undo", message_id(earlier))
    scene.cli("sweep", "--yes")
    assert (scene.user.where(earlier), scene.user.where(recent)) == (["INBOX"], ["INBOX"])
    assert (scene.model(), scene.counts()) == (model, (3, 0))
    scene.cli("undo", expect=2)


def test_sweep_asks_first_and_can_be_undone(untrained):
    scene = untrained.fill()
    backlog = [scene.arrives("promotions", age=DAY) for _ in range(4)]
    scene.sync()
    before = scene.user.everything()
    assert "4 would move" in scene.cli("sweep", "--dry-run")
    scene.cli("sweep", input="n\n", expect=1)
    scene.cli("sweep", input="", expect=1)
    assert scene.user.everything() == before
    scene.cli("sweep", input="y\n")
    assert [scene.user.where(raw) for raw in backlog] == [["Later"]] * 4
    scene.cli("undo", "--all")
    assert scene.user.everything() == before


def test_a_sweep_files_into_a_topic_that_the_config_does_not_name(untrained):
    scene = untrained.fill()
    scene.configure(folders={"topics": []})
    scene.arrives("receipts", age=DAY)
    scene.sync()
    scene.cli("topic", "Receipts")
    assert "1 to Receipts" in scene.cli("sweep", "--dry-run")


def test_a_sweep_is_the_same_in_other_processes(untrained, spread_work):
    scene = untrained.fill()
    for kind in ("promotions", "receipts", "personal") * 4:
        scene.arrives(kind, age=DAY)
    scene.sync()
    alone = scene.cli("sweep", "--dry-run")
    assert "4 to Later" in alone
    spread_work()
    assert scene.cli("sweep", "--dry-run") == alone


def test_doubtful_habits_become_suggestions_that_act_only_once_accepted(untrained):
    scene = untrained
    scene.configure(kinds={"promotion": "stay", "newsletter": "stay"})
    for turn in range(240):
        wanted = turn % 3 != 0
        scene.arrives(
            "work" if wanted else "promotions", flags=[SEEN] * wanted, age=5 * DAY + (240 - turn) * HOUR
        )
    for _ in range(10):
        scene.arrives("promotions", age=HOUR)  # too new to count as ignored, but not therefore wanted
    scene.sync()
    before = scene.arrives("promotions")
    scene.sync()
    suggestions = json.loads(scene.cli("suggest", "--json"))
    assert suggestions
    assert all(each["examples"] for each in suggestions)
    scene.cli("suggest", "--accept-all")
    offers, note = [scene.arrives("promotions") for _ in range(10)], scene.arrives("work")
    scene.sync()
    assert (scene.user.where(before), scene.user.where(note)) == (["INBOX"], ["INBOX"])
    assert len(set(offers) & set(scene.user.holds("Later"))) >= 7


def test_top_puts_wanted_mail_first(scene):
    offer, note = scene.set_aside(), scene.arrives("personal")
    assert [each["message_id"] for each in json.loads(scene.cli("top", "--json"))] == [
        message_id(note),
        message_id(offer),
    ]


def test_top_finds_the_best_among_many_and_flagged_mail_before_it(scene):
    scene.configure(daemon={"brake": False})
    flagged, note = scene.set_aside(), scene.arrives("personal")
    scene.drop(scene.letters.write("promotions") for _ in range(80))
    scene.sync()
    scene.user.flag("Later", FLAGGED, flagged)
    assert [each["message_id"] for each in json.loads(scene.cli("top", "-n", "2", "--json"))] == [
        message_id(flagged),
        message_id(note),
    ]


def test_pause_loads_no_model(scene):
    script = "import sys, mailimmune.cli as c; c.main(['pause'], standalone_mode=False); print(*sys.modules)"
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert scene.status()["paused"]


def test_forgetting_a_topic_stops_its_filing(scene):
    assert "Forgot 40 lessons" in scene.cli("forget", "--topic", "Receipts")
    receipt = scene.arrives("receipts")
    scene.sync()
    assert scene.user.where(receipt) == ["INBOX"]


def test_forgetting_a_sender_removes_their_lessons_and_address(scene):
    sender = next(each for each in senders("promotions") if each in scene.cli("inspect", "--gene", each))
    scene.cli("forget", "--sender", sender.upper())
    assert not json.loads(scene.cli("inspect", "--gene", sender, "--json"))["library"]
    scene.cli("why", sender, expect=1)
    scene.cli("forget", "--sender", sender, expect=1)


def test_subjects_and_senders_expire_but_counts_and_undo_do_not(scene, time_passes):
    offer = scene.set_aside()
    time_passes(91 * DAY)
    scene.sync()
    scene.cli("why", message_id(offer), expect=1)
    assert scene.counts() == (1, 0)
    scene.cli("undo", "--all")
    assert scene.user.where(offer) == ["INBOX"]


def test_the_report_is_self_contained_and_status_shows_the_trend(scene, tmp_path, time_passes):
    offer = scene.set_aside()
    time_passes(8 * DAY)
    scene.user.move("Later", "INBOX", offer)
    scene.arrives("personal")
    scene.sync()
    scene.cli("report", "-o", str(tmp_path / "report.html"))
    page = (tmp_path / "report.html").read_text()
    assert "<b>1</b>you rescued" in page
    assert not re.search(r"src=|href=|url\(", page)
    assert [(week["seen"], week["moved"], week["corrections"]) for week in scene.status()["trend"][:2]] == [
        (1, 0, 1),
        (1, 1, 0),
    ]
    assert "1 week before" in scene.cli("status")
