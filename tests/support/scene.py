"""One user's mailbox on a real server, their mail client, and mailimmune configured for it."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager

import tomlkit
from click.testing import CliRunner
from imapclient import SEEN

from mailimmune.cli import main
from mailimmune.demo.letters import Letters
from mailimmune.durations import DAY, HOUR
from mailimmune.paths import config_path, database_path, state_dir, write_private
from mailimmune.store.database import visit_store
from tests.support.proxy import Proxy
from tests.support.user import MailClient, message_id

HISTORY = {"INBOX": ("personal", "work"), "Later": ("promotions",), "Receipts": ("receipts",)}


def eventually(condition, seconds=40, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(pause)
    return result


def letter(subject, body="Hello.", sender="someone@example.net", **headers):
    headers = {"Message_ID": f"<{uuid.uuid4()}@example.net>", "From": sender, "Subject": subject, **headers}
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in headers.items() if value is not None]
    return "\r\n".join([*lines, "", body, ""]).encode()


def with_headers(raw, **headers):
    return "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items()).encode() + raw


def without_header(raw, name):
    return re.sub(rb"(?im)^%s:.*\n(?:[ \t].*\n)*" % name.encode(), b"", raw)


def with_sender(raw, sender):
    return re.sub(rb"(?m)^From: .*\r", f"From: {sender}\r".encode(), raw, count=1)


def renumber(folder):
    return lambda s: s.server.doveadm("mailbox", "update", "-u", s.login, "--uid-validity", "77", folder)


def copy_state(source, destination):
    shutil.copytree(source, destination, ignore=shutil.ignore_patterns("wake"))  # a named pipe


class Scene:
    program = (sys.executable, "-m", "mailimmune")

    def __init__(self, server, *, prefix="", password="secret", name="home", seed=1, login=None):
        self.server = server
        self.name = name
        self.login = login or f"u{uuid.uuid4().hex[:12]}"
        self.letters = Letters(seed)
        self.proxy = None
        server.add_user(self.login, password)
        self.sign_in = lambda: MailClient(server.port, self.login, password, prefix)
        self.user = self.sign_in()
        self.password_file = config_path(name).with_suffix(".password")
        write_private(self.password_file, password + "\n")
        imap = {"host": "127.0.0.1", "port": server.port, "security": "none", "user": self.login}
        self.settings = {"imap": {**imap, "password_file": self.password_file.name}}
        self.configure(digest={"enabled": False})

    def configure(self, **tables):
        for table, values in tables.items():
            merged = values if isinstance(values, list) else {**self.settings.get(table, {}), **values}
            self.settings[table] = merged
        config_path(self.name).write_text(tomlkit.dumps(self.settings))

    def behind_proxy(self, delay=0.0):
        self.proxy = Proxy(self.server.port, delay)
        self.configure(imap={"port": self.proxy.port})
        return self.proxy

    def fill(self, history=HISTORY, each=40):
        """Read mail in its folders, spread over the last weeks."""
        self.user.create(*history)
        self.configure(folders={"topics": [name for name in history if name not in ("INBOX", "Later")]})
        for turn in range(each):
            for position, (folder, kinds) in enumerate(history.items()):
                raw = self.letters.write(kinds[turn % len(kinds)])
                self.user.deliver(raw, folder, [SEEN], age=3 * DAY + (each - turn) * 6 * HOUR - position * 60)
        return self

    def trained(self, history=HISTORY):
        self.fill(history).sync()
        return self

    def arrives(self, kind, sender=None, **options):
        return self.user.deliver(self.letters.write(kind, sender=sender), **options)

    def drop(self, raws, folder="INBOX", read=False, days=0):
        """Many at once, straight into the Maildir, dated evenly over the last `days`."""
        raws, now = list(raws), time.time()
        maildir = self.server.maildir(self.login) / ("" if folder == "INBOX" else f".{folder}")
        for number, raw in enumerate(raws, 1):
            arrived = now - days * DAY * (1 - number / len(raws))
            draft = maildir / "tmp" / f"{int(arrived)}.M{number}P{time.time_ns()}.test"
            draft.write_bytes(raw)
            draft.chmod(0o644)
            os.utime(draft, (arrived, arrived))
            draft.rename(maildir / "cur" / f"{draft.name}:2,S" if read else maildir / "new" / draft.name)
        return raws

    def set_aside(self):
        """A new message that mailimmune has moved to Later."""
        raw = self.arrives("promotions")
        self.sync()
        assert self.user.where(raw) == ["Later"]
        return raw

    def cli(self, command, *arguments, expect=0, **options):
        result = CliRunner().invoke(main, [command, self.name, *arguments], catch_exceptions=False, **options)
        assert expect is None or result.exit_code == expect, result.output
        return result.output

    def sync(self, *arguments, **options):
        return self.cli("run", "--once", *arguments, **options)

    def status(self):
        return json.loads(self.cli("status", "--json", expect=None))

    def counts(self):
        status = self.status()
        return status["moved"], status["corrections"]

    def why(self, raw):
        return json.loads(self.cli("why", message_id(raw), "--json"))

    def model(self):
        with visit_store(database_path(self.name)) as store:
            return store.learned.load()

    def lesson(self, raw):
        with visit_store(database_path(self.name)) as store:
            message = store.messages.find(message_id(raw))
            return message and message.lesson

    def lessons(self):
        with visit_store(database_path(self.name)) as store:
            return [message.lesson for message in store.messages.taught()]

    def start(self, *arguments, **options):
        self.log = state_dir(self.name).parent.parent / f"{self.name}.log"
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            command = [*self.program, "run", self.name, *arguments]
            return subprocess.Popen(command, stdout=log, stderr=log, **options)

    @contextmanager
    def daemon(self, *arguments, **options):
        """The real process, once it has caught up."""
        process = self.start(*arguments, **options)
        starts = self.log.read_text().count("Watching the inbox")
        try:
            eventually(lambda: self.log.read_text().count("Watching the inbox") > starts or process.poll())
            assert process.poll() is None, self.log.read_text()
            yield process
        finally:
            process.terminate()
            process.wait(10)
        assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def close(self):
        self.user.close()
        if self.proxy:
            self.proxy.close()
