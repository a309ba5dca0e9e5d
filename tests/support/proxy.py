"""A loopback proxy that cuts, stalls, delays or rewrites IMAP, line by line."""

import socket
import threading
import time
from contextlib import suppress
from queue import SimpleQueue


class CutError(Exception):
    """Raised by a hook to drop the connection."""


def refuse(word, reply, when=lambda line: True):
    """An `on_command` hook."""

    def on_command(line, answer):
        return answer(line.split()[0] + b" " + reply + b"\r\n") if word in line and when(line) else line

    return on_command


def refuse_messages(proxy, word, reply, uids, folder="INBOX"):
    """An `on_command` hook that refuses every UID command with `word` that takes in one of `uids`."""

    def is_hit(line):
        opened = [each for each in proxy.commands if b" EXAMINE " in each or b" SELECT " in each]
        runs = [[int(end) for end in run.split(b":")] for run in line.split()[3].split(b",")]
        return folder.encode() in opened[-1] and any(run[0] <= uid <= run[-1] for run in runs for uid in uids)

    return refuse(word, reply, is_hit)


class Proxy:
    """`on_command(line, answer)` and `on_reply(line)` return what to pass on. `answer` replies at once."""

    def __init__(self, upstream_port, delay=0.0):
        self.on_command = lambda line, answer: line
        self.on_reply = lambda line: line
        self.delay = delay
        self.commands = []
        self.connections = 0
        self.round_trips = 0
        self.bytes_down = 0
        self._upstream_port = upstream_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._sockets = set()
        self._stalled = set()
        self._client_spoke_last = False
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        for each in list(self._sockets):
            self._drop(each)

    def stall(self):
        """Open connections go silent without closing, as after a change of network."""
        self._stalled |= self._sockets

    def close(self):
        self._drop(self._listener)
        self._listener.close()
        self.cut()

    def sent(self, word):
        return [line for line in self.commands if word in line]

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection(("127.0.0.1", self._upstream_port))
                self.connections += 1
                self._sockets |= {client, server}
                for source, target, upward in ((client, server, True), (server, client, False)):
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    queue = SimpleQueue()
                    threading.Thread(target=self._read, args=(source, queue, upward), daemon=True).start()
                    threading.Thread(
                        target=self._write, args=(source, target, queue, upward), daemon=True
                    ).start()

    def _read(self, source, queue, upward):
        with suppress(OSError, CutError), source.makefile("rb") as lines:
            for line in lines:
                if upward:
                    self.commands.append(line)
                    line = self.on_command(line, source.sendall)
                else:
                    self.bytes_down += len(line)
                    line = self.on_reply(line)
                if line and source not in self._stalled:
                    queue.put((time.monotonic() + self.delay / 2, line))
        queue.put((0, None))

    def _write(self, source, target, queue, upward):
        with suppress(OSError):
            while (entry := queue.get())[1] is not None:
                if (wait := entry[0] - time.monotonic()) > 0:
                    time.sleep(wait)
                self.round_trips += upward and not self._client_spoke_last
                self._client_spoke_last = upward
                target.sendall(entry[1])
        self._drop(source)
        self._drop(target)
        target.close()

    def _drop(self, connection):
        self._sockets.discard(connection)
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
