import pytest

from mailimmune.mail.message import Envelope, Mail
from mailimmune.policy.decision import Circumstances, Policy, Rule, decide
from mailimmune.policy.lessons import Assessment

MAIL = Mail(Envelope("", sender="news@mail.shop.example", list_id="offers.shop.example"))
UNSURE, UNWANTED, TAX = Assessment(), Assessment(set_aside=True), Assessment(topic="Tax", file=True)

CASES = {
    "in doubt": (UNSURE, {}, None, None, False),
    "sure": (UNWANTED, {}, None, "Later", False),
    "a topic": (TAX, {}, None, "Tax", False),
    "flagged": (UNWANTED, {"flagged": True}, None, None, False),
    "own thread": (UNWANTED, {"in_own_thread": True}, None, None, False),
    "correspondent": (UNWANTED, {"from_correspondent": True}, None, None, False),
    "a correspondent's topic": (TAX, {"from_correspondent": True}, None, "Tax", True),
    "a keep rule": (UNWANTED, {}, Rule("domain", "shop.example", None), None, False),
    "a list's rule": (UNSURE, {}, Rule("list", "<Offers.shop.example>", "Later"), "Later", False),
    "another domain's rule": (UNSURE, {}, Rule("domain", "op.example", "Later"), None, False),
    "flagged beats a rule": (UNSURE, {"flagged": True}, Rule("domain", "shop.example", "Later"), None, False),
}


@pytest.mark.parametrize(("assessment", "facts", "rule", "destination", "waits"), CASES.values(), ids=CASES)
def test_where_a_message_goes(assessment, facts, rule, destination, waits):
    decision = decide(MAIL, assessment, Circumstances(**facts), Policy((rule,) if rule else ()))
    assert (decision.destination, decision.when_read) == (destination, waits)
