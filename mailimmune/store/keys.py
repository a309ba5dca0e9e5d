"""Addresses and Message-IDs that only need to be recognised are kept as hashes."""

from hashlib import blake2b


def key_of(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)
