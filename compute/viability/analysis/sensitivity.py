"""One lever at a time: the least change that turns a verdict or a goal, and each lever's effect."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.runtime.slider_search import nearest_stop
from ecoleeway.compute.viability.analysis.kernel import solve_kernel
from ecoleeway.compute.viability.analysis.verdicts import check_states, plan_backend
from ecoleeway.compute.viability.codes import BROKEN
from ecoleeway.compute.viability.grids import sample_box
from ecoleeway.compute.viability.methods import METHODS
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.compute.viability.methods.plan_search import THOROUGH, find_plans
from ecoleeway.compute.viability.methods.solver import open_solver
from ecoleeway.models.errors import InputError
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.viability import fishery
from ecoleeway.models.viability.description import Floats
from ecoleeway.models.viability.scenario import Scenario

SWING = 0.1
_SAMPLES, _SAMPLES_WHEN_SIMULATED = 4096, 256
_POINTS, _FEWEST_POINTS = 101, 12


@dataclass(frozen=True)
class Turn:
    """With `lever` at `value` the answer is the other one, and a slider's step nearer it is not.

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

    def turned(changed: Scenario, sure: bool, quiet: Progress) -> bool:
        return _has_a_plan(changed, state, sure, quiet) != is_viable

    return _turns(scenario, turned, progress)


def smallest_remedies(
    scenario: Scenario, spot: Floats, options: Options, progress: Progress
) -> list[Turn]:
    """The turns that give the first state of `spot` a plan, and put all of it in the kernel.

    That is the kernel by `options`, whose edge may be elsewhere than that of the plans.
    """

    def holds(changed: Scenario, asked: Options, quiet: Progress) -> bool:
        return bool(open_solver(changed, asked, quiet).viable(spot).all())

    def remedied(changed: Scenario, sure: bool, quiet: Progress) -> bool:
        if sure:
            return _has_a_plan(changed, spot[0], True, quiet) and holds(changed, options, quiet)
        if not _seem_to_have_plans(changed, spot, quiet):
            return False
        return _is_plain(options) or holds(changed, _rougher(options), quiet)

    return _turns(scenario, remedied, progress)


def share_turns(
    scenario: Scenario, options: Options, meets: Callable[[float], bool], progress: Progress
) -> list[tuple[Turn, float]]:
    """The turns of whether the viable share by `options` `meets` a goal, each with its share."""
    shares: dict[str, float] = {}

    def share(changed: Scenario, quiet: Progress) -> float:
        if (text := changed.to_toml()) not in shares:
            shares[text] = solve_kernel(changed, options, quiet).viable_share
        return shares[text]

    def guess(changed: Scenario, quiet: Progress) -> float:
        if _is_plain(options):
            return _quick_share(changed, quiet)
        solver = open_solver(changed, _rougher(options), quiet)
        count = _SAMPLES_WHEN_SIMULATED if options.uncertainty == "chance" else _SAMPLES
        return float(solver.viable(sample_box(changed.model, count, 0)).mean())

    now = share(scenario, progress)
    bias = guess(scenario, progress) - now

    def turned(changed: Scenario, sure: bool, quiet: Progress) -> bool:
        return meets(share(changed, quiet) if sure else guess(changed, quiet) - bias) != meets(now)

    return [
        (turn, share(scenario.changed({turn.lever.name: turn.setting}), progress))
        for turn in _turns(scenario, turned, progress)
    ]


def _is_plain(options: Options) -> bool:
    """Whether its kernel is all but that of the states which have a plan."""
    return options.uncertainty == "none" and not METHODS[options.method].is_as_published


def _rougher(options: Options) -> Options:
    """Published rounding has another answer on another grid, so it keeps its own."""
    if options.points is None or METHODS[options.method].is_as_published:
        return options
    return replace(options, points=min(options.points, max(options.points // 3, _FEWEST_POINTS)))


def _turns(
    scenario: Scenario, turned: Callable[[Scenario, bool, Progress], bool], progress: Progress
) -> list[Turn]:
    """`turned` is told whether it must be sure, or may guess."""

    def turned_at(lever: Quantity, quiet: Progress, sure: bool, level: float) -> bool:
        try:
            changed = scenario.changed({lever.name: setting_at(scenario, lever, level)})
            return turned(changed, sure, quiet)
        except InputError:  # Such as a range that has closed.
            return False

    levers, turns = movable_levers(scenario), []
    for number, lever in enumerate(levers):
        quiet = _held_at(progress, number / len(levers), f"Trying “{lever.label}”")
        likely, sure = (partial(turned_at, lever, quiet, sure) for sure in (False, True))
        now = level_of(scenario, lever)
        if (value := nearest_stop(lever, now, likely, sure)) is not None:
            turns.append(Turn(lever, now, value, setting_at(scenario, lever, value)))
    return sorted(turns, key=lambda turn: turn.reach)


def _held_at(progress: Progress, fraction: float, stage: str) -> Progress:
    """For one of many small solves, whose own fractions would only flicker."""
    return Progress(lambda *_: progress.report(fraction, stage))


def _has_a_plan(scenario: Scenario, state: Floats, sure: bool, progress: Progress) -> bool:
    """The full verdict if `sure`, or else a much quicker search that seldom differs from it."""
    if sure:
        return check_states(scenario, state[None], Options(), progress, aim=None)[0].viable
    return _seem_to_have_plans(scenario, state[None], progress)


def _seem_to_have_plans(scenario: Scenario, states: Floats, progress: Progress) -> bool:
    backend = plan_backend(scenario, Options(), progress, len(states))
    return bool((find_plans(backend, states, seed=0, effort=THOROUGH).fates < BROKEN).all())


def _quick_share(scenario: Scenario, progress: Progress) -> float:
    """Without noise, and always of the same samples, so that a small change is not lost."""
    small = len(scenario.model.states) <= 2 and Options().settled(scenario).method == "margin"
    options = Options("margin", _POINTS) if small else Options("witness")
    solver = open_solver(scenario, options, progress)
    return float(solver.viable(sample_box(scenario.model, _SAMPLES, 0)).mean())


def share_swings(scenario: Scenario, progress: Progress) -> dict[Quantity, tuple[float, float]]:
    """The change in the viable share, without noise, with each lever `SWING` lower and higher."""
    before, levers, swings = _quick_share(scenario, progress), movable_levers(scenario), {}
    for number, lever in enumerate(levers):
        quiet = _held_at(progress, number / len(levers), f"Weighing “{lever.label}”")
        now, changes = level_of(scenario, lever), []
        for side in (-1, 1):
            level = min(max(now + side * SWING * abs(now), lever.low), lever.high)
            try:
                changed = scenario.changed({lever.name: setting_at(scenario, lever, level)})
                changes.append(_quick_share(changed, quiet) - before)
            except InputError:
                changes.append(0.0)
        swings[lever] = changes[0], changes[1]
    return swings
