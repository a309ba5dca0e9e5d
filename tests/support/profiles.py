"""What each big provider is documented or reported to do, imitated by a proxy in front of Dovecot."""

import re
import zlib
from typing import ClassVar

from imapclient import imap_utf7

from tests.support.user import message_id

_COMMAND = re.compile(rb"(\S+) (?:UID )?([A-Z]+)\b ?(.*)\r\n", re.DOTALL)
_NAMED_REPLY = re.compile(rb'(\* (?:LIST \(.*?\) "/"|STATUS) )("[^"]*"|\S+)(.*)', re.DOTALL)


class Profile:
    """Subclasses change `command` and `reply`, which see Dovecot's folder names."""

    capabilities = "IMAP4rev1 LITERAL+ NAMESPACE UIDPLUS IDLE MOVE"
    names: ClassVar = {}  # Dovecot's name for a folder, and the provider's
    attributes: ClassVar = {}  # by Dovecot's name; other folders lose their special use
    folders = ()  # besides the usual ones
    story: ClassVar = {}  # arguments for `live_through`

    def __init__(self, scene):
        self.scene = scene
        self.selected = None
        self.breaches = []  # commands that the provider would have mishandled
        scene.user.create(*self.folders)
        self.proxy = scene.behind_proxy()
        self.proxy.on_command, self.proxy.on_reply = self._on_command, self._on_reply

    def command(self, verb, arguments):
        """Returns the words of a refusal, or other arguments to pass on, or None."""

    def reply(self, line):
        return line

    def _on_command(self, line, answer):
        if not (parts := _COMMAND.fullmatch(line)):
            return line
        tag, verb, arguments = parts.groups()
        for ours, theirs in self.names.items():
            arguments = arguments.replace(_quoted(theirs), _quoted(ours))
        if verb in (b"SELECT", b"EXAMINE", b"LOGIN", b"AUTHENTICATE"):
            self.selected = arguments
        if verb == b"STATUS" and arguments.startswith(self.selected + b" "):
            self.breaches.append(line)
        if verb in (b"MOVE", b"IDLE") and verb.decode() not in self.capabilities:
            self.breaches.append(line)
        changed = self.command(verb, arguments)
        if changed and changed.startswith((b"NO ", b"BAD ")):
            return answer(b"%s %s\r\n" % (tag, changed))
        return line[: parts.start(3)] + (changed or arguments) + b"\r\n"

    def _on_reply(self, line):
        line = re.sub(rb"(?<=CAPABILITY )IMAP4[^]\r]*", self.capabilities.encode(), line)
        if parts := _NAMED_REPLY.fullmatch(line):
            start, name, rest = parts.groups()
            name = imap_utf7.decode(name.strip(b'"'))
            start = re.sub(rb" ?\\(Junk|Trash|Sent|Archive)", b"", start)
            if name in self.attributes:
                start = start.replace(b"(", b"(%s " % self.attributes[name].encode())
            line = start + _quoted(self.names.get(name, name)) + rest
        return self.reply(line)


def _quoted(name):
    return b'"%s"' % imap_utf7.encode(name)


class Gmail(Profile):
    """Labels, All Mail, message ids, one HIGHESTMODSEQ for all folders, and keywords with brackets."""

    capabilities = f"{Profile.capabilities} CONDSTORE ESEARCH LIST-EXTENDED LIST-STATUS X-GM-EXT-1"
    names: ClassVar = {
        "All Mail": "[Gmail]/All Mail",
        "Sent": "[Gmail]/Sent Mail",
        "Junk": "[Gmail]/Spam",
        "Trash": "[Gmail]/Trash",
    }
    attributes: ClassVar = {"All Mail": "\\All", "Sent": "\\Sent", "Junk": "\\Junk", "Trash": "\\Trash"}
    folders = ("All Mail",)
    story: ClassVar = {"views": folders}
    modseq = 1_000_000
    _header = b""

    def command(self, verb, arguments):
        self.modseq += verb in (b"LOGIN", b"MOVE", b"IDLE")
        return re.sub(rb"MODSEQ \d+", b"MODSEQ 1", arguments.replace(b" X-GM-MSGID", b""))

    def reply(self, line):
        if b"HEADER.FIELDS" in line or self._header:
            self._header += line
            if line != b")\r\n":
                return None
            whole, self._header = self._header, b""
            return whole[:-3] + b" X-GM-MSGID %d)\r\n" % (2**63 + zlib.crc32(message_id(whole).encode()))
        if line.startswith(b"* "):
            line = re.sub(rb"HIGHESTMODSEQ \d+", b"HIGHESTMODSEQ %d" % self.modseq, line)
            line = line.replace(b"FLAGS (", b"FLAGS (OIB-Seen-[Gmail]/All Mail [draft ")
        return line


class Microsoft365(Profile):
    """Tokens only, one failed sign-in, "Inbox", German names, calendars, and an unquoted name with tabs."""

    capabilities = f"{Profile.capabilities} AUTH=XOAUTH2 LOGINDISABLED ID"
    names: ClassVar = {
        "INBOX": "Inbox",
        "Sent": "Gesendete Elemente",
        "Trash": "Gelöschte Elemente",
        "Junk": "Junk-E-Mail",
        "Archive": "Archiv",
    }
    attributes: ClassVar = {"Sent": "\\Sent", "Junk": "\\Junk", "Trash": "\\Trash"}
    folders = ("Kalender", "Kontakte", "Aufgaben", "Journal", "Da_Oggetto")

    def __init__(self, scene):
        super().__init__(scene)
        del scene.settings["imap"]["password_file"]
        scene.configure(imap={"token_command": "echo secret"})

    def command(self, verb, arguments):
        if verb == b"AUTHENTICATE" and self.proxy.connections == 2:
            return b"NO AUTHENTICATE failed."
        return arguments.replace(b"Da\tOggetto", b"Da_Oggetto")

    def reply(self, line):
        return line.replace(b'"Da_Oggetto"', b"Da\tOggetto")


class Yahoo(Profile):
    """Its own names, and every fifth FETCH refused."""

    capabilities = f"{Profile.capabilities} ID"
    names: ClassVar = {"INBOX": "Inbox", "Junk": "Bulk"}
    attributes: ClassVar = {"Sent": "\\Sent", "Junk": "\\Junk", "Trash": "\\Trash", "Archive": "\\Archive"}

    def command(self, verb, arguments):
        if verb == b"FETCH" and len(self.proxy.sent(b" FETCH ")) % 5 == 0:
            return b"NO [UNAVAILABLE] UID FETCH Server error - Please try again later"
        return None


class ICloud(Profile):
    """No MOVE, no special use, Apple's names, nothing for RFC822, and few capabilities before signing in."""

    capabilities = "IMAP4rev1 NAMESPACE UIDPLUS IDLE CONDSTORE ESEARCH"
    names: ClassVar = {"Sent": "Sent Messages", "Trash": "Deleted Messages"}

    def command(self, verb, arguments):
        if verb == b"FETCH" and b"RFC822" in arguments:
            self.breaches.append(arguments)
        self.signed_in_on = self.proxy.connections if verb == b"LOGIN" else self.signed_in_on

    signed_in_on = 0

    def reply(self, line):
        if self.signed_in_on != self.proxy.connections:
            return line.replace(self.capabilities.encode(), b"IMAP4rev1 AUTH=PLAIN")
        return line


class NetEase(Profile):
    """ID before any folder, no UIDNEXT, no IDLE, no MOVE, and Chinese names with no special use."""

    capabilities = "IMAP4rev1 ID UIDPLUS"
    names: ClassVar = {"Sent": "已发送", "Trash": "已删除", "Junk": "垃圾邮件"}
    introduced_on = 0

    def command(self, verb, arguments):
        if verb == b"ID":
            self.introduced_on = self.proxy.connections
        if verb in (b"SELECT", b"EXAMINE") and self.introduced_on != self.proxy.connections:
            return b"NO SELECT Unsafe Login. Please contact kefu@188.com for help"
        return None

    def reply(self, line):
        return None if line.startswith(b"* OK [UIDNEXT") else re.sub(rb" ?UIDNEXT \d+", b"", line)


class ProtonBridge(Profile):
    """Folders only under Folders/ and Labels/, and an All Mail that nothing can be moved to."""

    names: ClassVar = {"Junk": "Spam"}
    attributes: ClassVar = {**Gmail.attributes, "Archive": "\\Archive"}
    folders = ("All Mail", "Labels/Starred")
    story: ClassVar = {"later": "Folders/Later", "topic": "Folders/Receipts", "views": folders}

    def command(self, verb, arguments):
        if verb == b"CREATE" and not arguments.startswith((b'"Folders/', b'"Labels/')):
            return b"NO invalid mailbox name"
        if verb == b"MOVE" and re.search(rb'"(Labels/.*|All Mail|Sent)"', arguments):
            self.breaches.append(arguments)
        return None


PROFILES = (Gmail, Microsoft365, Yahoo, ICloud, NetEase, ProtonBridge)
