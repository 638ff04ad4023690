"""The CPU's own loops for two kernels, which put states side by side so as to compile to SIMD.

Each takes a range of states and an array of `SCRATCH` numbers.
"""

from numpy import uint64

from .codes import ALIVE, LANES
from .model import (
    CONTROLS,
    PLAN_SIZE,
    STATES,
    Array,
    Grid,
    Vector,
    inline,
    point_at,
    read_levels,
    read_plan,
    read_state,
    write_plan,
    write_state,
)
from .nearest import is_saved, mark_broken, successor_of
from .plans import Search, Starts, keep_if_better, start_of, tallied_step, trial_plan, wants_move

# One flat array with constant offsets shows the compiler that the lanes do not overlap.
START = STATES * LANES
PLAN = START + STATES * LANES
LASTED = PLAN + PLAN_SIZE * LANES
MEASURE, RUNNING, OWNER, MOVE = (LASTED + k * LANES for k in range(1, 5))
STEPS_TOGETHER = 3
BATCH = 512
SCRATCH = max(MOVE + LANES, 2 * BATCH)


@inline
def step_lanes(lanes: Array, steps: int, p: Vector) -> None:
    for lane in range(LANES):
        tally = lanes[LASTED + lane], lanes[MEASURE + lane], lanes[RUNNING + lane]
        plan = read_plan(lanes, PLAN + lane, LANES)
        x, tally = tallied_step(read_state(lanes, lane, LANES), plan, tally, steps, p)
        write_state(lanes, lane, LANES, x)
        lanes[LASTED + lane], lanes[MEASURE + lane], lanes[RUNNING + lane] = tally


@inline
def search_plans(
    first: int,
    last: int,
    lanes: Array,
    starts: Starts,
    p: Vector,
    search: Search,
    plans: Array,
    scores: Array,
) -> None:
    """Each lane owns a state. After a few steps, those whose trial has ended get the next one."""
    for lane in range(LANES):
        lanes[OWNER + lane] = -1.0
    waiting, busy = first, True
    while busy:
        busy = False
        for lane in range(LANES):
            if lanes[RUNNING + lane] > 0.0:
                busy = True
                continue
            index, move = int(lanes[OWNER + lane]), int(lanes[MOVE + lane]) + 1
            if index >= 0:
                tally = lanes[LASTED + lane], lanes[MEASURE + lane], 0.0
                keep_if_better(index, read_plan(lanes, PLAN + lane, LANES), tally, plans, scores)
                if not wants_move(index, move, search, plans, scores):
                    index = -1
            while index < 0 and waiting < last:
                if wants_move(waiting, 0, search, plans, scores):
                    index, move = waiting, 0
                    write_state(lanes, START + lane, LANES, start_of(index, starts))
                waiting += 1
            lanes[OWNER + lane], lanes[MOVE + lane] = index, move
            if index >= 0:
                write_state(lanes, lane, LANES, read_state(lanes, START + lane, LANES))
                plan = trial_plan(index, move, search, plans, scores)
                write_plan(lanes, PLAN + lane, LANES, plan)
                lanes[LASTED + lane], lanes[MEASURE + lane], lanes[RUNNING + lane] = 0.0, 0.0, 1.0
                busy = True
        for _ in range(STEPS_TOGETHER):
            step_lanes(lanes, search[0], p)


@inline
def sweep_nearest(
    first: int, last: int, scratch: Array, grid: Grid, p: Vector, levels: Array, hold: int,
    sweep: int, fates: Array, status: Array,
) -> None:  # fmt: skip
    """Gathers a batch of undecided points, and tries each action on those not yet saved."""
    choices, index = levels.size // CONTROLS, first
    while index < last:
        pending = 0
        while pending < BATCH and index < last:
            scratch[uint64(pending)] = index
            pending += fates[uint64(index)] == ALIVE
            index += 1
        for choice in range(choices):
            chosen, tried, pending = read_levels(levels, choice, choices), pending, 0
            for slot in range(min(tried, BATCH)):
                x = point_at(scratch[slot], grid)
                scratch[BATCH + slot] = successor_of(x, chosen, grid, p, hold)
            for slot in range(tried):
                point = scratch[uint64(pending)] = scratch[slot]
                pending += not is_saved(uint64(point), scratch[BATCH + slot], sweep, fates, status)
        for slot in range(pending):
            mark_broken(uint64(scratch[slot]), sweep, fates, status)
