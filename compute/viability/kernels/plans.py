"""Searching for a plan from each state, by simulating the exact dynamics.

A plan holds three levels for each control and switches between them at two times. Every step
then steers those levels as little as keeps the next step's limits, which lets one plan follow a
limit for years. The search tries a list of moves on the best plan so far.

A plan's score is the steps that it lasts, plus a fraction: for a plan that fails, the less it
breaks a limit by, the more; for one that lasts, the more room it leaves over the years.
"""

from .codes import ALIVE, BROKEN, BUFFER, FIRST_SWITCH, GRACE, SECOND_SWITCH, TOLERANCE
from .model import (
    CONTROLS,
    PLAN_SIZE,
    Array,
    Grid,
    Vector,
    blend_levels,
    calm,
    hot,
    inline,
    later,
    moved_plan,
    point_at,
    read_plan,
    read_state,
    state_slacks,
    step,
    tightest,
    write_levels,
    write_plan,
)
from .steering import steer

# The states to start from: a table of them, or if that is empty, the points of a grid.
Starts = tuple[Array, Grid]
# Steps to last; the moves; how many to try on a plan that lasts, and on one that fails at once;
# and the range of moves that this pass covers.
Search = tuple[int, Array, int, int, int, int]
# Steps lasted, the measure that breaks ties, and 1 while the trial runs.
Tally = tuple[float, float, float]


@inline
def start_of(index: int, starts: Starts) -> Vector:
    table, grid = starts
    if table.size == 0:
        return point_at(index, grid)
    return read_state(table, index, table.size // len(grid[0]))


@hot
def levels_at(x: Vector, plan: Vector, time: float, p: Vector) -> Vector:
    first = min(max(plan[FIRST_SWITCH] - time, 0.0), 1.0)
    second = min(max(plan[FIRST_SWITCH] + plan[SECOND_SWITCH] - time, 0.0), 1.0) - first
    wanted = blend_levels(plan, first, second)
    return steer(x, wanted, later(p, time), plan[GRACE] - time, plan[BUFFER])


@inline
def follow(x: Vector, plan: Vector, time: float, p: Vector) -> tuple[Vector, Vector]:
    return step(x, levels_at(x, plan, time, p), calm(p), later(p, time), plan[GRACE] - time)


@inline
def tallied_step(
    x: Vector, plan: Vector, tally: Tally, steps: int, p: Vector
) -> tuple[Vector, Tally]:
    """One step of a trial. It has no branches, and leaves a finished tally as it is."""
    lasted, measure, running = tally
    after, slacks = follow(x, plan, lasted, p)
    slack = tightest(slacks)
    kept = (running > 0.0) & (slack >= -TOLERANCE)
    lasted = lasted + 1.0 if kept else lasted
    measure = measure + min(slack, 1.0) if kept else (slack if running > 0.0 else measure)
    return after, (lasted, measure, 1.0 if kept & (lasted < steps + plan[GRACE]) else 0.0)


@inline
def begin_search(
    index: int, starts: Starts, p: Vector, openings: Array, plans: Array, scores: Array
) -> None:
    """Each state starts from its own row of `openings`, or all from the only one."""
    plan = read_plan(openings, index * PLAN_SIZE if openings.size > PLAN_SIZE else 0, 1)
    write_plan(plans, index * PLAN_SIZE, 1, plan)
    slack = tightest(state_slacks(start_of(index, starts), p, plan[GRACE]))
    scores[index] = 0.0 if slack >= -TOLERANCE else -1.0


@inline
def wants_move(index: int, move: int, search: Search, plans: Array, scores: Array) -> bool:
    """The nearer a failing plan comes to lasting, the more of the moves it is given."""
    steps, moves, when_lasting, when_hopeless, _, end = search
    needed = steps + plans[index * PLAN_SIZE + GRACE]
    if scores[index] < 0.0 or needed == 0.0 or move >= end:
        return False
    if scores[index] >= needed:
        return 1 < move < when_lasting  # An opening plan that lasts is left as it is.
    promise = (scores[index] / needed) ** 8
    return move < when_hopeless or 2 * move * PLAN_SIZE < promise * moves.size


@inline
def trial_plan(index: int, move: int, search: Search, plans: Array, scores: Array) -> Vector:
    span = int(scores[index]) + 1.0
    return moved_plan(read_plan(plans, index * PLAN_SIZE, 1), search[1], move, span)


@inline
def keep_if_better(index: int, plan: Vector, tally: Tally, plans: Array, scores: Array) -> None:
    score = tally[0] + 0.5 + 0.4 * tally[1] / (1.0 + abs(tally[1]))
    if score > scores[index]:
        scores[index] = score
        write_plan(plans, index * PLAN_SIZE, 1, plan)


@inline
def awaits_search(
    index: int, starts: Starts, p: Vector, search: Search, plans: Array, scores: Array
) -> bool:
    return wants_move(index, search[4], search, plans, scores)


@inline
def search_plans(
    index: int, starts: Starts, p: Vector, search: Search, plans: Array, scores: Array
) -> None:
    start, move = start_of(index, starts), search[4]
    while wants_move(index, move, search, plans, scores):
        x, plan, tally = start, trial_plan(index, move, search, plans, scores), (0.0, 0.0, 1.0)
        while tally[2] > 0.0:
            x, tally = tallied_step(x, plan, tally, search[0], p)
        keep_if_better(index, plan, tally, plans, scores)
        move += 1


@inline
def judge_plan(
    index: int,
    starts: Starts,
    p: Vector,
    steps: int,
    plans: Array,
    scores: Array,
    fates: Array,
    culprits: Array,
) -> None:
    """Records when the best plan fails, and which limit it breaks."""
    plan = read_plan(plans, index * PLAN_SIZE, 1)
    fates[index], culprits[index] = ALIVE, -1
    if scores[index] >= steps + plan[GRACE]:
        return
    x = start_of(index, starts)
    slacks = state_slacks(x, p, plan[GRACE])
    failure = int(scores[index] + 1.0)
    for time in range(failure):
        x, slacks = follow(x, plan, 1.0 * time, p)
    fates[index] = BROKEN + failure
    least = tightest(slacks)
    for limit in range(len(slacks)):
        if slacks[limit] == least:
            culprits[index] = limit


@inline
def steer_by_plan(
    index: int, states: Array, p: Vector, plans: Array, time: float, chosen: Array
) -> None:
    count = chosen.size // CONTROLS
    plan = read_plan(plans, index * PLAN_SIZE if plans.size > PLAN_SIZE else 0, 1)
    write_levels(chosen, index, count, levels_at(read_state(states, index, count), plan, time, p))
