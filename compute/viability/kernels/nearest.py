"""Brias et al. (2016), Algorithms 1 and 2, with successors recomputed and not stored.

A sweep works in place. It reads only whether a successor broke in an earlier sweep, which no
other thread can change, so the result does not depend on the order of the points.
"""

from numpy import uint64

from .codes import ALIVE, BROKEN, LAST_CHANGE, SETTLED, TOLERANCE, UNDEFINED_AT
from .model import (
    CONTROLS,
    Array,
    Grid,
    Vector,
    calm,
    inline,
    nearest_index,
    point_at,
    read_levels,
    state_slacks,
    tightest,
    tightest_before_rounding,
)
from .values import held

OUTSIDE, UNDEFINED = -1.0, -2.0


@inline
def mark_outside(index: int, x: Vector, grid: Grid, p: Vector, fates: Array, status: Array) -> None:
    slacks = state_slacks(x, p, 0.0)
    fates[index] = BROKEN if tightest(slacks) < -TOLERANCE else ALIVE
    if slacks[-1] < 0.0:
        status[UNDEFINED_AT] = index


@inline
def successor_of(x: Vector, chosen: Vector, grid: Grid, p: Vector, hold: int) -> float:
    """The index of the grid point that an action leads to, or `OUTSIDE`, or `UNDEFINED`."""
    after, least, _ = held(x, chosen, calm(p), p, hold)
    index = nearest_index(after, grid)
    index = index if tightest_before_rounding(least) >= -TOLERANCE else OUTSIDE
    return index if least[-1] > 0.0 else UNDEFINED


@inline
def is_saved(index: int, successor: float, sweep: int, fates: Array, status: Array) -> bool:
    """Whether a point outlives this sweep by going to `successor`."""
    if successor < 0.0:
        if successor == UNDEFINED:
            status[UNDEFINED_AT] = index
        return False
    fate = fates[uint64(successor)]
    if (successor == index) | (fate == SETTLED):
        fates[index] = SETTLED  # It leads to a fixed point, and needs no further sweep.
    return (fate < BROKEN) | (fate == BROKEN + sweep)


@inline
def mark_broken(index: int, sweep: int, fates: Array, status: Array) -> None:
    fates[index] = BROKEN + sweep
    if status[LAST_CHANGE] != sweep:
        status[LAST_CHANGE] = sweep


@inline
def sweep_nearest(
    index: int, grid: Grid, p: Vector, levels: Array, hold: int, sweep: int, fates: Array,
    status: Array,
) -> None:  # fmt: skip
    if fates[index] != ALIVE:
        return
    x, choices = point_at(index, grid), levels.size // CONTROLS
    for choice in range(choices):
        successor = successor_of(x, read_levels(levels, choice, choices), grid, p, hold)
        if is_saved(index, successor, sweep, fates, status):
            return
    mark_broken(index, sweep, fates, status)


@inline
def count_viable(index: int, fates: Array, run: int, counts: Array) -> None:
    """Counts in runs of `run` points, dealt out in turn to the slots of `counts`."""
    count = 0
    for first in range(index * run, fates.size, counts.size * run):
        for point in range(first, min(first + run, fates.size)):
            count += fates[uint64(point)] < BROKEN
    counts[index] = count
