"""What the big providers need, by the domain of an address. Nothing is looked up on the network."""

from dataclasses import dataclass
from fnmatch import fnmatchcase


@dataclass(frozen=True)
class Provider:
    name: str
    domains: str  # patterns, separated by spaces
    host: str
    advice: str
    port: int = 993
    security: str = "tls"
    oauth: str | None = None
    takes_password: bool = True
    later: str = "Later"


_APP_PASSWORD = "Use an app password, which you make in the account's security settings."
_ENABLE_IMAP = "Turn IMAP on in the webmail settings first."
_AUTHORIZATION_CODE = "Turn IMAP on in the webmail settings, and use the authorization code as the password."
_ZOHO_REGIONS = ("com", "eu", "in", "com.au")
_ZOHO = (
    f"{_ENABLE_IMAP} The host ends as your webmail's address does (zoho.com, .eu, .in or .com.au), "
    "and starts with imappro, not imap, for your own domain."
)

PROVIDERS = (
    Provider(
        "Gmail",
        "gmail.com googlemail.com",
        "imap.gmail.com",
        "Use an app password (it needs 2-Step Verification), or OAuth with --client-id.",
        oauth="google",
    ),
    Provider(
        "Microsoft",
        "outlook.com outlook.de outlook.fr hotmail.com hotmail.co.uk hotmail.de hotmail.fr hotmail.it "
        "live.com live.co.uk msn.com *.onmicrosoft.com",
        "outlook.office365.com",
        "It accepts only OAuth: register an app in Microsoft Entra, and turn IMAP on for the mailbox.",
        oauth="microsoft",
        takes_password=False,
    ),
    Provider(
        "Yahoo",
        "yahoo.com yahoo.de yahoo.fr yahoo.co.uk ymail.com rocketmail.com",
        "imap.mail.yahoo.com",
        _APP_PASSWORD,
    ),
    Provider("AOL", "aol.com aim.com", "imap.aol.com", _APP_PASSWORD),
    Provider("iCloud", "icloud.com me.com mac.com", "imap.mail.me.com", _APP_PASSWORD),
    Provider("Fastmail", "fastmail.com fastmail.fm", "imap.fastmail.com", _APP_PASSWORD),
    Provider(
        "Proton",
        "proton.me protonmail.com protonmail.ch pm.me",
        "127.0.0.1",
        "Run Proton Bridge, use the password that it shows, and give its exported certificate as --ca-file.",
        port=1143,
        security="starttls",
        later="Folders/Later",
    ),
    Provider("GMX", "gmx.net gmx.de gmx.at gmx.ch", "imap.gmx.net", _ENABLE_IMAP),
    Provider("GMX.com", "gmx.com", "imap.gmx.com", _ENABLE_IMAP),
    Provider("WEB.DE", "web.de", "imap.web.de", _ENABLE_IMAP),
    Provider("mailbox.org", "mailbox.org", "imap.mailbox.org", _APP_PASSWORD),
    Provider("Posteo", "posteo.de posteo.net", "posteo.de", _APP_PASSWORD),
    *(
        Provider("Zoho", f"zoho.{region} zohomail.{region}", f"imap.zoho.{region}", _ZOHO)
        for region in _ZOHO_REGIONS
    ),
    *(Provider("Zoho", "", f"imappro.zoho.{region}", _ZOHO) for region in _ZOHO_REGIONS),
    Provider("Yandex", "yandex.com yandex.ru ya.ru", "imap.yandex.com", _APP_PASSWORD),
    Provider("NetEase 163", "163.com", "imap.163.com", _AUTHORIZATION_CODE),
    Provider("NetEase 126", "126.com", "imap.126.com", _AUTHORIZATION_CODE),
    Provider("QQ", "qq.com", "imap.qq.com", _AUTHORIZATION_CODE),
)


def provider_for_address(address: str) -> Provider | None:
    domain = address.rpartition("@")[2].lower()
    for provider in PROVIDERS:
        if any(fnmatchcase(domain, pattern) for pattern in provider.domains.split()):
            return provider
    return None


def provider_for_host(host: str) -> Provider | None:
    """For a company's own domain at a big provider. A local bridge cannot be told by its host."""
    return next((each for each in PROVIDERS if each.host == host.lower() != "127.0.0.1"), None)
