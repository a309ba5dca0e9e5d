"""`make soak`: deliveries and user moves, amid kills, cuts, refusals, downtimes and wrong clocks."""

import os
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing
from urllib.parse import unquote

import click
import time_machine
from imapclient import FLAGGED, SEEN

from mailimmune.config.load import load_config
from mailimmune.demo.dovecot import Dovecot
from mailimmune.demo.letters import senders
from mailimmune.durations import DAY
from mailimmune.paths import database_path
from mailimmune.policy.commands import Action
from mailimmune.store.controls import Fact
from mailimmune.store.database import visit_store
from mailimmune.sync.notices import links_of
from tests.support import servers
from tests.support.proxy import CutError
from tests.support.scene import Scene, letter

KINDS = ("promotions", "promotions", "receipts", "personal", "work")
FLAGS = ((), (), (), (SEEN,), (FLAGGED,), (b"$Label1",))
CHANGES = (b"UID MOVE", b"UID COPY", b"UID STORE", b"UID EXPUNGE")
ME = "me@example.org"
REFUSED = 0.005  # of the commands
CLOCK_ERRORS = (-3, 3, 30, 365)  # days
WITH_A_WRONG_CLOCK = """
import os, time, time_machine
time_machine.travel(time.time() + float(os.environ["CLOCK_ERROR"])).start()
from mailimmune.cli import main
main()
"""
USER_MOVES = [
    ("Later", "INBOX"),
    ("Later", "INBOX"),
    ("Receipts", "INBOX"),
    ("INBOX", "Archive"),
    ("INBOX", "Later"),
]


class Soak:
    def __init__(self, scene, seed):
        self.scene, self.chance = scene, random.Random(seed)
        self.flags = {raw: flags for _, raw, flags in scene.user.everything()}
        self.placed_by_user = {}
        self.mishaps = Counter()
        # Rules keep the moves coming, whatever this erratic user teaches.
        folders = {"promotions": "Later", "receipts": "Receipts"}
        rules = [{"sender": sender, "folder": folders[kind]} for kind in folders for sender in senders(kind)]
        scene.configure(rules=rules, daemon={"scan_seconds": 0.2, "brake": False})
        self.proxy = scene.behind_proxy()
        self.process = None
        self.snoozed, self.days_on = set(), 0
        scene.configure(imap={"address": ME})
        scene.user.create("Later/Tomorrow")
        scene.program = (sys.executable, "-c", WITH_A_WRONG_CLOCK)

    def start(self):
        """One start in four has a wrong clock, and one in ten comes after a long absence."""
        if self.chance.random() < 0.1:
            self.mishaps["downtime"] += 1
            for _ in range(10):
                self.flags[self.scene.arrives(self.chance.choice(KINDS))] = frozenset()
                self.user_moves()
            self.days_on += 9
        error = self.chance.choice(CLOCK_ERRORS) if self.chance.random() < 0.25 else 0
        self.mishaps["wrong clock"] += bool(error)
        self.process = self.scene.start(env={**os.environ, "CLOCK_ERROR": str((self.days_on + error) * DAY)})

    def snooze_and_command(self):
        user, number = self.scene.user, len(self.snoozed)
        note = user.deliver(letter(f"Note {number}"), "Later/Tomorrow", [SEEN])
        self.snoozed.add(note)
        self.flags[note] = frozenset()
        with visit_store(database_path("home")) as store:
            links = links_of(load_config("home"), store, time.time(), time.time())
        subject = unquote(links.to(Action.KEEP, f"sender{number}@example.net").partition("=")[2])
        self.flags[user.deliver(letter(subject, "", ME, To=ME), "Sent", [SEEN])] = frozenset([SEEN])

    def round(self, mishap, deliveries, moves):
        struck = self.arm(mishap)
        if self.process is None:
            self.start()
        if self.chance.random() < 0.2:
            self.snooze_and_command()
        for _ in range(deliveries):
            flags = self.chance.choice(FLAGS)
            self.flags[self.scene.arrives(self.chance.choice(KINDS), flags=flags)] = frozenset(flags)
        while len(self.placed_by_user) < moves:
            self.user_moves()
        assert struck.wait(120), self.scene.log.read_text()
        if mishap == "kill":
            self.process.wait()
            self.process = None

    def arm(self, mishap):
        """Strikes before or after a command that changes mail, or else at some line of the traffic."""
        struck, aimed = threading.Event(), self.chance.random() < 0.7
        fuse = {"changes": self.chance.randint(0, 2), "lines": 60 if aimed else self.chance.randint(1, 60)}
        after_reply, doomed = self.chance.random() < 0.6, []

        def strike(moment):
            self.proxy.on_command, self.proxy.on_reply = (lambda line, _: line), (lambda line: line)
            self.mishaps[f"{mishap} {moment}"] += 1
            if mishap == "kill":
                self.process.kill()
            struck.set()
            raise CutError

        def on_command(line, answer):
            if b" UID " in line and self.chance.random() < REFUSED:
                self.mishaps["refused"] += 1
                return answer(line.split()[0] + b" NO [UNAVAILABLE] Try again later\r\n")
            change = next((word.decode() for word in CHANGES if word in line), None)
            fuse["lines"] -= 1
            fuse["changes"] -= bool(change)
            if change and aimed and fuse["changes"] < 0:
                if not after_reply:
                    strike(f"before {change}")
                doomed.append((line.split()[0], change))
            elif fuse["lines"] < (-100 if aimed else 0):
                strike("elsewhere")
            return line

        def on_reply(line):
            if doomed and line.startswith(doomed[0][0]):
                strike(f"after {doomed[0][1]}")
            return line

        self.proxy.on_command, self.proxy.on_reply = on_command, on_reply
        return struck

    def user_moves(self):
        imap, (source, destination) = self.scene.user.imap, self.chance.choice(USER_MOVES)
        imap.select_folder(source)
        if not (newest := imap.search("UNDELETED")[-30:]):
            return
        uid = self.chance.choice(newest)
        raw = imap.fetch([uid], ["BODY.PEEK[]"]).get(uid, {}).get(b"BODY[]")
        if raw and raw not in self.placed_by_user and raw not in self.snoozed:
            imap.move([uid], destination)
            if imap._imap.untagged_responses.pop("COPYUID", None):  # else the daemon got there first
                self.placed_by_user[raw] = destination

    def findings(self):
        self.proxy.on_command = lambda line, _: line
        for days in (400, 402):  # past every snooze
            with time_machine.travel(time.time() + (self.days_on + days) * DAY):
                self.scene.sync()
        with visit_store(database_path("home")) as store:
            obeyed = len(store.facts[Fact.INSTRUCTIONS] or ())
        found = list(self.scene.user.everything().elements())
        copies = Counter(raw for _, raw, _ in found)
        return {
            "lost": len(self.flags.keys() - copies.keys()),
            "doubled": sum(count > 1 for count in copies.values()),
            "flags changed": sum(flags != self.flags[raw] for _, raw, flags in found),
            "user moves undone": sum(
                self.placed_by_user.get(raw, folder) != folder for folder, raw, _ in found
            ),
            "snoozes not back": sum(raw in self.snoozed and folder != "INBOX" for folder, raw, _ in found),
            "commands not obeyed": len(self.snoozed) - obeyed,
            "tracebacks": self.scene.log.read_text().count("Traceback"),
        }


@click.command()
@click.option("--deliveries", default=10_000)
@click.option("--moves", default=500)
@click.option("--kills", default=200, help="And as many cut connections.")
@click.option("--seed", default=1)
@click.option(
    "--server", "names", type=click.Choice(["MOVE", "COPY"]), multiple=True, default=["MOVE", "COPY"]
)
def soak(deliveries, moves, kills, seed, names):
    faults = 0
    for name in names:
        options = servers.NO_MOVE if name == "COPY" else {}
        with tempfile.TemporaryDirectory() as home, Dovecot(tls=False, **options) as server:
            os.environ |= {"XDG_CONFIG_HOME": f"{home}/config", "XDG_STATE_HOME": f"{home}/state"}
            with closing(Scene(server).trained()) as scene:
                run, started, rounds = Soak(scene, seed), time.monotonic(), 2 * kills
                try:
                    for turn in range(rounds):
                        run.round(
                            "kill" if turn % 2 else "cut", deliveries // rounds, moves * (turn + 1) // rounds
                        )
                finally:
                    if run.process:
                        run.process.kill()
                findings = run.findings()
                print(
                    f"{name}: {len(run.flags):,} messages, {scene.status()['moved']:,} moved by the daemon,",
                    end=" ",
                )
                print(f"{len(run.placed_by_user)} by the user, in {time.monotonic() - started:.0f} s")
                print(f"  {dict(sorted(run.mishaps.items()))}\n  {findings}", flush=True)
                faults += sum(findings.values())
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    soak()
