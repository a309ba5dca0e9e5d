"""What the headers say about who or what sent a message."""

import re
from dataclasses import dataclass

from mailimmune.immune.innate.cues import Label, Role
from mailimmune.immune.innate.lexicon import fold, label_of, roles_in
from mailimmune.mail.message import Mail

_LONGEST = 200  # of a name, an address or a header's value; the rest is not read

_CAMPAIGN_FIELDS = {"list-unsubscribe", "x-campaign", "x-campaignid", "x-campaign-id", "x-rpcampaign"}
_MAILING_SERVICE_FIELDS = {
    "x-sg-eid",  # SendGrid
    "x-ses-outgoing",  # Amazon
    "x-mailgun-sid",
    "x-mandrill-user",
    "x-pm-message-id",  # Postmark
    "x-msfbl",  # SparkPost
    "x-sfmc-stack",  # Salesforce
    "x-csa-complaints",  # the Certified Senders Alliance
}
_LIST_SERVER_FIELDS = {"mailing-list", "x-mailing-list", "x-mailman-version"}
_TRACKER_FIELDS = {
    "x-github-reason",
    "x-gitlab-project",
    "x-gitea-reason",
    "x-jira-fingerprint",
    "x-bugzilla-reason",
}
_NETWORK_FIELDS = {"x-linkedin-class", "x-facebook-notify"}
_PUBLISHING_FIELDS = {"x-beehiiv-type", "x-newsletter"}
_OTHER_FIELDS = {
    "auto-submitted",
    "content-class",
    "list-post",
    "precedence",
    "return-path",
    "x-failed-recipients",
}

HEADER_FIELDS = tuple(
    name.title()
    for name in sorted(
        _CAMPAIGN_FIELDS
        | _MAILING_SERVICE_FIELDS
        | _LIST_SERVER_FIELDS
        | _TRACKER_FIELDS
        | _NETWORK_FIELDS
        | _PUBLISHING_FIELDS
        | _OTHER_FIELDS
    )
)

_NETWORKS = frozenset(
    [
        "academia-mail",
        "bsky",
        "facebook",
        "facebookmail",
        "flickr",
        "goodreads",
        "instagram",
        "linkedin",
        "mastodon",
        "meetup",
        "nextdoor",
        "pinterest",
        "quora",
        "reddit",
        "redditmail",
        "researchgate",
        "researchgatemail",
        "snapchat",
        "soundcloud",
        "strava",
        "threads",
        "tiktok",
        "tumblr",
        "twitch",
        "twitter",
        "vk",
        "x",
        "xing",
        "youtube",
    ]
)
_PUBLISHING_PLATFORM = re.compile(
    r"substack|beehiiv|buttondown|ghost\.io|tinyletter|steadyhq|medium\.com|/unsubscribe/\?uuid="
)
# Mailing services give each recipient a return path, to learn whose mail bounced.
_TRACKED_RETURN = re.compile(r"<?(?!srs\d|prvs=|btv1=)(?:.*bounce|[^@]*\d[^@]{24,}@)(?<!caf_=)")
_MAILING_HOST = re.compile(
    r"(?:e|em|eml|email|emails|mailing|mailer|news|newsletters?|info|mkt|marketing|notif\w+)\d*\.[^.]+\."
)


@dataclass(frozen=True, slots=True)
class Origin:
    roles: set[Role]
    label: Label | None
    bulk: bool
    machine: bool  # sent by a program, whoever wrote it
    organisation: bool  # the sender is no individual, though one may have written
    individual: bool  # the address spells the sender's name
    discussion: bool
    tracker: bool
    network: bool
    platform: bool  # for newsletters
    reply: bool
    auto_reply: bool
    bounce: bool
    meeting: bool


def origin_of(mail: Mail) -> Origin:
    envelope, headers = mail.envelope, dict(mail.headers)
    fields = headers.keys()

    def value(name: str) -> str:
        return headers[name][:_LONGEST].lower() if name in headers else ""

    local, _, domain = envelope.sender[:_LONGEST].rpartition("@")
    name = fold(envelope.sender_name[:_LONGEST])
    individual = _spells(local, name)
    roles = set() if individual else roles_in(f"{local.partition('+')[0]} {name}")
    if roles_in_domain := roles_in(domain) & {Role.INSTITUTION, Role.SELLER}:
        roles |= roles_in_domain - ({Role.SELLER} if individual else set())
    label = label_of(envelope.subject[:_LONGEST])
    reply = label is Label.REPLY or bool(envelope.references)
    bulk = (
        bool(envelope.list_id)
        or value("precedence") in ("bulk", "list")
        or not fields.isdisjoint(_CAMPAIGN_FIELDS)
    )
    tracker = not fields.isdisjoint(_TRACKER_FIELDS)
    network = not fields.isdisjoint(_NETWORK_FIELDS) or not _NETWORKS.isdisjoint(domain.split(".")[-2:-1])
    postable = "mailto:" in value("list-post") or not fields.isdisjoint(_LIST_SERVER_FIELDS)
    return Origin(
        roles=roles,
        label=label,
        bulk=bulk,
        machine=bulk
        or tracker
        or Role.ROBOT in roles
        or value("auto-submitted").startswith("auto")
        or not fields.isdisjoint(_MAILING_SERVICE_FIELDS)
        or bool(_TRACKED_RETURN.match(value("return-path"))),
        organisation=not individual
        and bool(
            roles - {Role.INSTITUTION} or network or _MAILING_HOST.match(domain) or _is_brand(name, domain)
        ),
        individual=individual,
        discussion=not tracker
        and Role.ROBOT not in roles
        and (
            postable
            or (bulk and bool(envelope.references) and not roles)
            or bool(envelope.list_id and individual and envelope.subject.startswith("["))
        ),
        tracker=tracker,
        network=network,
        platform=not fields.isdisjoint(_PUBLISHING_FIELDS)
        or bool(_PUBLISHING_PLATFORM.search(f"{domain} {envelope.list_id} {value('list-unsubscribe')}")),
        reply=reply,
        auto_reply=value("auto-submitted").startswith("auto-replied"),
        bounce="x-failed-recipients" in headers or "message/delivery-status" in mail.content_types,
        meeting="calendarmessage" in value("content-class")
        or not {"text/calendar", "application/ics"}.isdisjoint(mail.content_types),
    )


def _spells(local: str, name: str) -> bool:
    """As ann.lee@, alee@ and ann@ spell Ann Lee, and as no role does."""
    words = name.split()
    if not 2 <= len(words) <= 4:
        return False
    first, last = words[0], words[-1]
    spellings = (first, last, first + last, last + first, first[0] + last, first + last[0], last[0] + first)
    return fold(local).replace(" ", "").rstrip("0") in spellings and not roles_in(local)


def _is_brand(name: str, domain: str) -> bool:
    brand = name.replace(" ", "")
    return len(brand) > 2 and brand in domain.replace("-", "").split(".")
