"""imapfilter piping each new message to bogofilter."""

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmarks.accuracy.programs import Bogofilter
from benchmarks.daemon.rig import Sample
from tests.support.scene import Scene, eventually

# It looks again before it idles, so that it misses no mail, and moves each pass's spam in one command.
_SCRIPT = """
options.starttls = false
account = IMAP {{ server = '127.0.0.1', port = {port}, username = '{login}', password = 'secret' }}
local _, _, _, next_uid = account.INBOX:check_status()
io.open('{ready}', 'w'):close()
while true do
  local first, spam = next_uid, Set {{}}
  for _, message in ipairs(account.INBOX:send_query('UID ' .. first .. ':*')) do
    local mailbox, uid = table.unpack(message)
    if uid >= first then
      next_uid = math.max(next_uid, uid + 1)
      if pipe_to('{bogofilter}', mailbox[uid]:fetch_message()) == 0 then table.insert(spam, message) end
    end
  end
  spam:move_messages(account.Later)
  if next_uid == first then account.INBOX:enter_idle() end
end
"""


def trained_bogofilter(history: Sequence[Sample]) -> Bogofilter:
    bogofilter = Bogofilter()
    for sample in history:
        bogofilter.train(sample.raw, sample.folder)
    return bogofilter


@contextmanager
def imapfilter(scene: Scene, bogofilter: Bogofilter) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as home:
        script, ready = Path(home, "config.lua"), Path(home, "ready")
        port = scene.settings["imap"]["port"]
        script.write_text(
            _SCRIPT.format(port=port, login=scene.login, ready=ready, bogofilter=" ".join(bogofilter.command))
        )
        script.chmod(0o600)
        environment = {"IMAPFILTER_HOME": home, "HOME": home, "PATH": "/usr/bin:/bin"}
        with subprocess.Popen(
            ["imapfilter", "-c", script], env=environment, stdout=subprocess.DEVNULL
        ) as process:
            try:
                eventually(ready.exists)
                yield
            finally:
                process.kill()
