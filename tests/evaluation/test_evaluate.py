import csv
import json
from random import Random
from typing import get_args

import pytest
from click.testing import CliRunner

from mailimmune.cli import main
from mailimmune.immune.settings import EngineName
from mailimmune.paths import database_path
from tests.evaluation.mailboxes import START, lifelike, write_maildir, write_mboxes
from tests.support.scene import HISTORY

MESSAGES = lifelike(400)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    return write_mboxes(tmp_path_factory.mktemp("exported"), MESSAGES)


def mailimmune(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def figures(*arguments):
    return json.loads(mailimmune(*arguments, "--json").stdout)


def decisions(source, file, *options):
    assert mailimmune("evaluate", source, "--decisions", file, *options).exit_code == 0
    return list(csv.DictReader(file.read_text().splitlines()))


def test_the_report_starts_in_plain_words_and_ends_with_each_folder(exported):
    lines = mailimmune("evaluate", exported).stdout.splitlines()

    assert lines[0].startswith("Of 400 messages, mailimmune would have moved")
    assert {line.split()[0] for line in lines[-3:]} == {"INBOX", "Later", "Receipts"}


def test_decisions_come_in_replay_order_and_agree_with_the_figures(exported, tmp_path):
    rows = decisions(exported, tmp_path / "decisions.csv")
    reported = figures("evaluate", exported)

    assert list(rows[0]) == ["folder", "predicted", "score", "moved_to", "kind", "urgent"]
    assert {"person", "promotion", "receipt"} <= {row["kind"] for row in rows}
    assert [row["folder"] for row in rows] == [folder for folder, *_ in MESSAGES]
    assert reported["moved"] == sum(bool(row["moved_to"]) for row in rows) > 0
    assert reported["accuracy"] == sum(row["predicted"] == row["folder"] for row in rows) / 400 > 0.9


def test_a_maildir_gives_the_same_decisions_as_mbox_files(exported, tmp_path):
    maildir = write_maildir(tmp_path / "Maildir", MESSAGES)

    assert decisions(maildir, tmp_path / "a.csv") == decisions(exported, tmp_path / "b.csv")


def test_other_processes_change_no_decision(exported, tmp_path, spread_work):
    alone = decisions(exported, tmp_path / "a.csv", "--oracle")
    spread_work()

    assert decisions(exported, tmp_path / "b.csv", "--oracle") == alone


def test_no_message_is_taught_before_it_is_decided(tmp_path):
    folders = Random(1).choices(["INBOX", "Later"], k=len(MESSAGES))
    write_mboxes(tmp_path, [(folder, *rest) for folder, (_, *rest) in zip(folders, MESSAGES, strict=True)])

    assert abs(figures("evaluate", tmp_path)["mcc"]) < 0.2


def test_a_message_past_the_limits_has_its_row_and_stays(tmp_path):
    write_mboxes(
        tmp_path,
        [
            ("Later", START, b"X: y\n" * 12_000 + b"\nText\n"),
            ("INBOX", START.replace(year=START.year + 1), b"\nHi\n"),
        ],
    )

    first = decisions(tmp_path, tmp_path / "d.csv")[0]
    assert (first["folder"], first["moved_to"]) == ("Later", "")


def test_a_single_class_is_nothing_to_measure_and_sent_mail_is_none(tmp_path):
    write_mboxes(tmp_path, [(folder, START, b"Subject: Hi\n\nHi\n") for folder in ("INBOX", "Sent", "Trash")])

    result = mailimmune("evaluate", tmp_path)
    assert (result.exit_code, "nothing to measure" in result.output, "100" in result.output) == (
        1,
        True,
        False,
    )


@pytest.mark.parametrize("engine", get_args(EngineName)[1:])
def test_each_published_engine_ranks_better_than_chance(exported, engine):
    reported = figures("evaluate", exported, "--oracle", "--engine", engine, "--warm-up", 100)

    assert (reported["engine"], reported["messages"]) == (engine, 300)
    assert reported["one_minus_auc"] < 0.3


@pytest.mark.parametrize("user", [("--delay", 100), ("--corrects", 0), ("--reader",)])
def test_a_less_helpful_user_gets_less_sorted(exported, user):
    assert figures("evaluate", exported, *user)["recall"] < figures("evaluate", exported)["recall"]


def test_folders_can_be_recast_or_left_out_and_the_replay_cut_short(exported):
    reported = figures("evaluate", exported, "--skip", "Later", "--later", "Receipts", "--limit", 50)

    assert [folder["folder"] for folder in reported["folders"]] == ["INBOX", "Later"]
    assert reported["messages"] == 50


def test_learning_curves_are_drawn(exported, tmp_path):
    mailimmune("evaluate", exported, "--limit", 50, "--plot", tmp_path / "curves.svg")

    assert "Best guess wrong" in (tmp_path / "curves.svg").read_text()


def test_tune_shows_each_values_effect(exported):
    tuning = figures("tune", exported, "--oracle", "--engine", "aisec", "--only", "kc")

    (sweep,) = tuning["sweeps"]
    assert (tuning["swept_messages"], tuning["later_messages"]) == (280, 120)
    assert len({trial["cost"] for trial in sweep["trials"]}) > 1
    assert "0.3 (now)" in mailimmune("tune", exported, "--oracle", "--engine", "aisec", "--only", "kc").stdout


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("evaluate", "--skip", "Sent"), "It has: INBOX, Later, Receipts."),
        (("evaluate", "--warm-up", 400), "leaves none of the 400 messages"),
        (("evaluate", "--plot", "curves.doc"), "must end in .png"),
        (("evaluate", "--decisions", "no/such/d.csv"), "not a folder that you can write to"),
        (("evaluate", "--decisions", "INBOX.mbox"), "looks like mail"),
        (("evaluate", "--reader", "--corrects", 0.5), "never corrects"),
        (("tune", "--only", "kc"), "has no setting 'kc'"),
        (("tune", "--limit", 20), "needs at least 200 messages"),
    ],
)
def test_a_request_that_cannot_work_is_explained(exported, arguments, complaint):
    result = mailimmune(*arguments, exported)

    assert result.exit_code != 0
    assert complaint in result.stderr


def test_a_mistyped_source_is_explained():
    assert "neither a folder nor a configured mailbox" in mailimmune("evaluate", "hmoe").stderr


def test_a_configured_mailbox_is_backtested_and_left_as_it_was(untrained):
    before = untrained.fill(each=20).user.everything()

    reported = json.loads(untrained.cli("evaluate", "--json"))

    assert {folder["folder"]: folder["messages"] for folder in reported["folders"]} == dict.fromkeys(
        HISTORY, 20
    )
    assert untrained.user.everything() == before
    assert not database_path(untrained.name).exists()


def test_the_daemon_sorts_with_extended_aisec_behind_the_same_thresholds(untrained):
    untrained.configure(engine={"name": "extended-aisec"})
    untrained.fill(each=90).sync()
    promotions = [untrained.arrives("promotions") for _ in range(10)]
    personal = [untrained.arrives("personal") for _ in range(10)]

    untrained.sync()

    assert set(promotions) & set(untrained.user.holds("Later"))
    assert set(personal) <= set(untrained.user.holds("INBOX"))
