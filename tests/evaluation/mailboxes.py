"""Small recorded mailboxes, written as other programs would write them."""

import mailbox
import time
from datetime import UTC, datetime, timedelta
from random import Random

from mailimmune.demo.letters import Letters

START = datetime(2024, 1, 1, tzinfo=UTC)
FOLDERS = {"personal": "INBOX", "work": "INBOX", "promotions": "Later", "receipts": "Receipts"}


def lifelike(count, folders=FOLDERS, seed=0):
    """(folder, arrival, bytes), oldest first."""
    letters, chance = Letters(seed), Random(seed)
    arrivals = (START + timedelta(hours=hour) for hour in range(count))
    kinds = chance.choices(list(folders), k=count)
    return [
        (folders[kind], when, letters.write(kind, when).replace(b"\r\n", b"\n"))
        for kind, when in zip(kinds, arrivals, strict=True)
    ]


def write_mboxes(root, messages):
    for folder, when, raw in messages:
        path = root / f"{folder}.mbox"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(f"From MAILER-DAEMON {time.asctime(when.utctimetuple())}\n".encode() + raw + b"\n")
    return root


def write_maildir(root, messages):
    inbox = mailbox.Maildir(root)
    for folder, when, raw in messages:
        message = mailbox.MaildirMessage(raw)
        message.set_date(when.timestamp())
        (inbox if folder == "INBOX" else inbox.add_folder(folder.replace("/", "."))).add(message)
    return root
