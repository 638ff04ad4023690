"""Settles, in the exact dynamics, the states about which a grid may be wrong.

Interpolation loses up to a cell along the kernel's boundary, and at a tipping point it gains one.
So only the *core*, a cell inside that boundary, is taken on trust. Any other state is viable if a
steady, steered control or the grid's policy takes it through the horizon or into the core.
"""

from numpy import uint64

from .codes import ALIVE, BROKEN, MARGIN_TOLERANCE, THRIFTY
from .model import (
    CONTROLS,
    LINEAR,
    NOISY,
    Array,
    Grid,
    Vector,
    all_kept,
    called,
    calm,
    inline,
    interpolate,
    later,
    least_around,
    read_levels,
    read_noise,
    state_slacks,
    step,
    tightest,
)
from .plans import Starts, start_of
from .steering import steer
from .values import ABOVE_ALL, Task, best_action, held, margin_after

# The steady levels to try, for how many steps, whether lasting those is enough, and the least
# outlook from which the policy is tried too.
Retry = tuple[Array, int, bool, float]
# The outlooks for 0, 1, … sweeps left, how far apart they lie (0 if only the last is kept), the
# number of sweeps, the outlook of the core, and the last outlook.
Layers = tuple[Array, int, int, Array, Array]
STEPS_BETWEEN_LOOKS = 4
SAVED = -1


@inline
def erode(index: int, x: Vector, grid: Grid, outlook: Array, core: Array) -> None:
    core[index] = least_around(outlook, index, x, grid)


@inline
def passes(outlook: Array, x: Vector, grid: Grid) -> bool:
    return interpolate(outlook, x, grid) >= -MARGIN_TOLERANCE


@inline
def lasts_steadily(x: Vector, grid: Grid, p: Vector, retry: Retry, layers: Layers) -> int:
    """The most steps that a steady control or a thrifty plan lasts, or `SAVED`."""
    levels, steps, lasting_is_enough, _ = retry
    choices, longest = levels.size // CONTROLS, 0
    for choice in range(choices if LINEAR else choices + 1):
        wanted, after = read_levels(levels, choice % choices, choices), x
        buffer = THRIFTY if not LINEAR and choice == choices else 0.0
        for lasted in range(steps):
            now = later(p, lasted)
            after, slacks = step(after, steer(after, wanted, now, 0.0, buffer), calm(p), now, 0.0)
            if not all_kept(slacks):
                longest = max(longest, lasted)
                break
            if lasted + 1 == steps:
                if lasting_is_enough or passes(layers[4], after, grid):
                    return SAVED
            elif lasted % STEPS_BETWEEN_LOOKS == 1 and passes(layers[3], after, grid):
                return SAVED
    return longest


@inline
def worst_noise(x: Vector, chosen: Vector, task: Task, ahead: Array) -> Vector:
    grid, p, rule, _, nodes = task
    count = nodes.size // (len(calm(p)) + 1)
    worst, lowest = calm(p), ABOVE_ALL
    for node in range(count):
        w = read_noise(nodes, node, count)
        after, least, last = held(x, chosen, w, p, rule[0])
        value = margin_after(after, tightest(least), last, grid, ahead)
        if value < lowest:
            worst, lowest = w, value
    return worst


@called
def lasts_by_policy(x: Vector, task: Task, retry: Retry, layers: Layers) -> int:
    """As `lasts_steadily`, for the grid's policy against the worst of any noise."""
    grid, p, rule, levels, nodes = task
    chosen, w = read_levels(levels, 0, levels.size // CONTROLS), calm(p)
    for lasted in range(retry[1]):
        now = later(p, lasted)
        if lasted % rule[0] == 0:
            if passes(layers[3], x, grid):
                return SAVED
            ahead = layers[0][max(layers[2] - 1 - lasted // rule[0], 0) * layers[1] :]
            task = grid, now, rule, levels, nodes
            chosen = best_action(x, chosen, task, ahead, rule[3])[1]
            if NOISY:
                w = worst_noise(x, chosen, task, ahead)
        x, slacks = step(x, steer(x, chosen, now, 0.0, 0.0), w, now, 0.0)
        if not all_kept(slacks):
            return lasted
    return SAVED if retry[2] or passes(layers[4], x, grid) else retry[1] - 1


@inline
def look_up(
    index: int, starts: Starts, grid: Grid, p: Vector, outlook: Array, fates: Array
) -> None:
    """What the grid says of a state between its points."""
    x = start_of(index, starts)
    if not all_kept(state_slacks(x, p, 0.0)):
        fates[index] = BROKEN
    else:
        fates[index] = ALIVE if passes(outlook, x, grid) else BROKEN + 1


@inline
def awaits_retry(
    index: int, starts: Starts, task: Task, retry: Retry, layers: Layers, fates: Array
) -> bool:
    fate = fates[uint64(index)]
    if fate >= BROKEN:
        return fate > BROKEN
    if starts[0].size == 0:
        return layers[3][uint64(index)] < -MARGIN_TOLERANCE
    return not passes(layers[3], start_of(index, starts), task[0])


@inline
def retry_state(
    index: int, starts: Starts, task: Task, retry: Retry, layers: Layers, fates: Array
) -> None:
    x, grid, lasted = start_of(index, starts), task[0], 0
    if not NOISY:  # Under noise, one calm future says nothing.
        lasted = lasts_steadily(x, grid, task[1], retry, layers)
    if lasted != SAVED and (fates[index] < BROKEN or interpolate(layers[4], x, grid) > retry[3]):
        by_policy = lasts_by_policy(x, task, retry, layers)
        lasted = SAVED if by_policy == SAVED else max(lasted, by_policy)
    fates[index] = (
        ALIVE if lasted == SAVED else max(fates[index], BROKEN + 1 + lasted // task[2][0])
    )
