"""What the headers say about who or what sent a message."""

import re
from functools import cached_property

from mailimmune.immune.innate import services
from mailimmune.immune.innate.cues import Label, Role
from mailimmune.immune.innate.lexicon import label_of, roles_in
from mailimmune.immune.innate.spelling import fold
from mailimmune.mail.message import Mail

_FIELDS = frozenset().union(
    ("auto-submitted", "content-class", "list-post", "precedence", "return-path", "x-failed-recipients"),
    services.CAMPAIGN_FIELDS,
    services.MAILING_FIELDS,
    services.LIST_SERVER_FIELDS,
    services.TRACKER_FIELDS,
    services.NETWORK_FIELDS,
    services.PUBLISHING_FIELDS,
)
HEADER_FIELDS = tuple(sorted(map(str.title, _FIELDS)))

_LONGEST = 200  # of a name, an address or a header's value; the rest is not read
_REPOSITORY = re.compile(r"\[[a-z][\w.-]+/[a-z][\w.-]+\] ")
_FIRST_DOT_LAST = re.compile(r"[a-z]+[._][a-z.-]+\d*")


class Origin:
    def __init__(self, mail: Mail) -> None:
        self._envelope = envelope = mail.envelope
        self._content_types = mail.content_types
        self._headers = {name: value[:_LONGEST].lower() for name, value in mail.headers if name in _FIELDS}
        local, _, self._domain = envelope.sender[:_LONGEST].rpartition("@")
        self._local = local.partition("+")[0]
        self._name = fold(envelope.sender_name[:_LONGEST]).split()
        self._address_roles = roles_in(self._local)
        self._name_roles = roles_in(envelope.sender_name[:_LONGEST])

        self.label = label_of(envelope.subject[:_LONGEST])
        self.answers = bool(envelope.references)
        self.threaded = self.answers and self.label is Label.REPLY
        self.tracker = (
            self._has(services.TRACKER_FIELDS)
            or "mailto:reply" in self._value("list-post")
            or (bool(_REPOSITORY.match(envelope.subject)) and not self._has(services.LIST_SERVER_FIELDS))
        )
        self.bulk = (
            bool(envelope.list_id)
            or self._value("precedence") in ("bulk", "list")
            or self._has(services.CAMPAIGN_FIELDS)
        )

    @cached_property
    def individual(self) -> bool:
        """The address is one person's own."""
        if services.FREE_MAIL.match(self._domain):
            return Role.ROBOT not in self._address_roles
        if self._address_roles:
            return False
        if not self._name:
            return bool(_FIRST_DOT_LAST.fullmatch(self._local))
        if not _spells(self._local, self._name) or self._name_roles - {Role.INSTITUTION}:
            return False
        # Acme Air <acmeair@acme.example> spells its name as well; Ann Lee <ann@annlee.example> is a person.
        first = self._name[0]
        if self._local == first:
            return first not in self._domain.split(".")
        return f".{first}" not in f".{self._domain}"

    @cached_property
    def roles(self) -> set[Role]:
        roles = roles_in(self._domain) & {Role.INSTITUTION, Role.SELLER, Role.SHOP}
        if self._through(services.SELLING_PLATFORMS):
            roles.add(Role.SHOP)
        if self.individual:
            return roles
        return roles | self._address_roles | self._name_roles

    @cached_property
    def machine(self) -> bool:
        """A program sent it, whoever wrote it."""
        return (
            self.bulk
            or self.tracker
            or Role.ROBOT in self._address_roles
            or self._value("auto-submitted").startswith("auto")
            or self._has(services.MAILING_FIELDS)
            or bool(services.TRACKED_RETURN.match(self._value("return-path")))
        )

    @cached_property
    def organisation(self) -> bool:
        """It comes in a firm's name, though a person may have typed it."""
        if self.individual:
            return False
        brand = self._name[0] if self._name else ""
        return bool(
            self.roles - {Role.INSTITUTION}
            or services.MAILING_HOST.match(self._domain)
            or (len(brand) > 2 and brand in self._domain)
        )

    @property
    def discussion(self) -> bool:
        """Members can post to it. Code hosts borrow the same headers."""
        if self.tracker or Role.ROBOT in self._address_roles:
            return False
        if "mailto:" in self._value("list-post") or self._has(services.LIST_SERVER_FIELDS):
            return True
        tagged = self._envelope.subject.startswith("[") and self.individual
        return bool(self._envelope.list_id) and (self.threaded or tagged)

    @property
    def network(self) -> bool:
        return self._has(services.NETWORK_FIELDS) or bool(services.NETWORK.search(self._domain))

    @property
    def direct_message(self) -> bool:
        marks = " ".join((self._local, *map(self._value, services.NETWORK_FIELDS)))
        return self.network and any(mark in marks for mark in services.DIRECT_MESSAGES)

    @cached_property
    def platform(self) -> bool:
        """Sent through a service for writers."""
        return (
            self._has(services.PUBLISHING_FIELDS)
            or self._value("list-post").startswith("<http")  # the post's own page
            or self._through(services.PUBLISHING_PLATFORMS)
        )

    @property
    def guard(self) -> bool:
        return Role.GUARD in self._address_roles

    @property
    def generated(self) -> bool:
        return self._value("auto-submitted").startswith("auto-generated")

    @property
    def first_name(self) -> str:
        """Of someone who writes from a firm's address."""
        if not self._name or self._name_roles:
            return ""
        return "" if self._name[0] in self._domain.split(".") else self._name[0]

    @property
    def auto_reply(self) -> bool:
        return self._value("auto-submitted").startswith("auto-replied")

    @property
    def bounce(self) -> bool:
        """RFC 3464, and the servers that predate it."""
        return (
            "message/delivery-status" in self._content_types
            or "x-failed-recipients" in self._headers
            or (Role.POSTMASTER in self._address_roles and not self.bulk)
        )

    @property
    def meeting(self) -> bool:
        return (
            "text/calendar" in self._content_types
            or "application/ics" in self._content_types
            or "calendarmessage" in self._value("content-class")
        )

    def _value(self, name: str) -> str:
        return self._headers.get(name, "")

    def _has(self, fields: set[str]) -> bool:
        return not fields.isdisjoint(self._headers)

    def _through(self, platforms: tuple[str, ...]) -> bool:
        route = " ".join(
            (
                self._domain,
                self._envelope.list_id,
                self._value("list-unsubscribe"),
                self._value("return-path"),
            )
        )
        return self.bulk and any(platform in route for platform in platforms)


def _spells(local: str, name: list[str]) -> bool:
    """As ann.lee@, alee@ and ann@ spell Ann Lee."""
    letters = fold(local).replace(" ", "").rstrip("0")
    if len(name) == 1:
        return name[0] in (letters, local.partition(".")[0])
    # A title may come first, and a firm's name last.
    return any(
        letters
        in (first, last, first + last, last + first, first[0] + last, first + last[0], last + first[0])
        for first, last in {(name[0], name[1]), (name[0], name[-1]), (name[-2], name[-1])}
    )
