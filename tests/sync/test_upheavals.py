"""Folders that change under us, users who get there first, and full quotas."""

import pytest
from imapclient import DELETED, FLAGGED, SEEN

from mailimmune.policy.lessons import Evidence
from tests.support import servers
from tests.support.proxy import CutError
from tests.support.scene import letter, renumber

BOTH_WAYS = pytest.mark.parametrize("server", [{}, servers.NO_MOVE], ids=["MOVE", "COPY"])


@pytest.mark.parametrize(
    "upheaval",
    [
        pytest.param(lambda s: s.user.imap.rename_folder("Later", "Someday"), id="Later renamed"),
        pytest.param(lambda s: s.user.imap.rename_folder("Receipts", "Trash/Receipts"), id="topic binned"),
        pytest.param(lambda s: s.user.imap.delete_folder("Receipts"), id="topic deleted"),
        pytest.param(lambda s: s.user.imap.delete_folder("Later"), id="Later deleted"),
        pytest.param(lambda s: s.user.purge("Later", *s.user.holds("Later")), id="Later emptied"),
        pytest.param(renumber("INBOX"), id="inbox renumbered"),
        pytest.param(renumber("Later"), id="Later renumbered"),
    ],
)
def test_no_false_lessons_and_no_sorting_of_old_mail(untrained, upheaval):
    scene = untrained.fill()
    old = scene.arrives("promotions")
    scene.sync()
    scene.set_aside()
    model = scene.model()
    scene.user.imap.select_folder("Junk")
    upheaval(scene)
    scene.sync()
    scene.sync()
    assert (scene.model(), scene.counts(), scene.user.where(old)) == (model, (1, 0), ["INBOX"])
    fresh = scene.set_aside()
    scene.user.move("Later", "INBOX", fresh)
    scene.sync()
    assert scene.counts() == (2, 1)


def test_a_rescue_after_renumbering_is_still_read_back(scene):
    offer = scene.set_aside()
    scene.user.imap.select_folder("Junk")
    renumber("Later")(scene)
    scene.sync()
    scene.user.move("Later", "INBOX", offer)
    scene.sync()
    assert scene.lesson(offer).evidence is Evidence.REVERSAL


def test_mail_for_a_topic_that_has_gone_stays_and_status_says_so(scene):
    scene.user.imap.delete_folder("Receipts")
    receipt = scene.arrives("receipts")
    scene.sync()
    assert scene.user.where(receipt) == ["INBOX"]
    assert "'Receipts' has gone" in scene.cli("status")


def interfere(scene, before, action):
    pending = [action]

    def on_command(line, _):
        if pending and any(word in line for word in before):
            pending.pop()()
        return line

    scene.behind_proxy().on_command = on_command
    return pending


@BOTH_WAYS
@pytest.mark.parametrize("moment", [[b"BODY.PEEK[]"], [b"UID MOVE", b"UID COPY"]], ids=["deciding", "moving"])
def test_a_user_who_moves_it_first_wins(scene_on, server, moment):
    scene = scene_on(**server).trained()
    offer, other = scene.arrives("promotions"), scene.arrives("promotions")
    pending = interfere(scene, moment, lambda: scene.user.move("INBOX", "Receipts", offer))
    scene.sync()
    scene.sync()
    assert not pending
    assert (scene.user.where(offer), scene.user.where(other), scene.counts()) == (
        ["Receipts"],
        ["Later"],
        (1, 1),
    )


@BOTH_WAYS
@pytest.mark.parametrize("flag", [DELETED, FLAGGED])
def test_mail_that_is_deleted_or_flagged_while_it_decides_stays(scene_on, server, flag):
    scene = scene_on(**server).trained()
    offer = scene.arrives("promotions")
    interfere(scene, [b"BODY.PEEK[]"], lambda: scene.user.flag("INBOX", flag, offer))
    scene.sync()
    assert (scene.user.where(offer), scene.counts()) == (["INBOX"], (0, 0))


@pytest.mark.parametrize(
    ("action", "folder", "flags"),
    [
        (lambda s, raw: s.user.move("INBOX", "Archive", raw), "Archive", []),
        (lambda s, raw: s.user.move("INBOX", "Later", raw), "Later", []),
        (lambda s, raw: s.user.flag("INBOX", SEEN, raw), "INBOX", [SEEN]),
        (lambda s, raw: s.user.move("Later", "Receipts", raw), "Receipts", []),
        (
            lambda s, raw: (s.user.copy("Later", "INBOX", raw), s.user.flag("Later", DELETED, raw)),
            "INBOX",
            [],
        ),
    ],
    ids=[
        "original moved",
        "original moved to the same folder",
        "original read",
        "copy moved",
        "copy rescued with a late expunge",
    ],
)
def test_a_user_who_acts_between_copy_and_expunge_is_left_with_one_message(scene_on, action, folder, flags):
    scene = scene_on(**servers.NO_MOVE).trained()
    offer, proxy, pending = scene.arrives("promotions"), scene.behind_proxy(), [action]

    def after_copy(line):
        if b"COPYUID" in line and pending:
            pending.pop()(scene, offer)
        return line

    proxy.on_reply = after_copy
    scene.sync()
    assert [
        entry for entry in scene.user.everything().elements() if entry[1] == offer and DELETED not in entry[2]
    ] == [(folder, offer, frozenset(flags))]


def test_an_original_is_not_expunged_when_its_copy_has_other_bytes(scene_on):
    scene = scene_on(**servers.NO_MOVE).trained()
    offer, proxy = scene.arrives("promotions"), scene.behind_proxy()
    damaged = offer[:-40]

    def copy_badly(line, answer):
        if b"UID COPY" not in line:
            return line
        scene.user.deliver(damaged, "Later")
        return answer(line.split()[0] + b" OK Copied\r\n")

    proxy.on_command = copy_badly
    scene.sync()
    assert (scene.user.where(offer), scene.user.where(damaged)) == (["INBOX"], ["Later"])
    assert not proxy.sent(b"EXPUNGE")


def test_a_full_quota_leaves_mail_in_the_inbox_and_is_reported(scene_on, tmp_path):
    quota = "mail_plugins = quota\nplugin {\n quota = maildir\n quota_rule = *:messages=122\n}\n"
    scene = scene_on(**servers.NO_MOVE, extra=quota).trained()
    scene.configure(daemon={"notify_command": f"cat >> {tmp_path}/told"})
    offer, model = scene.arrives("promotions"), scene.model()
    scene.user.deliver(letter("The last that fits"))
    scene.sync()
    scene.sync()
    assert (scene.user.where(offer), scene.counts(), scene.model()) == (["INBOX"], (0, 0), model)
    assert "mailbox is full" in scene.cli("status", expect=1)
    assert (tmp_path / "told").read_text().count("mailbox is full") == 1


def cut_before_the_removal(scene):
    def on_command(line, _):
        if b"UID STORE" in line:
            raise CutError
        return line

    proxy, offer = scene.behind_proxy(), scene.arrives("promotions")
    proxy.on_command = on_command
    scene.sync(expect=69)
    proxy.on_command = lambda line, _: line
    assert scene.user.where(offer) == ["INBOX", "Later"]
    return offer


@pytest.mark.parametrize("folder", ["INBOX", "Later"])
def test_a_renumbering_in_the_middle_of_a_move_leaves_one_copy(scene_on, folder):
    scene = scene_on(**servers.NO_MOVE).trained()
    offer = cut_before_the_removal(scene)
    scene.user.imap.select_folder("Junk")
    renumber(folder)(scene)
    scene.sync()
    assert scene.user.where(offer) == ["Later"]


@pytest.mark.parametrize(("other", "left"), [("Archive", ["Archive"]), ("Trash", ["Archive", "Trash"])])
def test_a_user_who_moves_both_copies_keeps_one(scene_on, other, left):
    scene = scene_on(**servers.NO_MOVE).trained()
    offer = cut_before_the_removal(scene)
    scene.user.move("INBOX", "Archive", offer)
    scene.user.move("Later", other, offer)
    scene.sync()
    assert scene.user.where(offer) == left
