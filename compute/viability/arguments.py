"""What the compiled per-state work is handed, by name. Arrays are flat, and on the device."""

from typing import Any, NamedTuple

Array = Any
Vector = tuple[float, ...]


class Lattice(NamedTuple):
    """A grid, axis by axis. A density is one over the spacing."""

    lows: Vector
    spacings: Vector
    densities: Vector
    sizes: Vector
    inverse_sizes: Vector


class Cells(NamedTuple):
    """A grid to interpolate on: each axis's last point, last cell and stride, in 32 bits."""

    points: Lattice
    tops: tuple[Any, ...]
    last_cells: tuple[Any, ...]
    strides: tuple[Any, ...]


class Starts(NamedTuple):
    """A table of states, or if that is empty, the points of a grid."""

    table: Array
    grid: Lattice


class Rounding(NamedTuple):
    """The published method's problem. An action is held for `hold` steps."""

    grid: Lattice
    p: Vector
    levels: Array
    hold: int


class Recursion(NamedTuple):
    """A problem in dynamic programming. The outlook is no longer updated at or below `floor`."""

    grid: Cells
    p: Vector
    hold: int
    is_chance: bool
    floor: Any
    ceiling: Any
    levels: Array  # The actions to try.
    nodes: Array  # Disturbances, then their weights.


class GridSweep(NamedTuple):
    """One pass over a grid, from the outlook `ahead` to the next."""

    ahead: Array
    choices: Array  # Unless empty, each point's best levels: the last sweep's, then this one's.
    outlook: Array
    pass_mark: Any
    number: int
    fates: Array
    status: Array


class Retry(NamedTuple):
    """How states near a grid's boundary are tried in the exact dynamics."""

    levels: Array  # The steady ones.
    steps: int
    lasting_is_enough: bool
    hope: float  # The least outlook from which the policy is tried too.
    history: Array  # The outlooks for 0, 1, … `sweeps` left.
    stride: int  # How far apart those lie, or 0 if only the `last` is kept.
    sweeps: int
    core: Array
    last: Array


class PlanSearch(NamedTuple):
    """A pass over the `moves` from `first` to `end`, for plans that last `steps`."""

    steps: int
    moves: Array
    when_lasting: int  # How many to try on a plan that lasts,
    when_hopeless: int  # and on one that fails at once.
    first: int
    end: int


class BestPlans(NamedTuple):
    """For each state, so far."""

    plans: Array
    scores: Array


class Wish(NamedTuple):
    """For each control, the cost of its mean distance from neutral, and of its every change."""

    neutral: Vector
    of_acting: Vector
    of_changing: Vector
    beyond: int  # The steps that a plan should last, if it can.
    moves: Array


class Simulation(NamedTuple):
    """Futures of `steps` steps, in periods of `hold`, tallied in slots of `slot`."""

    draws: Array  # By future, period and disturbance.
    steps: int
    hold: int
    slot: int
    fewest: int
    variance: float  # That of a chance which is known well enough.
    mark: float  # A chance of which it is enough to know that it is missed.


class PolicyTable(NamedTuple):
    """The best levels by sweeps left, control and each of the `size` points of a grid."""

    grid: Cells
    size: int
    choices: Array
    sweeps: int
    hold: int
    sure: Vector  # The constants with only the limits that no noise reaches.
    outlook: Array
