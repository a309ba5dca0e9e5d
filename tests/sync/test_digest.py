import email
import email.policy
import json

from imapclient import SEEN

from mailimmune.durations import DAY
from tests.support.scene import letter

HOSTILE = "=?utf-8?q?=1B[2J<img_src=3Dx>=0D=0ABcc:_x@example.net?="


def digests(scene):
    messages = (
        email.message_from_bytes(raw, policy=email.policy.default) for raw in scene.user.holds("INBOX")
    )
    return [message for message in messages if "digest" in message["Subject"]]


def test_the_digest_lists_unread_moved_mail_once_a_day_and_is_itself_left_alone(scene, time_passes):
    scene.configure(digest={"enabled": True}, rules=[{"sender": "odd@example.net", "folder": "Later"}])
    unread, read = scene.set_aside(), scene.set_aside()
    scene.user.deliver(letter(HOSTILE, sender="odd@example.net"))
    scene.user.flag("Later", SEEN, read)
    time_passes(DAY)
    scene.sync()
    scene.sync()
    [digest] = digests(scene)
    text, html = (digest.get_body([kind]).get_content() for kind in ("plain", "html"))
    assert "2 set aside" in digest["Subject"]
    assert text.index(scene.why(unread)["subject"]) < text.index("<img"), (
        "a rule's move is the least likely mistake"
    )
    assert "\x1b" not in text
    assert "<img" not in html
    assert "http://" not in html and "https://" not in html

    model = scene.model()
    scene.user.move("INBOX", "Later", scene.user.holds("INBOX")[-1])
    time_passes(DAY)
    scene.sync()
    assert not digests(scene), "an empty digest is skipped"
    assert (scene.model(), scene.counts()) == (model, (3, 0))


def test_it_can_be_turned_off_and_printed_instead(scene, time_passes):
    scene.set_aside()
    time_passes(DAY)
    scene.sync()
    assert not digests(scene)
    assert json.loads(scene.cli("digest", "--since", "2d", "--json"))["set_aside"]["count"] == 1
