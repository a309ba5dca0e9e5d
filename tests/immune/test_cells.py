from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailimmune.antigen.lexicon import Lexicon
from mailimmune.immune.adaptive.cells import Cell, Repertoire
from mailimmune.immune.adaptive.clonal import ClonalEngine
from mailimmune.immune.adaptive.library import UNKNOWN, GeneLibrary
from mailimmune.immune.adaptive.selection import topic_doses
from mailimmune.immune.engine import State, Stimulus
from mailimmune.immune.settings import EngineSettings
from mailimmune.mail.message import Envelope, Mail
from tests.model.pupil import Pupil

WANTED, UNWANTED = Stimulus(True), Stimulus(False)


def note(text):
    return Mail(Envelope(""), text=text)


def taught(lessons, **settings):
    engine = ClonalEngine(EngineSettings(**settings), Lexicon(None, None), State())
    for origin, (text, stimulus) in enumerate(lessons):
        engine.learn(origin, note(text), stimulus)
    return engine


def later(engine, text):
    return engine.respond(note(text), ()).later


def test_affinities_match_a_plain_matrix_through_births_deaths_and_restarts():
    chance, repertoire, saved = np.random.default_rng(0), Repertoire({}), {}
    matrix, genes = np.zeros((200, 30)), np.arange(30)
    for step in range(200):
        if chance.random() < 0.4 and repertoire.cells:
            repertoire.remove(slot := int(chance.choice(list(repertoire.cells))))
            matrix[slot] = 0
        else:
            receptor, weights = chance.permutation(30)[:8], chance.integers(0, 3, 8) / 2
            matrix[repertoire.add(Cell(step, "", False, receptor, weights)), receptor] = weights
        if step % 30 == 0:
            repertoire.shed(lost := chance.permutation(30)[:3])
            matrix[:, lost] = 0
        if step % 17 == 0:
            saved |= repertoire.take_changes()
            repertoire = Repertoire(saved)
        antigen = chance.random(30)
        assert repertoire.affinities(genes, antigen) == pytest.approx(matrix[: repertoire.slots] @ antigen)
        marked = chance.random(repertoire.slots) < 0.5
        carried = [gene for slot, cell in repertoire.cells.items() if marked[slot] for gene in cell.genes]
        assert repertoire.carriers(genes, marked)[1].tolist() == [carried.count(gene) for gene in genes]


def test_the_library_counts_messages_and_keeps_no_word_order():
    library = GeneLibrary({})
    library.observe(["the", "secret", "plan"])
    library.observe(["plan"])
    assert list(library.take_changes().values()) == [("plan", 2), ("secret", 1), ("the", 1)]
    library.drop(library.look_up(["secret"]))
    assert library.take_changes() == {2: None}
    assert library.look_up(["secret"]) == [UNKNOWN]


@given(st.lists(st.tuples(st.booleans(), st.sets(st.text("abü\0", min_size=1, max_size=20), max_size=9))))
def test_the_library_finds_what_it_holds_also_after_a_restart(steps):
    library, counts, saved = GeneLibrary({}), Counter(), {}
    for observed, names in steps:
        if observed:
            library.observe(sorted(names))
            counts.update(names)
        else:
            dropped = sorted(counts)[: len(names)]
            library.drop(library.look_up(dropped))
            counts -= {name: counts[name] for name in dropped}
        saved |= library.take_changes()
    asked = sorted({name for _, names in steps for name in names})
    for each in (library, GeneLibrary(saved)):
        assert each.counts[each.look_up(asked)].tolist() == [counts[name] for name in asked]
        assert [each.names[gene] for gene in each.look_up(counts)] == list(counts)


def test_topic_doses_restore_the_margin_against_near_rivals_and_spare_far_ones():
    responses = {"own": 0.0, "near": 0.5, "close": 0.3, "far": -2.0}
    doses = topic_doses(responses, "own", cap=3)
    assert set(doses) == {"own", "near", "close"}
    for rival in ("near", "close"):
        assert doses["own"] - responses[rival] - doses[rival] == pytest.approx(1)


@pytest.mark.parametrize("promotion", [True, False])
def test_confirmed_cells_become_memory_cells(promotion):
    pupil = Pupil(promotion=promotion).study()
    pupil.save()
    assert {row.memory for row in pupil.saved.cells.values()} == {False, promotion}
    assert len(pupil.saved.cells) < 100  # of 160 lessons; the rest were known already


def test_mutation_favours_genes_of_one_folder_over_those_that_both_have():
    lessons = [("sale today", UNWANTED), ("lunch today", WANTED), ("sale today boots coats hats", UNWANTED)]

    def preference(mutation):
        engine = taught(lessons, mutation=mutation, suppression=0)
        engine.withdraw(0)
        engine.withdraw(1)
        return later(engine, "sale") / later(engine, "today")

    assert preference(0.5) > 1.1 * preference(0)


def test_memory_cells_withstand_a_slip_better_than_naive_ones():
    lessons = [("lunch at noon", WANTED)] * 2 + [("lunch at noon", UNWANTED)]

    assert later(taught(lessons, suppression=1), "lunch") < later(
        taught(lessons, suppression=1, promotion=False), "lunch"
    )


def test_a_weak_lesson_weakens_a_dragged_message_s_cell_but_leaves_its_precedent():
    lessons = [
        ("weekly offers", Stimulus(False, insistent=True)),
        ("weekly offers", Stimulus(True, strength=0.55)),
    ]
    engine = taught(lessons)

    assert later(engine, "weekly offers") < later(taught(lessons, suppression=0), "weekly offers")
    assert engine.respond(note("weekly offers"), ()).precedent == "Later"


@pytest.mark.parametrize("promotion", [True, False])
def test_a_full_population_keeps_an_old_cell_that_lessons_go_on_confirming(promotion):
    words = ["".join(letters) for letters in product("bcdfghjklm", repeat=3)]
    lessons = [(word, Stimulus(number % 2 == 0)) for number, word in enumerate(words[:200])]
    lessons[60::5] = [("lunch at noon", WANTED)] * len(lessons[60::5])
    cells = taught(lessons, max_cells=50, promotion=promotion).take_changes().cells.values()

    assert any(cell.origin == 60 for cell in cells if cell) is promotion


def test_cells_for_mail_that_stopped_coming_fade_and_die():
    pupil = Pupil(memory_half_life=50).study(10).study(200, {"work": "INBOX", "promotions": "Later"})
    pupil.model.age()
    pupil.save()
    assert {row.folder for row in pupil.saved.cells.values()} == {"INBOX", "Later"}


def test_mail_that_names_a_topic_leans_towards_it_before_any_lesson_but_is_not_filed():
    pupil = Pupil(topics=("Trips", "Orders")).study(20, {"travel": "Trips", "work": "INBOX"})
    named = [mail for mail in (pupil.mail("receipts") for _ in range(40)) if "order" in mail.envelope.subject]
    assessments = [pupil.model.assess(mail) for mail in named]
    assert "Orders" in {assessment.topic for assessment in assessments}
    assert not any(assessment.file and assessment.topic == "Orders" for assessment in assessments)
