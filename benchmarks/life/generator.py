"""A seeded stream of invented modern mail, with the truth about each message.

Who writes, how often and through which service is in cast.toml; what they say is in wording/.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime, formataddr
from random import Random

from benchmarks.life.phrasing import PAIR, Pen, Voice, read_data, wording_in
from benchmarks.life.rendering import render, subject_header

USER_NAME = "Sam"
USER_ADDRESS = "sam@home.example"

HOUR = 3600
DAY = 24 * HOUR
FOREIGN_LANGUAGES = ("de", "fr", "es", "it", "pt", "nl")
USER_WRITES_FIRST = 0.2
THREAD_GOES_ON = 0.55


@dataclass(frozen=True)
class Delivery:
    """Wanted or not holds for a whole stream. Sent mail has the stream of the one it is written to."""

    raw: bytes
    arrived: float
    kind: str
    wanted: bool
    urgent: bool
    stream: str
    topic: str | None
    sent: bool


@dataclass(frozen=True)
class Genre:
    """A sort of message; cast.toml explains the fields."""

    kind: str
    body: str
    urgent: bool = False
    topic: str | None = None
    repertoire: float = 0.6
    hours: str = "waking"
    headers: str = ""
    attachment: str = ""
    container: str = "mixed"
    sequel: str = ""
    sequel_chance: float = 0
    sequel_hours: float = 0


@dataclass(frozen=True)
class Role:
    """A sort of sender; cast.toml explains the fields."""

    names: list[str]
    addresses: list[str]
    services: list[str]
    layouts: list[str]
    identity: str = "{slug}"
    subject: str = "{subject}"
    liked: int = 0
    disliked: int = 0
    newcomers: float = 0
    foreign: float = 0
    written_to: float = 0
    wanted: dict[str, float] = field(default_factory=dict)
    unwanted: dict[str, float] = field(default_factory=dict)
    transactional: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Sender:
    role: Role
    identity: str
    voice: Voice
    facts: dict[str, str]
    language: str
    liked: bool
    written_to: bool


@dataclass
class Thread:
    sender: Sender
    transactional: bool
    subject: str = ""
    last_words: str = ""
    last_address: str = ""
    message_ids: list[str] = field(default_factory=list)


def generate(seed: int, start: float, days: int) -> list[Delivery]:
    """Some 40 incoming messages a day and the user's own, oldest first. Everyone lives in UTC."""
    world = World(seed)
    end = start + days * DAY
    midnights = range(int(start // DAY) * DAY, int(end) + 1, DAY)
    mail = [delivery for midnight in midnights for delivery in world.day(midnight)]
    return sorted((each for each in mail if start <= each.arrived < end), key=lambda each: each.arrived)


class World:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.random = Random(seed)
        self.cast = read_data("cast")
        self.genres = {name: Genre(**fields) for name, fields in self.cast["genres"].items()}
        self.identities: set[str] = set()
        self.roles = {name: Role(**fields) for name, fields in self.cast["roles"].items()}
        self.circles: list[tuple[Role, list[Sender]]] = []
        for role in self.roles.values():
            likes = [True] * role.liked + [False] * role.disliked
            self.random.shuffle(likes)
            self.circles.append((role, [self._new_sender(role, liked) for liked in likes]))

    def day(self, midnight: float) -> Iterator[Delivery]:
        weekend = datetime.fromtimestamp(midnight, UTC).weekday() >= 5
        for role, circle in self.circles:
            for liked, rates in ((True, role.wanted), (False, role.unwanted), (None, role.transactional)):
                for genre, per_day in rates.items():
                    hours = self.cast["hours"][self.genres[genre].hours]
                    for _ in range(self._poisson(per_day * hours["weekend" if weekend else "weekday"])):
                        sender = self._choose_sender(role, circle, liked)
                        usual = sender.voice.pick("hour", hours["at"])
                        hour = usual if hours.get("habitual") else self.random.choice(hours["at"])
                        moment = midnight + hour * HOUR + self.random.randrange(HOUR)
                        yield from self._exchange(Thread(sender, transactional=liked is None), genre, moment)

    def _poisson(self, mean: float) -> int:
        count = 0
        while (mean := mean - self.random.expovariate(1)) > 0:
            count += 1
        return count

    def _choose_sender(self, role: Role, circle: list[Sender], liked: bool | None) -> Sender:
        """By Zipf's law. A newcomer takes any rank, so some become regulars while old ones fade."""
        if self.random.random() < role.newcomers:
            sender = self._new_sender(role, liked=not role.unwanted if liked is None else liked)
            circle.insert(self.random.randint(0, len(circle)), sender)
            return sender
        candidates = [sender for sender in circle if liked in (None, sender.liked)]
        return self.random.choices(candidates, [1 / (rank + 3) for rank in range(len(candidates))])[0]

    def _new_sender(self, role: Role, liked: bool) -> Sender:
        while True:
            pen = Pen(self.random, Voice(""), wording_in("en"))
            facts = {name: pen.write(f"{{{name}}}") for name in ("brand", "first", "last", "account")}
            pen.facts["slug"] = facts["slug"] = facts["brand"].lower()
            identity = pen.write(role.identity).lower()
            if identity not in self.identities:
                break
        self.identities.add(identity)
        foreign = self.random.random() < role.foreign
        language = self.random.choice(FOREIGN_LANGUAGES) if foreign else "en"
        written_to = self.random.random() < role.written_to
        return Sender(role, identity, Voice(f"{self.seed} {identity}"), facts, language, liked, written_to)

    def _exchange(self, thread: Thread, genre: str, moment: float) -> Iterator[Delivery]:
        """A message and all that follows from it."""
        chance = self.random.random
        if genre == "bounce":
            lost = Thread(self._new_sender(self.roles["stranger"], liked=True), transactional=False)
            yield self._message(lost, "chat", moment - 40, sent=True)
            thread = replace(lost, sender=thread.sender, transactional=True)
        conversing = thread.sender.written_to and self.genres[genre].kind == "person"
        sent = conversing and chance() < USER_WRITES_FIRST
        yield self._message(thread, genre, moment, sent)
        while conversing and chance() < THREAD_GOES_ON:
            moment, sent = self._later(moment, mean_hours=4), not sent
            yield self._message(thread, "reply", moment, sent)
        while not conversing and chance() < (last := self.genres[genre]).sequel_chance:
            moment, genre = self._later(moment, last.sequel_hours), last.sequel
            yield self._message(thread, genre, moment, sent=False)

    def _later(self, moment: float, mean_hours: float) -> float:
        moment += 120 + int(self.random.gammavariate(2, mean_hours * HOUR / 2))
        asleep = moment % DAY < 7 * HOUR
        return moment + 7 * HOUR if asleep else moment

    def _message(self, thread: Thread, genre_name: str, moment: float, sent: bool) -> Delivery:
        sender, genre = thread.sender, self.genres[genre_name]
        pen = self._pen(thread, genre_name, moment, sent)
        letter = self.random.choice(pen.voice.repertoire(pen.wording.letters[genre_name], genre.repertoire))
        pen.facts["subject"], pen.facts["opening"] = pen.write(letter).split(PAIR)
        subject = pen.write(sender.role.subject)
        headers = [*self._addressing(pen, thread, sent), subject_header(subject), pen.write(genre.headers)]
        layout = "plain" if sent else sender.voice.pick("layout", sender.role.layouts)
        raw = render(
            pen, headers, pen.write(genre.body), layout, pen.write(genre.attachment), genre.container
        )

        thread.subject = thread.subject or pen.facts["subject"]
        thread.last_words, thread.last_address = pen.facts["opening"], pen.facts["address"]
        thread.message_ids.append(pen.facts["message_id"])
        stream = f"{sender.identity}/transactional" if thread.transactional else sender.identity
        wanted = thread.transactional or sender.liked
        return Delivery(raw, float(moment), genre.kind, wanted, genre.urgent, stream, genre.topic, sent)

    def _pen(self, thread: Thread, genre: str, moment: float, sent: bool) -> Pen:
        sender = thread.sender
        wording = wording_in(sender.language)
        if genre not in wording.letters:
            wording = wording_in("en")
        now = datetime.fromtimestamp(moment, UTC)
        soon = now + timedelta(days=self.random.randint(1, 5))
        date_format = sender.voice.pick("date", wording.habits["date_format"])
        facts = sender.facts | {
            "me": USER_NAME if sent else sender.facts["first"],
            "you": sender.facts["first"] if sent else USER_NAME,
            "user": USER_ADDRESS,
            "date": format_datetime(now),
            "today": now.strftime(date_format),
            "soon": soon.strftime(date_format),
            "soon_digits": f"{soon:%Y%m%d}",
            "month": f"{now - timedelta(days=28):%B}",
            "thread": thread.subject,
            "quote": thread.last_words,
            "last_address": thread.last_address,
            "parent": "".join(thread.message_ids[-1:]),
        }
        return Pen(self.random, Voice(f"{self.seed} user") if sent else sender.voice, wording, facts)

    def _addressing(self, pen: Pen, thread: Thread, sent: bool) -> list[str]:
        """Every header but the subject and those of the genre."""
        sender, role = thread.sender, thread.sender.role
        their_pen = Pen(self.random, sender.voice, pen.wording, pen.facts)

        def theirs(matter: str, pairs: list[str]) -> str:
            halves = sender.voice.pick(matter, pairs).split(PAIR)
            return their_pen.write(halves[-1] if thread.transactional else halves[0])

        address = theirs("address", role.addresses).lower()
        them = formataddr((theirs("name", role.names), address))
        user = formataddr((USER_NAME, USER_ADDRESS))
        service = self.cast["services"]["own" if sent else theirs("service", role.services)]
        pen.facts.update(address=address, from_domain=address.partition("@")[2])
        pen.facts["message_id"] = pen.write(service["message_id"])
        headers = [
            "" if sent else pen.write(self.cast["transit"]),
            pen.write(service["headers"]),
            f"From: {user if sent else them}",
            f"To: {them if sent else pen.write(service.get('to', '{recipient}'))}",
            pen.write("Date: {date}\nMessage-ID: {message_id}"),
        ]
        if not thread.transactional or sender.voice.pick("unsubscribe on everything", (True, False, False)):
            headers.append(pen.write(service.get("mass", "")))
        if thread.message_ids:
            headers += [pen.write("In-Reply-To: {parent}"), "References: " + "\n ".join(thread.message_ids)]
        return headers
