"""Kill the process at a chosen step."""

import imaplib
import os
import signal
from itertools import count

from sqlalchemy import Connection

from mailimmune.daemon.process import run_mailbox
from mailimmune.operations.answers import answer_requests
from mailimmune.sync.history import no_progress

CHANGING_COMMANDS = ("MOVE", "COPY", "STORE", "EXPUNGE")


def sync_and_die_at(name, fatal_step):
    """A step is the instant before a commit, or after a command that changes mail. True if it died.

    Nothing lasting changes between two steps, so a death anywhere is the same as a death at one of these.
    """
    if child := os.fork():
        exit_code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert exit_code in (0, -signal.SIGKILL)
        return bool(exit_code)
    steps, commit, uid = count(), Connection.commit, imaplib.IMAP4.uid

    def step():
        if next(steps) == fatal_step:
            os.kill(os.getpid(), signal.SIGKILL)

    def dying_commit(self):
        step()
        commit(self)

    def dying_uid(self, command, *arguments):
        reply = uid(self, command, *arguments)
        if command.upper() in CHANGING_COMMANDS:
            step()
        return reply

    Connection.commit, imaplib.IMAP4.uid = dying_commit, dying_uid
    try:
        run_mailbox(name, answer_requests, once=True, dry_run=False, preview=False, progress=no_progress)
        os._exit(0)
    finally:
        os._exit(1)
