"""Cyrus and Courier on loopback, from Debian's packages. Installing either would remove Dovecot."""

import base64
import os
import pwd
import re
import shutil
import signal
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.support.scene import eventually

DOWNLOADS = Path(sys.prefix, "debs")


def unpack(package, root):
    """The package, with those of its family and its libraries that this system lacks."""
    downloads = DOWNLOADS / package
    if not downloads.exists():
        plan = subprocess.check_output(
            ["apt-get", "-s", "install", "--no-install-recommends", package], text=True
        )
        needed = re.findall(r"(?m)^Inst ((?:cyrus|courier|gamin|lib)\S*) \(", plan)
        DOWNLOADS.mkdir(exist_ok=True)
        draft = tempfile.mkdtemp(dir=DOWNLOADS)
        subprocess.run(["apt-get", "-qq", "download", package, *needed], cwd=draft, check=True)
        Path(draft).rename(downloads)
    for archive in downloads.glob("*.deb"):
        subprocess.run(["dpkg", "-x", archive, root], check=True)
    return ":".join({str(library.parent) for library in root.rglob("lib*.so*")})


class Unpacked:
    """Takes any name and password, and never runs as root."""

    package = prefix = ""

    def __enter__(self):
        with ExitStack() as self.cleanup:
            self.home = Path(tempfile.mkdtemp(prefix="imap-", dir="/tmp"))
            self.cleanup.callback(shutil.rmtree, self.home, ignore_errors=True)
            self.root = self.home / "root"
            self.environment = {"LD_LIBRARY_PATH": unpack(self.package, self.root), "HOME": str(self.home)}
            self.owner = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
            os.chown(self.home, self.owner.pw_uid, -1)
            self.start()
            self.cleanup = self.cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self.cleanup.close()

    def add_user(self, name, password):
        pass

    def run(self, *command, stdio=subprocess.DEVNULL, **environment):
        identity = {"user": self.owner.pw_uid, "group": self.owner.pw_gid} if os.geteuid() == 0 else {}
        process = subprocess.Popen(
            command,
            stdin=stdio,
            stdout=stdio,
            cwd=self.home,
            env=self.environment | environment,
            process_group=0,
            **identity,
        )
        self.cleanup.callback(stop, process)
        return process


def stop(process):
    if process.poll() is None:
        with suppress(ProcessLookupError):  # it may end by itself just now
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Cyrus(Unpacked):
    package = "cyrus-imapd"

    def start(self):
        with socket.create_server(("127.0.0.1", 0)) as unused:
            self.port = unused.getsockname()[1]
        home, programs = self.home, self.root / "usr/lib/cyrus/bin"
        self.run("mkdir", "-p", "state/db", "state/socket", "mail", "sieve").wait()
        (home / "imapd.conf").write_text(
            f"configdirectory: {home}/state\ndefaultpartition: default\npartition-default: {home}/mail\n"
            f"sievedir: {home}/sieve\ncyrus_user: {self.owner.pw_name}\n"
            "sasl_pwcheck_method: alwaystrue\nsasl_mech_list: PLAIN\nallowplaintext: yes\nimapidlepoll: 1\n"
            "autocreate_quota: 0\nautocreate_inbox_folders: Sent|Trash|Junk|Archive\n"
        )
        (home / "cyrus.conf").write_text(
            f'START {{\n recover cmd="{programs}/ctl_cyrusdb -C {home}/imapd.conf -r"\n}}\n'
            f'SERVICES {{\n imap cmd="{programs}/imapd -C {home}/imapd.conf"'
            f' listen="127.0.0.1:{self.port}"\n}}\n'
        )
        self.run(
            programs / "master", "-C", home / "imapd.conf", "-M", home / "cyrus.conf", "-p", home / "pid"
        )
        eventually(self.listens)

    def listens(self):
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", self.port)) as probe:
            return probe.recv(100)


class Courier(Unpacked):
    """Its sign-in program needs a system-wide socket, so that step is ours; the rest is its own imapd."""

    package, prefix = "courier-imap", "INBOX."

    def start(self):
        settings = (self.root / "etc/courier/imapd").read_text()
        self.capabilities = re.search(r'(?m)^IMAP_CAPABILITY="(.*)"', settings)[1]
        self.environment |= {"IMAP_CAPABILITY": self.capabilities, "GAM_CLIENT_ID": self.home.name}
        self.environment |= {"TCPREMOTEIP": "127.0.0.1", "TCPREMOTEPORT": "0", "PROTOCOL": "IMAP"}
        if watcher := next(self.root.rglob("gam_server"), None):
            self.run(watcher, "--notimeout", self.home.name)
        listener = socketserver.ThreadingTCPServer(("127.0.0.1", 0), lambda client, *_: self.serve(client))
        listener.daemon_threads = True
        self.port = listener.server_address[1]
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        self.cleanup.callback(listener.server_close)
        self.cleanup.callback(listener.shutdown)

    def add_user(self, name, password):
        maker = self.root / "usr/bin/maildirmake.courier"
        self.run(maker, name).wait()
        for folder in ("Sent", "Trash"):
            self.run(maker, "-f", folder, name).wait()

    def serve(self, client):
        client.sendall(b"* OK Ready\r\n")
        with client.makefile("rb", buffering=0) as lines:
            tag, command, *arguments = lines.readline().split()
            while command.upper() == b"CAPABILITY":
                client.sendall(
                    b"* CAPABILITY %s AUTH=PLAIN\r\n%s OK Done\r\n" % (self.capabilities.encode(), tag)
                )
                tag, command, *arguments = lines.readline().split()
            if command.upper() == b"AUTHENTICATE":
                client.sendall(b"+ \r\n")
                arguments = base64.b64decode(lines.readline()).split(b"\0")[1:]
        user = arguments[0].decode()
        self.run(
            self.root / "usr/bin/imapd", user, stdio=client, IMAPLOGINTAG=tag.decode(), AUTHENTICATED=user
        ).wait()
