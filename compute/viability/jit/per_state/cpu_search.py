"""The CPU's loop for `plans.search_plans`: states side by side, so that it compiles to SIMD."""

from ecoleeway.compute.viability.arguments import Array, BestPlans, PlanSearch, Starts, Vector
from ecoleeway.compute.viability.codes import LANES

from . import model
from .model import PLAN_SIZE, STATES, inlined
from .plans import Tally, keep_if_better, start_of, tallied_step, trial_plan, wants_move

# One flat array with constant offsets shows the compiler that the lanes do not overlap.
START = STATES * LANES
PLAN = START + STATES * LANES
LASTED = PLAN + PLAN_SIZE * LANES
MEASURE, RUNNING, OWNER, MOVE = (LASTED + k * LANES for k in range(1, 5))
STEPS_TOGETHER = 3
SCRATCH = MOVE + LANES


@inlined
def step_lanes(lanes: Array, steps: int, p: Vector) -> None:
    for lane in range(LANES):
        tally = Tally(lanes[LASTED + lane], lanes[MEASURE + lane], lanes[RUNNING + lane])
        plan = model.read_plan(lanes, PLAN + lane, LANES)
        x, tally = tallied_step(model.read_state(lanes, lane, LANES), plan, tally, steps, p)
        model.write_state(lanes, lane, LANES, x)
        lanes[LASTED + lane], lanes[MEASURE + lane], lanes[RUNNING + lane] = tally


@inlined
def search_plans(
    first: int,
    last: int,
    lanes: Array,
    starts: Starts,
    p: Vector,
    search: PlanSearch,
    best: BestPlans,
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
                tally = Tally(lanes[LASTED + lane], lanes[MEASURE + lane], 0.0)
                keep_if_better(index, model.read_plan(lanes, PLAN + lane, LANES), tally, best)
                if not wants_move(index, move, search, best):
                    index = -1
            while index < 0 and waiting < last:
                if wants_move(waiting, search.first, search, best):
                    index, move = waiting, search.first
                    model.write_state(lanes, START + lane, LANES, start_of(index, starts))
                waiting += 1
            lanes[OWNER + lane], lanes[MOVE + lane] = index, move
            if index >= 0:
                model.write_state(lanes, lane, LANES, model.read_state(lanes, START + lane, LANES))
                plan = trial_plan(index, move, search, best)
                model.write_plan(lanes, PLAN + lane, LANES, plan)
                lanes[LASTED + lane], lanes[MEASURE + lane], lanes[RUNNING + lane] = 0.0, 0.0, 1.0
                busy = True
        for _ in range(STEPS_TOGETHER):
            step_lanes(lanes, search.steps, p)
