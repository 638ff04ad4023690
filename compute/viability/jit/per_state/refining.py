"""From a plan that lasts to one worth following."""

import math

from ecoleeway.compute.viability.arguments import Array, Starts, Vector, Wish
from ecoleeway.compute.viability.codes import TOLERANCE

from . import model
from .model import CONTROLS, PLAN_SIZE, STATES, inlined, shared
from .plans import levels_at, start_of

# Room below this is all alike.
NO_ROOM = 0.005
FAILS = -1e30


@shared
def appraise(x: Vector, plan: Vector, p: Vector, steps: int, needed: int, wish: Wish) -> float:
    """The logarithms of the least and of the harmonic mean room over `steps`, less the change."""
    neutral, of_acting, of_changing, _, _ = wish
    least, crowded, change, last = 1.0, 0.0, 0.0, neutral
    for time in range(needed):
        levels = levels_at(x, plan, 1.0 * time, p)
        x, slacks = model.step(x, levels, model.calm(p), model.later(p, time), 0.0)
        slack = model.tightest(slacks)
        if slack < -TOLERANCE:
            return FAILS
        if time < steps:
            least, crowded = min(least, slack), crowded + model.crowding(slacks, NO_ROOM)
            change += model.distance(levels, neutral, of_acting) / steps
            change += model.distance(levels, last, of_changing) if time > 0 else 0.0
            last = levels
    return math.log((least + NO_ROOM) * steps / crowded) - change


@inlined
def improve_plan(
    index: int, starts: Starts, p: Vector, steps: int, wish: Wish, plans: Array
) -> None:
    """A plan that lasts `beyond` the horizon must go on doing so."""
    beyond, moves = wish.beyond, wish.moves
    x, plan = start_of(index, starts), model.read_plan(plans, index * PLAN_SIZE, 1)
    needed, best = beyond, appraise(x, plan, p, steps, beyond, wish)
    if best == FAILS:
        needed, best = steps, appraise(x, plan, p, steps, steps, wish)
    if best > FAILS:
        for move in range(moves.size // (2 * PLAN_SIZE)):
            span = 1.0 * min(steps, 100 + steps // 8)
            trial = model.moved_plan(plan, model.read_move(moves, move), span)
            score = appraise(x, trial, p, steps, needed, wish)
            if score > best:
                plan, best = trial, score
        model.write_plan(plans, index * PLAN_SIZE, 1, plan)


@inlined
def trace_levels(
    index: int, starts: Array, p: Vector, steps: int, levels: Array, paths: Array, rooms: Array
) -> None:
    """The states and slacks after each step of one run of `levels`, whether or not they hold."""
    x = model.read_state(starts, index * STATES, 1)
    for time in range(steps):
        at = index * steps + time
        x, slacks = model.step(
            x, model.read_levels(levels, at * CONTROLS, 1), model.calm(p), model.later(p, time), 0.0
        )
        model.write_state(paths, at * STATES, 1, x)
        for limit in range(len(slacks)):
            rooms[at * len(slacks) + limit] = slacks[limit]
