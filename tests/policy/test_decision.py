from dataclasses import replace

import pytest

from mailimmune.immune.innate.kinds import Kind, Nature
from mailimmune.mail.message import Envelope
from mailimmune.policy.decision import Facts, Policy, Rule, decide
from mailimmune.policy.lessons import INBOX, Assessment
from mailimmune.policy.standing import Standing

SHOP = Envelope("", sender="news@mail.xn--bcher-kva.example", list_id="offers.shop.example")
UNWANTED, TAX = Assessment(set_aside=True), Assessment(topic="Tax", topic_score=0.6, file=True)
IN_LATER, RESCUED, IN_TAX = (Standing(settled=folder, settled_at=10) for folder in ("Later", INBOX, "Tax"))
UNREAD, READ = Standing(evidence=5), Standing(evidence=-5)
RULE, KEEP_RULE = Rule("list", "<Offers.shop.example>", "Later"), Rule("domain", "Bücher.example", None)
ASIDE = Rule("sender", SHOP.sender, "Later", given_at=5, spares_receipts=True)
STAYS, LATER, FILED, ONCE_READ = (None, False), ("Later", False), ("Tax", False), ("Tax", True)

CASES = {
    # kinds alone
    **{f"a {kind}": (kind, {}, {}, LATER if kind in ("promotion", "social") else STAYS) for kind in Kind},
    "a kind that is told to stay": (
        "promotion",
        {"standing": UNREAD},
        {"kinds": {"promotion": INBOX}},
        STAYS,
    ),
    "a kind with a folder": ("receipt", {}, {"kinds": {"receipt": "Tax"}}, FILED),
    "a kind with a pile": (
        "newsletter",
        {"standing": READ},
        {"kinds": {"newsletter": "Later/News"}, "piles": {"Later/News"}},
        ("Later/News", False),
    ),
    "a kind that the user mostly wants": (
        "promotion",
        {"standing": Standing(kind_is_wanted=True)},
        {},
        STAYS,
    ),
    "a soft offer": ("newsletter", {"standing": Standing(usual_kind=Kind.PROMOTION)}, {}, LATER),
    "a newsletter's sale": ("promotion", {"standing": Standing(usual_kind=Kind.NEWSLETTER)}, {}, STAYS),
    # reading
    "an unread newsletter": ("newsletter", {"standing": UNREAD}, {}, LATER),
    "a promotion that is read": ("promotion", {"standing": READ}, {}, STAYS),
    "an unread person": ("person", {"standing": UNREAD}, {}, STAYS),
    "a shop's odd notice": ("notification", {"standing": replace(UNREAD, sends_receipts=True)}, {}, STAYS),
    # cells
    "a cold letter": ("person", {"assessment": UNWANTED}, {}, LATER),
    "a stranger like unread ones": ("person", {"assessment": Assessment(unheeded=True)}, {}, LATER),
    "a shop like those that are loved": ("promotion", {"assessment": Assessment(favoured=True)}, {}, STAYS),
    "a receipt like its shop's offers": ("receipt", {"assessment": UNWANTED}, {}, STAYS),
    "an old alert": ("security", {"assessment": UNWANTED, "fresh": False}, {}, STAYS),
    "a topic": ("receipt", {"assessment": TAX}, {}, FILED),
    "a topic that waits": ("receipt", {"assessment": TAX}, {"file_when_read": {"Tax"}}, ONCE_READ),
    "an offer like its shop's receipts": ("promotion", {"assessment": TAX}, {}, LATER),
    # drags
    "dragged to Later": ("newsletter", {"standing": replace(IN_LATER, evidence=-5)}, {}, LATER),
    "rescued": ("promotion", {"standing": RESCUED, "assessment": UNWANTED}, {}, STAYS),
    "dragged to a topic": ("receipt", {"standing": IN_TAX}, {}, FILED),
    "a person on another topic": ("person", {"standing": IN_TAX}, {}, STAYS),
    "a person on that topic": (
        "person",
        {"standing": IN_TAX, "assessment": replace(TAX, file=False)},
        {},
        FILED,
    ),
    "taken out of a topic": (
        "receipt",
        {"standing": replace(RESCUED, never_filed=True), "assessment": TAX},
        {},
        STAYS,
    ),
    # safeguards
    **{
        guard: ("promotion", {guard: True, "standing": IN_LATER}, {}, STAYS)
        for guard in ("flagged", "answered", "in_own_thread", "from_correspondent")
    },
    "urgent": ("receipt!", {"standing": IN_LATER}, {}, STAYS),
    "urgent, with a topic": ("receipt!", {"assessment": TAX}, {}, ONCE_READ),
    "urgent, with its kind's folder": ("receipt!", {}, {"kinds": {"receipt": "Tax"}}, ONCE_READ),
    "no longer fresh": ("receipt!", {"assessment": TAX, "fresh": False}, {}, FILED),
    # rules and instructions
    "a keep rule": ("promotion", {}, {"rules": [KEEP_RULE]}, STAYS),
    "a list's rule": ("person", {"from_correspondent": True}, {"rules": [RULE]}, LATER),
    "another domain's rule": ("person", {}, {"rules": [Rule("domain", "kva.example", "Later")]}, STAYS),
    "flagged beats a rule": ("promotion", {"flagged": True}, {"rules": [RULE]}, STAYS),
    "aside hides a correspondent": ("person", {"from_correspondent": True}, {"instructions": [ASIDE]}, LATER),
    "aside spares a shop's receipts": ("receipt", {}, {"instructions": [ASIDE]}, STAYS),
    "aside spares urgent mail": ("notification!", {}, {"instructions": [ASIDE]}, STAYS),
    "a later drag beats aside": ("promotion", {"standing": RESCUED}, {"instructions": [ASIDE]}, STAYS),
    "a later aside beats a drag": (
        "promotion",
        {"standing": RESCUED},
        {"instructions": [replace(ASIDE, given_at=20)]},
        LATER,
    ),
}


@pytest.mark.parametrize(("kind", "facts", "policy", "expected"), CASES.values(), ids=CASES)
def test_where_a_message_goes(kind, facts, policy, expected):
    nature = Nature(Kind(kind.rstrip("!")), bulk=False, urgent="a failed payment" * kind.endswith("!"))
    decision = decide(Facts(SHOP, nature, **facts), Policy(**policy))
    assert (decision.destination, decision.when_read) == expected
    assert decision.reason
