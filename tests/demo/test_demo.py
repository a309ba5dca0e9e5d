import re
import subprocess
import sys

import pytest

from mailimmune.demo.letters import senders


@pytest.mark.parametrize(
    ("options", "server"), [([], "private Dovecot"), (["--in-memory"], "in-memory mailbox")]
)
def test_the_demo_sorts_at_once_and_shows_a_drag_changing_what_happens(options, server):
    command = [sys.executable, "-m", "mailimmune.demo", *options]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert server in output
    assert re.findall(rf"-> (\w+) +{senders('newsletters')[0][:25]}", output) == ["INBOX", "Later"]
    shop, liked_shop = (re.findall(rf"-> (\w+) +{each}", output) for each in senders("promotions")[:2])
    assert (shop, liked_shop) == (["Later", "Later", "INBOX"], ["Later", "INBOX"])
    assert re.search(r"Last 7 days .* 1 +1\n", output), "one dragged away, and one rescued"
