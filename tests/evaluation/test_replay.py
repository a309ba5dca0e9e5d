from itertools import count
from random import Random

import pytest
from imapclient import SEEN

from mailimmune.antigen.lexicon import open_lexicon
from mailimmune.demo.letters import Letters
from mailimmune.durations import DAY, HOUR
from mailimmune.evaluation.oracle import oracle_lesson, oracle_replay, parsed
from mailimmune.evaluation.replay import replay
from mailimmune.evaluation.user import Downloaded, User
from mailimmune.immune.settings import EngineSettings
from mailimmune.policy.lessons import INBOX, LATER, Evidence
from tests.model.pupil import FOLDERS, LEXICON

START = 1_700_000_000


def recording(folders, rounds=80, pace=HOUR):
    letters, times = Letters(seed=1), count(START, pace)
    return [
        Downloaded(folder, next(times), letters.write(kind))
        for _ in range(rounds)
        for kind, folder in folders.items()
    ]


def by_the_daemon(messages, lexicon=LEXICON, **user):
    folders = sorted({message.folder for message in messages})
    return list(replay(messages, EngineSettings(), lexicon, User(**user), folders=folders))


def by_the_oracle(messages, **user):
    folders = sorted({message.folder for message in messages})
    return list(oracle_replay(parsed(messages), EngineSettings(), LEXICON, User(**user), folders=folders))


EITHER_WAY = pytest.mark.parametrize("outcomes", [by_the_daemon, by_the_oracle])


@EITHER_WAY
@pytest.mark.parametrize("user", [{}, {"delay": 30}], ids=str)
def test_it_learns_to_sort_from_any_user_who_corrects(outcomes, user):
    last = outcomes(recording(FOLDERS), **user)[-100:]
    assert sum((outcome.moved_to or INBOX) == outcome.folder for outcome in last) >= 97


def test_a_user_who_corrects_only_half_of_the_mistakes_gets_no_wrong_moves():
    daemon, oracle = (way(recording(FOLDERS), corrects=0.5)[-100:] for way in (by_the_daemon, by_the_oracle))
    assert all(outcome.moved_to in (None, outcome.folder) for outcome in daemon + oracle)
    assert min(sum(bool(o.moved_to) for o in outcomes) for outcomes in (daemon, oracle)) >= 45


@EITHER_WAY
def test_a_message_is_decided_before_any_lesson_that_is_still_to_come(outcomes):
    scores = [outcome.score for outcome in outcomes(recording({"work": LATER}, 6), delay=3)]
    assert scores[:4] == [0] * 4
    assert scores[4] > 0


@EITHER_WAY
def test_a_reader_who_moves_nothing_gets_unread_kinds_set_aside(outcomes):
    mail = recording({"work": INBOX, "personal": INBOX, "newsletters": LATER}, 130)
    moved = [outcome.folder for outcome in outcomes(mail, reader=True)[-120:] if outcome.moved_to]
    assert moved.count(LATER) >= 28
    assert INBOX not in moved


def test_shuffled_folders_move_next_to_nothing():
    messages, chance = recording(FOLDERS, 100), Random(0)
    shuffled = [Downloaded(chance.choice(messages).folder, each.arrived, each.raw) for each in messages]
    assert sum(bool(outcome.moved_to) for outcome in by_the_oracle(shuffled)[100:]) <= 6


@EITHER_WAY
def test_a_mailbox_of_topics_alone_always_guesses_a_topic_even_past_a_limit(outcomes):
    monster = Downloaded("Trips", START + DAY, b"X: y\n" * 2000 + b"\nText\n")
    found = outcomes([*recording({"receipts": "Receipts", "travel": "Trips"}, 5), monster])
    assert {outcome.predicted for outcome in found} == {"Receipts", "Trips"}
    assert found[-1].moved_to is None


@pytest.mark.parametrize(
    ("folder", "moved_to", "evidence"),
    [(LATER, LATER, Evidence.EXPLICIT), (LATER, None, Evidence.DRAG), (INBOX, LATER, Evidence.REVERSAL)],
)
def test_the_oracle_teaches_firmly_whether_or_not_the_move_was_right(folder, moved_to, evidence):
    assert oracle_lesson(User(), folder, moved_to, Random(0)).evidence is evidence


def test_the_replay_makes_the_moves_that_the_daemon_makes_on_a_server(untrained, time_machine):
    scene, chance = untrained, Random(2)
    # A few are misplaced, so that there are rescues too.
    mail = [
        Downloaded(INBOX if chance.random() < 0.08 else each.folder, each.arrived, each.raw)
        for each in recording({**FOLDERS, "newsletters": LATER}, 22, pace=3 * HOUR)
    ]
    scene.user.create("Receipts")
    scene.configure(folders={"topics": ["Receipts"]})
    time_machine.move_to(START, tick=False)
    scene.sync()
    moves = []
    for message in mail:
        time_machine.move_to(message.arrived, tick=False)
        scene.user.deliver(message.raw)
        scene.sync()
        landed = next(
            folder for folder in (INBOX, LATER, "Receipts") if message.raw in scene.user.holds(folder)
        )
        moves.append(scene.why(message.raw)["destination"])
        assert landed in (moves[-1], INBOX)
        if message.folder != LATER:
            scene.user.flag(landed, SEEN, message.raw)
        if (moves[-1] or INBOX) != message.folder != landed:
            scene.user.move(landed, message.folder, message.raw)

    assert [outcome.moved_to for outcome in by_the_daemon(mail, open_lexicon())] == moves
    assert {LATER, "Receipts"} <= set(moves)
    assert scene.status()["reversals"]
