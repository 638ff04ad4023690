"""One lever at a time: the least change that turns a state's verdict, and each lever's effect."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.verdicts import check_states, plan_backend
from ecoleeway.compute.viability.codes import BROKEN
from ecoleeway.compute.viability.grids import sample_box
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.compute.viability.methods.plan_search import THOROUGH, find_plans
from ecoleeway.compute.viability.methods.solver import open_solver
from ecoleeway.models.errors import InputError
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.viability import fishery
from ecoleeway.models.viability.description import Floats
from ecoleeway.models.viability.scenario import Scenario

SWING = 0.1
_COARSE_STEPS, _SAMPLES, _POINTS = 8, 4096, 101


@dataclass(frozen=True)
class Turn:
    """With `lever` at `value` the verdict is the other one, and a slider's step nearer it is not.

    `setting` is `value` as the scenario takes it, which may be one number for each species.
    """

    lever: Quantity
    now: float
    value: float
    setting: float | list[float]

    @property
    def reach(self) -> float:
        """The change as a share of the slider's range."""
        assert self.lever.slider is not None
        return abs(self.value - self.now) / (self.lever.slider[1] - self.lever.slider[0])


def movable_levers(scenario: Scenario) -> list[Quantity]:
    """Whole numbers change which states there are, and noise plays no part in a plan."""
    noise = scenario.model.noise_settings
    return [x for x in scenario.levers if x.slider and not x.whole and x.name not in noise]


def level_of(scenario: Scenario, lever: Quantity) -> float:
    """One number for a setting that may have one for each species."""
    return float((np.sum if _is_a_total(lever) else np.mean)(scenario.settings[lever.name]))


def _is_a_total(lever: Quantity) -> bool:
    return lever.name == "bycatch_ratio" and lever in fishery.SETTINGS


def setting_at(scenario: Scenario, lever: Quantity, level: float) -> float | list[float]:
    """Species, or years, keep their proportions."""
    stated, now = scenario.settings[lever.name], level_of(scenario, lever)
    if not isinstance(stated, tuple):
        return level
    shift = level / len(stated) if _is_a_total(lever) else level
    return [one * level / now if now else one + shift for one in stated]


def smallest_turns(scenario: Scenario, state: Floats, progress: Progress) -> list[Turn]:
    """For each lever that can turn the verdict on `state` within its slider, the nearest value."""
    is_viable = _has_a_plan(scenario, state, True, progress)
    levers, turns = movable_levers(scenario), []
    for number, lever in enumerate(levers):
        quiet = _held_at(progress, number / len(levers), f"Trying “{lever.label}”")

        @cache
        def turned(
            sure: bool, level: float, lever: Quantity = lever, quiet: Progress = quiet
        ) -> bool:
            try:
                changed = scenario.changed({lever.name: setting_at(scenario, lever, level)})
                return _has_a_plan(changed, state, sure, quiet) != is_viable
            except InputError:  # Such as a range that has closed.
                return False

        now = level_of(scenario, lever)
        found = [_confirmed_first(levels, turned) for levels in _outwards(lever, now)]
        if levels := [level for level in found if level is not None]:
            value = min(levels, key=lambda level: abs(level - now))
            turns.append(Turn(lever, now, value, setting_at(scenario, lever, value)))
    return sorted(turns, key=lambda turn: turn.reach)


def _held_at(progress: Progress, fraction: float, stage: str) -> Progress:
    """For one of many small solves, whose own fractions would only flicker."""
    return Progress(lambda *_: progress.report(fraction, stage))


def _has_a_plan(scenario: Scenario, state: Floats, sure: bool, progress: Progress) -> bool:
    """The full verdict if `sure`, or else a much quicker search that seldom differs from it."""
    if sure:
        return check_states(scenario, state[None], Options(), progress, aim=None)[0].viable
    backend = plan_backend(scenario, Options(), progress, 1)
    found = find_plans(backend, state[None], seed=0, effort=THOROUGH)
    return bool(found.fates[0] < BROKEN)


def _outwards(lever: Quantity, now: float) -> tuple[list[float], list[float]]:
    """The slider's stops below and above `now`, nearest first."""
    assert lever.slider is not None
    start, end, step = lever.slider
    count = math.floor((end - start) / step + 1e-9)
    stops = [float(f"{round(start / step + k, 9) * step:.10g}") for k in range(count + 1)]
    return [x for x in reversed(stops) if x < now], [x for x in stops if x > now]


def _confirmed_first(
    levels: Sequence[float], turned: Callable[[bool, float], bool]
) -> float | None:
    first = _first(levels, partial(turned, False))
    if first is not None and (
        not turned(True, levels[first]) or (first and turned(True, levels[first - 1]))
    ):
        first = _first(levels, partial(turned, True))
    return None if first is None else levels[first]


def _first(levels: Sequence[float], holds: Callable[[float], bool]) -> int | None:
    """Coarse steps, then halving: a lever can help at first and do harm further on."""
    fails = -1
    stops = {math.ceil(len(levels) * (k / _COARSE_STEPS) ** 2) for k in range(_COARSE_STEPS + 1)}
    for passes in sorted(stop - 1 for stop in stops if stop):
        if holds(levels[passes]):
            while passes - fails > 1:
                middle = (fails + passes) // 2
                fails, passes = (fails, middle) if holds(levels[middle]) else (middle, passes)
            return passes
        fails = passes
    return None


def share_swings(scenario: Scenario, progress: Progress) -> dict[Quantity, tuple[float, float]]:
    """The change in the viable share, without noise, with each lever `SWING` lower and higher.

    Every share is of the same samples, so that small changes are not lost in sampling error.
    """
    small = len(scenario.model.states) <= 2 and Options().settled(scenario).method == "margin"
    options = Options("margin", _POINTS) if small else Options("witness")

    def share(changed: Scenario, quiet: Progress) -> float:
        solver = open_solver(changed, options, quiet)
        return float(solver.viable(sample_box(changed.model, _SAMPLES, 0)).mean())

    before, levers, swings = share(scenario, progress), movable_levers(scenario), {}
    for number, lever in enumerate(levers):
        quiet = _held_at(progress, number / len(levers), f"Weighing “{lever.label}”")
        now, changes = level_of(scenario, lever), []
        for side in (-1, 1):
            level = min(max(now + side * SWING * abs(now), lever.low), lever.high)
            try:
                changed = scenario.changed({lever.name: setting_at(scenario, lever, level)})
                changes.append(share(changed, quiet) - before)
            except InputError:
                changes.append(0.0)
        swings[lever] = changes[0], changes[1]
    return swings
