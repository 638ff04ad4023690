"""Settles, in the exact dynamics, the states about which a grid may be wrong.

Interpolation loses up to a cell along the kernel's boundary, and at a tipping point it gains one.
So only the *core*, a cell inside that boundary, is taken on trust. Any other state is viable if a
steady, steered control or the grid's policy takes it through the horizon or into the core.
"""

from numpy import uint64

from ecoleeway.compute.viability.arguments import (
    Array,
    Cells,
    Lattice,
    Recursion,
    Retry,
    Starts,
    Vector,
)
from ecoleeway.compute.viability.codes import ALIVE, BROKEN, MARGIN_TOLERANCE, THRIFTY

from . import model
from .model import CONTROLS, LINEAR, NOISY, inlined, shared
from .plans import start_of
from .steering import steer
from .values import ABOVE_ALL, best_action, held, margin_after

STEPS_BETWEEN_LOOKS = 4
SAVED = -1


@inlined
def erode(index: int, x: Vector, _: Lattice, grid: Cells, outlook: Array, core: Array) -> None:
    core[index] = model.least_around(outlook, index, x, grid)


@inlined
def passes(outlook: Array, x: Vector, grid: Cells) -> bool:
    return model.interpolate(outlook, x, grid) >= -MARGIN_TOLERANCE


@inlined
def steady_step(x: Vector, wanted: Vector, p: Vector, buffer: float) -> tuple[Vector, bool]:
    after, slacks = model.step(x, steer(x, wanted, p, 0.0, buffer), model.calm(p), p, 0.0)
    return after, model.all_kept(slacks)


@inlined
def is_safe(x: Vector, lasted: int, grid: Cells, retry: Retry) -> bool:
    """Of the state after step number `lasted`."""
    if lasted + 1 == retry.steps:
        return retry.lasting_is_enough or passes(retry.last, x, grid)
    return lasted % STEPS_BETWEEN_LOOKS == 1 and passes(retry.core, x, grid)


@inlined
def lasts_steadily(x: Vector, grid: Cells, p: Vector, retry: Retry) -> int:
    """The most steps that a steady control or a thrifty plan lasts, or `SAVED`."""
    levels, steps = retry.levels, retry.steps
    choices, longest = levels.size // CONTROLS, 0
    for choice in range(choices if LINEAR else choices + 1):
        wanted, after = model.read_levels(levels, choice % choices, choices), x
        buffer = THRIFTY if not LINEAR and choice == choices else 0.0
        for lasted in range(steps):
            after, kept = steady_step(after, wanted, model.later(p, lasted), buffer)
            if not kept:
                longest = max(longest, lasted)
                break
            if is_safe(after, lasted, grid, retry):
                return SAVED
    return longest


@inlined
def worst_noise(x: Vector, chosen: Vector, task: Recursion, ahead: Array) -> Vector:
    grid, p, nodes = task.grid, task.p, task.nodes
    count = nodes.size // (len(model.calm(p)) + 1)
    worst, lowest = model.calm(p), ABOVE_ALL
    for node in range(count):
        w = model.read_noise(nodes, node, count)
        after, least, last = held(x, chosen, w, p, task.hold)
        value = margin_after(after, model.tightest(least), last, grid, ahead)
        if value < lowest:
            worst, lowest = w, value
    return worst


@shared
def lasts_by_policy(x: Vector, task: Recursion, retry: Retry) -> int:
    """As `lasts_steadily`, for the grid's policy against the worst of any noise."""
    grid, p, hold, is_chance, floor, ceiling, levels, nodes = task
    chosen, w = model.read_levels(levels, 0, levels.size // CONTROLS), model.calm(p)
    for lasted in range(retry.steps):
        now = model.later(p, lasted)
        if lasted % task.hold == 0:
            if passes(retry.core, x, grid):
                return SAVED
            ahead = retry.history[max(retry.sweeps - 1 - lasted // task.hold, 0) * retry.stride :]
            task = Recursion(grid, now, hold, is_chance, floor, ceiling, levels, nodes)
            chosen = best_action(x, chosen, task, ahead, task.ceiling)[1]
            if NOISY:
                w = worst_noise(x, chosen, task, ahead)
        x, slacks = model.step(x, steer(x, chosen, now, 0.0, 0.0), w, now, 0.0)
        if not model.all_kept(slacks):
            return lasted
    return SAVED if retry.lasting_is_enough or passes(retry.last, x, grid) else retry.steps - 1


@inlined
def look_up(
    index: int, starts: Starts, grid: Cells, p: Vector, outlook: Array, fates: Array
) -> None:
    """What the grid says of a state between its points."""
    x = start_of(index, starts)
    if not model.all_kept(model.state_slacks(x, p, 0.0)):
        fates[index] = BROKEN
    else:
        fates[index] = ALIVE if passes(outlook, x, grid) else BROKEN + 1


@inlined
def awaits_retry(index: int, starts: Starts, task: Recursion, retry: Retry, fates: Array) -> bool:
    fate = fates[uint64(index)]
    if fate >= BROKEN:
        return fate > BROKEN
    if starts.table.size == 0:
        return retry.core[uint64(index)] < -MARGIN_TOLERANCE
    return not passes(retry.core, start_of(index, starts), task.grid)


@inlined
def settle(index: int, x: Vector, lasted: int, task: Recursion, retry: Retry, fates: Array) -> None:
    """Tries the grid's policy, unless steady controls have saved the state."""
    if lasted != SAVED and (
        fates[index] < BROKEN or model.interpolate(retry.last, x, task.grid) > retry.hope
    ):
        by_policy = lasts_by_policy(x, task, retry)
        lasted = SAVED if by_policy == SAVED else max(lasted, by_policy)
    fates[index] = ALIVE if lasted == SAVED else max(fates[index], BROKEN + 1 + lasted // task.hold)


@inlined
def retry_state(index: int, starts: Starts, task: Recursion, retry: Retry, fates: Array) -> None:
    x, lasted = start_of(index, starts), 0
    if not NOISY:  # Under noise, one calm future says nothing.
        lasted = lasts_steadily(x, task.grid, task.p, retry)
    settle(index, x, lasted, task, retry, fates)
