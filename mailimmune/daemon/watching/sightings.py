"""Messages as their headers identify them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from mailimmune.daemon.desk import Desk
from mailimmune.daemon.notices import notice_domain
from mailimmune.mail.envelope import read_envelope
from mailimmune.mail.message import Envelope
from mailimmune.policy.flags import Flags, is_engaged
from mailimmune.policy.layout import Role
from mailimmune.store.records import Message, Placement
from mailimmune.store.relations import Relation


@dataclass(frozen=True, slots=True)
class Sighting:
    folder: str
    uid: int
    flags: Flags
    arrived: float
    fingerprint: str
    envelope: Envelope

    def as_message(self, home: str | None, read_at: float) -> Message:
        read = read_at if Flags.SEEN in self.flags else None
        return Message(self.fingerprint, self.arrived, home, engaged=is_engaged(self.flags), read_at=read)


def sight(desk: Desk, folder: str, uids: Collection[int]) -> list[Sighting]:
    """Our own digests and notices are left out, so nothing ever sorts them or learns from them."""
    own_suffix = f"@{notice_domain(desk.config)}"
    sightings = []
    for listed in desk.mailbox.headers(folder, uids):
        envelope = read_envelope(listed.header)
        if not envelope.message_id.endswith(own_suffix):
            fingerprint = listed.server_id or envelope.fingerprint
            sightings.append(
                Sighting(folder, listed.uid, listed.flags, listed.arrived, fingerprint, envelope)
            )
    desk.pulse()
    return sightings


def record(desk: Desk, sightings: Collection[Sighting], messages: Mapping[str, Message]) -> None:
    desk.store.placements.add(
        Placement(sighting.folder, sighting.uid, messages[sighting.fingerprint].id, sighting.flags)
        for sighting in sightings
    )
    sent = set(desk.layout.folders(Role.SENT))
    desk.store.relations.note(_relations(sighting for sighting in sightings if sighting.folder in sent))


def _relations(sent: Iterable[Sighting]) -> Iterator[tuple[str, Relation, float]]:
    for sighting in sent:
        yield sighting.envelope.sender, Relation.OWN_ADDRESS, sighting.arrived
        yield sighting.envelope.message_id, Relation.OWN_MESSAGE, sighting.arrived
        for recipient in sighting.envelope.recipients:
            yield recipient, Relation.WRITTEN_TO, sighting.arrived
