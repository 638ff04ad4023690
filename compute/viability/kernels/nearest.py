"""Brias et al. (2016), Algorithms 1 and 2, with successors recomputed and not stored.

A sweep works in place. It reads only whether a successor broke in an earlier sweep, which no
other thread can change, so the result does not depend on the order of the points.
"""

from .codes import ALIVE, BROKEN, LAST_CHANGE, SETTLED, TOLERANCE, UNDEFINED_AT
from .model import (
    CONTINUOUS,
    Array,
    Grid,
    Vector,
    calm,
    inline,
    nearest_index,
    read_levels,
    state_slacks,
    step,
    tightest,
    tightest_before_rounding,
)


@inline
def mark_outside(index: int, x: Vector, grid: Grid, p: Vector, fates: Array, status: Array) -> None:
    slacks = state_slacks(x, p, 0.0)
    fates[index] = BROKEN if tightest(slacks) < -TOLERANCE else ALIVE
    if slacks[-1] < 0.0:
        status[UNDEFINED_AT] = index


@inline
def sweep_nearest(
    index: int,
    x: Vector,
    grid: Grid,
    p: Vector,
    levels: Array,
    hold: int,
    sweep: int,
    fates: Array,
    status: Array,
) -> None:
    if fates[index] != ALIVE:
        return
    choices = levels.size // len(read_levels(levels, 0, 1))
    for choice in range(choices):
        chosen = read_levels(levels, choice, choices)
        after, worst = x, 0.0
        for _ in range(hold if CONTINUOUS else 1):
            after, slacks = step(after, chosen, calm(p), p, 0.0)
            worst = min(worst, tightest_before_rounding(slacks))
            if slacks[-1] < 0.0:
                status[UNDEFINED_AT] = index
        if worst < -TOLERANCE:
            continue
        successor = nearest_index(after, grid)
        fate = fates[successor]
        if successor == index or fate == SETTLED:
            fates[index] = SETTLED  # It leads to a fixed point, and needs no further sweep.
            return
        if fate == ALIVE or fate == BROKEN + sweep:
            return
    fates[index] = BROKEN + sweep
    if status[LAST_CHANGE] != sweep:
        status[LAST_CHANGE] = sweep
