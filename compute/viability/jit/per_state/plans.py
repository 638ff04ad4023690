"""Searching for a plan from each state, by simulating the exact dynamics.

A plan holds three levels for each control and switches between them at two times. Every step
then steers those levels as little as keeps the next step's limits, which lets one plan follow a
limit for years. The search tries a list of moves on the best plan so far.

A plan's score is the steps that it lasts, plus a fraction: for a plan that fails, the less it
breaks a limit by, the more; for one that lasts, the more room it leaves over the years.
"""

from typing import NamedTuple

from ecoleeway.compute.viability.arguments import Array, BestPlans, PlanSearch, Starts, Vector
from ecoleeway.compute.viability.codes import (
    ALIVE,
    BROKEN,
    BUFFER,
    FIRST_SWITCH,
    GRACE,
    SECOND_SWITCH,
    TOLERANCE,
)

from . import model
from .model import CONTROLS, PLAN_SIZE, hot, inlined
from .steering import steer


class Tally(NamedTuple):
    lasted: float
    measure: float  # It breaks ties.
    running: float  # 1 or 0.


@inlined
def start_of(index: int, starts: Starts) -> Vector:
    table, grid = starts
    if table.size == 0:
        return model.point_at(index, grid)
    return model.read_state(table, index, table.size // len(grid.lows))


@hot
def levels_at(x: Vector, plan: Vector, time: float, p: Vector) -> Vector:
    first = min(max(plan[FIRST_SWITCH] - time, 0.0), 1.0)
    second = min(max(plan[FIRST_SWITCH] + plan[SECOND_SWITCH] - time, 0.0), 1.0) - first
    wanted = model.blend_levels(plan, first, second)
    return steer(x, wanted, model.later(p, time), plan[GRACE] - time, plan[BUFFER])


@inlined
def follow(x: Vector, plan: Vector, time: float, p: Vector) -> tuple[Vector, Vector]:
    return model.step(
        x, levels_at(x, plan, time, p), model.calm(p), model.later(p, time), plan[GRACE] - time
    )


@inlined
def tallied_step(
    x: Vector, plan: Vector, tally: Tally, steps: int, p: Vector
) -> tuple[Vector, Tally]:
    """One step of a trial. It has no branches, and leaves a finished tally as it is."""
    lasted, measure, running = tally
    after, slacks = follow(x, plan, lasted, p)
    slack = model.tightest(slacks)
    kept = (running > 0.0) & (slack >= -TOLERANCE)
    lasted = lasted + 1.0 if kept else lasted
    measure = measure + min(slack, 1.0) if kept else (slack if running > 0.0 else measure)
    return after, Tally(lasted, measure, 1.0 if kept & (lasted < steps + plan[GRACE]) else 0.0)


@inlined
def begin_search(index: int, starts: Starts, p: Vector, openings: Array, best: BestPlans) -> None:
    """Each state starts from its own row of `openings`, or all from the only one."""
    plan = model.read_plan(openings, index * PLAN_SIZE if openings.size > PLAN_SIZE else 0, 1)
    model.write_plan(best.plans, index * PLAN_SIZE, 1, plan)
    slack = model.tightest(model.state_slacks(start_of(index, starts), p, plan[GRACE]))
    best.scores[index] = 0.0 if slack >= -TOLERANCE else -1.0


@inlined
def is_due(move: int, score: float, grace: float, search: PlanSearch) -> bool:
    """The nearer a failing plan comes to lasting, the more of the moves it is given."""
    needed = search.steps + grace
    promise = score / needed
    for _ in range(3):  # Its eighth power.
        promise *= promise
    is_promising = float(2 * move * PLAN_SIZE) < promise * float(search.moves.size)
    if_failing = (move < search.when_hopeless) | is_promising
    # An opening plan that lasts is left as it is.
    if_lasting = (move > 1) & (move < search.when_lasting)
    possible = (score >= 0.0) & (needed != 0.0) & (move < search.end)
    return possible & (if_lasting if score >= needed else if_failing)


@inlined
def trial_plan(plan: Vector, score: float, change: tuple[Vector, Vector]) -> Vector:
    return model.moved_plan(plan, change, float(int(score) + 1))


@inlined
def stage_levels(plan: Vector, time: float) -> Vector:
    first = 1.0 if time < plan[FIRST_SWITCH] else 0.0
    until_third = 1.0 if time < plan[FIRST_SWITCH] + plan[SECOND_SWITCH] else 0.0
    return model.blend_levels(plan, first, until_third - first)


@inlined
def differ_at(time: float, end: float, plan: Vector, other: Vector) -> bool:
    return (time < end) & model.differ(stage_levels(plan, time), stage_levels(other, time))


@inlined
def is_new(trial: Vector, plan: Vector, score: float) -> bool:
    """Whether `trial` differs from `plan` while that lasts. Most random ones do not."""
    end = score + 1.0
    return (
        (score == 0.0)  # It has not been tried yet.
        | (trial[BUFFER] != plan[BUFFER])
        | differ_at(0.0, end, trial, plan)
        | differ_at(plan[FIRST_SWITCH], end, trial, plan)
        | differ_at(trial[FIRST_SWITCH], end, trial, plan)
        | differ_at(plan[FIRST_SWITCH] + plan[SECOND_SWITCH], end, trial, plan)
        | differ_at(trial[FIRST_SWITCH] + trial[SECOND_SWITCH], end, trial, plan)
    )


@inlined
def score_of(tally: Tally) -> float:
    return tally.lasted + 0.5 + 0.4 * tally.measure / (1.0 + abs(tally.measure))


@inlined
def awaits_search(
    index: int, starts: Starts, p: Vector, search: PlanSearch, best: BestPlans
) -> bool:
    return is_due(search.first, best.scores[index], best.plans[index * PLAN_SIZE + GRACE], search)


@inlined
def tried(x: Vector, plan: Vector, steps: int, p: Vector) -> float:
    """The plan's score."""
    tally = Tally(0.0, 0.0, 1.0)
    while tally.running > 0.0:
        x, tally = tallied_step(x, plan, tally, steps, p)
    return score_of(tally)


@inlined
def search_from(start: Vector, index: int, p: Vector, search: PlanSearch, best: BestPlans) -> None:
    move, score = search.first, best.scores[index]
    plan = model.read_plan(best.plans, index * PLAN_SIZE, 1)
    while is_due(move, score, plan[GRACE], search):
        trial = trial_plan(plan, score, model.read_move(search.moves, move))
        move += 1
        if is_new(trial, plan, score):
            found = tried(start, trial, search.steps, p)
            if found > score:
                plan, score = trial, found
    best.scores[index] = score
    model.write_plan(best.plans, index * PLAN_SIZE, 1, plan)


@inlined
def search_plans(
    index: int, starts: Starts, p: Vector, search: PlanSearch, best: BestPlans
) -> None:
    search_from(start_of(index, starts), index, p, search, best)


@inlined
def judge_plan(
    index: int,
    starts: Starts,
    p: Vector,
    steps: int,
    best: BestPlans,
    fates: Array,
    culprits: Array,
) -> None:
    """Records when the best plan fails, and which limit it breaks."""
    plan = model.read_plan(best.plans, index * PLAN_SIZE, 1)
    fates[index], culprits[index] = ALIVE, -1
    if best.scores[index] >= steps + plan[GRACE]:
        return
    x = start_of(index, starts)
    slacks = model.state_slacks(x, p, plan[GRACE])
    failure = int(best.scores[index] + 1.0)
    for time in range(failure):
        x, slacks = follow(x, plan, 1.0 * time, p)
    fates[index] = BROKEN + failure
    least = model.tightest(slacks)
    for limit in range(len(slacks)):
        if slacks[limit] == least:
            culprits[index] = limit


@inlined
def steer_by_plan(
    index: int, states: Array, p: Vector, plans: Array, time: float, chosen: Array
) -> None:
    count = chosen.size // CONTROLS
    plan = model.read_plan(plans, index * PLAN_SIZE if plans.size > PLAN_SIZE else 0, 1)
    model.write_levels(
        chosen, index, count, levels_at(model.read_state(states, index, count), plan, time, p)
    )
