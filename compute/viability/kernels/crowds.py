"""The CPU's loop for `futures.simulate_table`: a state's futures side by side, for SIMD."""

from .codes import LANES, LEAST_BUFFER, TOLERANCE
from .futures import FIRST_LOOK, Futures, Table, has_enough, open_tally, tabled
from .model import (
    CONTROLS,
    STATES,
    Array,
    Vector,
    calm,
    inline,
    interpolate,
    later,
    read_levels,
    read_noise,
    read_state,
    step,
    tightest,
    write_levels,
    write_noise,
    write_state,
)
from .plans import Starts, start_of
from .steering import steer

# After the lanes' states. The disturbances come last, and there are at most four.
LEVEL = STATES * LANES
SLACK = LEVEL + CONTROLS * LANES
RUN, NOISE = SLACK + LANES, SLACK + 2 * LANES
SCRATCH = NOISE + 4 * LANES


@inline
def step_lanes(lanes: Array, count: int, p: Vector, sure: Vector) -> None:
    for lane in range(min(count, LANES)):
        x = read_state(lanes, lane, LANES)
        levels = steer(x, read_levels(lanes, LEVEL + lane, LANES), sure, 0.0, LEAST_BUFFER)
        x, slacks = step(x, levels, read_noise(lanes, NOISE + lane, LANES), p, 0.0)
        write_state(lanes, lane, LANES, x)
        lanes[SLACK + lane] = tightest(slacks)


@inline
def simulate_table(
    first: int, last: int, lanes: Array, starts: Starts, p: Vector, futures: Futures, table: Table,
    outlook: Array, tally: Array,
) -> None:  # fmt: skip
    draws, steps, hold, slot, enough = futures
    size, periods, slots = len(calm(p)), (steps + hold - 1) // hold, (steps + slot - 1) // slot
    for index in range(first, last):
        start = start_of(index, starts)
        row, runs = open_tally(index, start, p, futures, tally), 0
        while row >= 0:
            alive = LANES if runs else FIRST_LOOK
            for lane in range(alive):
                write_state(lanes, lane, LANES, start)
                lanes[RUN + lane] = runs + lane
            runs += alive
            for time in range(steps):
                period = time // hold
                for lane in range(alive):
                    x, draw = read_state(lanes, lane, LANES), int(lanes[RUN + lane]) * periods
                    write_levels(lanes, LEVEL + lane, LANES, tabled(x, period, table))
                    w = read_noise(draws, (draw + period) * size, 1)
                    write_noise(lanes, NOISE + lane, LANES, w)
                step_lanes(lanes, alive, later(p, time), later(table[5], time))
                for lane in range(alive - 1, -1, -1):
                    if lanes[SLACK + lane] < -TOLERANCE:  # The last lane takes its place.
                        tally[row + time // slot] += 1
                        alive -= 1
                        write_state(lanes, lane, LANES, read_state(lanes, alive, LANES))
                        lanes[RUN + lane] = lanes[RUN + alive]
            tally[row + slots] += alive
            guess = interpolate(outlook, start, table[0])
            if has_enough(int(tally[row + slots]), runs, guess, enough):
                break
