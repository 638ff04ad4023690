"""The CPU's loops for the grid sweeps, arranged so that the model's step compiles to SIMD.

Each gathers a batch of the points that need work, steps them all in one plain loop, and then
looks their successors up one by one. `scratch` holds `BATCH` numbers for each of its rows.
"""

from numpy import uint64

from .codes import ALIVE
from .model import (
    CONTINUOUS,
    CONTROLS,
    NOISY,
    SEARCHES,
    STATES,
    Array,
    Grid,
    Vector,
    calm,
    float32,
    inline,
    point_at,
    read_five,
    read_levels,
    read_state,
    step,
    tightest,
    write_five,
    write_state,
)
from .nearest import five_actions, five_successors, is_saved, mark_broken
from .values import ENOUGH, Rule, awaits_update, margin_after, record_value
from .values import sweep_values as sweep_one_value

BATCH = 256
# Row 0 holds the points' indices.
BEST, LEAST, LAST, FAULT, AFTER = (row * BATCH for row in range(1, 6))
SCRATCH = AFTER + STATES * BATCH


@inline
def step_five_ways(
    scratch: Array, count: int, actions: tuple[Vector, ...], grid: Grid, p: Vector, hold: int
) -> None:
    for slot in range(min(count, BATCH)):
        found = five_successors(scratch[uint64(slot)], actions, grid, p, hold)
        write_five(scratch, BATCH + slot, BATCH, found)


@inline
def sweep_nearest(
    first: int, last: int, scratch: Array, grid: Grid, p: Vector, levels: Array, hold: int,
    sweep: int, fates: Array, status: Array,
) -> None:  # fmt: skip
    index = first
    while index < last:
        pending = 0
        while pending < BATCH and index < last:
            scratch[uint64(pending)] = index
            pending += fates[uint64(index)] == ALIVE
            index += 1
        for group in range(5 ** (CONTROLS - 1)):
            actions, tried, pending = five_actions(levels, group), pending, 0
            step_five_ways(scratch, tried, actions, grid, p, hold)
            for slot in range(tried):
                point = scratch[uint64(pending)] = scratch[slot]
                found = read_five(scratch, BATCH + slot, BATCH)
                pending += not is_saved(int(point), found, sweep, fates, status)
        for slot in range(pending):
            mark_broken(int(scratch[slot]), sweep, fates, status)


@inline
def hold_action(
    scratch: Array, count: int, chosen: Vector, grid: Grid, p: Vector, hold: int
) -> None:
    """`values.held`, for a batch."""
    for slot in range(min(count, BATCH)):
        write_state(scratch, AFTER + slot, BATCH, point_at(scratch[slot], grid))
        scratch[LEAST + slot] = 1.0
    for _ in range(hold if CONTINUOUS else 1):
        for slot in range(min(count, BATCH)):
            after, slacks = step(read_state(scratch, AFTER + slot, BATCH), chosen, calm(p), p, 0.0)
            least, fault = scratch[LEAST + slot], scratch[FAULT + slot]
            write_state(scratch, AFTER + slot, BATCH, after)
            scratch[FAULT + slot] = 1.0 if (slacks[-1] < 0.0) & (least >= -1.0) else fault
            scratch[LAST + slot] = last = tightest(slacks)
            scratch[LEAST + slot] = last if last < least else least


@inline
def sweep_singly(
    first: int, last: int, scratch: Array, grid: Grid, p: Vector, rule: Rule, levels: Array,
    nodes: Array, ahead: Array, chosen: Array, outlook: Array, pass_mark: float, sweep: int,
    fates: Array, status: Array,
) -> None:  # fmt: skip
    job = grid, p, rule, levels, nodes, ahead, chosen, outlook, pass_mark, sweep, fates, status
    for index in range(first, last):
        if awaits_update(index, *job):
            sweep_one_value(index, *job)


@inline
def sweep_in_batches(
    first: int, last: int, scratch: Array, grid: Grid, p: Vector, rule: Rule, levels: Array,
    nodes: Array, ahead: Array, chosen: Array, outlook: Array, pass_mark: float, sweep: int,
    fates: Array, status: Array,
) -> None:  # fmt: skip
    record = outlook, pass_mark, sweep, fates, status
    job = (grid, p, rule, levels, nodes, ahead, chosen, *record)
    choices, index = levels.size // CONTROLS, first
    while index < last:
        pending = 0
        while pending < BATCH and index < last:
            free = uint64(pending)
            scratch[free], scratch[uint64(BEST) + free] = index, -1.0
            scratch[uint64(FAULT) + free] = 0.0
            pending += awaits_update(index, *job)
            index += 1
        for choice in range(choices):
            tried, pending = pending, 0
            hold_action(scratch, tried, read_levels(levels, choice, choices), grid, p, rule[0])
            for slot in range(tried):
                after = read_state(scratch, AFTER + slot, BATCH)
                value = margin_after(
                    after, scratch[LEAST + slot], scratch[LAST + slot], grid, ahead
                )
                scratch[BEST + slot] = max(value, scratch[BEST + slot])
            for slot in range(tried):
                point, best, fault = (
                    int(scratch[slot]),
                    scratch[BEST + slot],
                    scratch[FAULT + slot],
                )
                before = ahead[uint64(point)]
                if best >= before - ENOUGH or choice == choices - 1:
                    record_value(point, before, float32(best), fault == 0.0, *record)
                else:
                    kept = uint64(pending)
                    scratch[kept], scratch[uint64(BEST) + kept] = point, best
                    scratch[uint64(FAULT) + kept] = fault
                    pending += 1


# Under noise or in a search, each point takes its own course, which a batch cannot follow.
sweep_values = sweep_singly if NOISY or SEARCHES else sweep_in_batches
