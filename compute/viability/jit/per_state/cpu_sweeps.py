"""The CPU's loops for the grid sweeps, arranged so that the model's step compiles to SIMD.

Each gathers a batch of the points that need work, steps them all in one plain loop, and then
looks their successors up one by one. `scratch` holds `BATCH` numbers for each of its rows.
"""

from numpy import uint64

from ecoleeway.compute.viability.arguments import Array, GridSweep, Recursion, Rounding, Vector
from ecoleeway.compute.viability.codes import ALIVE, BROKEN
from ecoleeway.compute.viability.jit.sweeps import RoundingSweep

from . import model
from .model import CONTINUOUS, CONTROLS, NOISY, SEARCHES, STATES, float32, inlined
from .rounding import (
    GROUPS,
    UNKNOWN,
    awaits_sweep,
    best_fate,
    five_actions,
    five_successors,
    in_order,
    record_fate,
)
from .successors import write_row
from .values import ENOUGH, awaits_update, margin_after, record_value
from .values import sweep_values as sweep_one_value

BATCH, STRETCH = 256, 64
# Row 0 holds the points' indices.
BEST, LEAST, LAST, FAULT, AFTER = (row * BATCH for row in range(1, 6))
SCRATCH = AFTER + max(STATES, 2) * BATCH


@inlined
def step_five_ways(scratch: Array, count: int, actions: tuple[Vector, ...], task: Rounding) -> None:
    for slot in range(min(count, BATCH)):
        found = five_successors(scratch[uint64(slot)], actions, task)
        model.write_five(scratch, LEAST + slot, BATCH, found)


@inlined
def any_awaits(turn: int, stop: int, sweep: RoundingSweep) -> bool:
    """By SIMD. A fine grid takes many late sweeps, in which few points are left."""
    lowest, found = min(in_order(turn, sweep), in_order(stop - 1, sweep)), False
    for offset in range(stop - turn):
        found |= sweep.fates[uint64(lowest + offset)] == ALIVE
    return found


@inlined
def sweep_nearest(
    first: int, last: int, scratch: Array, task: Rounding, sweep: RoundingSweep
) -> None:
    turn = first
    while turn < last:
        pending = 0
        while pending <= BATCH - STRETCH and turn < last:
            stop = min(turn + STRETCH, last)
            for one in range(turn, stop if any_awaits(turn, stop, sweep) else turn):
                scratch[uint64(pending)] = in_order(one, sweep)
                scratch[uint64(BEST + pending)] = BROKEN
                pending += awaits_sweep(one, task, sweep)
            turn = stop
        for group in range(GROUPS):
            actions, tried, pending = five_actions(task.levels, group), pending, 0
            step_five_ways(scratch, tried, actions, task)
            for slot in range(tried):
                point, found = int(scratch[slot]), model.read_five(scratch, LEAST + slot, BATCH)
                best = best_fate(point, found, sweep.fates, sweep.status)
                best = max(best, int(scratch[BEST + slot]))
                if best >= UNKNOWN or group == GROUPS - 1:
                    record_fate(point, best, sweep)
                else:
                    scratch[uint64(pending)], scratch[uint64(BEST + pending)] = point, best
                    pending += 1


@inlined
def hold_action(scratch: Array, count: int, chosen: Vector, task: Recursion) -> None:
    """`values.held`, for a batch."""
    grid, p = task.grid.points, task.p
    for slot in range(min(count, BATCH)):
        model.write_state(scratch, AFTER + slot, BATCH, model.point_at(scratch[slot], grid))
        scratch[LEAST + slot] = 1.0
    for _ in range(task.hold if CONTINUOUS else 1):
        for slot in range(min(count, BATCH)):
            after, slacks = model.step(
                model.read_state(scratch, AFTER + slot, BATCH), chosen, model.calm(p), p, 0.0
            )
            least, fault = scratch[LEAST + slot], scratch[FAULT + slot]
            model.write_state(scratch, AFTER + slot, BATCH, after)
            scratch[FAULT + slot] = 1.0 if (slacks[-1] < 0.0) & (least >= -1.0) else fault
            scratch[LAST + slot] = last = model.tightest(slacks)
            scratch[LEAST + slot] = last if last < least else least


@inlined
def store_successors(first: int, last: int, scratch: Array, task: Recursion, table: Array) -> None:
    choices = task.levels.size // CONTROLS
    for batch in range(first, last, BATCH):
        count = min(BATCH, last - batch)
        for choice in range(choices):
            for slot in range(count):
                scratch[slot], scratch[FAULT + slot] = batch + slot, 0.0
            hold_action(scratch, count, model.read_levels(task.levels, choice, choices), task)
            for slot in range(count):
                after = model.read_state(scratch, AFTER + slot, BATCH)
                least, ending, fault = model.read_three(scratch, LEAST + slot, BATCH)
                row = (batch + slot) * choices + choice
                write_row(table, row, after, least, ending, fault == 0.0, task.grid)


@inlined
def sweep_singly(first: int, last: int, scratch: Array, task: Recursion, sweep: GridSweep) -> None:
    for index in range(first, last):
        if awaits_update(index, task, sweep):
            sweep_one_value(index, task, sweep)


@inlined
def sweep_in_batches(
    first: int, last: int, scratch: Array, task: Recursion, sweep: GridSweep
) -> None:
    grid, ahead, choices, index = task.grid, sweep.ahead, task.levels.size // CONTROLS, first
    while index < last:
        pending = 0
        while pending < BATCH and index < last:
            free = uint64(pending)
            scratch[free], scratch[uint64(BEST) + free] = index, -1.0
            scratch[uint64(FAULT) + free] = 0.0
            pending += awaits_update(index, task, sweep)
            index += 1
        for choice in range(choices):
            tried, pending = pending, 0
            hold_action(scratch, tried, model.read_levels(task.levels, choice, choices), task)
            for slot in range(tried):
                after = model.read_state(scratch, AFTER + slot, BATCH)
                value = margin_after(
                    after, scratch[LEAST + slot], scratch[LAST + slot], grid, ahead
                )
                scratch[BEST + slot] = max(value, scratch[BEST + slot])
            for slot in range(tried):
                point, best = int(scratch[slot]), scratch[BEST + slot]
                before, fault = ahead[uint64(point)], scratch[FAULT + slot]
                if best >= before - ENOUGH or choice == choices - 1:
                    record_value(point, before, float32(best), fault == 0.0, sweep)
                else:
                    kept = uint64(pending)
                    scratch[kept], scratch[uint64(BEST) + kept] = point, best
                    scratch[uint64(FAULT) + kept] = fault
                    pending += 1


# Under noise or in a search, each point takes its own course, which a batch cannot follow.
sweep_values = sweep_singly if NOISY or SEARCHES else sweep_in_batches
