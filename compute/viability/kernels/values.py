"""Dynamic programming on interpolated values: the margin, the worst case and the chance.

The grid stores the *outlook* Q, which concerns the steps after a state and not the state itself:

    margin:  Q(x) ← maxᵤ min_w min(g(x′), Q(x′))        chance:  Q(x) ← maxᵤ E[1{g(x′) ≥ 0}·Q(x′)]

with g the smallest scaled slack. The limits are thus applied exactly at each successor x′, and
only Q is interpolated. A state's own value is min(g, Q), or 1{g ≥ 0}·Q.

The model steps in float64. Values are float32, whose comparisons cost a GPU a third as much.

A `rule` is (steps for which a control is held, whether Q is a chance, the value at which Q is
no longer updated, its greatest value). `nodes` holds disturbances, then their weights. Unless the
model changes with time, Q never rises from sweep to sweep, which spares most of the work.
"""

from numpy import uint64

from .codes import ALIVE, BROKEN, LAST_CHANGE, LEAST_BUFFER, UNDEFINED_AT
from .model import (
    CONTINUOUS,
    CONTROLS,
    NOISY,
    SEARCHES,
    TIMED,
    Array,
    Grid,
    Vector,
    called,
    calm,
    float32,
    gaps,
    inline,
    interpolate,
    later,
    lesser_each,
    no_levels,
    plus,
    point_at,
    read_levels,
    read_noise,
    read_state,
    share_kept,
    step,
    tightest,
    write_levels,
)
from .optimiser import LOWEST, maximiser
from .steering import steer

Rule = tuple[int, bool, float, float]
# The grid, the constants, the rule, the control levels to try, and the nodes.
Task = tuple[Grid, Vector, Rule, Array, Array]
# An action that comes this near the last sweep's value is the best. A search is less exact.
ENOUGH, NEAR_ENOUGH = float32(1e-9), float32(3e-5)
# The share of the useful levels to which the best is narrowed, for a margin and for a chance.
PRECISION, PRECISION_OF_CHANCE = 1e-4, 1e-3
# A fall in the margin counts as a change unless it is rounding, lies deep outside the kernel, or
# would need more than 300 sweeps to reach zero.
ROUNDING, DEEP_OUTSIDE, PER_SWEEP_TO_ZERO = float32(1e-6), float32(-0.02), float32(1 / 300)
SETTLING = float32(3)
ZERO, ONE, BELOW_ALL, ABOVE_ALL = float32(0), float32(1), float32(LOWEST), float32(2)


@inline
def held(
    x: Vector, chosen: Vector, w: Vector, p: Vector, hold: int
) -> tuple[Vector, Vector, float]:
    """The state after holding an action, each limit's least slack on the way, and the last g."""
    after, slacks = step(x, chosen, w, p, 0.0)
    least = slacks
    for done in range(1, hold if CONTINUOUS else 1):
        if tightest(least) < -1.0:  # Past saving, and before an overflow passes for a fault.
            break
        after, slacks = step(after, chosen, w, later(p, done), 0.0)
        least = lesser_each(least, slacks)
    return after, least, tightest(slacks)


@inline
def margin_after(after: Vector, least: float, last: float, grid: Grid, ahead: Array) -> float:
    # Breaches add up, so that interpolation errs towards calling a state not viable.
    return min(float32(least), interpolate(ahead, after, grid) + min(float32(last), ZERO))


@inline
def margin_of(
    x: Vector, chosen: Vector, task: Task, ahead: Array, to_beat: float
) -> tuple[float, bool]:
    """An action's margin (or any value up to `to_beat`), and whether its steps were defined."""
    grid, p, rule, _, nodes = task
    if not NOISY:
        after, least, last = held(x, chosen, calm(p), p, rule[0])
        return margin_after(after, tightest(least), last, grid, ahead), least[-1] > 0.0
    count = nodes.size // (len(calm(p)) + 1)
    value, defined = ONE, True
    for node in range(count):
        after, least, last = held(x, chosen, read_noise(nodes, node, count), p, rule[0])
        defined &= least[-1] > 0.0
        value = min(value, margin_after(after, tightest(least), last, grid, ahead))
        if value <= to_beat:
            break
    return value, defined


@inline
def chance_of(
    x: Vector, chosen: Vector, task: Task, ahead: Array, to_beat: float
) -> tuple[float, bool]:
    """As `margin_of`, for the chance.

    A node stands for a band of disturbances, and a limit may cut through it. The first nodes, one
    for each disturbance, lie a band's width from the centre and show how far each slack spreads.
    """
    grid, p, rule, _, nodes = task
    noises = len(calm(p))
    count = nodes.size // (noises + 1)
    centre = held(x, chosen, calm(p), p, rule[0])[1]
    spreads = gaps(centre, centre)
    value, defined = 1.0, True
    for node in range(count):
        after, least, _ = held(x, chosen, read_noise(nodes, node, count), p, rule[0])
        if node < noises:
            spreads = lesser_each(spreads, gaps(centre, least))
            continue
        defined &= least[-1] > 0.0
        kept = share_kept(least, spreads) * interpolate(ahead, after, grid)
        value -= nodes[nodes.size - count + node] * (1.0 - kept)
        if value <= to_beat:
            break
    if SEARCHES and value < 1e-9:  # No chance at all would give a search no direction.
        value = min(tightest(centre), 0.0)
    return float32(value), defined


@inline
def value_of(
    x: Vector, chosen: Vector, task: Task, ahead: Array, to_beat: float
) -> tuple[float, bool]:
    if NOISY:  # noqa: SIM102  The compiler drops a branch only on a constant alone.
        if task[2][1]:
            return chance_of(x, chosen, task, ahead, to_beat)
    return margin_of(x, chosen, task, ahead, to_beat)


@called
def merit(chosen: Vector, job: tuple[Vector, Task, Array]) -> float:
    return 1.0 * value_of(job[0], chosen, job[1], job[2], BELOW_ALL)[0]


search_actions = maximiser(merit)


@inline
def best_searched(
    x: Vector, guess: Vector, task: Task, ahead: Array, enough: float
) -> tuple[float, Vector, bool]:
    value, defined = value_of(x, guess, task, ahead, BELOW_ALL)
    goal = (
        1.0 * enough - NEAR_ENOUGH * abs(enough),
        PRECISION_OF_CHANCE if task[2][1] else PRECISION,
        1.0 * task[2][2],
    )
    if value >= goal[0]:
        return value, guess, defined
    chosen, found = search_actions(guess, 1.0 * value, (x, task, ahead), task[1], goal)
    return float32(found), chosen, defined


@inline
def best_listed(
    x: Vector, guess: Vector, task: Task, ahead: Array, enough: float
) -> tuple[float, Vector, bool]:
    levels = task[3]
    choices = levels.size // CONTROLS
    best, best_choice, all_defined = BELOW_ALL, 0, True
    for choice in range(choices):
        value, defined = value_of(x, read_levels(levels, choice, choices), task, ahead, best)
        all_defined &= defined
        if value > best:
            best, best_choice = value, choice
            if best >= enough - ENOUGH:
                break
    return best, read_levels(levels, best_choice, choices), all_defined


# The best value, its levels, and whether steps were defined. It stops at one that is `enough`.
best_action = best_searched if SEARCHES else best_listed


@inline
def record_value(
    index: int, before: float, found: float, defined: bool, outlook: Array, pass_mark: float,
    sweep: int, fates: Array, status: Array,
) -> None:  # fmt: skip
    outlook[uint64(index)] = value = min(before, found)
    fails = value < pass_mark
    if (fails or not defined) and fates[uint64(index)] == ALIVE:
        fates[uint64(index)] = BROKEN + sweep if fails else ALIVE
        if not defined:
            status[UNDEFINED_AT] = index
    changed = before - value > max(ROUNDING, abs(before) * PER_SWEEP_TO_ZERO)
    if changed & (before > DEEP_OUTSIDE) and status[LAST_CHANGE] != sweep:
        status[LAST_CHANGE] = sweep


@inline
def awaits_update(
    index: int, grid: Grid, p: Vector, rule: Rule, levels: Array, nodes: Array, ahead: Array,
    choices: Array, outlook: Array, pass_mark: float, sweep: int, fates: Array, status: Array,
) -> bool:  # fmt: skip
    """A point that is no longer updated would have gone on falling, so its margin is lowered."""
    value = ahead[uint64(index)]
    outlook[uint64(index)] = min(value, SETTLING * rule[2])
    return TIMED | (value > rule[2])


@inline
def sweep_values(
    index: int, grid: Grid, p: Vector, rule: Rule, levels: Array, nodes: Array, ahead: Array,
    choices: Array, outlook: Array, pass_mark: float, sweep: int, fates: Array, status: Array,
) -> None:  # fmt: skip
    """`choices`, unless empty, holds each point's best levels: the last sweep's, then its own."""
    before, task = rule[3] if TIMED else ahead[uint64(index)], (grid, p, rule, levels, nodes)
    guess = read_levels(levels, 0, levels.size // CONTROLS)
    if SEARCHES:
        guess = plus(no_levels(), read_levels(choices, index, fates.size), 1.0)
    found, chosen, defined = best_action(point_at(index, grid), guess, task, ahead, before)
    if choices.size > 0:
        write_levels(choices, index, fates.size, chosen)
    found = max(found, ZERO if rule[1] else -ONE)
    record_value(index, before, found, defined, outlook, pass_mark, sweep, fates, status)


@inline
def choose_action(index: int, states: Array, task: Task, ahead: Array, chosen: Array) -> None:
    count, levels = chosen.size // CONTROLS, task[3]
    x, guess = read_state(states, index, count), read_levels(levels, 0, levels.size // CONTROLS)
    best = best_action(x, guess, task, ahead, ABOVE_ALL)[1]
    # Where the grid sees no way, its best action may share the breach out among the limits.
    write_levels(chosen, index, count, steer(x, best, task[1], 0.0, LEAST_BUFFER))


@inline
def fill(index: int, values: Array, value: float) -> None:
    values[index] = value
