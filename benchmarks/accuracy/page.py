"""The tables of docs/benchmarks.md."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Any

from benchmarks.accuracy.chart import draw
from benchmarks.accuracy.results import DEFAULT, Results
from benchmarks.accuracy.significance import compare
from benchmarks.bench import Bench, table
from mailimmune.evaluation.report import percent

LEVEL = 1.005  # a smaller ratio is shown as 1.00, which is no loss
PAGE = "benchmarks.md"
TABLE_4_4 = {"`aisec`": "86.67%, 0.54", "`extended-aisec`": "90.10%, 0.60"}


@dataclass(frozen=True)
class Column:
    heading: str
    task: str
    figure: str
    digits: int = 1
    each: bool = False  # show every mailbox, not just their mean

    def value(self, figures: dict[str, Any]) -> float | None:
        value = figures.get(self.figure)
        return fmean(value) if isinstance(value, list) else value

    def cell(self, figures: dict[str, Any] | None) -> str:
        if figures is None:
            return "-"
        if self.each:
            return ", ".join(percent(value, self.digits) for value in figures[self.figure])
        return percent(self.value(figures), self.digits)


def _user_columns(task: str, label: str) -> list[Column]:
    return [
        Column(f"{label}1-AUC", task, "1-auc", 3),
        Column("Caught", task, "caught"),
        Column("Wanted moved", task, "wanted moved", 2),
    ]


RANKING = Column("Interest, 1-AUC", "interest", "1-auc", 3)
MISSED = Column("Missed at 0.05% wanted moved", "interest", "missed")
TOPICS_WRONG = Column("Topics, best guess wrong", "topics", "wrong")
TOPICS_FILED = Column("Filed", "topics", "filed")
CHANGE_WRONG = Column("Wrong just after a change", "changing_interest", "wrong")
CHANGE_RANKING = Column("Changing interest, 1-AUC", "changing_interest", "1-auc")
WRONG_LESSONS = Column("1% wrong lessons, 1-AUC", "erring_user", "1-auc", 3)
TABLES = {
    "interest": [RANKING, MISSED, *_user_columns("interest", "")[1:]],
    "users": [*_user_columns("late_user", "30 late: "), *_user_columns("lazy_user", "Half corrected: ")],
    "wrong-lessons": _user_columns("erring_user", "1% wrong: "),
    "cold-start": _user_columns("cold_start", ""),
    "topics": [
        TOPICS_WRONG,
        Column("In each mailbox", "topics", "wrong", each=True),
        TOPICS_FILED,
        Column("Filings right, in each", "topics", "right", each=True),
    ],
    "open-topics": [
        Column("Best guess wrong", "open_topics", "wrong"),
        Column("Topic mail filed", "open_topics", "filed"),
        Column("Filings right, in each mailbox", "open_topics", "right", each=True),
    ],
    "change": [
        CHANGE_WRONG,
        Column("In each mailbox", "changing_interest", "wrong", each=True),
        CHANGE_RANKING,
    ],
}
ABLATION_TABLES = {
    "ablation": [RANKING, MISSED, TOPICS_WRONG, TOPICS_FILED, CHANGE_WRONG],
    "mechanisms": [
        Column("Few lessons", "few_lessons", "wrong"),
        Column("Short mail", "short_mail", "wrong"),
        Column("Other words", "short_mail", "other words"),
        Column("New senders", "topics", "new senders"),
        Column("Full population", "full_population", "wrong"),
        Column("Dropped topic, AUP", "adapting_profile", "the one dropped"),
        WRONG_LESSONS,
    ],
    "dose": [WRONG_LESSONS, RANKING, CHANGE_WRONG],
}
# The measures of mistakes that need no threshold, on which all systems can be compared.
CONTESTS = [
    RANKING,
    MISSED,
    Column("Corrections 30 late, 1-AUC", "late_user", "1-auc"),
    Column("Half corrected, 1-AUC", "lazy_user", "1-auc"),
    WRONG_LESSONS,
    TOPICS_WRONG,
    Column("Open topics, best guess wrong", "open_topics", "wrong"),
    CHANGE_WRONG,
    CHANGE_RANKING,
]


def publish(bench: Bench, results: Results) -> None:
    sections: dict[str, Callable[[Results], str]] = {
        "standing": _standing,
        "shuffled": _shuffled,
        "single-class": _single_class,
        "parallel-topics": lambda results: _by_seed(results, "parallel_topics", "{} in parallel"),
        "adapting-profile": lambda results: _by_seed(results, "adapting_profile", "{}"),
    }
    for name, columns in TABLES.items():
        bench.publish(PAGE, name, _compared(results, columns))
    for name, columns in ABLATION_TABLES.items():
        bench.publish(PAGE, name, _compared(results, columns, ("default", "ablation")))
    for name, section in sections.items():
        bench.publish(PAGE, name, section(results))
    draw(results, (bench.docs or bench.scratch) / "benchmarks.png")


def _compared(results: Results, columns: Sequence[Column], *parts: tuple[str, ...]) -> str:
    rows = [
        [system, *(column.cell(results.of(column.task, *parts).get(system)) for column in columns)]
        for system in results.of(columns[0].task, *parts)
    ]
    return table(["System", *(column.heading for column in columns)], rows)


def _standing(results: Results) -> str:
    """The default engine's mistakes as a share of its rivals'."""
    rows = []
    for column in CONTESTS:
        values = {system: column.value(figures) or 0 for system, figures in results.of(column.task).items()}
        if (ours := values.pop(DEFAULT, None)) is None:
            continue
        row = [column.heading]
        for rivals in (values.keys() & {"bogofilter", "ifile"}, values.keys() - {"bogofilter", "ifile"}):
            if rival := min(sorted(rivals), key=values.__getitem__, default=None):
                ratio = f"{ours / values[rival]:.2f}" if values[rival] else "-"
                row.append(
                    f"**{ratio}, behind {rival}**" if ours >= LEVEL * values[rival] else f"{ratio} ({rival})"
                )
            else:
                row.append("-")
        rows.append(row)
    return table(
        ["Measure", "Against the better of bogofilter and ifile", "Against the best of the rest"], rows
    )


def _shuffled(results: Results) -> str:
    rows = [
        [
            f"`{name}`",
            f"{figures['mcc']:.3f}",
            *(percent(figures[key]) for key in ("1-auc", "accuracy", "largest folder")),
            percent(figures["moved"], 2),
        ]
        for name, figures in results.of("shuffled_labels").get(DEFAULT, {}).items()
    ]
    return table(["Mailbox", "MCC", "1-AUC", "Best guess right", "Largest folder", "Moved"], rows)


def _tested(first: Sequence[float], second: Sequence[float]) -> str:
    effect, chance = compare(first, second)
    return f"A {effect:.2f}, p {'< 0.001' if chance < 0.001 else f'{chance:.3f}'}"


def _single_class(results: Results) -> str:
    runs = results.of("single_class")
    original = runs.get("`aisec`")
    rows = [
        [
            system,
            _accuracy_and_mcc(figures),
            _tested(figures["accuracy"], original["accuracy"])
            if original and original is not figures
            else "-",
            *(_accuracy_and_mcc(results.of(task).get(system)) for task in ("uneven_class", "spam_class")),
            TABLE_4_4.get(system, "-"),
        ]
        for system, figures in runs.items()
    ]
    return table(["System", "Even", "Accuracy against `aisec`", "One in six", "Spam", "Table 4.4"], rows)


def _accuracy_and_mcc(figures: dict[str, Any] | None) -> str:
    return f"{percent(median(figures['accuracy']), 2)}, {median(figures['mcc']):.2f}" if figures else "-"


def _by_seed(results: Results, task: str, heading: str) -> str:
    """Medians over the seeds, each tested against the default engine's."""
    runs = results.of(task)
    ours = runs.get(DEFAULT)
    rows = [
        [
            system,
            *(
                f"{median(values):.2f}"
                + (f" ({_tested(values, ours[name])})" if ours and system != DEFAULT else "")
                for name, values in figures.items()
            ),
        ]
        for system, figures in runs.items()
    ]
    return table(
        ["System", *(heading.format(name).capitalize() for name in next(iter(runs.values()), {}))], rows
    )
