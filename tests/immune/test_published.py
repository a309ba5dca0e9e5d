from dataclasses import fields
from random import Random

import pytest

from mailimmune.antigen.lexicon import Lexicon
from mailimmune.demo.letters import Letters
from mailimmune.immune.engine import INBOX, LATER, State, Stimulus
from mailimmune.immune.published.aisec import TRAINING_MESSAGES
from mailimmune.immune.published.proaddcs import Profile
from mailimmune.immune.published.transformations import transform, two_part_receptor
from mailimmune.immune.settings import EngineSettings
from mailimmune.mail.message import Envelope, Mail
from mailimmune.mail.parse import parse
from mailimmune.model.model import build_engine

ENGINES = ("aisec", "extended-aisec", "proaddcs", "danger")
TOPICS = ("Receipts", "Travel")
WANTED, UNWANTED = Stimulus(True, INBOX), Stimulus(False)
STIMULI = {
    "personal": WANTED,
    "promotions": UNWANTED,
    "newsletters": UNWANTED,
    "receipts": Stimulus(True, "Receipts"),
    "travel": Stimulus(True, "Travel"),
}


class Thesaurus(Lexicon):
    """Knows that apples are fruit, without the seconds that WordNet takes to load."""

    def __init__(self):
        super().__init__(None, None)
        self.relatives = lambda word, relation: {"apple": ("fruit",), "fruit": ("food",)}.get(word, ())


LEXICON = Thesaurus()


def lessons(count, seed=0):
    letters = Letters(seed)
    return [
        (parse(letters.write(kind)), STIMULI[kind]) for kind in Random(seed).choices(list(STIMULI), k=count)
    ]


HISTORY, FUTURE = lessons(330), lessons(60, seed=1)


def engine(name, saved=None, **settings):
    return build_engine(EngineSettings(name, **settings), LEXICON, saved or State())


def taught(learner, examples, first=0):
    for origin, (mail, stimulus) in enumerate(examples, start=first):
        learner.learn(origin, mail, stimulus)
    return learner


def save(learner, state):
    changes = learner.take_changes()
    for table in fields(State):
        rows = getattr(state, table.name) | getattr(changes, table.name)
        setattr(state, table.name, {key: row for key, row in rows.items() if row is not None})
    return state


def verdicts(learner):
    return [learner.respond(mail, TOPICS) for mail, _ in FUTURE]


def headed(subject, text=""):
    return Mail(Envelope("", subject=subject), text=text)


def made_up(number, count=4):
    """Words that no other number has."""
    return [
        f"{number}x{position}".translate(str.maketrans("0123456789", "abcdefghij"))
        for position in range(count)
    ]


def subject_of(number, own=4, foreign=0):
    return " ".join(made_up(number, own) + made_up(9999, foreign))


def trained_aisec(**settings):
    """Each training message has four words of its own."""
    examples = [(headed(subject_of(n)), UNWANTED) for n in range(TRAINING_MESSAGES)]
    return taught(engine("aisec", **settings), examples)


@pytest.mark.parametrize("name", ENGINES)
def test_a_restart_gives_the_same_verdicts_and_the_same_future(name):
    state, running = State(), engine(name, max_cells=200)
    for origin, lesson in enumerate(HISTORY):
        save(taught(running, [lesson], origin), state)

    restarted = engine(name, state, max_cells=200)

    assert verdicts(restarted) == verdicts(running)
    assert verdicts(taught(restarted, FUTURE, 1000)) == verdicts(taught(running, FUTURE, 1000))
    assert restarted.take_changes() == running.take_changes()
    assert len(state.cells) <= 200


@pytest.mark.parametrize("name", ENGINES)
def test_scoring_explaining_and_timed_work_change_nothing(name):
    learner = taught(engine(name), HISTORY[:50])
    learner.take_changes()

    verdicts(learner)
    learner.explain(FUTURE[0][0], LATER)
    learner.age()

    assert learner.take_changes() == State()


@pytest.mark.parametrize("name", ENGINES)
def test_withdrawn_messages_leave_no_cells(name):
    learner = taught(engine(name), HISTORY)
    state = save(learner, State())
    assert any(cell.origin is not None for cell in state.cells.values())

    for origin in range(len(HISTORY)):
        learner.withdraw(origin)

    assert all(cell.origin is None for cell in save(learner, state).cells.values())


@pytest.mark.parametrize("name", ENGINES)
def test_empty_mail_is_scored_and_learned_without_harm(name):
    learner = taught(engine(name), [(headed(""), UNWANTED), (headed(""), WANTED)])

    assert learner.respond(headed(""), TOPICS).later <= 0


@pytest.mark.parametrize("name", ["aisec", "extended-aisec"])
def test_a_forgotten_sender_leaves_the_gene_library(name):
    learner = taught(engine(name), [(Mail(Envelope("", sender="kim@example.org", subject="Sale")), UNWANTED)])

    learner.withdraw(0)
    learner.forget_sender("kim@example.org")

    assert not any("kim" in gene for gene, _ in save(learner, State()).genes.values())


def test_the_gene_library_stays_bounded():
    unique = [(headed("", " ".join(made_up(n, 200))), UNWANTED) for n in range(60)]

    learner = taught(engine("extended-aisec", max_genes=5000), unique)

    assert len(save(learner, State()).genes) <= 5000
    assert learner.respond(unique[0][0], ()).later > 0


def test_aisec_training_ends_with_kt_memory_cells():
    cells = save(trained_aisec(kt=7), State()).cells.values()

    assert sum(cell.memory for cell in cells) == 7


def test_aisec_affinity_is_the_share_of_the_shorter_vector_and_ignores_the_body():
    learner = trained_aisec()

    assert learner.respond(headed(subject_of(1, 2, 4), text=subject_of(1)), ()).later == pytest.approx(
        0.5 - 0.3
    )
    assert learner.respond(headed(subject_of(1, 1)), ()).later == pytest.approx(1 - 0.3)


def test_aisec_raises_a_cell_for_mail_that_it_missed():
    learner = taught(trained_aisec(), [(headed("quite new words"), UNWANTED)], 1000)

    assert learner.respond(headed("quite new words"), ()).later > 0


@pytest.mark.parametrize("name", ["aisec", "extended-aisec"])
def test_a_domain_that_everyone_shares_is_not_enough_to_claim_mail(name):
    def from_colleague(number):
        return Mail(Envelope("", sender=f"{made_up(number)[0]}@example.org"))

    learner = taught(engine(name), [(from_colleague(n), UNWANTED) for n in range(10)])

    assert learner.respond(from_colleague(9), ()).later > 0 > learner.respond(from_colleague(10), ()).later


def test_aisec_removes_the_cells_behind_a_false_positive():
    learner = taught(trained_aisec(), [(headed(subject_of(1, 3, 1)), WANTED)], 1000)

    assert learner.respond(headed(subject_of(1)), ()).later < 0


def test_aisec_clones_a_confirmed_cell_by_kl_and_lets_idle_naive_cells_die_by_ksb():
    learner = trained_aisec(kt=1, kl=4, ksb=3)
    state = save(learner, State())
    naive = next(cell.origin for cell in state.cells.values() if not cell.memory)
    confirmation = (headed(subject_of(naive)), UNWANTED)

    save(taught(learner, [confirmation], 1000), state)
    assert sum(cell.origin == 1000 for cell in state.cells.values()) == 4
    assert any(cell.memory and cell.origin == naive for cell in state.cells.values())

    save(taught(learner, [confirmation] * 2, 1001), state)
    assert all(cell.memory for cell in state.cells.values() if cell.origin < 1000)


def test_extended_aisec_recognises_a_body_by_its_words_relatives():
    learner = taught(engine("extended-aisec"), [(headed("", "apple"), UNWANTED)])

    assert learner.respond(headed("", "fruit food"), ()).later == pytest.approx(0.5 - 0.3)


def test_wordnet_operations_reach_two_levels_and_weigh_half():
    assert transform("apple", "hypernym", LEXICON) == ["fruit", "food"]
    assert transform("apple", "antonym", LEXICON) == ["fruit"]
    assert two_part_receptor(["a", "b"], ["b"]) == {"a": 0.25, "b": 0.75}


def test_extended_aisec_files_explains_and_forgets_topics():
    learner = taught(engine("extended-aisec"), HISTORY[:100])
    origin, trip = [(n, mail) for n, (mail, lesson) in enumerate(HISTORY[:100]) if lesson.topic == "Travel"][
        -1
    ]
    assert learner.respond(trip, TOPICS).topic == "Travel"
    assert origin in learner.explain(trip, "Travel").origins

    learner.forget_topic("Travel")
    assert set(learner.strongest_genes(3)) == {LATER, "Receipts"}


def test_under_danger_theory_a_match_without_reading_kills_the_cell():
    story = headed("", "comet orbit telescope")
    learner = taught(engine("danger"), [(story, WANTED)] * 2)
    assert learner.explain(story, INBOX).origins

    learner.learn(2, story, UNWANTED)

    assert not learner.explain(story, INBOX).origins


def test_the_profile_weighs_by_reldf_and_keeps_its_total_weight():
    profile = Profile()
    profile.adapt(0, {"comet": 1, "orbit": 2, "the": 90}, 100, relevant=True)
    assert profile.weights == pytest.approx({"comet": 1 / 20 - 0.01, "orbit": 1 / 20 - 0.02})

    profile.adapt(1, {"orbit": 9}, 100, relevant=True)

    assert profile.weights == pytest.approx({"comet": 0.035, "orbit": 0.035})


def test_the_profile_forgets_terms_that_get_no_feedback():
    profile = Profile()
    profile.adapt(0, {"comet": 1}, 1000, relevant=True)

    for origin in range(1, 6):
        profile.adapt(origin, {"cocoa": origin}, 1000, relevant=True)

    assert profile.strongest(5) == ["cocoa"]
