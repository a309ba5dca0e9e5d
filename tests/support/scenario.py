"""One story that must end the same way on every server."""

from email.message import EmailMessage
from email.policy import SMTP

from imapclient import SEEN

from tests.support.scene import eventually, letter, with_sender


def long_invitation(offer):
    """It reads like a promotion, but after a 100 KB logo comes a calendar part."""
    message = EmailMessage(SMTP)
    for line in offer.partition(b"\r\n\r\n")[0].decode().splitlines():
        name, _, value = line.partition(": ")
        if name in ("From", "To", "Subject", "Message-ID"):
            message[name] = value
    message.set_content(bytes(100_000), "image", "png", disposition="inline")
    message.add_attachment(offer.partition(b"\r\n\r\n")[2].decode(), disposition="inline")
    calendar = "BEGIN:VCALENDAR\nMETHOD:REQUEST\nBEGIN:VEVENT\nEND:VEVENT\nEND:VCALENDAR\n"
    message.add_attachment(calendar, subtype="calendar", params={"method": "REQUEST"})
    return message.as_bytes()


def live_through(scene, later="Later", topic="Receipts", views=()):
    """First start, sort, drag, rescue and restart. `views` show every message, as All Mail does."""
    user = scene.user

    def deliver(raw):
        for folder in (*views, "INBOX"):
            user.deliver(raw, folder)
        return raw

    def where(raw):
        return [folder for folder in ("INBOX", later, topic) if raw in user.holds(folder)]

    def drag(raw, source, destination):
        user.copy(source, destination, raw)
        user.purge(source, raw)

    def offer():
        return scene.letters.write("promotions")

    scene.fill({"INBOX": ("personal", "work"), later: ("promotions",), topic: ("receipts",)}, each=40)
    scene.configure(folders={"later": later, "topics": [topic]}, daemon={"scan_seconds": 0.3})
    user.deliver(letter("Hello", sender="me@example.org", To="friend@example.com"), "Sent", [SEEN])
    for view in views:
        for folder in ("INBOX", later, topic):
            user.copy(folder, view, *user.holds(folder))
    before = user.everything()
    scene.sync()
    assert user.everything() == before
    assert sum(lesson.wanted is False for lesson in scene.lessons()) == 40

    unwanted, note = deliver(offer()), deliver(scene.letters.write("personal"))
    protected = [
        deliver(with_sender(offer(), "friend@example.com")),
        deliver(long_invitation(offer())),
    ]
    scene.sync()
    assert [where(raw) for raw in (unwanted, note, *protected)] == [[later], *[["INBOX"]] * 3]

    with scene.daemon():
        second = deliver(offer())
        eventually(lambda: scene.counts() == (2, 0))
        drag(note, "INBOX", later)
        eventually(lambda: scene.counts() == (2, 1))
    drag(second, later, "INBOX")
    scene.sync()
    settled = user.everything()
    scene.sync()
    assert user.everything() == settled
    assert [where(raw) for raw in (unwanted, note, second)] == [[later], [later], ["INBOX"]]
    assert [scene.lesson(raw).wanted for raw in (note, second)] == [False, True]
    status = scene.status()
    assert (status["healthy"], status["warnings"], scene.counts()) == (True, [], (2, 2))
