import re
import subprocess
import sys

import pytest

from mailimmune.demo.letters import senders


@pytest.mark.parametrize(
    ("options", "server"), [([], "private Dovecot"), (["--in-memory"], "in-memory mailbox")]
)
def test_the_demo_shows_a_correction_changing_what_happens(options, server):
    command = [sys.executable, "-m", "mailimmune.demo", *options]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert server in output
    assert re.findall(rf"-> (\w+) +{senders('newsletters')[0][:25]}", output) == ["Later", "INBOX"]
    assert {"Receipts", "Travel"} <= set(re.findall(r"-> (\w+)", output))
    assert "1 correction" in output
