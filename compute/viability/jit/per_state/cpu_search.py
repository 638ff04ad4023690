"""The CPU's loop for `plans.search_plans`: states side by side, so that it compiles to SIMD.

All the lanes try the same move at once, until the last one's trial ends. So every few moves the
states are sorted by their scores: those that last alike are also due a like number of moves.
"""

from numpy import uint64

from ecoleeway.compute.viability.arguments import Array, BestPlans, PlanSearch, Starts, Vector
from ecoleeway.compute.viability.codes import GRACE

from . import model
from .model import LINEAR, PLAN_SIZE, STATES, inlined
from .plans import (
    Tally,
    awaits_search,
    is_due,
    is_new,
    score_of,
    start_of,
    tallied_step,
    trial_plan,
)
from .plans import search_plans as search_one

LANES, SORTED_TOGETHER, RANKS, MOST_MOVES_UNSORTED = 16, 4096, 64, 32
# One flat array with constant offsets shows the compiler that the lanes do not overlap.
START = STATES * LANES
BEST = START + STATES * LANES
TRIAL = BEST + PLAN_SIZE * LANES
SCORE, DUE, LASTED, MEASURE, RUNNING, WAITING = (TRIAL + (PLAN_SIZE + k) * LANES for k in range(6))
SORTED = WAITING + SORTED_TOGETHER
PLACES = SORTED + SORTED_TOGETHER
SCRATCH = PLACES + RANKS + 1


@inlined
def rank_of(index: float, steps: int, best: BestPlans) -> int:
    return int(min(best.scores[uint64(index)] * (RANKS / (steps + 1.0)), RANKS - 1.0))


@inlined
def sort_by_score(lanes: Array, count: int, steps: int, best: BestPlans) -> None:
    """A counting sort of the indices at `WAITING`, into `SORTED`."""
    for rank in range(RANKS + 1):
        lanes[PLACES + rank] = 0.0
    for k in range(count):
        lanes[PLACES + 1 + rank_of(lanes[WAITING + k], steps, best)] += 1.0
    for rank in range(RANKS):
        lanes[PLACES + 1 + rank] += lanes[PLACES + rank]
    for k in range(count):
        index = lanes[WAITING + k]
        place = PLACES + rank_of(index, steps, best)
        lanes[SORTED + int(lanes[place])] = index
        lanes[place] += 1.0


@inlined
def try_move(lanes: Array, count: int, move: int, p: Vector, search: PlanSearch) -> bool:
    """Returns whether any lane is due the next move."""
    change, running = model.read_move(search.moves, move), 0
    for lane in range(count):
        plan, score = model.read_plan(lanes, BEST + lane, LANES), lanes[SCORE + lane]
        trial = trial_plan(plan, score, change)
        runs = (lanes[DUE + lane] > 0.0) & is_new(trial, plan, score)
        model.write_plan(lanes, TRIAL + lane, LANES, trial)
        model.write_state(lanes, lane, LANES, model.read_state(lanes, START + lane, LANES))
        # An idle lane's tally scores below any other.
        model.write_three(lanes, LASTED + lane, LANES, (0.0 if runs else -1.0, 0.0, 1.0 * runs))
        running += runs
    while running:
        running = 0
        for lane in range(count):
            x, plan = (
                model.read_state(lanes, lane, LANES),
                model.read_plan(lanes, TRIAL + lane, LANES),
            )
            tally = Tally(*model.read_three(lanes, LASTED + lane, LANES))
            x, tally = tallied_step(x, plan, tally, search.steps, p)
            model.write_state(lanes, lane, LANES, x)
            model.write_three(lanes, LASTED + lane, LANES, tally)
            running += tally.running > 0.0
    any_due = 0
    for lane in range(count):
        score, due = lanes[SCORE + lane], lanes[DUE + lane] > 0.0
        found = score_of(Tally(*model.read_three(lanes, LASTED + lane, LANES)))
        plan = model.read_plan(lanes, TRIAL + lane, LANES)
        if found > score:
            lanes[SCORE + lane] = score = found
            model.write_plan(lanes, BEST + lane, LANES, plan)
        due &= is_due(move + 1, score, plan[GRACE], search)
        lanes[DUE + lane] = 1.0 if due else 0.0
        any_due += due
    return any_due > 0


@inlined
def search_in_lanes(
    first: int,
    last: int,
    lanes: Array,
    starts: Starts,
    p: Vector,
    search: PlanSearch,
    best: BestPlans,
) -> None:
    fresh = first
    while fresh < last:
        waiting, begin = 0, search.first
        while waiting < SORTED_TOGETHER and fresh < last:
            lanes[WAITING + waiting] = fresh
            waiting += awaits_search(fresh, starts, p, search, best)
            fresh += 1
        while waiting:
            sort_by_score(lanes, waiting, search.steps, best)
            total, waiting, end = waiting, 0, begin + min(2 * begin + 2, MOST_MOVES_UNSORTED)
            for block in range(SORTED, SORTED + total, LANES):
                count = min(SORTED + total - block, LANES)
                for lane in range(count):
                    index = int(lanes[block + lane])
                    plan = model.read_plan(best.plans, index * PLAN_SIZE, 1)
                    model.write_state(lanes, START + lane, LANES, start_of(index, starts))
                    model.write_plan(lanes, BEST + lane, LANES, plan)
                    lanes[SCORE + lane], lanes[DUE + lane] = best.scores[index], 1.0
                for move in range(begin, end):
                    if not try_move(lanes, count, move, p, search):
                        break
                for lane in range(count):
                    index = int(lanes[block + lane])
                    plan = model.read_plan(lanes, BEST + lane, LANES)
                    model.write_plan(best.plans, index * PLAN_SIZE, 1, plan)
                    best.scores[index], lanes[WAITING + waiting] = lanes[SCORE + lane], index
                    waiting += lanes[DUE + lane] > 0.0
            begin = end


@inlined
def search_singly(
    first: int, last: int, _: Array, starts: Starts, p: Vector, search: PlanSearch, best: BestPlans
) -> None:
    for index in range(first, last):
        search_one(index, starts, p, search, best)


# Where steering is a search, each state takes its own course, which lanes cannot follow.
search_plans = search_in_lanes if LINEAR else search_singly
