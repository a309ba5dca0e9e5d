"""A throwaway Dovecot on loopback. It needs no root and touches nothing outside its own folder."""

import grp
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from importlib.resources import files
from pathlib import Path
from typing import Self

from jinja2 import Template

from mailimmune.errors import MailimmuneError

_START_SECONDS = 20
_START_ATTEMPTS = 3  # another process may take a port between our choosing it and Dovecot binding it


def find_dovecot() -> Path | None:
    found = shutil.which("dovecot", path=f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/usr/local/sbin")
    return Path(found) if found else None


class Dovecot:
    """Runs while its `with` block does.

    `capabilities` replaces what the server advertises, `prefix` is a namespace such as "INBOX.",
    and `extra` is appended to the config. `port` is plain, with STARTTLS when `tls` is on.
    """

    host = "127.0.0.1"

    def __init__(
        self,
        capabilities: str | None = None,
        prefix: str = "",
        special_use: bool = True,
        tls: bool = True,
        extra: str = "",
    ) -> None:
        program = find_dovecot()
        if program is None:
            raise MailimmuneError("Dovecot is not installed.", "Run `sudo apt install dovecot-imapd`.")
        self._program = program
        self._tls = tls
        self._options = {
            "capabilities": capabilities,
            "prefix": prefix,
            "special_use": special_use,
            "extra": extra,
        }
        self._is_root = os.geteuid() == 0
        self._owner = pwd.getpwnam("dovecot") if self._is_root else pwd.getpwuid(os.geteuid())
        self.port = self.tls_port = 0

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            # Not under TMPDIR: socket paths must be short, and Dovecot's own users must reach them.
            self.home = Path(tempfile.mkdtemp(prefix="dovecot-", dir="/tmp"))
            cleanup.callback(shutil.rmtree, self.home, ignore_errors=True)
            self.home.chmod(0o755 if self._is_root else 0o700)
            self._make_folder(self.home / "mail")
            self._make_folder(self.home / "users")
            if self._tls:
                self._make_certificates()
            cleanup.callback(_stop, self._start())
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def ca_file(self) -> Path:
        return self.home / "ca.pem"

    def add_user(self, name: str, password: str) -> None:
        """The user can sign in at once."""
        entry = self.home / "users" / name.lower()
        entry.write_text(f"{name.lower()}:{{PLAIN.HEX}}{password.encode().hex()}\n")
        self._hand_over(entry)
        maildir = self.maildir(name)
        for folder in (maildir.parent, maildir, maildir / "cur", maildir / "new", maildir / "tmp"):
            self._make_folder(folder)

    def maildir(self, user: str) -> Path:
        return self.home / "mail" / user.lower() / "Maildir"

    def doveadm(self, *arguments: str) -> str:
        program = shutil.which("doveadm") or self._program.parent.parent / "bin/doveadm"
        command = [str(program), "-c", str(self.home / "dovecot.conf"), *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def _make_folder(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._hand_over(folder)

    def _hand_over(self, path: Path) -> None:
        if self._is_root:
            os.chown(path, self._owner.pw_uid, self._owner.pw_gid)

    def _make_certificates(self) -> None:
        import trustme

        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca_file)
        leaf = authority.issue_cert("localhost", self.host)
        leaf.cert_chain_pems[0].write_to_path(self.home / "server.pem")
        leaf.private_key_pem.write_to_path(self.home / "server.key")

    def _start(self) -> subprocess.Popen[bytes]:
        output = self.home / "start.log"
        for _ in range(_START_ATTEMPTS):
            self._choose_ports()
            (self.home / "dovecot.conf").write_text(self._config())
            with output.open("wb") as log:
                command = [str(self._program), "-F", "-c", str(self.home / "dovecot.conf")]
                process = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
                )
            if self._comes_up(process):
                return process
            _stop(process)
        raise MailimmuneError(
            f"Dovecot did not start: {output.read_text().strip()}", "Version 2.3 or 2.4 is needed, with IMAP."
        )

    def _choose_ports(self) -> None:
        with socket.create_server((self.host, 0)) as plain, socket.create_server((self.host, 0)) as secure:
            self.port = plain.getsockname()[1]
            self.tls_port = secure.getsockname()[1] if self._tls else 0

    def _config(self) -> str:
        version = subprocess.run([self._program, "--version"], capture_output=True, text=True).stdout
        source = (files("mailimmune.demo") / "templates/dovecot.conf").read_text()
        template: Template = Template(source, trim_blocks=True, keep_trailing_newline=True)
        return template.render(
            self._options,
            modern=not version.startswith("2.3"),
            home=self.home,
            port=self.port,
            tls_port=self.tls_port,
            login_user="dovenull" if self._is_root else self._owner.pw_name,
            user=self._owner.pw_name,
            group=grp.getgrgid(self._owner.pw_gid).gr_name,
        )

    def _comes_up(self, process: subprocess.Popen[bytes]) -> bool:
        """Dovecot writes its pid file once its ports are bound."""
        deadline = time.monotonic() + _START_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            if (self.home / "run/master.pid").exists():
                return True
            time.sleep(0.01)
        return False


def _stop(process: subprocess.Popen[bytes]) -> None:
    """An orderly stop waits for its helpers for many seconds, and there is nothing here to save."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
