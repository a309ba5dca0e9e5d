"""`make demo`: mail arrives and is sorted, the user corrects a move, and the next one goes differently."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

import click

from mailimmune.cli import main as mailimmune
from mailimmune.cli.common import echo_table
from mailimmune.demo.letters import Letters, senders
from mailimmune.demo.stage import NAME, set_stage
from mailimmune.errors import MailimmuneError
from mailimmune.imap.mailbox import Mailbox
from mailimmune.mail.envelope import read_envelope
from mailimmune.operations.status import gather_status
from mailimmune.policy.lessons import INBOX, LATER

HISTORY = {
    INBOX: ("personal", "work", "work"),
    LATER: ("promotions", "newsletters", "notifications"),
    "Receipts": ("receipts",),
    "Travel": ("travel",),
}
_ROUNDS = 50
_PATIENCE_SECONDS = 120


class Story:
    def __init__(self, user: Mailbox) -> None:
        self._user = user
        self._letters = Letters(seed=1)
        self._delivered = 0

    def fill(self) -> None:
        for folder, kinds in HISTORY.items():
            if folder != INBOX:
                self._user.create(folder)
            for kind in kinds * _ROUNDS:
                self._user.append(folder, self._letters.write(kind))
        echo_table([(folder, f"{len(kinds) * _ROUNDS} messages") for folder, kinds in HISTORY.items()])

    def tell(self, daemon: Future[None]) -> None:
        def until(condition: Callable[[], bool]) -> None:
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not condition():
                with suppress(TimeoutError):
                    daemon.result(timeout=0.1)
                if time.monotonic() > deadline:
                    raise MailimmuneError("The daemon did not get there.", "Please report this.")

        def arrive(*letters: bytes) -> None:
            for raw in letters:
                self._user.append(INBOX, raw)
            self._delivered += len(letters)
            until(self._all_sorted)
            rows = ((self._find(raw)[0], read_envelope(raw)) for raw in letters)
            echo_table([(f"-> {folder}", envelope.sender, envelope.subject) for folder, envelope in rows])

        _heading("The daemon starts, learns from that mail, and moves none of it")
        until(lambda: gather_status(NAME)["healthy"])
        _command("status")

        _heading("New mail arrives")
        favourite = senders("newsletters")[0]
        newsletter = self._letters.write("newsletters", sender=favourite)
        kinds = ("personal", "promotions", "receipts", "work", "travel", "notifications")
        arrive(*map(self._letters.write, kinds), newsletter)
        _command("why", favourite)

        _heading("You do want that newsletter, so you drag it to the inbox in your mail client")
        folder, uid = self._find(newsletter)
        self._user.move(folder, [uid], INBOX)
        until(lambda: gather_status(NAME)["corrections"] == 1)
        click.echo("  The daemon has noticed, and learned from it.")

        _heading("Its next issue arrives, with other mail")
        arrive(self._letters.write("newsletters", sender=favourite), self._letters.write("promotions"))
        _command("status")

    def _all_sorted(self) -> bool:
        status = gather_status(NAME)
        return status["seen"] == self._delivered and all(d["outcome"] != "moving" for d in status["recent"])

    def _find(self, raw: bytes) -> tuple[str, int]:
        return next(
            (folder, uid)
            for folder, status in self._user.status(list(HISTORY)).items()
            for uid, body in self._user.bodies(folder, self._user.uids(folder, 1, status.uidnext)).items()
            if body == raw
        )


def _heading(text: str) -> None:
    click.secho(f"\n{text}", bold=True, fg="cyan")


def _command(*arguments: str) -> None:
    click.secho(f"\n$ mailimmune {' '.join(arguments)}", dim=True)
    with suppress(SystemExit):
        mailimmune(arguments, prog_name="mailimmune")


@click.command()
@click.option("--in-memory", is_flag=True, help="Do without Dovecot even where it is installed.")
def demo(in_memory: bool) -> None:
    """Run the real daemon on a throwaway mailbox."""
    try:
        with set_stage([folder for folder in HISTORY if folder not in (INBOX, LATER)], in_memory) as stage:
            _heading(f"A throwaway mailbox with generated mail, on {stage.server}")
            story = Story(stage.user)
            story.fill()
            with stage.daemon() as daemon:
                story.tell(daemon)
    except MailimmuneError as error:
        raise click.ClickException(str(error)) from None
    click.echo("\nThe mailbox is gone again. To sort your own: mailimmune init home")


if __name__ == "__main__":
    demo()
