from dataclasses import replace
from random import Random

import pytest

from mailimmune.demo.letters import senders
from mailimmune.model.suggestions import STRANGERS
from mailimmune.policy.lessons import INBOX, LATER, Evidence, Lesson
from tests.model.pupil import RESCUE, Pupil

READ = Lesson(Evidence.KEPT, wanted=True)
UNREAD = Lesson(Evidence.IGNORED, wanted=False)
SHOP, OTHER_SHOP, *_ = senders("promotions")
SHOP_LIST = f"list:{SHOP.replace('@', '.')}"


def reader(opens, rounds=70):
    pupil = Pupil(topics=())
    for _ in range(rounds):
        for kind in ("personal", "work", "promotions"):
            pupil.teach(pupil.mail(kind), opens(kind))
    return pupil


@pytest.fixture
def pupil():
    return reader(lambda kind: UNREAD if kind == "promotions" else READ)


def from_a_stranger(mail, number):
    sender = f"someone@host{number}.example"
    return replace(mail, envelope=replace(mail.envelope, sender=sender, list_id=""))


def test_ignored_mail_is_suggested_with_examples_but_not_yet_set_aside(pupil):
    suggestions = {suggestion.key: suggestion for suggestion in pupil.model.suggestions()}
    assert set(suggestions) <= {f"list:{shop.replace('@', '.')}" for shop in senders("promotions")}
    assert suggestions[SHOP_LIST].count >= 5
    assert all(origin % 3 == 0 for origin in suggestions[SHOP_LIST].examples)
    assert pupil.share("promotions", INBOX) == 1


def test_accepting_a_kind_takes_effect_at_once_and_for_that_kind_only(pupil):
    pupil.model.accept([SHOP_LIST])
    pupil.restart()
    for _ in range(20):
        pupil.teach(pupil.mail("promotions", SHOP), UNREAD)
    assert pupil.share("promotions", LATER, SHOP) == 1
    assert pupil.share("promotions", INBOX, OTHER_SHOP) == 1
    assert pupil.model.assess(pupil.mail("promotions", SHOP)).suggestion.startswith("mail on the list")
    assert SHOP_LIST not in {suggestion.key for suggestion in pupil.model.suggestions()}


def test_a_rescue_beats_an_accepted_kind(pupil):
    pupil.model.accept([SHOP_LIST])
    pupil.teach(pupil.mail("promotions", SHOP), RESCUE)
    assert pupil.share("promotions", INBOX, SHOP) == 1


def test_strangers_are_set_aside_only_when_they_write_like_ignored_mail():
    pupil = Pupil(topics=())
    for number in range(60):
        pupil.teach(pupil.mail("work"), READ)
        pupil.teach(from_a_stranger(pupil.mail("promotions"), number), UNREAD)
    assert [suggestion.key for suggestion in pupil.model.suggestions()] == [STRANGERS]
    pupil.model.accept([STRANGERS])
    assert pupil.destination(from_a_stranger(pupil.mail("promotions"), 100)) == LATER
    assert pupil.destination(from_a_stranger(pupil.mail("work"), 101)) == INBOX


@pytest.mark.parametrize("opened", [0, 0.05, 0.5, 0.95, 1])
def test_someone_who_reads_everything_or_nothing_or_at_random_gets_no_suggestions(opened):
    chance = Random(0)
    assert reader(lambda _: READ if chance.random() < opened else UNREAD).model.suggestions() == []


def test_mail_that_is_often_read_before_it_is_deleted_is_not_suggested():
    chance = Random(0)
    habits = [UNREAD, Lesson(Evidence.OPENED, wanted=None)]
    pupil = reader(lambda kind: chance.choice(habits) if kind == "promotions" else READ)
    assert pupil.model.suggestions() == []
