"""Hand back the memory that a round of work has used."""

import ctypes
import re
import sys

# glibc keeps freed pages for itself unless it is asked; other C libraries have no such call.
_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None)


def release_memory() -> None:
    # chardet caches 24 MB of tables for good. Few messages need them, and they load in a tenth of a second.
    # It has no public call to free them, hence the upper bound on its version.
    if tables := sys.modules.get("chardet.models"):
        for loader in vars(tables).values():
            if hasattr(loader, "cache_clear"):
                loader.cache_clear()
    re.purge()  # `email` compiles a pattern for every multipart boundary
    if _TRIM:
        _TRIM(0)
