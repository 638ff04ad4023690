"""Keeps compiled code on disk where that is possible, and compiles anew what is damaged there."""

import pickle
import zlib
from contextlib import suppress
from typing import Any


def kept_on_disk(dispatcher: Any) -> Any:
    """In place of ``cache=True``, which raises on a short file or a full or read-only disk, and
    runs whatever machine code a file holds."""
    try:
        dispatcher.enable_caching()
    except (RuntimeError, AttributeError):  # The second is the CUDA simulator's.
        return dispatcher
    cache = dispatcher._cache
    _verify_entries(cache._cache_file)
    load, save = cache.load_overload, cache.save_overload

    def load_unless_damaged(*key: Any) -> Any:
        try:
            return load(*key)
        except Exception:  # Unpickling fails in many ways.
            with suppress(OSError):
                cache.flush()
            return None

    def save_if_possible(*entry: Any) -> None:
        with suppress(OSError):
            save(*entry)

    cache.load_overload, cache.save_overload = load_unless_damaged, save_if_possible
    return dispatcher


def _verify_entries(files: Any) -> None:
    """Each entry gets zlib's checksum, and its own key: two processes may take one file name."""
    load, save = files.load, files.save

    def load_verified(key: Any) -> Any:
        if (packed := load(key)) is None:
            return None
        stored_key, code = pickle.loads(zlib.decompress(packed))
        return code if stored_key == key else None

    files.load = load_verified
    files.save = lambda key, code: save(key, zlib.compress(files._dump((key, code)), level=1))
