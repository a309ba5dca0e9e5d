"""Hand back the memory that a round of work has used."""

import ctypes
import gc

from mailimmune.store.database import Store

# glibc keeps freed pages for itself unless it is asked; other C libraries have no such call.
_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None)


def release_memory(store: Store) -> None:
    store.release_memory()
    gc.collect()
    if _TRIM:
        _TRIM(0)
