"""Find the questions in the user's recent sent mail, for the digest to say which have had no answer."""

from mailimmune.durations import WEEK
from mailimmune.imap.mailbox import Mailbox
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.questions import asked_of
from mailimmune.store.database import Store
from mailimmune.store.records import Question
from mailimmune.sync.fetch import fetch_mail

_OPEN_FOR = 2 * WEEK
_NEWEST = 200  # in each Sent folder


def note_questions(mailbox: Mailbox, store: Store, layout: Layout, now: float) -> None:
    """Each message is read once."""
    places = {
        p.message: p for name in layout.folders(Role.SENT) for p in store.placements.newest(name, _NEWEST)
    }
    recent = {key: m for key, m in store.messages.get(places).items() if m.arrived > now - _OPEN_FOR}
    known = {question.message for question in store.questions.all()}
    found = fetch_mail(mailbox, (places[key] for key in recent.keys() - known)).mail
    if not (found or known - recent.keys()):
        return
    with store.transaction():
        store.questions.remove(known - recent.keys())
        for key, mail in found.items():
            asked = asked_of(mail)
            store.questions.save([Question(key, recent[key].arrived, tuple(asked))])
            if asked:
                recent[key].name(mail.envelope, now)
                store.messages.save([recent[key]])
