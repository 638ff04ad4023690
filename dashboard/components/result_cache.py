"""Recent results of slow work, shared between visitors. They are made on the worker alone."""

from collections.abc import Callable
from typing import Any

import numpy as np
from cachetools import LRUCache, cached

from ecoleeway.compute.runtime.progress import Progress


def key_of(*arguments: Any) -> tuple[Any, ...]:
    """A result depends on every argument but the progress."""
    given = (one for one in arguments if not isinstance(one, Progress))
    return tuple(one.tobytes() if isinstance(one, np.ndarray) else one for one in given)


def remembered(most: int, share: Callable[[Any], float] = lambda _: 0) -> Any:
    """A decorator that keeps `most` results in its `cache`, or fewer that take a large `share`."""
    return cached(LRUCache(most, lambda one: min(max(most * share(one), 1), most)), key_of)
