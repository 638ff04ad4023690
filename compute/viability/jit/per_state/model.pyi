"""What ``model.py.jinja`` generates for each model."""

from collections.abc import Callable
from typing import Any, TypeVar

from ecoleeway.compute.viability.arguments import Array, Cells, Lattice, Vector

_Function = TypeVar("_Function", bound=Callable[..., Any])
STATES: int
CONTROLS: int
PLAN_SIZE: int
CONTINUOUS: bool
NOISY: bool
TIMED: bool
# Whether `steer_linearly` is exact, and whether sweeps optimise the controls or list them.
LINEAR: bool
SEARCHES: bool
# The controls that act and take any value in their range, and the ways to set the listed ones.
FREE: tuple[int, ...]
FREE_COUNT: int
COMBINATIONS: int

def inlined(function: _Function) -> _Function: ...
def shared(function: _Function) -> _Function:
    """For what is too long to copy into each of its callers."""

def hot(function: _Function) -> _Function:
    """Optimised by itself before it is inlined: slower to compile, and up to a fifth faster."""

def later(p: Vector, steps: float) -> Vector:
    """The constants some steps on. The time is one of them."""

def float32(value: float) -> float: ...
def calm(p: Vector) -> Vector:
    """The disturbances at their centres."""

def state_slacks(x: Vector, p: Vector, grace: float) -> Vector:
    """Each limit's scaled slack, then one that is negative if anything is NaN or infinite.

    Soft limits are waived while `grace` is above zero.
    """

def step(x: Vector, levels: Vector, w: Vector, p: Vector, grace: float) -> tuple[Vector, Vector]:
    """The next state, and the slacks of that state and of the action that led to it."""

def steer_linearly(x: Vector, levels: Vector, p: Vector, grace: float, buffer: float) -> Vector:
    """The nearest levels that keep the next step's slacks above `buffer`, were they linear."""

def tightest(slacks: Vector) -> float: ...
def kept_before_rounding(slacks: Vector) -> bool:
    """Over the limits that `nearest` checks before it rounds a successor to the grid."""

def room_over(slacks: Vector, buffer: float) -> float:
    """The least room above `buffer` among the limits that controls move, or else minus the length
    of their shortfalls. A slack of exactly zero, as of a dropped limit, needs no buffer."""

def thrift(slacks: Vector) -> float:
    """The least room among the limits on states, less a steep price for breaking one on actions."""

def crowding(slacks: Vector, least: float) -> float:
    """The sum of 1 / (slack + `least`)."""

def all_kept(slacks: Vector) -> bool: ...
def lesser_each(a: Vector, b: Vector) -> Vector: ...
def gaps(a: Vector, b: Vector) -> Vector:
    """Minus each distance, so that `lesser_each` keeps the wider."""

def share_kept(slacks: Vector, gaps: Vector) -> float:
    """The chance that all slacks are zero or more, were each spread evenly over its gap."""

def point_at(index: float, grid: Lattice) -> Vector: ...
def nearest_index(x: Vector, grid: Lattice) -> float:
    """Meaningful only if `x` keeps the limits at the box's edges."""

def locate(x: Vector, grid: Cells) -> tuple[int, Vector]:
    """The index of the lowest corner of the cell of `x`, and its place in it along each axis."""

def blend(values: Array, corner: Any, in_cell: Vector, grid: Cells) -> float: ...
def interpolate(values: Array, x: Vector, grid: Cells) -> float: ...
def interpolate_levels(choices: Array, start: int, size: int, x: Vector, grid: Cells) -> Vector: ...
def least_around(values: Array, index: int, x: Vector, grid: Cells) -> float:
    """Over a grid point and its neighbours along each axis that is not a count."""

def read_state(array: Array, start: int, stride: int) -> Vector: ...
def read_levels(array: Array, start: int, stride: int) -> Vector: ...
def read_noise(array: Array, start: int, stride: int) -> Vector: ...
def read_plan(array: Array, start: int, stride: int) -> Vector: ...
def read_three(array: Array, start: int, stride: int) -> Vector: ...
def write_three(array: Array, start: int, stride: int, values: Vector) -> None: ...
def read_five(array: Array, start: int, stride: int) -> Vector: ...
def write_five(array: Array, start: int, stride: int, values: Vector) -> None: ...
def write_state(array: Array, start: int, stride: int, values: Vector) -> None: ...
def write_levels(array: Array, start: int, stride: int, values: Vector) -> None: ...
def write_noise(array: Array, start: int, stride: int, values: Vector) -> None: ...
def write_plan(array: Array, start: int, stride: int, values: Vector) -> None: ...
def blend_levels(plan: Vector, first: float, second: float) -> Vector:
    """The plan's three stages mixed in the shares `first`, `second` and the rest."""

def read_move(moves: Array, move: int) -> tuple[Vector, Vector]: ...
def moved_plan(plan: Vector, change: tuple[Vector, Vector], span: float) -> Vector:
    """`plan` times the first half of a move, plus the second. Switches move by `span` steps."""

def scan_points(p: Vector) -> int: ...
def useful(p: Vector, control: int) -> tuple[float, float]: ...
def per_width(p: Vector) -> Vector:
    """One over the width of each control's useful levels."""

def no_levels() -> Vector: ...
def with_level(levels: Vector, control: int, level: float) -> Vector: ...
def with_listed(levels: Vector, combination: int) -> Vector: ...
def listed_as_in(levels: Vector, other: Vector) -> Vector: ...
def clipped(levels: Vector) -> Vector: ...
def plus(a: Vector, b: Vector, factor: float) -> Vector: ...
def dot(a: Vector, b: Vector) -> float: ...
def differ(a: Vector, b: Vector) -> bool: ...
def distance(a: Vector, b: Vector, weights: Vector) -> float: ...
def first_metric(p: Vector) -> tuple[Vector, ...]:
    """The diagonal matrix of the useful widths, squared."""

def times(metric: tuple[Vector, ...], vector: Vector) -> Vector: ...
def less_outer(metric: tuple[Vector, ...], vector: Vector, factor: float) -> tuple[Vector, ...]: ...
