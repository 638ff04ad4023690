"""Finds the control levels at which a merit is greatest, in one state.

Merits here are minima of several terms. So their peaks are kinks, which may be narrow, lie beside
plateaus, or come in pairs, and with several controls they are ridges that no one control climbs.

Each combination of listed values is tried. Within one, each other control is scanned, and its two
best peaks are refined by golden sections. Several controls then move together, by Shor's
r-algorithm (Shor 1985, ch. 3), which stretches the space until a ridge is a round hill.

Scans and tolerances are laid over each control's *useful* levels, and reach beyond to its ends.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ecoleeway.compute.viability.arguments import Vector

from . import model
from .model import COMBINATIONS, FREE, FREE_COUNT, inlined, shared

Best = tuple[Vector, float]
Merit = Callable[[Vector, Any], float]
Maximiser = Callable[[Vector, float, Any, Vector, "Goal"], Best]


class Goal(NamedTuple):
    enough: float  # The value at which to stop.
    precision: float  # The share of the useful levels to which a peak is narrowed.
    hopeless: float  # Below this value, a peak's height matters little.


class Peak(NamedTuple):
    """A merit, a bracket with its level in the middle, and 1 if ties go leftwards."""

    value: float
    left: float
    middle: float
    right: float
    leftwards: float


LOWEST = -1e30
GOLDEN, MOST_SECTIONS, ROUGHLY = 0.3819660112501051, 60, 0.02
# The metric shrinks to a third across each ridge. Strides are in useful widths.
SQUEEZE, FIRST_STRIDE, TURNS_A_CONTROL, MOST_STRIDES = 1 - 1 / 9, 0.05, 20, 16
# A climb is given up if this many more strides, at its present slope, would not be enough.
HOPE = 30


@inlined
def scan_level(p: Vector, control: int, place: int) -> float:
    """The lower end, `scan_points` useful levels, and the upper end."""
    low, high = model.useful(p, control)
    count = model.scan_points(p)
    if place <= 0 or place > count:
        return 0.0 if place <= 0 else 1.0
    return low + (high - low) * (place - 1) / (count - 1)


def maximiser(merit: Merit) -> Maximiser:
    """A compiled search of ``merit(levels, job)``, from some levels and their merit."""

    @shared
    def refined(
        levels: Vector, control: int, peak: Peak, job: Any, enough: float, width: float
    ) -> Best:
        value, left, middle, right, leftwards = peak
        for _ in range(MOST_SECTIONS):
            if value >= enough or abs(right - left) <= width:
                break
            on_left = abs(middle - left) > abs(right - middle)
            level = middle + GOLDEN * ((left if on_left else right) - middle)
            found = merit(model.with_level(levels, control, level), job)
            # On a plateau, the peak can only be towards its nearer edge.
            if found > value or (found == value and on_left == (leftwards > 0.0)):
                left, right = (left, middle) if on_left else (middle, right)
                middle, value = level, found
            else:
                left, right = (level, right) if on_left else (left, level)
        return model.with_level(levels, control, middle), value

    @shared
    def along(levels: Vector, value: float, control: int, job: Any, p: Vector, goal: Goal) -> Best:
        """Scans from the end that is nearer to `levels`, which takes its own place in the scan."""
        low, high = model.useful(p, control)
        own, last = levels[control], model.scan_points(p) + 1
        sign = -1.0 if own > 0.5 * (low + high) else 1.0
        first = second = Peak(LOWEST, 0.0, 0.0, 0.0, 0.0)
        left = middle = before = at_middle = 0.0
        place, seen, own_is_due = 0, 0, True
        while place <= last + 1:
            right = scan_level(p, control, place if sign > 0.0 else last - place)
            if own_is_due and sign * own <= sign * right:
                right, after, own_is_due = own, value, False
            else:
                place += 1
                if place > last + 1:
                    after = at_middle
                elif seen > 0 and right == middle:
                    continue
                else:
                    after = merit(model.with_level(levels, control, right), job)
            if after >= goal.enough:
                return model.with_level(levels, control, right), after
            if seen == 0:
                left, before = right, after
            else:
                if at_middle >= max(before, after) and at_middle > min(before, after):
                    peak = Peak(at_middle, left, middle, right, 1.0 if before < at_middle else 0.0)
                    if at_middle > first.value:
                        first, second = peak, first
                    elif at_middle > second.value:
                        second = peak
                left, before = middle, at_middle
            middle, at_middle, seen = right, after, seen + 1
        best = levels
        for peak in (first, second):
            if peak.value > LOWEST and value < goal.enough:
                width = goal.precision * (high - low)
                top, found = refined(levels, control, peak, job, goal.enough, width)
                if found > value:
                    best, value = top, found
        return best, value

    @shared
    def together(best: Vector, value: float, job: Any, p: Vector, goal: Goal) -> Best:
        """Beyond a control's ends, the merit is that at the end, less the distance to it."""
        here, height, stride, pace = best, value, FIRST_STRIDE, 0.0
        metric, slope, weights = model.first_metric(p), model.no_levels(), model.per_width(p)
        for turn in range(TURNS_A_CONTROL * FREE_COUNT):
            last_slope = slope
            for k in range(FREE_COUNT):
                control = FREE[k]
                nudge = 0.25 * goal.precision / weights[control]
                nudged = model.with_level(here, control, here[control] + nudge)
                allowed = model.clipped(nudged)
                rise = merit(allowed, job) - model.distance(nudged, allowed, weights) - height
                slope = model.with_level(slope, control, rise / nudge)
            change = model.plus(slope, last_slope, -1.0)
            pull = model.times(metric, change)
            if turn > 0 and model.dot(change, pull) > 1e-12 * model.dot(
                slope, model.times(metric, slope)
            ):
                metric = model.less_outer(metric, pull, SQUEEZE / model.dot(change, pull))
            heading = model.times(metric, slope)
            steepness = model.dot(slope, heading)
            if not steepness > 1e-200:
                break
            if turn > 1 and height + HOPE * stride * math.sqrt(steepness) < goal.hopeless:
                break
            began, scale = here, 1.0 / math.sqrt(steepness)
            for strides in range(MOST_STRIDES):
                here, below = model.plus(here, heading, stride * scale), height
                allowed = model.clipped(here)
                found = merit(allowed, job)
                if found > value:
                    best, value = allowed, found
                height = found - model.distance(here, allowed, weights)
                if height <= below or value >= goal.enough:
                    stride *= 0.8 if strides == 0 else 1.0
                    break
                stride *= 1.0 if strides < 3 else 1.2  # Any faster, and it never settles.
            pace = 0.5 * (
                pace + model.distance(here, began, weights)
            )  # One short step proves nothing.
            if value >= goal.enough or pace < goal.precision:
                break
        return best, value

    @shared
    def maximise(start: Vector, value: float, job: Any, p: Vector, goal: Goal) -> Best:
        best = start
        # The start's own listed values come first, so that a small change is preferred.
        for combination in range(-1, COMBINATIONS if COMBINATIONS > 1 else 0):
            levels, found = start, value
            if COMBINATIONS > 1 and combination >= 0:
                levels = model.with_listed(start, combination)
                found = merit(levels, job)
            if FREE_COUNT == 1:  # noqa: SIM102  Only a constant alone drops a branch.
                if found < goal.enough:
                    levels, found = along(levels, found, FREE[0], job, p, goal)
            if FREE_COUNT > 1:
                # Controls that multiply do nothing one at a time, so they first rise together.
                for place in range(1, model.scan_points(p) + 1):
                    if found < goal.enough:
                        trial = levels
                        for k in range(FREE_COUNT):
                            trial = model.with_level(trial, FREE[k], scan_level(p, FREE[k], place))
                        there = merit(trial, job)
                        if there > found:
                            levels, found = trial, there
                roughly = Goal(goal.enough, ROUGHLY, goal.hopeless)
                for k in range(FREE_COUNT):
                    if found < goal.enough:
                        levels, found = along(levels, found, FREE[k], job, p, roughly)
                if found < goal.enough:
                    levels, found = together(levels, found, job, p, goal)
            if found > value:
                best, value = levels, found
            if value >= goal.enough:
                break
        return best, value

    return maximise
