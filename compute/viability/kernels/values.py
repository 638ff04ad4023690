"""Dynamic programming on interpolated values: the margin, the worst case and the chance.

The grid stores the *outlook* Q, which concerns the steps after a state and not the state itself:

    margin:  Q(x) ← maxᵤ min_w min(g(x′), Q(x′))        chance:  Q(x) ← maxᵤ E[1{g(x′) ≥ 0}·Q(x′)]

with g the smallest scaled slack. The limits are thus applied exactly at each successor x′, and
only Q is interpolated. A state's own value is min(g, Q), or 1{g ≥ 0}·Q.

The model steps in float64. Values are float32, whose comparisons cost a GPU a third as much.

A `rule` is (steps for which a control is held, whether Q is a chance, the value at which Q is
no longer updated). `nodes` holds disturbances, then their weights.
"""

from numpy import uint64

from .codes import ALIVE, BROKEN, LAST_CHANGE, MARGIN_TOLERANCE, UNDEFINED_AT
from .model import (
    CONTINUOUS,
    CONTROLS,
    NOISY,
    Array,
    Grid,
    Vector,
    all_kept,
    calm,
    float32,
    gaps,
    inline,
    interpolate,
    lesser_each,
    point_at,
    read_levels,
    read_noise,
    read_state,
    share_kept,
    state_slacks,
    steer,
    step,
    tightest,
    write_levels,
)

Rule = tuple[int, bool, float]
# The grid, the constants, the rule, the control levels to try, and the nodes.
Task = tuple[Grid, Vector, Rule, Array, Array]
# The control levels to retry with, for how many steps, and whether lasting those is enough.
Retry = tuple[Array, int, bool]
WELL_INSIDE, STEPS_BETWEEN_LOOKS = float32(1e-3), 8
# Values never rise from sweep to sweep, so an action that comes this near the last is the best.
ENOUGH = float32(1e-9)
# A fall in the margin counts as a change unless it is rounding, lies deep outside the kernel, or
# would need more than 300 sweeps to reach zero.
ROUNDING, DEEP_OUTSIDE, PER_SWEEP_TO_ZERO = float32(1e-6), float32(-0.02), float32(1 / 300)
SETTLING = float32(3)
ZERO, ONE, BELOW_ALL, ABOVE_ALL = float32(0), float32(1), float32(-2), float32(2)


@inline
def held(
    x: Vector, chosen: Vector, w: Vector, p: Vector, hold: int
) -> tuple[Vector, Vector, float]:
    """The state after holding an action, each limit's least slack on the way, and the last g."""
    after, slacks = step(x, chosen, w, p, 0.0)
    least = slacks
    for _ in range(hold - 1 if CONTINUOUS else 0):
        if tightest(least) < -1.0:  # Past saving, and before an overflow passes for a fault.
            break
        after, slacks = step(after, chosen, w, p, 0.0)
        least = lesser_each(least, slacks)
    return after, least, tightest(slacks)


@inline
def margin_after(after: Vector, least: float, last: float, grid: Grid, ahead: Array) -> float:
    # Breaches add up, so that interpolation errs towards calling a state not viable.
    return max(
        -ONE, min(float32(least), interpolate(ahead, after, grid) + min(float32(last), ZERO))
    )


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
    return float32(value), defined


@inline
def best_action(x: Vector, task: Task, ahead: Array, enough: float) -> tuple[float, int, bool]:
    """The best value and its action, stopping at the first action that is worth `enough`."""
    levels = task[3]
    choices = levels.size // CONTROLS
    best, best_choice, all_defined = BELOW_ALL, 0, True
    for choice in range(choices):
        chosen = read_levels(levels, choice, choices)
        if NOISY and task[2][1]:
            value, defined = chance_of(x, chosen, task, ahead, best)
        else:
            value, defined = margin_of(x, chosen, task, ahead, best)
        all_defined &= defined
        if value > best:
            best, best_choice = value, choice
            if best >= enough:
                break
    return best, best_choice, all_defined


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
    outlook: Array, pass_mark: float, sweep: int, fates: Array, status: Array,
) -> bool:  # fmt: skip
    """A point that is no longer updated would have gone on falling, so its margin is lowered."""
    value = ahead[uint64(index)]
    outlook[uint64(index)] = min(value, SETTLING * rule[2])
    return value > rule[2]


@inline
def sweep_values(
    index: int, grid: Grid, p: Vector, rule: Rule, levels: Array, nodes: Array, ahead: Array,
    outlook: Array, pass_mark: float, sweep: int, fates: Array, status: Array,
) -> None:  # fmt: skip
    before, task = ahead[uint64(index)], (grid, p, rule, levels, nodes)
    found, _, defined = best_action(point_at(index, grid), task, ahead, before - ENOUGH)
    record_value(index, before, found, defined, outlook, pass_mark, sweep, fates, status)


@inline
def steps_lasted(x: Vector, grid: Grid, p: Vector, retry: Retry, outlook: Array) -> int:
    """How long the best steady, steered control lasts in the exact dynamics.

    Returns −1 if one lasts the horizon, or leads into the kernel found so far.
    """
    levels, steps, lasting_is_enough = retry
    choices = levels.size // CONTROLS
    longest = 0
    for choice in range(choices):
        wanted, after = read_levels(levels, choice, choices), x
        for lasted in range(steps):
            after, slacks = step(after, steer(after, wanted, p, 0.0, 0.0), calm(p), p, 0.0)
            if not all_kept(slacks):
                longest = max(longest, lasted)
                break
            if lasting_is_enough and lasted + 1 == steps:
                return -1
            looks = (lasted + 1) % STEPS_BETWEEN_LOOKS == STEPS_BETWEEN_LOOKS // 2
            if looks and interpolate(outlook, after, grid) > WELL_INSIDE:
                return -1
    return longest


@inline
def awaits_retry(
    index: int, grid: Grid, p: Vector, retry: Retry, outlook: Array, hold: int, fates: Array
) -> bool:
    return fates[index] > BROKEN


@inline
def retry_rejected(
    index: int, grid: Grid, p: Vector, retry: Retry, outlook: Array, hold: int, fates: Array
) -> None:
    """Interpolation loses up to a cell along the boundary. Exact steps win it back."""
    lasted = steps_lasted(point_at(index, grid), grid, p, retry, outlook)
    fates[index] = ALIVE if lasted < 0 else max(fates[index], BROKEN + 1 + lasted // hold)


@inline
def judge_state(
    index: int, states: Array, grid: Grid, p: Vector, retry: Retry, outlook: Array, values: Array
) -> None:
    """The outlook between the grid's points: −1 if a limit is broken, 0 if only a retry passes."""
    x = read_state(states, index, values.size)
    value = interpolate(outlook, x, grid)
    if not all_kept(state_slacks(x, p, 0.0)):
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
    count = chosen.size // CONTROLS
    x = read_state(states, index, count)
    choice = best_action(x, (grid, p, rule, levels, nodes), ahead, ABOVE_ALL)[1]
    write_levels(chosen, index, count, read_levels(levels, choice, levels.size // CONTROLS))


@inline
def fill(index: int, values: Array, value: float) -> None:
    values[index] = value
