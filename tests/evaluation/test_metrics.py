import csv
import io
from math import isnan, sqrt

import pytest

from mailimmune.evaluation import report
from mailimmune.evaluation.metrics import Outcome, matthews, measure, one_minus_auc
from mailimmune.evaluation.plot import sliding_rate
from mailimmune.evaluation.report import write_decisions

OUTCOMES = [
    *[Outcome("INBOX", "INBOX", -1, None)] * 3,
    Outcome("INBOX", "Later", 2, "Later"),
    *[Outcome("Later", "Later", 3, "Later")] * 2,
    Outcome("Later", "Later", 1, None),
    Outcome("Later", "Tax", -2, "Tax"),
    Outcome("Tax", "Tax", -3, "Tax"),
    Outcome("Tax", "Tax", -3, None),
]


def test_figures_of_a_small_replay_match_a_count_by_hand():
    figures = measure(OUTCOMES)

    assert (figures.messages, figures.moved, figures.moved_wrongly) == (10, 5, 2)
    assert (figures.accuracy, figures.precision, figures.recall) == (0.8, 0.6, 0.5)
    assert (figures.false_positive_rate, figures.false_negative_rate) == (1 / 6, 0.5)
    assert figures.one_minus_auc == 5 / 24


def test_the_summary_says_what_would_have_moved():
    assert report.summary(measure(OUTCOMES)) == [
        "Of 10 messages, mailimmune would have moved 5 (50.0%), 2 (40.0%) of them wrongly.",
        "It would have set aside 2 (50.0%) of the 4 in Later, and 1 (16.67%) of the wanted mail.",
        "It would have filed 1 (50.0%) of the 2 in topic folders rightly, and put 1 in the wrong topic.",
    ]


def test_mcc_for_two_classes_is_the_textbook_formula():
    truths = [True] * 8 + [False] * 4
    guesses = [True] * 6 + [False] * 2 + [True] + [False] * 3

    assert matthews(truths, guesses) == pytest.approx((6 * 3 - 1 * 2) / sqrt(7 * 8 * 4 * 5))
    assert matthews(truths, [True] * 12) == 0


def test_a_constant_score_ranks_no_better_than_chance():
    assert one_minus_auc([1, 1, 1], [True, False, False]) == 0.5


def test_a_single_folder_gives_no_made_up_figures():
    figures = measure([Outcome("INBOX", "INBOX", 0, None)])

    assert (figures.precision, figures.recall, figures.mcc, figures.one_minus_auc) == (None,) * 4
    assert "all are in one folder" in report.summary(figures)[0]


def test_folder_names_stay_text_in_a_spreadsheet_and_a_terminal():
    outcomes = [Outcome("=SUM(A1)", 'a,"b"\x1b[2J\n', -0.5, None), Outcome("\x1b[2J", "Tax", 0, "@home")]
    file = io.StringIO()

    write_decisions(outcomes, file)

    assert list(csv.reader(io.StringIO(file.getvalue()))) == [
        ["folder", "predicted", "score", "moved_to", "kind", "urgent"],
        ["'=SUM(A1)", 'a,"b" [2J', "-0.5", "", "", ""],
        ["[2J", "Tax", "0", "'@home", "", ""],
    ]
    assert "\x1b" not in "".join(report.folder_lines(measure(outcomes)))


def test_a_learning_curve_counts_only_the_messages_in_its_window_that_apply():
    first, *rest = sliding_rate([None, True, False, None, True], 2)

    assert isnan(first)
    assert rest == [1, 0.5, 0, 1]
