from dataclasses import dataclass, replace

import pytest

from mailimmune.policy.flags import Flags
from mailimmune.policy.recovery import Fate, Finding, Trace, judge, judge_renumbered


@dataclass(frozen=True)
class Copy:
    folder: str
    flags: Flags = Flags.NONE


ORIGINAL, READ, DELETED = Copy("INBOX"), Copy("INBOX", Flags.SEEN), Copy("INBOX", Flags.DELETED)
COPY, READ_COPY, ELSEWHERE = Copy("Later"), Copy("Later", Flags.SEEN), Copy("Archive")
MARKED_COPY = Copy("Later", Flags.DELETED)
BY_COPY = Trace("Later", Flags.NONE, None, (), passed_through=False, by_copy=True, removal_begun=False)

CASES = {
    "not sent": (ORIGINAL, [], {}, Fate.NOT_BEGUN, None),
    "at neither end": (None, [], {}, Fate.IN_TRANSIT, None),
    "moved": (None, [COPY], {}, Fate.MOVED, None),
    "copied": (ORIGINAL, [COPY], {}, Fate.MOVED, (ORIGINAL, COPY)),
    "marked, not expunged": (DELETED, [COPY], {"removal_begun": True}, Fate.MOVED, (DELETED, COPY)),
    "the user moved it first": (None, [ELSEWHERE], {}, Fate.OVERTAKEN, None),
    "the user deleted it first": (DELETED, [], {}, Fate.OVERTAKEN, None),
    "the user read the original": (READ, [COPY], {}, Fate.OVERTAKEN, (COPY, READ)),
    "the user moved the original": (None, [COPY, ELSEWHERE], {}, Fate.OVERTAKEN, (COPY, ELSEWHERE)),
    "the user's own deleted mark stays": (DELETED, [COPY], {}, Fate.MOVED, None),
    "the user read the copy": (ORIGINAL, [READ_COPY], {}, Fate.MOVED, (ORIGINAL, READ_COPY)),
    "the user moved the copy": (
        ORIGINAL,
        [ELSEWHERE],
        {"passed_through": True},
        Fate.MOVED,
        (ORIGINAL, ELSEWHERE),
    ),
    "the user purged the copy": (ORIGINAL, [], {"passed_through": True}, Fate.OVERTAKEN, None),
    "moved, then purged": (None, [], {"passed_through": True}, Fate.MOVED, None),
    "our copy was marked, not expunged": (
        None,
        [ELSEWHERE],
        {"removal_begun": True, "passed_through": True, "marked_since": [MARKED_COPY]},
        Fate.OVERTAKEN,
        (MARKED_COPY, ELSEWHERE),
    ),
    "MOVE leaves no surplus": (None, [COPY, ELSEWHERE], {"by_copy": False}, Fate.MOVED, None),
}


@pytest.mark.parametrize(("original", "since", "facts", "fate", "surplus"), CASES.values(), ids=CASES)
def test_what_became_of_a_move(original, since, facts, fate, surplus):
    assert judge(replace(BY_COPY, original=original, found_since=since, **facts)) == Finding(fate, surplus)


RENUMBERED = {
    "only the original": ([ORIGINAL], Fate.OVERTAKEN, None),
    "only the copy": ([COPY], Fate.MOVED, None),
    "both": ([COPY, ORIGINAL], Fate.MOVED, (ORIGINAL, COPY)),
    "the user read the original": ([COPY, READ], Fate.OVERTAKEN, (COPY, READ)),
    "a copy elsewhere is the user's": ([COPY, ELSEWHERE], Fate.MOVED, None),
}


@pytest.mark.parametrize(("copies", "fate", "surplus"), RENUMBERED.values(), ids=RENUMBERED)
def test_after_a_renumbering(copies, fate, surplus):
    assert judge_renumbered("INBOX", "Later", Flags.NONE, copies) == Finding(fate, surplus)
