"""The CPU's loop for `simulation.simulate_table`: a state's futures side by side, for SIMD."""

from ecoleeway.compute.viability.arguments import Array, PolicyTable, Simulation, Starts, Vector
from ecoleeway.compute.viability.codes import LANES, LEAST_BUFFER, TOLERANCE

from . import model
from .model import CONTROLS, STATES, inlined
from .plans import start_of
from .simulation import FIRST_LOOK, has_enough, open_tally, tabled
from .steering import steer

# After the lanes' states. The disturbances come last, and there are at most four.
LEVEL = STATES * LANES
SLACK = LEVEL + CONTROLS * LANES
RUN, NOISE = SLACK + LANES, SLACK + 2 * LANES
SCRATCH = NOISE + 4 * LANES


@inlined
def step_lanes(lanes: Array, count: int, p: Vector, sure: Vector) -> None:
    for lane in range(min(count, LANES)):
        x = model.read_state(lanes, lane, LANES)
        levels = steer(x, model.read_levels(lanes, LEVEL + lane, LANES), sure, 0.0, LEAST_BUFFER)
        x, slacks = model.step(x, levels, model.read_noise(lanes, NOISE + lane, LANES), p, 0.0)
        model.write_state(lanes, lane, LANES, x)
        lanes[SLACK + lane] = model.tightest(slacks)


@inlined
def simulate_table(
    first: int, last: int, lanes: Array, starts: Starts, p: Vector, futures: Simulation,
    table: PolicyTable, tally: Array,
) -> None:  # fmt: skip
    draws, steps, hold, slot = futures.draws, futures.steps, futures.hold, futures.slot
    size, periods, slots = (
        len(model.calm(p)),
        (steps + hold - 1) // hold,
        (steps + slot - 1) // slot,
    )
    for index in range(first, last):
        start = start_of(index, starts)
        row, runs = open_tally(index, start, p, futures, tally), 0
        while row >= 0:
            alive = LANES if runs else FIRST_LOOK
            for lane in range(alive):
                model.write_state(lanes, lane, LANES, start)
                lanes[RUN + lane] = runs + lane
            runs += alive
            for time in range(steps):
                period = time // hold
                for lane in range(alive):
                    x, draw = model.read_state(lanes, lane, LANES), int(lanes[RUN + lane]) * periods
                    model.write_levels(lanes, LEVEL + lane, LANES, tabled(x, period, table))
                    w = model.read_noise(draws, (draw + period) * size, 1)
                    model.write_noise(lanes, NOISE + lane, LANES, w)
                step_lanes(lanes, alive, model.later(p, time), model.later(table.sure, time))
                for lane in range(alive - 1, -1, -1):
                    if lanes[SLACK + lane] < -TOLERANCE:  # The last lane takes its place.
                        tally[row + time // slot] += 1
                        alive -= 1
                        model.write_state(lanes, lane, LANES, model.read_state(lanes, alive, LANES))
                        lanes[RUN + lane] = lanes[RUN + alive]
            tally[row + slots] += alive
            guess = model.interpolate(table.outlook, start, table.grid)
            if has_enough(int(tally[row + slots]), runs, guess, futures):
                break
