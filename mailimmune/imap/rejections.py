"""Remember a rejected password, so that cron or a restart loop cannot lock the account with it."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mailimmune.config.paths import rejection_path, write_private
from mailimmune.config.schema import Config
from mailimmune.durations import HOUR
from mailimmune.errors import SignInError

_TRIES = 2  # one rejection may be the server's slip
_REST = 6 * HOUR


@contextmanager
def limited_tries(config: Config, secret: str) -> Iterator[None]:
    path = rejection_path(config.name)
    tries = 0
    with suppress(FileNotFoundError, ValueError, KeyError):
        last = json.loads(path.read_text())
        if last["digest"] == _digest(config, secret):
            tries = last["tries"]
            if tries >= _TRIES and time.time() < last["time"] + _REST:
                raise SignInError(f"{last['problem']} It was not tried again.", last["remedy"])
    try:
        yield
    except SignInError as error:
        record = {"digest": _digest(config, secret), "tries": tries + 1, "time": time.time()}
        write_private(path, json.dumps({**record, "problem": error.problem, "remedy": error.remedy}))
        raise
    path.unlink(missing_ok=True)


def _digest(config: Config, secret: str) -> str:
    """Short and slow: enough to see that the secret changed, too little to recover it."""
    return hashlib.pbkdf2_hmac(
        "sha256", secret.encode(), config.imap.account_key.encode(), 100_000, dklen=2
    ).hex()
