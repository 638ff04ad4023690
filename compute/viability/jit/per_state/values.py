"""Dynamic programming on interpolated values: the margin, the worst case and the chance.

The grid stores the *outlook* Q, which concerns the steps after a state and not the state itself:

    margin:  Q(x) ← maxᵤ min_w min(g(x′), Q(x′))        chance:  Q(x) ← maxᵤ E[1{g(x′) ≥ 0}·Q(x′)]

with g the smallest scaled slack. The limits are thus applied exactly at each successor x′, and
only Q is interpolated. A state's own value is min(g, Q), or 1{g ≥ 0}·Q.

The model steps in float64. Values are float32, whose comparisons cost a GPU a third as much.

Unless the model changes with time, Q never rises from sweep to sweep, which spares most work.
"""

from numpy import uint64

from ecoleeway.compute.viability.arguments import Array, Cells, GridSweep, Recursion, Vector
from ecoleeway.compute.viability.codes import ALIVE, BROKEN, LAST_CHANGE, LEAST_BUFFER, UNDEFINED_AT

from . import model
from .model import CONTINUOUS, CONTROLS, NOISY, SEARCHES, TIMED, float32, inlined, shared
from .optimiser import LOWEST, Goal, maximiser
from .steering import steer

# An action that comes this near the last sweep's value is the best. A search is less exact.
ENOUGH, NEAR_ENOUGH = float32(1e-9), float32(3e-5)
# The share of the useful levels to which the best is narrowed, for a margin and for a chance.
PRECISION, PRECISION_OF_CHANCE = 1e-4, 1e-3
# A fall in the margin counts as a change unless it is rounding, lies deep outside the kernel, or
# would need more than 300 sweeps to reach zero.
ROUNDING, DEEP_OUTSIDE, PER_SWEEP_TO_ZERO = float32(1e-6), float32(-0.02), float32(1 / 300)
SETTLING = float32(3)
ZERO, ONE, BELOW_ALL, ABOVE_ALL = float32(0), float32(1), float32(LOWEST), float32(2)


@inlined
def held(
    x: Vector, chosen: Vector, w: Vector, p: Vector, hold: int
) -> tuple[Vector, Vector, float]:
    """The state after holding an action, each limit's least slack on the way, and the last g."""
    after, slacks = model.step(x, chosen, w, p, 0.0)
    least = slacks
    for done in range(1, hold if CONTINUOUS else 1):
        if model.tightest(least) < -1.0:  # Past saving, and before an overflow passes for a fault.
            break
        after, slacks = model.step(after, chosen, w, model.later(p, done), 0.0)
        least = model.lesser_each(least, slacks)
    return after, least, model.tightest(slacks)


@inlined
def margin_after(after: Vector, least: float, last: float, grid: Cells, ahead: Array) -> float:
    # Breaches add up, so that interpolation errs towards calling a state not viable.
    return min(float32(least), model.interpolate(ahead, after, grid) + min(float32(last), ZERO))


@inlined
def margin_of(
    x: Vector, chosen: Vector, task: Recursion, ahead: Array, to_beat: float
) -> tuple[float, bool]:
    """An action's margin (or any value up to `to_beat`), and whether its steps were defined."""
    grid, p, nodes = task.grid, task.p, task.nodes
    if not NOISY:
        after, least, last = held(x, chosen, model.calm(p), p, task.hold)
        return margin_after(after, model.tightest(least), last, grid, ahead), least[-1] > 0.0
    count = nodes.size // (len(model.calm(p)) + 1)
    value, defined = ONE, True
    for node in range(count):
        after, least, last = held(x, chosen, model.read_noise(nodes, node, count), p, task.hold)
        defined &= least[-1] > 0.0
        value = min(value, margin_after(after, model.tightest(least), last, grid, ahead))
        if value <= to_beat:
            break
    return value, defined


@inlined
def chance_of(
    x: Vector, chosen: Vector, task: Recursion, ahead: Array, to_beat: float
) -> tuple[float, bool]:
    """As `margin_of`, for the chance.

    A node stands for a band of disturbances, and a limit may cut through it. The first nodes, one
    for each disturbance, lie a band's width from the centre and show how far each slack spreads.
    """
    grid, p, nodes = task.grid, task.p, task.nodes
    noises = len(model.calm(p))
    count = nodes.size // (noises + 1)
    centre = held(x, chosen, model.calm(p), p, task.hold)[1]
    spreads = model.gaps(centre, centre)
    value, defined = 1.0, True
    for node in range(count):
        after, least, _ = held(x, chosen, model.read_noise(nodes, node, count), p, task.hold)
        if node < noises:
            spreads = model.lesser_each(spreads, model.gaps(centre, least))
            continue
        defined &= least[-1] > 0.0
        kept = model.share_kept(least, spreads) * model.interpolate(ahead, after, grid)
        value -= nodes[nodes.size - count + node] * (1.0 - kept)
        if value <= to_beat:
            break
    if SEARCHES and value < 1e-9:  # No chance at all would give a search no direction.
        value = min(model.tightest(centre), 0.0)
    return float32(value), defined


@inlined
def value_of(
    x: Vector, chosen: Vector, task: Recursion, ahead: Array, to_beat: float
) -> tuple[float, bool]:
    if NOISY:  # noqa: SIM102  The compiler drops a branch only on a constant alone.
        if task.is_chance:
            return chance_of(x, chosen, task, ahead, to_beat)
    return margin_of(x, chosen, task, ahead, to_beat)


@shared
def merit(chosen: Vector, job: tuple[Vector, Recursion, Array]) -> float:
    x, task, ahead = job
    return 1.0 * value_of(x, chosen, task, ahead, BELOW_ALL)[0]


search_actions = maximiser(merit)


@inlined
def best_searched(
    x: Vector, guess: Vector, task: Recursion, ahead: Array, enough: float
) -> tuple[float, Vector, bool]:
    value, defined = value_of(x, guess, task, ahead, BELOW_ALL)
    goal = Goal(
        1.0 * enough - NEAR_ENOUGH * abs(enough),
        PRECISION_OF_CHANCE if task.is_chance else PRECISION,
        1.0 * task.floor,
    )
    if value >= goal.enough:
        return value, guess, defined
    chosen, found = search_actions(guess, 1.0 * value, (x, task, ahead), task.p, goal)
    return float32(found), chosen, defined


@inlined
def best_listed(
    x: Vector, guess: Vector, task: Recursion, ahead: Array, enough: float
) -> tuple[float, Vector, bool]:
    levels = task.levels
    choices = levels.size // CONTROLS
    best, best_choice, all_defined = BELOW_ALL, 0, True
    for choice in range(choices):
        value, defined = value_of(x, model.read_levels(levels, choice, choices), task, ahead, best)
        all_defined &= defined
        if value > best:
            best, best_choice = value, choice
            if best >= enough - ENOUGH:
                break
    return best, model.read_levels(levels, best_choice, choices), all_defined


# The best value, its levels, and whether steps were defined. It stops at one that is `enough`.
best_action = best_searched if SEARCHES else best_listed


@inlined
def record_value(index: int, before: float, found: float, defined: bool, sweep: GridSweep) -> None:
    sweep.outlook[uint64(index)] = value = min(before, found)
    fails = value < sweep.pass_mark
    if (fails or not defined) and sweep.fates[uint64(index)] == ALIVE:
        sweep.fates[uint64(index)] = BROKEN + sweep.number if fails else ALIVE
        if not defined:
            sweep.status[UNDEFINED_AT] = index
    changed = before - value > max(ROUNDING, abs(before) * PER_SWEEP_TO_ZERO)
    if changed & (before > DEEP_OUTSIDE) and sweep.status[LAST_CHANGE] != sweep.number:
        sweep.status[LAST_CHANGE] = sweep.number


@inlined
def awaits_update(index: int, task: Recursion, sweep: GridSweep) -> bool:
    """A point that is no longer updated would have gone on falling, so its margin is lowered."""
    value = sweep.ahead[uint64(index)]
    sweep.outlook[uint64(index)] = min(value, SETTLING * task.floor)
    return TIMED | (value > task.floor)


@inlined
def sweep_values(index: int, task: Recursion, sweep: GridSweep) -> None:
    before = task.ceiling if TIMED else sweep.ahead[uint64(index)]
    guess = model.read_levels(task.levels, 0, task.levels.size // CONTROLS)
    if SEARCHES:
        guess = model.plus(
            model.no_levels(), model.read_levels(sweep.choices, index, sweep.fates.size), 1.0
        )
    x = model.point_at(index, task.grid.points)
    found, chosen, defined = best_action(x, guess, task, sweep.ahead, before)
    if sweep.choices.size > 0:
        model.write_levels(sweep.choices, index, sweep.fates.size, chosen)
    record_value(index, before, max(found, ZERO if task.is_chance else -ONE), defined, sweep)


@inlined
def choose_action(index: int, states: Array, task: Recursion, ahead: Array, chosen: Array) -> None:
    count, levels = chosen.size // CONTROLS, task.levels
    x, guess = (
        model.read_state(states, index, count),
        model.read_levels(levels, 0, levels.size // CONTROLS),
    )
    best = best_action(x, guess, task, ahead, ABOVE_ALL)[1]
    # Where the grid sees no way, its best action may share the breach out among the limits.
    model.write_levels(chosen, index, count, steer(x, best, task.p, 0.0, LEAST_BUFFER))


@inlined
def fill(index: int, values: Array, value: float) -> None:
    values[index] = value
