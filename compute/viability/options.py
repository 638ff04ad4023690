"""How to solve: the user's choices, checked, with what was left open filled in."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ecoleeway.compute.viability.codegen import is_linear
from ecoleeway.compute.viability.grids import Grid
from ecoleeway.models.errors import InputError, refuse_unknown
from ecoleeway.models.quantity import Quantity, finite_number
from ecoleeway.models.viability.description import Model
from ecoleeway.models.viability.scenario import FOREVER, Scenario
from ecoleeway.models.viability.states import read_one_state

METHODS = ("auto", "nearest", "margin", "witness")
UNCERTAINTIES = ("none", "chance", "worst")
MOST_STATES_FOR_AUTO_GRID = 3
_MOST_CONTROLS_OF_NEAREST = 4

Axes = Sequence[str] | Mapping[str, tuple[float, float]]

_POINTS = Quantity("points", 2, "Points on each axis", low=2, high=10**9, whole=True)
_SAMPLES = Quantity("samples", 1, "Samples", low=1, whole=True)
_SEED = Quantity("seed", 0, "Seed", low=0, whole=True)
_CONFIDENCE = Quantity("confidence", 0.9, "Confidence", low=0.01, high=1)


@dataclass(frozen=True)
class Options:
    method: str = "auto"
    points: int | None = None
    samples: int | None = None
    uncertainty: str = "none"
    confidence: float = 0.9
    device: str = "auto"
    seed: int = 0

    def settled(self, scenario: Scenario) -> "Options":
        """These options, checked against `scenario`, with a method in place of "auto"."""
        refuse_unknown("method", [self.method], METHODS)
        refuse_unknown("uncertainty", [self.uncertainty], UNCERTAINTIES)
        method, endless = self.method, scenario.model.timed and scenario.horizon == FOREVER
        if method == "auto":
            small = len(scenario.model.states) <= MOST_STATES_FOR_AUTO_GRID
            method = (
                "margin" if (small and not endless) or self.uncertainty == "worst" else "witness"
            )
        _check_method(scenario.model, method, endless)
        if self.uncertainty != "none":
            _check_uncertainty(scenario, method, self.uncertainty)
        return replace(
            self,
            method=method,
            points=None if self.points is None else _POINTS.check(self.points),
            samples=None if self.samples is None else _SAMPLES.check(self.samples),
            confidence=_CONFIDENCE.check(self.confidence),
            seed=_SEED.check(self.seed),
        )

    def grid_points(self, model: Model) -> int:
        """Points on each axis of a grid over the whole box."""
        dimensions = max(1, sum(not state.whole for state in model.states))
        if self.points is not None:
            return self.points
        if dimensions <= 3:
            return (1001, 201, 48 if self.uncertainty == "none" else 40)[dimensions - 1]
        if self.method == "nearest":
            return max(2, min(20, int(64.1e6 ** (1 / dimensions))))  # The paper's grid, up to 6D.
        return max(2, int(2e5 ** (1 / dimensions)))

    def sample_count(self, model: Model) -> int:
        """Fewer where each takes more work: many futures, or a search at every step."""
        count = 2**16
        if not is_linear(model):
            count = 2**14 if len(model.acting) <= 2 else 2**11
        if self.uncertainty == "chance":
            count = min(count, 2**12 if self.method == "witness" else 2**14)
        return self.samples or count


def suits_nearest(model: Model) -> bool:
    return not model.timed and len(model.controls) <= _MOST_CONTROLS_OF_NEAREST


def _check_method(model: Model, method: str, endless: bool) -> None:
    if method == "nearest" and not suits_nearest(model):
        raise InputError(
            f"The published method 'nearest' takes up to {_MOST_CONTROLS_OF_NEAREST} controls, and "
            "nothing that changes with time. Use 'margin' or 'witness'."
        )
    if method == "margin" and endless:
        raise InputError(
            "This model changes with time, so a grid needs a last year to work back from. Set a "
            "horizon, such as 30."
        )


def _check_uncertainty(scenario: Scenario, method: str, uncertainty: str) -> None:
    if not scenario.model.noises:
        raise InputError("This model has no noise. Describe its disturbances under [noise].")
    if method == "nearest" or (method, uncertainty) == ("witness", "worst"):
        raise InputError(f"The method '{method}' cannot give '{uncertainty}'. Use 'margin'.")
    if uncertainty == "chance" and scenario.horizon == FOREVER:
        raise InputError(
            "A chance needs a finite horizon, since bad luck comes in the end. Set one, such as 30."
        )


def slice_grid(
    model: Model, axes: Axes | None, at: Mapping[str, float] | None, points: int | None
) -> Grid:
    """A grid along `axes`, or the states that `at` leaves free. The rest are held still."""
    fixed = read_one_state(model, at)
    if axes is None:
        axes = [name for name in model.state_names if name not in (at or {})]
    refuse_unknown("state", axes, model.state_names)
    if not axes or len(set(axes)) < len(axes):
        raise InputError("A slice needs at least one axis, and no state twice.")
    if both := [name for name in axes if name in (at or {})]:
        raise InputError(f"{both[0]} is both an axis and held at a value. Choose one.")
    count = points or {1: 1001, 2: 101, 3: 32}.get(len(axes), 8)
    spans = []
    for state, value in zip(model.states, fixed.tolist(), strict=True):
        if state.name not in axes:
            spans.append((value, value, 1))
            continue
        ends = axes[state.name] if isinstance(axes, Mapping) else (state.low, state.high)
        low, high = (finite_number(f"The range of {state.name}", end) for end in ends)
        if low >= high:
            raise InputError(f"The range of {state.name} must go from low to high.")
        if state.whole:
            low, high = math.floor(low), math.ceil(high)
        spans.append((low, high, int(high - low) + 1 if state.whole else count))
    return Grid(*zip(*spans, strict=True))
