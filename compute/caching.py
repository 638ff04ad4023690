"""Keeps compiled code on disk where that is possible, and compiles anew what is damaged there."""

from contextlib import suppress
from typing import Any


def kept_on_disk(dispatcher: Any) -> Any:
    """In place of ``cache=True``, which raises on a damaged file or a full or read-only disk."""
    try:
        dispatcher.enable_caching()
    except (RuntimeError, AttributeError):  # The second is the CUDA simulator's.
        return dispatcher
    cache = dispatcher._cache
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
