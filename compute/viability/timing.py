"""How time is cut into steps.

Continuous time advances in short Runge–Kutta steps, and limits are checked after each. A grid
method holds a control for several of them, because every interpolation smears the boundary.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ecoleeway.compute.viability.controls import drift_speed, survey_controls
from ecoleeway.compute.viability.probes import probe
from ecoleeway.models.errors import refusal
from ecoleeway.models.messages import Message
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Control, Floats, Model
from ecoleeway.models.viability.expressions import call

MAX_STEPS = 60_000
# How long a simulated plan must last to stand in for "forever".
_FOREVER_STEPS, _FOREVER_STEPS_IF_CONTINUOUS = 300, 5000
_FOREVER_CROSSINGS = 8
_REFERENCE_POINTS = 100
_MOST_HASTE = 8


@dataclass(frozen=True)
class Timing:
    """Plans take `steps` steps of length `step`. A sweep of a grid spans `hold` of them."""

    step: float
    hold: int
    steps: int
    forever: bool

    @property
    def held(self) -> float:
        return self.hold * self.step

    def halved(self, same_sweeps: bool) -> "Timing":
        """With steps half as long, and sweeps too unless they must stay the same."""
        hold = 2 * self.hold if same_sweeps else self.hold
        return Timing(self.step / 2, hold, 2 * self.steps, self.forever)

    @property
    def sweeps(self) -> int:
        return MAX_STEPS if self.forever else self.steps // self.hold

    def span_of(self, sweep: int) -> tuple[float, float]:
        """The part of a progress bar that a sweep covers. "Forever" only approaches its end."""
        if self.forever:
            return (sweep - 1) / (sweep + 19), sweep / (sweep + 20)
        return (sweep - 1) / self.sweeps, sweep / self.sweeps


def choose_timing(model: Model, horizon: float, points: int = _REFERENCE_POINTS) -> Timing:
    """Steps shorten as `points` (on each axis of a grid) grows, so that both errors shrink."""
    forever = math.isinf(horizon)
    if not model.continuous:
        timing = Timing(1, 1, _FOREVER_STEPS if forever else int(horizon), forever)
    else:
        useful = survey_controls(model).useful
        fast, slow = _time_scales(model, useful)
        slow = max(slow, 1 / (drift_speed(model) or math.inf))
        # Steps are accurate for the useful controls, and stable for every allowed one.
        stable = (fast if _is_whole(useful) else _time_scales(model, None)[0]) / 2
        longest_step = min(fast / 8 * min(1, _REFERENCE_POINTS / points), stable)
        most_steps = min(_FOREVER_STEPS_IF_CONTINUOUS * math.ceil(fast / 8 / stable), MAX_STEPS)
        held = model.step or (1.0 if model.noises else None)
        if held is None:
            held = _round_down(math.sqrt(fast * slow) / 3 * math.sqrt(_REFERENCE_POINTS / points))
        if forever:
            sweeps = math.ceil(min(_FOREVER_CROSSINGS * slow / held, 2000))
        else:
            sweeps = math.ceil(horizon / held - 1e-9)
            held = horizon / sweeps if sweeps else held
        hold = math.ceil(held / _round_down(longest_step) - 1e-9)
        steps = sweeps * hold
        timing = Timing(held / hold, hold, min(steps, most_steps) if forever else steps, forever)
    if timing.steps > MAX_STEPS or timing.hold > MAX_STEPS:
        raise refusal(
            "too_many_steps", most=MAX_STEPS, step=timing.step, horizon=MAX_STEPS * timing.step
        )
    return timing


def within_reach(model: Model) -> Model:
    """In continuous time, without the far ends of ranges that only shorten the time steps.

    Those act many times faster than any useful control, and so all but at once.
    """
    if not model.continuous or _is_whole(useful := survey_controls(model).useful):
        return model
    quickest = _time_scales(model, useful)[0] / _MOST_HASTE
    reach, outwards = useful, np.outer([-1, 1], np.ptp(useful, axis=0))
    while _time_scales(model, wider := (reach + outwards).clip(0, 1))[0] >= quickest:
        if _is_whole(wider):
            return model
        reach, outwards = wider, 2 * outwards
    controls = [_part_of(control, *reach[:, k]) for k, control in enumerate(model.controls)]
    return replace(model, controls=tuple(controls))


def _is_whole(levels: Floats) -> bool:
    return bool((np.ptp(levels, axis=0) == 1).all())


def _part_of(control: Control, first: float, last: float) -> Control:
    width = call("-", control.high, control.low)
    low, high = (call("+", control.low, call("*", float(level), width)) for level in (first, last))
    return replace(
        control, low=low if first > 0 else control.low, high=high if last < 1 else control.high
    )


def reach_notes(given: Model, reached: Model) -> list[Message]:
    lows, highs = dynamics.control_bounds(reached, reached.start)
    return [
        Message("range_narrowed", control=control.label, low=lows[k], high=highs[k])
        for k, control in enumerate(given.controls)
        if control != reached.controls[k]
    ]


def _round_down(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(value))
    return power * max(digit for digit in (1, 2, 2.5, 4, 5, 8) if digit <= value / power + 1e-9)


def _time_scales(model: Model, useful: Floats | None) -> tuple[float, float]:
    """The time in which the fastest part of the model changes, and the slowest crosses the box."""
    states, _, controls, times = probe(model, useful)
    widths = model.highs - model.lows
    nudges = 1e-6 * np.diag(widths)
    with np.errstate(all="ignore"):
        rates = dynamics.formulas(model, states, controls, time=times) / widths
        beside = states[:, None] + nudges
        nudged = dynamics.formulas(model, beside, controls[:, None], time=times[:, None]) / widths
        jacobians = (nudged - rates[:, None]) / 1e-6
    usable = np.isfinite(jacobians).all(axis=(1, 2))
    if not usable.any() or not rates[usable].any():
        return 1.0, 1.0
    speeds = np.percentile(abs(rates[usable]), 95, axis=0)
    stiffness = np.percentile(abs(np.linalg.eigvals(jacobians[usable])).max(axis=1), 95)
    fast = 1 / max(speeds.max(), stiffness, 1e-12)
    return fast, 1 / speeds[speeds > 0].min(initial=1 / fast)
