"""Brias et al. (2016), Algorithms 1 and 2, with successors recomputed and not stored.

A point breaks one step after the last of its successors, and lasts if any does. Its fate is written
once, as soon as theirs tell it, so the result does not depend on the order of the points. Sweeps
work in place and run up and down in turn, so that one settles whole chains of points.
"""

from typing import Any

from numpy import int64, uint64

from ecoleeway.compute.viability import codes
from ecoleeway.compute.viability.arguments import Array, Lattice, Rounding, Vector
from ecoleeway.compute.viability.jit.sweeps import RoundingSweep

from . import model
from .model import CONTROLS, inlined
from .values import held

OUTSIDE, UNDEFINED = -1.0, -2.0
GROUPS = 5 ** (CONTROLS - 1)  # Of five actions.
# Above any fate.
UNKNOWN, LASTS = 2**20, 2**21


@inlined
def mark_outside(
    index: int, x: Vector, grid: Lattice, p: Vector, fates: Array, status: Array
) -> None:
    slacks = model.state_slacks(x, p, 0.0)
    fates[index] = codes.ALIVE if model.all_kept(slacks) else codes.BROKEN
    if slacks[-1] < 0.0:
        status[codes.UNDEFINED_AT] = index


@inlined
def successor_of(x: Vector, chosen: Vector, task: Rounding) -> float:
    """The index of the grid point that an action leads to, or `OUTSIDE`, or `UNDEFINED`."""
    after, least, _ = held(x, chosen, model.calm(task.p), task.p, task.hold)
    index = model.nearest_index(after, task.grid)
    index = index if model.kept_before_rounding(least) else OUTSIDE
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
def best_fate(index: int, successors: Vector, fates: Array, status: Array) -> Any:
    """The best fate among `successors`, as a rank: a later break is higher, and lasting highest."""
    undefined = False
    for k in range(5):
        undefined |= successors[k] == UNDEFINED
    if undefined:
        status[codes.UNDEFINED_AT] = index
    best: Any = codes.BROKEN
    looked_at = OUTSIDE
    for k in range(5):
        successor = successors[k]
        if (successor > OUTSIDE) & (successor != looked_at):
            looked_at, target = successor, int64(successor)
            fate = int64(fates[uint64(target)])
            if (fate == codes.SETTLED) | (target == index):
                return LASTS
            best = max(best, UNKNOWN if fate == codes.ALIVE else fate)
    return best


@inlined
def record_fate(index: int, best: int, sweep: RoundingSweep) -> None:
    """From the `best_fate` of all its actions."""
    if best == UNKNOWN:
        return
    if best >= codes.BROKEN + sweep.horizon:
        sweep.fates[uint64(index)] = codes.SETTLED
        return
    if best < sweep.largest_fate:  # Or else it waits for wider fates.
        sweep.fates[uint64(index)] = best + 1
    if sweep.status[codes.LAST_CHANGE] != sweep.number:
        sweep.status[codes.LAST_CHANGE] = sweep.number


@inlined
def in_order(turn: int, sweep: RoundingSweep) -> int:
    return sweep.fates.size - 1 - turn if sweep.descends else turn


@inlined
def awaits_sweep(turn: int, task: Rounding, sweep: RoundingSweep) -> bool:
    return sweep.fates[uint64(in_order(turn, sweep))] == codes.ALIVE


@inlined
def sweep_nearest(turn: int, task: Rounding, sweep: RoundingSweep) -> None:
    index, best = in_order(turn, sweep), codes.BROKEN
    for group in range(GROUPS):
        if best < UNKNOWN:
            successors = five_successors(1.0 * index, five_actions(task.levels, group), task)
            best = max(best, best_fate(index, successors, sweep.fates, sweep.status))
    record_fate(index, best, sweep)


@inlined
def count_viable(index: int, fates: Array, gap: int, run: int, counts: Array) -> None:
    """Each slot of `counts` takes `run` points, `gap` apart."""
    count, first = 0, index * run if gap == 1 else index
    for turn in range(min(run, (fates.size - first + gap - 1) // gap)):
        count += fates[uint64(first + turn * gap)] < codes.BROKEN
    counts[index] = count
