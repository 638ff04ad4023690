"""Recent results of slow work, shared between visitors. They are made by jobs alone."""

import threading
from collections.abc import Callable, Hashable, Iterator
from functools import update_wrapper
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache

from ecoleeway.compute.runtime.progress import Progress, latest_report, uncounted
from ecoleeway.compute.runtime.sharing.lanes import current_lane

_SECONDS_BETWEEN_REPORTS = 0.1
_MISSING = object()


def key_of(*arguments: Any) -> tuple[Any, ...]:
    """A result depends on every argument but the progress."""
    given = (one for one in arguments if not isinstance(one, Progress))
    return tuple(one.tobytes() if isinstance(one, np.ndarray) else one for one in given)


def remembered(most: int, share: Callable[[Any], float] = lambda _: 0) -> Any:
    """A decorator that keeps `most` results in its `cache`, or fewer that take a large `share`."""
    return lambda make: _Remembered(
        make, _SharedCache(most, lambda one: min(max(most * share(one), 1), most))
    )


class _SharedCache(LRUCache[Hashable, Any]):
    """Any thread may use it, and go through it while another changes it."""

    def __init__(self, most: int, size_of: Callable[[Any], float]) -> None:
        super().__init__(most, size_of)
        self.lock = threading.RLock()

    def __getitem__(self, key: Hashable) -> Any:
        with self.lock:
            return super().__getitem__(key)

    def __setitem__(self, key: Hashable, result: Any) -> None:
        with self.lock:
            super().__setitem__(key, result)

    def __delitem__(self, key: Hashable) -> None:
        with self.lock:
            super().__delitem__(key)

    def __iter__(self) -> Iterator[Hashable]:
        with self.lock:
            return iter(list(super().__iter__()))

    def get(self, key: Hashable, default: Any = None) -> Any:
        with self.lock:
            return super().get(key, default)


class _Making(NamedTuple):
    progress: Progress | None
    ended: threading.Event


class _Remembered:
    """A job that asks for what another visitor's is making waits for that, and shows its progress.

    If the other is cancelled or fails, it makes the result itself.
    """

    def __init__(self, make: Callable[..., Any], cache: _SharedCache) -> None:
        update_wrapper(self, make)
        self._make, self.cache = make, cache
        self._under_way: dict[Hashable, _Making] = {}

    def __call__(self, *arguments: Any) -> Any:
        key = key_of(*arguments)
        progress = next((one for one in arguments if isinstance(one, Progress)), None)
        own = _Making(progress, threading.Event())
        while True:
            with self.cache.lock:
                if (result := self.cache.get(key, _MISSING)) is not _MISSING:
                    return result
                making = self._under_way.setdefault(key, own)
            if making is own or not _waited_for(making, progress):
                break
        try:
            result = self.cache[key] = self._make(*arguments)
            return result
        finally:
            if making is own:
                del self._under_way[key]
                own.ended.set()


def _waited_for(making: _Making, progress: Progress | None) -> bool:
    lane = current_lane.get()
    # A job beneath this one may be the maker, or be making what the maker waits for.
    if lane is None or lane.is_within_another or progress is None or making.progress is None:
        return False
    while not making.ended.is_set():
        progress.report(*latest_report(making.progress))
        with uncounted(progress), lane.standing_aside():
            making.ended.wait(_SECONDS_BETWEEN_REPORTS)
    return True
