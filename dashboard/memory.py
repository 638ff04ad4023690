"""Recent results of slow work, shared between visitors. It is used on the worker alone."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Result = TypeVar("Result")
_MOST_KEPT = 96
_kept: OrderedDict[Hashable, Any] = OrderedDict()


def remembered(key: Hashable, work: Callable[[], Result]) -> Result:
    """`key` must say all that the result depends on."""
    result = _kept[key] = _kept.pop(key) if key in _kept else work()
    while len(_kept) > _MOST_KEPT:
        _kept.popitem(last=False)
    return result
