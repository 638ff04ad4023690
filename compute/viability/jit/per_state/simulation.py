"""Measures a policy's chance by simulation. Every state meets the same futures, in one order."""

import math
from collections.abc import Callable
from typing import Any

from numpy import uint64

from ecoleeway.compute.viability.arguments import Array, PolicyTable, Simulation, Starts, Vector
from ecoleeway.compute.viability.codes import LANES, LEAST_BUFFER, TOLERANCE

from . import model
from .model import CONTROLS, PLAN_SIZE, inlined
from .plans import levels_at, start_of
from .steering import steer

# Whether there are enough futures is asked after this many, and then after every `LANES`.
FIRST_LOOK = 8
# Interpolation blurs chances towards the middle. So one that it puts this near to 0 or 1 needs
# only the first few futures to agree.
BEYOND_DOUBT = 1e-3
DEVIATIONS_BELOW = 4


@inlined
def tabled(x: Vector, period: int, table: PolicyTable) -> Vector:
    first = (table.sweeps - 1 - period) * CONTROLS * table.size
    return model.interpolate_levels(table.choices, first, table.size, x, table.grid)


@inlined
def by_table(x: Vector, index: int, time: int, p: Vector, table: PolicyTable) -> Vector:
    wanted = tabled(x, time // table.hold, table)
    return steer(x, wanted, model.later(table.sure, time), 0.0, LEAST_BUFFER)


@inlined
def by_plan(x: Vector, index: int, time: int, p: Vector, plans: Array) -> Vector:
    return levels_at(x, model.read_plan(plans, index * PLAN_SIZE, 1), 1.0 * time, p)


@inlined
def open_tally(index: int, start: Vector, p: Vector, futures: Simulation, tally: Array) -> int:
    """A state's row counts the futures that end in each slot of time, and last those that survive.

    Returns where it begins, or −1 if the state breaks a limit already.
    """
    length = (futures.steps + futures.slot - 1) // futures.slot + 1
    for k in range(length):
        tally[index * length + k] = 0
    return index * length if model.tightest(model.state_slacks(start, p, 0.0)) >= -TOLERANCE else -1


@inlined
def has_enough(survived: int, runs: int, guess: float, futures: Simulation) -> bool:
    fewest, variance, mark = futures.fewest, futures.variance, futures.mark
    chance = (survived + 1) / (runs + 2)
    if runs >= fewest and chance * (1.0 - chance) <= variance * runs:
        return True
    if survived + 1 < mark * runs - DEVIATIONS_BELOW * math.sqrt(mark * (1.0 - mark) * runs):
        return True
    return survived % runs == 0 and abs(survived / runs - guess) < BEYOND_DOUBT


def simulator(decide: Callable[..., Vector]) -> Callable[..., None]:
    @inlined
    def simulate(
        index: int, start: Vector, p: Vector, futures: Any, by: Any, guess: float, tally: Array
    ) -> None:
        draws, steps, hold, slot = futures.draws, futures.steps, futures.hold, futures.slot
        size, periods, slots = (
            len(model.calm(p)),
            (steps + hold - 1) // hold,
            (steps + slot - 1) // slot,
        )
        row, survived, run = open_tally(index, start, p, futures, tally), 0, 0
        while row >= 0:
            x, ending = start, slots
            for time in range(steps):
                w = model.read_noise(draws, (run * periods + time // hold) * size, 1)
                x, slacks = model.step(
                    x, decide(x, index, time, p, by), w, model.later(p, time), 0.0
                )
                if model.tightest(slacks) < -TOLERANCE:
                    ending = time // slot
                    break
            tally[uint64(row + ending)] += 1
            survived, run = survived + (ending == slots), run + 1
            if run % LANES == FIRST_LOOK and has_enough(survived, run, guess, futures):
                break

    return simulate


follow_table, follow_plan = simulator(by_table), simulator(by_plan)


@inlined
def simulate_table(
    index: int, starts: Starts, p: Vector, futures: Simulation, table: PolicyTable, tally: Array
) -> None:
    x = start_of(index, starts)
    follow_table(
        index, x, p, futures, table, model.interpolate(table.outlook, x, table.grid), tally
    )


@inlined
def simulate_plans(
    index: int, starts: Starts, p: Vector, futures: Simulation, plans: Array, tally: Array
) -> None:
    follow_plan(index, start_of(index, starts), p, futures, plans, 0.5, tally)


@inlined
def choose_by_table(
    index: int, states: Array, table: PolicyTable, time: int, chosen: Array
) -> None:
    count = chosen.size // CONTROLS
    x = model.read_state(states, index, count)
    model.write_levels(chosen, index, count, by_table(x, index, time, table.sure, table))


@inlined
def steer_levels(index: int, states: Array, p: Vector, time: int, levels: Array) -> None:
    count = levels.size // CONTROLS
    x, wanted = model.read_state(states, index, count), model.read_levels(levels, index, count)
    model.write_levels(
        levels, index, count, steer(x, wanted, model.later(p, time), 0.0, LEAST_BUFFER)
    )
