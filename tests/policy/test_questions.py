import pytest

from mailimmune.mail.parse import parse
from mailimmune.policy.questions import asked_of
from tests.support.scene import letter


@pytest.mark.parametrize(
    ("body", "to", "asks"),
    [
        ("Does Friday suit you?", "a@example.net", True),
        ("Could you send the draft.", "a@example.net", True),
        ("Thanks!\r\n\r\n> Does Friday suit you?", "a@example.net", False),
        ("Yes.\r\n\r\nOn 3 March 2027, A wrote:\r\nDoes Friday suit you?", "a@example.net", False),
        ("See https://example.net/?page=2", "a@example.net", False),
        ("Here it is.\r\n-- \r\nNeed a plumber?", "a@example.net", False),
        ("Where is my order?", "no-reply@example.net", False),
        ("Did I pay the rent?", "me@example.org", False),
    ],
)
def test_only_the_users_own_words_to_a_person_ask(body, to, asks):
    assert asked_of(parse(letter("Plans", body, "me@example.org", To=to))) == [to] * asks
