import tarfile
from random import Random

import pytest

from benchmarks.accuracy import mailboxes, protocols, tasks
from benchmarks.accuracy.baselines import LogisticRegression, NaiveBayes, Rocchio
from benchmarks.accuracy.nootropia import Nootropia
from benchmarks.accuracy.recurrent import RecurrentNetwork
from benchmarks.accuracy.results import Results
from benchmarks.accuracy.systems import Peer
from benchmarks.bench import Bench
from mailimmune.errors import MailimmuneError
from mailimmune.evaluation.metrics import Outcome, measure
from mailimmune.evaluation.user import User
from mailimmune.mail.message import Envelope, Mail
from tests.evaluation.mailboxes import lifelike, write_mboxes


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path, tmp_path / "scratch", quick=False, docs=tmp_path)


def letters(*folders):
    return [mailboxes.Letter(folder, position, None, None) for position, folder in enumerate(folders)]


def test_interest_changes_halfway_through_each_large_folder():
    changing, scored = mailboxes.with_changing_interest(letters(*"aaaabb"))

    assert [letter.folder for letter in changing] == ["INBOX", "INBOX", "Later", "Later", "Later", "INBOX"]
    assert scored == [2, 3, 5]


def test_every_third_folder_by_size_then_name_becomes_the_inbox():
    opened = mailboxes.with_open_topics(letters(*"ddcba"))

    assert [letter.folder for letter in opened] == ["d", "d", "c", "INBOX", "a"]


def test_aup_matches_the_thesis_example():
    last_five = [False] * 5 + [True] * 5

    assert protocols.average_precision(range(10), last_five) * 5 / 100 == pytest.approx(0.0177, abs=5e-5)


def test_a_tie_with_wanted_mail_counts_as_missed():
    wanted = [Outcome("INBOX", "", score, None) for score in (0, 1, 2, 3)]
    later = [Outcome("Later", "", score, None) for score in (2, 2.5)]

    assert tasks.missed_at(wanted + later, 0.25) == 0.5


@pytest.mark.parametrize("learner", [NaiveBayes, LogisticRegression, Rocchio])
def test_a_baseline_learns_a_packed_corpus_but_not_from_a_user_who_is_too_late(bench, tmp_path, learner):
    with tarfile.open(tmp_path / "small.tar.xz", "w:xz") as archive:
        archive.add(write_mboxes(tmp_path / "source", lifelike(100)), "small")
    mail, peer = mailboxes.load(bench, "small"), Peer("peer", learner)

    assert measure(peer.replay(mail, User())).accuracy > 0.8
    assert measure(peer.replay(mail, User(delay=100))).mcc == 0


def story(folder, text):
    return mailboxes.Letter(folder, 0, Mail(Envelope(""), text=text), None)


@pytest.mark.parametrize("learner", [RecurrentNetwork, Nootropia])
def test_the_thesis_baselines_rank_wanted_stories_first(learner):
    lessons = [story("INBOX", "comet orbit seen today"), story("Later", "cocoa price rose today")] * 15
    unseen = [story("INBOX", "an orbit of a comet"), story("Later", "the price of cocoa"), story("Later", "")]

    wanted, unwanted, _ = Peer("peer", learner).scores(lessons, unseen, 0)

    assert wanted < unwanted


def test_nootropia_rates_linked_terms_higher_when_they_stand_together():
    lessons = [story("INBOX", "comet orbit dust tail ice"), story("INBOX", "comet")]
    unseen = [story("INBOX", "comet orbit " + "and " * 20), story("INBOX", "comet " + "and " * 20 + "orbit")]

    together, apart = Peer("peer", Nootropia).scores(lessons, unseen, 0)

    assert together < apart


def test_exactly_the_given_share_of_lessons_is_wrong():
    erring = mailboxes.with_wrong_sides(letters(*["INBOX"] * 200), 0.01, Random(0))

    assert [letter.folder for letter in erring].count("Later") == 2


def test_a_missing_corpus_is_named(bench):
    with pytest.raises(MailimmuneError, match=r"neither reuters/ nor reuters\.tar\.xz"):
        bench.corpus("reuters")


def test_running_one_part_again_keeps_the_others_figures(tmp_path):
    Results(tmp_path).record("peers", {"ifile": {"topics": {"wrong": 0.3}}})
    Results(tmp_path).record("default", {"old": {"topics": {"wrong": 0.2}}})
    Results(tmp_path).record("default", {"new": {"topics": {"wrong": 0.1}}})

    assert Results(tmp_path).of("topics") == {"new": {"wrong": 0.1}, "ifile": {"wrong": 0.3}}


def test_publishing_replaces_only_the_marked_text(bench, tmp_path):
    (tmp_path / "page.md").write_text("Before\n<!-- speed -->\nold\n<!-- /speed -->\nAfter\n")

    bench.publish("page.md", "speed", "new")

    assert (tmp_path / "page.md").read_text() == "Before\n<!-- speed -->\nnew\n<!-- /speed -->\nAfter\n"
