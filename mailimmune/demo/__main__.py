"""`make demo`: the first minute, on a mailbox that has never been sorted."""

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

_HISTORY = ("personal", "work", "promotions", "newsletters", "receipts")
_ROUNDS = 8
_PATIENCE_SECONDS = 120
_CODE = "From: {}\r\nSubject: Finish signing in\r\n\r\nUse 482913 to continue.\r\n"


class Story:
    def __init__(self, user: Mailbox) -> None:
        self._user = user
        self._letters = Letters(seed=1)
        self._delivered = 0

    def fill(self) -> None:
        for kind in _HISTORY * _ROUNDS:
            self._user.append(INBOX, self._letters.write(kind))
        click.echo(f"  {len(_HISTORY) * _ROUNDS} messages in the inbox, and no Later.")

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

        def drag(raw: bytes, destination: str) -> None:
            (folder, uid), before = self._find(raw), gather_status(NAME)["corrections"]
            self._user.move(folder, [uid], destination)
            until(lambda: gather_status(NAME)["corrections"] > before)

        _heading("The daemon starts, creates Later, and moves none of the old mail")
        until(lambda: gather_status(NAME)["healthy"])

        _heading("New mail arrives, and is sorted with no training")
        write, (shop, liked_shop, *_), paper = (
            self._letters.write,
            senders("promotions"),
            senders("newsletters")[0],
        )
        offer, newsletter = write("promotions", sender=liked_shop), write("newsletters", sender=paper)
        arrive(write("personal"), write("promotions", sender=shop), offer, write("receipts"), newsletter)
        _command("why", shop)

        _heading("In your mail client, you drag that newsletter to Later and one shop's offer back")
        drag(newsletter, LATER)
        drag(offer, INBOX)

        _heading("One drag settles a sender, but a sign-in code stays whoever sends it")
        offers = (write("promotions", sender=sender) for sender in (liked_shop, shop))
        arrive(write("newsletters", sender=paper), *offers, _CODE.format(shop).encode())
        _command("senders", "-n", "8")
        _command("status")

    def _all_sorted(self) -> bool:
        status = gather_status(NAME)
        return status["seen"] == self._delivered and all(d["outcome"] != "moving" for d in status["recent"])

    def _find(self, raw: bytes) -> tuple[str, int]:
        return next(
            (folder, uid)
            for folder, status in self._user.status([INBOX, LATER]).items()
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
        with set_stage(in_memory) as stage:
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
