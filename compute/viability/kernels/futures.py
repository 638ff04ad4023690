"""Measures a policy's chance by simulation. Every state meets the same futures, in one order."""

import math
from collections.abc import Callable
from typing import Any

from numpy import uint64

from .codes import LANES, LEAST_BUFFER, TOLERANCE
from .model import (
    CONTROLS,
    PLAN_SIZE,
    Array,
    Grid,
    Vector,
    calm,
    inline,
    interpolate,
    interpolate_levels,
    later,
    read_levels,
    read_noise,
    read_plan,
    read_state,
    state_slacks,
    step,
    tightest,
    write_levels,
)
from .plans import Starts, levels_at, start_of
from .steering import steer

# The draws, by future, period and disturbance; the steps of a future, of a period and of a slot
# of the tally; and when to stop.
Futures = tuple[Array, int, int, int, "Enough"]
# The fewest futures, the variance of a chance that is small enough, and a chance of which it is
# enough to know that it is missed.
Enough = tuple[int, float, float]
# A grid and its number of points; the best levels by sweeps left, control and point; the number
# of sweeps and the steps of each; and the constants with only the limits that no noise reaches.
Table = tuple[Grid, int, Array, int, int, Vector]
# Whether there are enough futures is asked after this many, and then after every `LANES`.
FIRST_LOOK = 8
# Interpolation blurs chances towards the middle. So one that it puts this near to 0 or 1 needs
# only the first few futures to agree.
BEYOND_DOUBT = 1e-3
DEVIATIONS_BELOW = 4


@inline
def tabled(x: Vector, period: int, table: Table) -> Vector:
    grid, size, choices, sweeps, _, _ = table
    return interpolate_levels(choices, (sweeps - 1 - period) * CONTROLS * size, size, x, grid)


@inline
def by_table(x: Vector, index: int, time: int, p: Vector, table: Table) -> Vector:
    return steer(x, tabled(x, time // table[4], table), later(table[5], time), 0.0, LEAST_BUFFER)


@inline
def by_plan(x: Vector, index: int, time: int, p: Vector, plans: Array) -> Vector:
    return levels_at(x, read_plan(plans, index * PLAN_SIZE, 1), 1.0 * time, p)


@inline
def open_tally(index: int, start: Vector, p: Vector, futures: Futures, tally: Array) -> int:
    """A state's row counts the futures that end in each slot of time, and last those that survive.

    Returns where it begins, or −1 if the state breaks a limit already.
    """
    length = (futures[1] + futures[3] - 1) // futures[3] + 1
    for k in range(length):
        tally[index * length + k] = 0
    return index * length if tightest(state_slacks(start, p, 0.0)) >= -TOLERANCE else -1


@inline
def has_enough(survived: int, runs: int, guess: float, enough: Enough) -> bool:
    fewest, variance, mark = enough
    chance = (survived + 1) / (runs + 2)
    if runs >= fewest and chance * (1.0 - chance) <= variance * runs:
        return True
    if survived + 1 < mark * runs - DEVIATIONS_BELOW * math.sqrt(mark * (1.0 - mark) * runs):
        return True
    return survived % runs == 0 and abs(survived / runs - guess) < BEYOND_DOUBT


def simulator(decide: Callable[..., Vector]) -> Callable[..., None]:
    @inline
    def simulate(
        index: int, start: Vector, p: Vector, futures: Futures, policy: Any, guess: float,
        tally: Array,
    ) -> None:  # fmt: skip
        draws, steps, hold, slot, enough = futures
        size, periods, slots = len(calm(p)), (steps + hold - 1) // hold, (steps + slot - 1) // slot
        row, survived, run = open_tally(index, start, p, futures, tally), 0, 0
        while row >= 0:
            x, ending = start, slots
            for time in range(steps):
                w = read_noise(draws, (run * periods + time // hold) * size, 1)
                x, slacks = step(x, decide(x, index, time, p, policy), w, later(p, time), 0.0)
                if tightest(slacks) < -TOLERANCE:
                    ending = time // slot
                    break
            tally[uint64(row + ending)] += 1
            survived, run = survived + (ending == slots), run + 1
            if run % LANES == FIRST_LOOK and has_enough(survived, run, guess, enough):
                break

    return simulate


follow_table, follow_plan = simulator(by_table), simulator(by_plan)


@inline
def simulate_table(
    index: int, starts: Starts, p: Vector, futures: Futures, table: Table, outlook: Array,
    tally: Array,
) -> None:  # fmt: skip
    x = start_of(index, starts)
    follow_table(index, x, p, futures, table, interpolate(outlook, x, table[0]), tally)


@inline
def simulate_plans(
    index: int, starts: Starts, p: Vector, futures: Futures, plans: Array, tally: Array
) -> None:
    follow_plan(index, start_of(index, starts), p, futures, plans, 0.5, tally)


@inline
def choose_by_table(index: int, states: Array, table: Table, time: int, chosen: Array) -> None:
    count = chosen.size // CONTROLS
    x = read_state(states, index, count)
    write_levels(chosen, index, count, by_table(x, index, time, table[5], table))


@inline
def steer_levels(index: int, states: Array, p: Vector, time: int, levels: Array) -> None:
    count = levels.size // CONTROLS
    x, wanted = read_state(states, index, count), read_levels(levels, index, count)
    write_levels(levels, index, count, steer(x, wanted, later(p, time), 0.0, LEAST_BUFFER))
