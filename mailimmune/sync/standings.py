"""Look up a stream's standing. It is derived from the index, so a lesson that is withdrawn takes it along."""

from collections import Counter
from functools import cached_property

from mailimmune.durations import DAY
from mailimmune.immune.innate.kinds import Kind
from mailimmune.policy import feedback, standing
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX
from mailimmune.policy.standing import Drag, Fate, Habits, Standing
from mailimmune.policy.streams import GROUPS, Group
from mailimmune.store.database import Store
from mailimmune.store.records import Handling, Message

_HABITS_FROM = 3000  # the newest messages
_RESCUES_FROM = 60 * DAY


def reading_pace(store: Store, layout: Layout, now: float) -> feedback.ReadingPace:
    homes = layout.folders(Role.INBOX, Role.ARCHIVE, Role.ALL, Role.TRASH)
    latest = store.messages.latest_read(homes, feedback.MANY_READ_SINCE)
    return feedback.ReadingPace(latest, now, store.messages.mail_time(now))


class Standings:
    """The mailbox's habits are worked out once, so make a new one now and then."""

    def __init__(self, store: Store, layout: Layout, now: float) -> None:
        self._store, self.layout, self.made_at = store, layout, now

    def of(self, message: Message) -> Standing:
        streams, kind = self._store.streams, message.kind
        if kind is None:
            return Standing()
        own = streams.handling(message, standing.JUDGED)
        fates = self._fates(own)
        evidence = self._habits.evidence(fates, kind)
        drags = self._drags(streams.dragged(message, standing.DRAGS), kind)
        if not drags and not Standing(evidence=evidence).is_read:
            # A sender that varies its address is still one. Its other, older streams are not.
            kin = self._drags(streams.dragged(message, standing.DRAGS, of_family=True), kind)
            drags = [drag for drag in kin if drag.kind is kind or not own]
        if not fates:
            fates = self._fates(streams.handling(message, standing.JUDGED, of_family=True))
            evidence = self._habits.evidence(fates, kind)
        groups = (
            set() if kind in (Kind.PERSON, *standing.UNWANTED_KINDS) else streams.groups_in_family(message)
        )
        if message.stream_group is Group.TRANSACTIONAL and Group.MASS in groups and len(drags) == 1:
            drags = [drag for drag in drags if drag.lesson.wanted]  # it may have been an offer in disguise
        drag, folder = standing.settling_drag(drags, kind, self.layout) or (None, None)
        handled = [each.home for each in own if each.kind is kind and self._is_handled(each)]
        return Standing(
            settled=folder,
            settled_at=drag.time if drag else 0,
            never_filed=bool(drag and drag.lesson.topic == INBOX),
            many_topics=len({h for h in (folder, *handled) if self.layout.role(h) is Role.TOPIC}) > 1,
            usual_topic=standing.usual_topic(handled, self.layout),
            evidence=evidence,
            read=fates.count(Fate.READ),
            judged=len(fates),
            found_in_later=fates.count(Fate.FOUND_IN_LATER),
            kind_is_wanted=kind in self._habits.wanted_kinds,
            usual_kind=standing.usual_kind([kind, *(each.kind for each in own if each.by_text)]),
            sends_receipts=Group.TRANSACTIONAL in groups,
        )

    def _drags(self, dragged: list[Message], kind: Kind) -> list[Drag]:
        """One of hundreds moved at once, or one whose stream is unknown, sets aside only mass mail."""
        return [
            Drag(message.corrected_at, message.lesson, message.home, message.kind)
            for message in dragged
            if message.corrected_at and message.lesson and message.lesson.wanted is not None
            if message.lesson.wanted
            or GROUPS[kind] is Group.MASS
            or (message.lesson.weight >= 1 and message.stream)
        ]

    def _fates(self, handling: list[Handling]) -> list[Fate]:
        return [fate for each in handling if (fate := self._fate(each))]

    def _fate(self, each: Handling) -> Fate | None:
        if each.home in self.layout.piles:
            return None
        passed_over = self._pace.has_passed(each.arrived)
        return standing.fate_of(self.layout.role(each.home), read=each.read, passed_over=passed_over)

    def _is_handled(self, each: Handling) -> bool:
        return each.home != INBOX or self._pace.has_passed(each.arrived)

    @cached_property
    def _pace(self) -> feedback.ReadingPace:
        return reading_pace(self._store, self.layout, self.made_at)

    @cached_property
    def _habits(self) -> Habits:
        fates: Counter[tuple[Kind, Fate]] = Counter()
        for each, count in self._store.streams.all_handling(self._pace.passed_until, _HABITS_FROM):
            if each.kind and (fate := self._fate(each)):
                fates[each.kind, fate] += count
        return Habits(fates, self._store.streams.rescued(since=self._pace.mail_time - _RESCUES_FROM))
