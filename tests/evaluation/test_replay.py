from datetime import UTC, datetime
from random import Random

import pytest

from mailimmune.evaluation.replay import Recorded, replay
from mailimmune.evaluation.users import User
from mailimmune.immune.settings import EngineSettings
from mailimmune.policy.lessons import INBOX, LATER, Evidence
from tests.model.pupil import FOLDERS, LEXICON, Pupil

NOON = datetime(2024, 1, 1, 12, tzinfo=UTC)


def recording(folders, rounds=80):
    write = Pupil().mail
    return [Recorded(folder, NOON, write(kind)) for _ in range(rounds) for kind, folder in folders.items()]


def outcomes(messages, **user):
    folders = sorted({message.folder for message in messages})
    return list(replay(messages, EngineSettings(), LEXICON, User(**user), folders=folders))


@pytest.mark.parametrize("user", [{}, {"delay": 30}, {"corrects": 0.5}], ids=str)
def test_it_learns_to_sort_from_any_user_who_corrects(user):
    last = outcomes(recording(FOLDERS), **user)[-100:]
    assert sum((outcome.moved_to or INBOX) == outcome.folder for outcome in last) >= 97


def test_a_message_is_decided_before_any_lesson_that_is_still_to_come():
    scores = [outcome.score for outcome in outcomes(recording({"promotions": LATER}, 6), delay=3)]
    assert scores[:4] == [0] * 4
    assert scores[4] > 0


def test_a_reader_who_moves_nothing_gets_unread_kinds_set_aside():
    last = outcomes(recording({"work": INBOX, "personal": INBOX, "promotions": LATER}, 150), reader=True)[
        -120:
    ]
    moved = [outcome.folder for outcome in last if outcome.moved_to]
    assert moved.count(LATER) >= 28
    assert INBOX not in moved


def test_shuffled_folders_move_next_to_nothing():
    messages, chance = recording(FOLDERS, 150), Random(0)
    shuffled = [Recorded(chance.choice(messages).folder, NOON, message.mail) for message in messages]
    assert sum(bool(outcome.moved_to) for outcome in outcomes(shuffled)) <= 6


def test_a_mailbox_of_topics_alone_always_guesses_a_topic_even_past_a_limit():
    messages = [*recording({"receipts": "Receipts", "travel": "Trips"}, 5), Recorded("Trips", NOON, None)]
    found = outcomes(messages)
    assert {outcome.predicted for outcome in found} == {"Receipts", "Trips"}
    assert found[-1].moved_to is None


@pytest.mark.parametrize(
    ("folder", "moved_to", "evidence"),
    [(LATER, LATER, Evidence.EXPLICIT), (LATER, None, Evidence.DRAG), (INBOX, LATER, Evidence.REVERSAL)],
)
def test_the_users_reaction_is_the_one_that_the_daemon_would_see(folder, moved_to, evidence):
    assert User().lesson(folder, moved_to, Random(0)).evidence is evidence
