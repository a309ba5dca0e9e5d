"""The private names of imapclient and imaplib that we rely on."""

import ast
import imaplib
from contextlib import closing
from pathlib import Path

from mailimmune.config.load import load_config
from mailimmune.imap import session
from mailimmune.imap.client import connect

PACKAGE = Path(session.__file__).parent


def attributes(path):
    return [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Attribute)]


def test_no_other_module_reaches_into_another_object():
    reaching = {
        path.name
        for path in PACKAGE.glob("*.py")
        for node in attributes(path)
        if node.attr.startswith("_") and not node.attr.endswith("__") and ast.unparse(node.value) != "self"
    }
    assert reaching == {"session.py"}


def test_every_name_that_we_borrow_exists(untrained):
    with session.Session("127.0.0.1", untrained.server.port, None, 30) as opened:
        owners = {"self": opened, "imap": opened._imap, "self._imap": opened._imap, "imaplib": imaplib}
        for node in attributes(PACKAGE / "session.py"):
            if owner := owners.get(ast.unparse(node.value)):
                assert hasattr(owner, node.attr), ast.unparse(node)


def test_a_search_reply_may_be_longer_than_imaplibs_cap(untrained):
    uids = range(100_000, 300_000)
    reply = f"* SEARCH {' '.join(map(str, uids))}\r\n".encode()
    untrained.behind_proxy().on_reply = lambda line: reply if line.startswith(b"* SEARCH") else line
    with closing(connect(load_config("home"))) as mailbox:
        assert mailbox.uids("INBOX", 1, uids[-1]) == list(uids)
