from dataclasses import replace
from random import Random

import pytest

from mailimmune.demo.letters import KINDS, senders
from mailimmune.immune.settings import ABLATIONS
from mailimmune.mail.parse import parse
from mailimmune.policy.lessons import INBOX, LATER, Evidence, Lesson
from tests.model.pupil import DRAG_TO_LATER, FOLDERS, RECEIPTS, RESCUE, Pupil, lesson_for

SHOP, *OTHER_SHOPS = senders("promotions")


@pytest.fixture
def pupil():
    return Pupil().study()


def issue_of(mail, number):
    """The same message, sent again."""
    envelope = replace(mail.envelope, message_id=f"{number}@again.example")
    return replace(mail, envelope=envelope, text=f"{mail.text}\nIssue {number}")


def test_a_small_clear_mailbox_sorts_obvious_mail_and_leaves_unfamiliar_mail(pupil):
    for kind in KINDS:
        assert pupil.share(kind, FOLDERS.get(kind, INBOX)) >= 0.95, kind


def test_a_message_can_be_assessed_without_its_own_cell_and_nothing_changes(pupil):
    offer = pupil.mail("promotions")
    origin = pupil.teach(offer, Lesson(Evidence.KEPT, wanted=True))
    pupil.save()
    vouched_for = pupil.model.assess(offer)
    with pupil.model.overlooking(origin):
        assert pupil.model.assess(offer).later_score > vouched_for.later_score + 0.5
    assert pupil.model.assess(offer) == vouched_for
    assert not pupil.save().cells


def test_thin_evidence_moves_nothing():
    pupil = Pupil().study(rounds=4)
    assert pupil.share("promotions", INBOX) == pupil.share("receipts", INBOX) == 1


def test_contradictory_evidence_moves_nothing():
    pupil, chance = Pupil(), Random(0)
    for _ in range(400):
        pupil.teach(pupil.mail(chance.choice(KINDS)), lesson_for(chance.choice([INBOX, LATER, RECEIPTS])))
    assert all(pupil.share(kind, INBOX) == 1 for kind in KINDS)


def test_one_rescue_keeps_that_senders_mail_while_the_rest_still_moves(pupil):
    pupil.teach(pupil.mail("promotions", SHOP), RESCUE)
    assert pupil.share("promotions", INBOX, SHOP) == 1
    assert all(pupil.share("promotions", LATER, shop) >= 0.95 for shop in OTHER_SHOPS)
    assert pupil.share("receipts", RECEIPTS) >= 0.95


def test_a_few_rescues_of_one_kind_change_the_interest_in_all_of_it(pupil):
    for shop in OTHER_SHOPS[:4]:
        pupil.teach(pupil.mail("promotions", shop), RESCUE)
    assert pupil.share("promotions", INBOX, SHOP) >= 0.9


@pytest.mark.parametrize("rounds", [0, 2, 40])
def test_after_one_drag_the_next_near_identical_message_follows(rounds):
    pupil = Pupil().study(rounds, {"personal": INBOX, "newsletters": INBOX})
    newsletter = pupil.mail("newsletters")
    pupil.teach(newsletter, DRAG_TO_LATER)
    assert pupil.destination(issue_of(newsletter, 2)) == LATER
    assert pupil.share("personal", INBOX) == 1


def test_one_of_hundreds_dragged_at_once_sets_no_precedent():
    pupil = Pupil()
    newsletter = pupil.mail("newsletters")
    pupil.teach(newsletter, replace(DRAG_TO_LATER, weight=0.1))
    assert pupil.destination(issue_of(newsletter, 2)) == INBOX


def test_taking_mail_out_of_a_topic_keeps_its_like_in_the_inbox(pupil):
    receipt = pupil.mail("receipts")
    pupil.teach(receipt, Lesson(Evidence.REVERSAL, True, INBOX))
    assert pupil.destination(issue_of(receipt, 2)) == INBOX


def test_a_rescue_outlives_ageing_and_crowding_until_the_user_contradicts_it():
    pupil = Pupil(max_cells=50, max_genes=1500, memory_half_life=50).study()
    notice = pupil.mail("promotions", SHOP)
    pupil.teach(notice, RESCUE)
    for day in range(300):
        pupil.teach(pupil.mail("promotions", OTHER_SHOPS[day % 5]), lesson_for(LATER))
        pupil.teach(pupil.mail("work"), lesson_for(INBOX))
        pupil.model.age()
    assert pupil.share("promotions", LATER, OTHER_SHOPS[0]) >= 0.9
    assert pupil.destination(issue_of(notice, 2)) == INBOX
    pupil.teach(issue_of(notice, 2), DRAG_TO_LATER)
    assert pupil.destination(issue_of(notice, 3)) == LATER


def test_dragging_to_and_fro_piles_nothing_up(pupil):
    first, second, probe = (pupil.mail("promotions", SHOP) for _ in range(3))
    states = []
    for _ in range(12):
        for origin, mail in ((9001, first), (9002, second)):
            pupil.model.teach(origin, mail, DRAG_TO_LATER)
            pupil.model.teach(origin, mail, RESCUE)
        pupil.save()
        states.append((len(pupil.saved.cells), pupil.saved.genes, len(pupil.saved.outcomes)))
    assert states[0] == states[-1]
    assert -3 < pupil.model.assess(probe).later_score < 0


def test_withdrawing_a_lesson_restores_the_cells_that_it_weakened(pupil):
    probe = pupil.mail("work")
    before = pupil.model.assess(probe).later_score
    origin = pupil.teach(issue_of(probe, 2), DRAG_TO_LATER)
    assert pupil.destination(probe) == LATER
    pupil.model.withdraw(origin)
    assert pupil.model.assess(probe).later_score == pytest.approx(before, abs=0.03)


def test_restarts_change_neither_verdicts_nor_what_is_learned_next():
    endings = []
    for restarts in (False, True):
        pupil, chance, verdicts = Pupil(max_cells=60, max_genes=900), Random(0), []
        for step in range(300):
            kind = chance.choice(KINDS)
            mail = pupil.mail(kind)
            verdicts.append(pupil.model.assess(mail))
            folder = FOLDERS.get(kind, chance.choice([INBOX, LATER]))
            pupil.model.teach(chance.randrange(250), mail, lesson_for(folder, chance.choice(list(Evidence))))
            if step % 50 == 0:
                pupil.model.age()
            if restarts and step % 13 == 0:
                pupil.restart()
        pupil.save()
        endings.append((verdicts, pupil.saved))
    assert endings[0] == endings[1]
    assert len(pupil.saved.cells) <= 60
    assert len(pupil.saved.genes) <= 900


def test_assessing_changes_nothing_and_a_known_lesson_changes_little(pupil):
    pupil.save()
    mail = pupil.mail("work")
    pupil.explain(mail)
    untouched = pupil.save()
    assert not (untouched.cells or untouched.genes or untouched.outcomes or untouched.scalars)
    pupil.teach(mail, lesson_for(INBOX))
    changes = pupil.save()
    assert len(changes.cells) <= 2
    assert len(changes.outcomes) == 1


def test_a_verdict_is_explained_by_the_message_and_the_words_behind_it(pupil):
    text = b"From: club@chess.example\nSubject: Tournament pairings\n\nOpenings and endgames this weekend."
    origin = pupil.teach(parse(text), DRAG_TO_LATER)
    explanation = pupil.explain(issue_of(parse(text), 2))
    assert explanation.origins[0] == origin
    assert {"tournament", "pairings", "club@chess.example"} <= set(explanation.words)


def test_each_folders_strongest_genes_are_recognisable(pupil):
    strongest = pupil.model.strongest_genes(10)
    assert set(strongest) == {INBOX, LATER, RECEIPTS}
    assert {"order", "receipt", "invoic"} & {gene for gene, _ in strongest[RECEIPTS]}


def test_a_forgotten_topic_gets_no_more_mail(pupil):
    pupil.model.forget_topic(RECEIPTS)
    pupil.restart()
    assert pupil.share("receipts", INBOX) == 1
    assert pupil.share("promotions", LATER) >= 0.95


def test_a_topic_that_is_away_gets_no_mail_until_it_returns(pupil):
    pupil.model.set_topics([])
    assert pupil.share("receipts", INBOX) == 1
    pupil.model.set_topics([RECEIPTS])
    assert pupil.share("receipts", RECEIPTS) >= 0.95


def test_a_topic_added_later_takes_only_its_own_mail():
    pupil = Pupil(topics=()).study(folders={"personal": INBOX, "work": INBOX, "promotions": LATER})
    pupil.model.set_topics([RECEIPTS])
    pupil.study(folders={"receipts": RECEIPTS})
    assert pupil.share("receipts", RECEIPTS) >= 0.9
    assert pupil.share("personal", INBOX) == pupil.share("work", INBOX) == 1


def test_a_forgotten_sender_is_named_nowhere_in_the_state(pupil):
    pupil.model.forget_sender(SHOP)
    pupil.save()
    assert SHOP not in repr(pupil.saved)
    assert OTHER_SHOPS[0] in repr(pupil.saved.genes)


def test_empty_mail_is_assessed_taught_and_explained(pupil):
    empty = parse(b"")
    assert pupil.destination(empty) == INBOX
    origin = pupil.teach(empty, DRAG_TO_LATER)
    assert origin in pupil.explain(empty).origins


@pytest.mark.parametrize("overrides", ABLATIONS.values(), ids=ABLATIONS)
def test_no_single_mechanism_is_needed_for_obvious_mail(overrides):
    assert Pupil(**overrides).study(rounds=20).share("promotions", LATER) >= 0.9
