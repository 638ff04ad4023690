"""The stop on a lever's slider, nearest to where it is now, at which something comes true."""

import math
from collections.abc import Callable, Sequence
from functools import cache

from ecoleeway.models.quantity import Quantity

Test = Callable[[float], bool]

_COARSE_STEPS = 8


def nearest_stop(lever: Quantity, now: float, likely: Test, sure: Test) -> float | None:
    """A stop at which `sure` holds, and does not a stop nearer. `likely` is a quick guess at it."""
    likely, sure, found = cache(likely), cache(sure), []
    for levels in _outwards(lever, now):
        guess = _first(levels, likely)
        if guess is not None and (first := _first_around(levels, guess, sure)) is not None:
            found.append(levels[first])
    return min(found, key=lambda level: abs(level - now), default=None)


def _outwards(lever: Quantity, now: float) -> tuple[list[float], list[float]]:
    """The slider's stops below and above `now`, nearest first."""
    assert lever.slider is not None
    start, end, step = lever.slider
    count = math.floor((end - start) / step + 1e-9)
    stops = [float(f"{round(start / step + k, 9) * step:.10g}") for k in range(count + 1)]
    return [x for x in reversed(stops) if x < now], [x for x in stops if x > now]


def _first(levels: Sequence[float], holds: Test) -> int | None:
    """Coarse steps, then halving: a lever can help at first and do harm further on."""
    fails = -1
    stops = {math.ceil(len(levels) * (k / _COARSE_STEPS) ** 2) for k in range(_COARSE_STEPS + 1)}
    for passes in sorted(stop - 1 for stop in stops if stop):
        if holds(levels[passes]):
            return _first_between(levels, fails, passes, holds)
        fails = passes
    return None


def _first_around(levels: Sequence[float], guess: int, holds: Test) -> int | None:
    """In strides that double, so that a good guess takes two tests."""
    stride, last = 1, len(levels) - 1
    if holds(levels[guess]):
        while guess >= stride and holds(levels[guess - stride]):
            guess, stride = guess - stride, 2 * stride
        return _first_between(levels, max(guess - stride, -1), guess, holds)
    while guess < last:
        further = min(guess + stride, last)
        if holds(levels[further]):
            return _first_between(levels, guess, further, holds)
        guess, stride = further, 2 * stride
    return None


def _first_between(levels: Sequence[float], fails: int, passes: int, holds: Test) -> int:
    while passes - fails > 1:
        middle = (fails + passes) // 2
        fails, passes = (fails, middle) if holds(levels[middle]) else (middle, passes)
    return passes
