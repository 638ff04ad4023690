"""Dynamic programming on interpolated values: the margin, the worst case and the chance.

The grid stores the *outlook* Q, which concerns the steps after a state and not the state itself:

    margin:  Q(x) ← maxᵤ min_w min(g(x′), Q(x′))        chance:  Q(x) ← maxᵤ E[1{g(x′) ≥ 0}·Q(x′)]

with g the smallest scaled slack. The limits are thus applied exactly at each successor x′, and
only Q is interpolated. A state's own value is min(g, Q), or 1{g ≥ 0}·Q.

A `rule` is (steps for which a control is held, whether Q is a chance, the value at which Q is
no longer updated). `nodes` holds disturbances, then their weights.
"""

from .codes import ALIVE, BROKEN, LAST_CHANGE, MARGIN_TOLERANCE, TOLERANCE, UNDEFINED_AT
from .model import (
    CONTINUOUS,
    NOISY,
    Array,
    Grid,
    Vector,
    calm,
    inline,
    interpolate,
    read_levels,
    read_noise,
    read_state,
    state_slacks,
    steer,
    step,
    tightest,
    write_levels,
)

Rule = tuple[int, bool, float]
# The control levels to retry with, for how many steps, and whether lasting those is enough.
Retry = tuple[Array, int, bool]
WELL_INSIDE = 1e-3
# A fall in the margin counts as a change unless it is rounding, lies deep outside the kernel, or
# would need more than this many sweeps to reach zero.
ROUNDING, DEEP_OUTSIDE, SWEEPS_TO_ZERO = 1e-6, -0.02, 300


@inline
def outcome(
    x: Vector, chosen: Vector, w: Vector, grid: Grid, p: Vector, rule: Rule, ahead: Array
) -> tuple[float, bool]:
    """The value of one action under one disturbance, and whether its steps were all defined."""
    hold, is_chance, _ = rule
    after, slack, worst, defined = x, 1.0, 1.0, True
    for _ in range(hold if CONTINUOUS else 1):
        after, slacks = step(after, chosen, w, p, 0.0)
        defined &= slacks[-1] > 0.0 or worst < 0.0
        slack = tightest(slacks)
        worst = min(worst, slack)
    later = interpolate(ahead, after, grid)
    if NOISY and is_chance:
        return (later if worst >= -TOLERANCE else 0.0), defined
    # Breaches add up, so that interpolation errs towards calling a state not viable.
    return max(-1.0, min(worst, later + min(slack, 0.0))), defined


@inline
def best_action(
    x: Vector,
    grid: Grid,
    p: Vector,
    rule: Rule,
    levels: Array,
    nodes: Array,
    ahead: Array,
    enough: float,
) -> tuple[float, int, bool]:
    """The best value and its action, stopping at the first action that is worth `enough`."""
    choices = levels.size // len(read_levels(levels, 0, 1))
    count = nodes.size // (len(calm(p)) + 1) if NOISY else 1
    is_chance = NOISY and rule[1]
    best, best_choice, all_defined = -2.0, 0, True
    for choice in range(choices):
        chosen = read_levels(levels, choice, choices)
        value = 1.0
        for node in range(count):
            w = read_noise(nodes, node, count) if NOISY else calm(p)
            result, defined = outcome(x, chosen, w, grid, p, rule, ahead)
            all_defined &= defined
            if is_chance:
                value -= nodes[nodes.size - count + node] * (1.0 - result)
            else:
                value = min(value, result)
            if value <= best:  # Either way the value only falls from node to node.
                break
        if value > best:
            best, best_choice = value, choice
            if best >= enough:
                break
    return best, best_choice, all_defined


@inline
def sweep_values(
    index: int,
    x: Vector,
    grid: Grid,
    p: Vector,
    rule: Rule,
    levels: Array,
    nodes: Array,
    ahead: Array,
    outlook: Array,
    pass_mark: float,
    sweep: int,
    fates: Array,
    status: Array,
) -> None:
    before = value = 1.0 * ahead[index]
    if before > rule[2]:
        # Values never rise from sweep to sweep, so an action that keeps this one is the best.
        found, _, defined = best_action(
            x, grid, p, rule, levels, nodes, ahead, before - MARGIN_TOLERANCE / 100
        )
        value = min(before, found)
        if fates[index] == ALIVE:
            if not defined:
                status[UNDEFINED_AT] = index
            if value < pass_mark - MARGIN_TOLERANCE:
                fates[index] = BROKEN + sweep
        changed = before - value > max(ROUNDING, abs(before) / SWEEPS_TO_ZERO)
        if changed and before > DEEP_OUTSIDE and status[LAST_CHANGE] != sweep:
            status[LAST_CHANGE] = sweep
    outlook[index] = value


@inline
def steps_lasted(x: Vector, grid: Grid, p: Vector, retry: Retry, outlook: Array) -> int:
    """How long the best steady, steered control lasts in the exact dynamics.

    Returns −1 if one lasts the horizon, or leads into the kernel found so far.
    """
    levels, steps, lasting_is_enough = retry
    choices = levels.size // len(read_levels(levels, 0, 1))
    longest = 0
    for choice in range(choices):
        wanted, after = read_levels(levels, choice, choices), x
        for lasted in range(steps):
            after, slacks = step(after, steer(after, wanted, p, 0.0, 0.0), calm(p), p, 0.0)
            if tightest(slacks) < -TOLERANCE:
                longest = max(longest, lasted)
                break
            if lasting_is_enough and lasted + 1 == steps:
                return -1
            if interpolate(outlook, after, grid) > WELL_INSIDE:
                return -1
    return longest


@inline
def retry_rejected(
    index: int, x: Vector, grid: Grid, p: Vector, retry: Retry, outlook: Array, hold: int,
    fates: Array,
) -> None:  # fmt: skip
    """Interpolation loses up to a cell along the boundary. Exact steps win it back."""
    if fates[index] > BROKEN:
        lasted = steps_lasted(x, grid, p, retry, outlook)
        fates[index] = ALIVE if lasted < 0 else max(fates[index], BROKEN + 1 + lasted // hold)


@inline
def judge_state(
    index: int, states: Array, grid: Grid, p: Vector, retry: Retry, outlook: Array, values: Array
) -> None:
    """The outlook between the grid's points: −1 if a limit is broken, 0 if only a retry passes."""
    x = read_state(states, index, values.size)
    value = interpolate(outlook, x, grid)
    if tightest(state_slacks(x, p, 0.0)) < -TOLERANCE:
        value = -1.0
    elif value < -MARGIN_TOLERANCE and steps_lasted(x, grid, p, retry, outlook) < 0:
        value = 0.0
    values[index] = value


@inline
def choose_action(
    index: int,
    states: Array,
    grid: Grid,
    p: Vector,
    rule: Rule,
    levels: Array,
    nodes: Array,
    ahead: Array,
    chosen: Array,
) -> None:
    controls = len(read_levels(levels, 0, 1))
    count = chosen.size // controls
    x = read_state(states, index, count)
    choice = best_action(x, grid, p, rule, levels, nodes, ahead, 2.0)[1]
    write_levels(chosen, index, count, read_levels(levels, choice, levels.size // controls))


@inline
def fill(index: int, values: Array, value: float) -> None:
    values[index] = value
