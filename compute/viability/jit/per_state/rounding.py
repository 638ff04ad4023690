"""Brias et al. (2016), Algorithms 1 and 2, with successors recomputed and not stored.

A sweep works in place. It reads only whether a successor broke in an earlier sweep, which no
other thread can change, so the result does not depend on the order of the points.
"""

from numpy import int64, uint64

from ecoleeway.compute.viability import codes
from ecoleeway.compute.viability.arguments import Array, Lattice, Rounding, Vector

from . import model
from .model import CONTROLS, inlined
from .values import held

OUTSIDE, UNDEFINED = -1.0, -2.0


@inlined
def mark_outside(
    index: int, x: Vector, grid: Lattice, p: Vector, fates: Array, status: Array
) -> None:
    slacks = model.state_slacks(x, p, 0.0)
    fates[index] = codes.BROKEN if model.tightest(slacks) < -codes.TOLERANCE else codes.ALIVE
    if slacks[-1] < 0.0:
        status[codes.UNDEFINED_AT] = index


@inlined
def successor_of(x: Vector, chosen: Vector, task: Rounding) -> float:
    """The index of the grid point that an action leads to, or `OUTSIDE`, or `UNDEFINED`."""
    after, least, _ = held(x, chosen, model.calm(task.p), task.p, task.hold)
    index = model.nearest_index(after, task.grid)
    index = index if model.tightest_before_rounding(least) >= -codes.TOLERANCE else OUTSIDE
    return index if least[-1] > 0.0 else UNDEFINED


@inlined
def five_actions(levels: Array, group: int) -> tuple[Vector, ...]:
    first, choices = 5 * group, levels.size // CONTROLS
    return (
        model.read_levels(levels, first, choices),
        model.read_levels(levels, first + 1, choices),
        model.read_levels(levels, first + 2, choices),
        model.read_levels(levels, first + 3, choices),
        model.read_levels(levels, first + 4, choices),
    )


@inlined
def five_successors(index: float, actions: tuple[Vector, ...], task: Rounding) -> Vector:
    """Written out, they share all the work that does not depend on the control."""
    x = model.point_at(index, task.grid)
    return (
        successor_of(x, actions[0], task),
        successor_of(x, actions[1], task),
        successor_of(x, actions[2], task),
        successor_of(x, actions[3], task),
        successor_of(x, actions[4], task),
    )


@inlined
def is_saved(index: int, successors: Vector, sweep: int, fates: Array, status: Array) -> bool:
    """Whether a point outlives this sweep by going to one of `successors`."""
    looked_at = OUTSIDE
    for k in range(5):
        successor = successors[k]
        if successor == UNDEFINED:
            status[codes.UNDEFINED_AT] = index
        elif successor != OUTSIDE and successor != looked_at:
            looked_at, target = successor, int64(successor)
            fate = fates[uint64(target)]
            if (fate < codes.BROKEN) | (fate == codes.BROKEN + sweep):
                # One that leads to a fixed point needs no further sweep.
                fates[uint64(index)] = codes.SETTLED * ((target == index) | (fate == codes.SETTLED))
                return True
    return False


@inlined
def mark_broken(index: int, sweep: int, fates: Array, status: Array) -> None:
    fates[uint64(index)] = codes.BROKEN + sweep
    if status[codes.LAST_CHANGE] != sweep:
        status[codes.LAST_CHANGE] = sweep


@inlined
def awaits_sweep(index: int, task: Rounding, sweep: int, fates: Array, status: Array) -> bool:
    return fates[uint64(index)] == codes.ALIVE


@inlined
def sweep_nearest(index: int, task: Rounding, sweep: int, fates: Array, status: Array) -> None:
    for group in range(5 ** (CONTROLS - 1)):
        successors = five_successors(1.0 * index, five_actions(task.levels, group), task)
        if is_saved(index, successors, sweep, fates, status):
            return
    mark_broken(index, sweep, fates, status)


@inlined
def count_viable(index: int, fates: Array, gap: int, run: int, counts: Array) -> None:
    """Each slot of `counts` takes `run` points, `gap` apart."""
    count, first = 0, index * run if gap == 1 else index
    for turn in range(min(run, (fates.size - first + gap - 1) // gap)):
        count += fates[uint64(first + turn * gap)] < codes.BROKEN
    counts[index] = count
