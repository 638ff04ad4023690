"""Whole animals drawn by chance, for small herds.

Each count is found by inversion from one draw, so a path keeps its luck whatever the flow. There is
no call to a maths library, so it is SIMD on the CPU.
"""

from typing import Any

import numpy as np

from ecoleeway.compute.roads.jit.draws import as_bell, as_fraction, draw
from ecoleeway.compute.roads.jit.simd import any_lane, greater, lesser, root, where, whole_part
from ecoleeway.compute.runtime.compiling import shared

_ZERO, _HALF, _ONE, _TWO = (np.float32(number) for number in (0, 0.5, 1, 2))
# With a mean above this, a rounded bell curve is as good.
_MANY = np.float32(16)
_MOST_COUNTED = 48
_TINY = np.float32(1e-20)
_EXP_SERIES = tuple(np.float32(-1 / (32 * term)) for term in range(7, 0, -1))
_ATANH_SERIES = tuple(np.float32(2 / term) for term in (9, 7, 5, 3, 1))


@shared
def _exp_minus(x: Any) -> Any:
    """For x from 0 to 23."""
    power = x * _ZERO + _ONE
    for factor in _EXP_SERIES:
        power = _ONE + power * x * factor
    for _ in range(5):
        power *= power
    return power


@shared
def _count(bits: Any, mean: Any, chance: Any) -> Any:
    """Of events that each have a `chance` of at most a half. A chance of 0 gives Poisson's law."""
    few = where(mean > _MANY, _ZERO, mean)
    # −log(1 − chance)/chance, by the series of the inverse hyperbolic tangent.
    z, series = chance / (_TWO - chance), chance * _ZERO
    for term in _ATANH_SERIES:
        series = term + series * z * z
    mass = _exp_minus(few * series / (_TWO - chance))
    rate, odds = few / (_ONE - chance), chance / (_ONE - chance)
    left, count = as_fraction(bits) - mass, mean * _ZERO
    for number in range(1, _MOST_COUNTED):
        mass = mass * greater(rate, _ZERO) * (_ONE / np.float32(number))
        more = lesser(left, mass - _TINY) > _ZERO
        if not any_lane(more):
            break
        count += where(more, _ONE, _ZERO)
        left, rate = left - mass, rate - odds
    bell = whole_part(greater(mean + root(mean * (_ONE - chance)) * as_bell(bits) + _HALF, _ZERO))
    return where(mean > _MANY, bell, count)


@shared
def poisson(bits: Any, mean: Any) -> Any:
    return _count(bits, mean, mean * _ZERO)


@shared
def binomial(bits: Any, trials: Any, chance: Any) -> Any:
    rarer = lesser(chance, _ONE - chance)
    count = lesser(_count(bits, trials * rarer, rarer), trials)
    return where(chance > _HALF, trials - count, count)


@shared
def next_count(key: Any, now: Any, arrived: Any, incoming: Any, grown: Any, turnover: Any) -> Any:
    """A herd's count a year on, whose mean is `grown`.

    Of the `now` animals and those `incoming` from outside, `arrived` are expected to outlive the
    road. Each of those then dies and breeds by chance.
    """
    now = whole_part(now + _HALF)
    staying = lesser(greater(arrived - incoming, _ZERO), now)
    alive = binomial(draw(key, 0), now, staying / greater(now, _ONE))
    alive += poisson(draw(key, 1), greater(arrived - staying, _ZERO))
    gain = grown / greater(arrived, _TINY) - _ONE
    dying = lesser(greater(greater((turnover - gain) * _HALF, _ZERO - gain), _ZERO), _ONE)
    born = poisson(draw(key, 2), alive * greater(dying + gain, _ZERO))
    return alive + born - binomial(draw(key, 3), alive, dying)
