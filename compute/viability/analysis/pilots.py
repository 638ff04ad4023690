"""Viability's jobs made small, so that a long one can be timed in its first seconds."""

import math
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ecoleeway.compute.runtime.forecast import Pilot, Trial, foretold, lower
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.methods import METHODS
from ecoleeway.compute.viability.methods.estimates import (
    estimate_cost,
    seconds_for_futures,
    seconds_for_verdicts,
)
from ecoleeway.compute.viability.methods.options import Axes, Options, slice_grid
from ecoleeway.models.messages import Message
from ecoleeway.models.viability.scenario import FOREVER, Scenario
from ecoleeway.models.viability.states import Case

_FEWEST_POINTS, _FEWEST_SAMPLES, _FEWEST_FUTURES, _FEWEST_ROWS = 4, 128, 256, 4
# Most plans that fail do so early, so only a long horizon costs in proportion to its length.
_SHORTEST_FOR_PLANS, _SHORTEST_FOR_FUTURES = 100, 3

KernelJob = Callable[[Options, Progress], object]
FuturesJob = Callable[[Scenario, int, Progress], object]


def foretold_kernel(
    progress: Progress | None,
    scenario: Scenario,
    options: Options,
    job: KernelJob | None,
    axes: Axes | None = None,
    at: Mapping[str, float] | None = None,
) -> Progress:
    """For a `job` whose size is set by its options. With None, it is not done on this machine."""
    if options.uncertainty == "chance" and scenario.uncertainty and not scenario.model.noises:
        options = replace(options, uncertainty="none")  # As `chance_solver` solves it.
    options, model = options.settled(scenario), scenario.model
    sizes: dict[str, object] = {"samples": options.sample_count(model)}
    whole = options
    if METHODS[options.method].fills_grid:
        sizes = {"points": options.grid_points(model)} | (sizes if options.samples else {})
    elif axes is not None or at:
        cut = slice_grid(model, axes, at, options.points)
        sizes, whole = {"points": max(cut.shape)}, replace(options, samples=cut.size)
    advice = lower(**sizes, horizon=scenario.document["horizon"])
    if job is None:
        return foretold(progress, advice)
    pilot = kernel_pilot(scenario, options, job, axes, at)
    return foretold(progress, advice, pilot, estimate_cost(scenario, whole).seconds)


def kernel_pilot(
    scenario: Scenario,
    options: Options,
    job: KernelJob,
    axes: Axes | None = None,
    at: Mapping[str, float] | None = None,
) -> Pilot:
    """Fewer points and samples, for settled `options`."""
    model, samples = scenario.model, options.sample_count(scenario.model)
    fills_grid = METHODS[options.method].fills_grid

    def work_at(points: int) -> float:
        """Only ratios are taken, so neither the machine nor the solver's speed matters."""
        if fills_grid:
            return estimate_cost(scenario, replace(options, points=points, samples=1)).seconds
        return slice_grid(model, axes, at, points).size

    def fewer_samples(share: float) -> int:
        return _shrunk(samples, share, _FEWEST_SAMPLES)

    def on_samples(share: float) -> Trial:
        count = fewer_samples(share)
        return Trial(count / samples, partial(job, replace(options, samples=count)))

    def on_points(share: float) -> Trial:
        most = options.grid_points(model)
        if not fills_grid:
            most = max(slice_grid(model, axes, at, options.points).shape)
        sizes, whole = range(min(_FEWEST_POINTS, most), most + 1), work_at(most)
        points = sizes[max(bisect_right(sizes, share * whole, key=work_at) - 1, 0)]
        share = work_at(points) / whole if whole else 1
        small = replace(options, points=points, samples=fewer_samples(share))
        return Trial(share, partial(job, small))

    return on_points if fills_grid or axes is not None or at else on_samples


def foretold_table(
    progress: Progress | None, cases: Sequence[Case], job: Callable[[Case, Progress], object]
) -> Progress:
    """For a `job` that is done for each of a table's `cases`."""
    rows, scenario = sum(len(case.rows) for case in cases), cases[0].scenario
    advice = lower(horizon=scenario.document["horizon"])
    if rows > 1:
        advice = Message("check_fewer_states", count=rows, or_else=advice)
    return foretold(progress, advice, table_pilot(cases, job), seconds_for_verdicts(scenario, rows))


def table_pilot(cases: Sequence[Case], job: Callable[[Case, Progress], object]) -> Pilot:
    """Fewer cases, then fewer of their rows, and then a shorter horizon."""

    def trial(share: float) -> Trial:
        random = np.random.default_rng(0)
        chosen = random.permutation(len(cases))[: _shrunk(len(cases), share, 1)]
        of_each, small = share * len(cases) / len(chosen), []
        for case in (cases[number] for number in chosen):
            count = _shrunk(len(case.rows), of_each, _FEWEST_ROWS)
            rows = random.permutation(len(case.rows))[:count]
            small.append(case._replace(rows=rows.tolist(), states=case.states[rows]))
        of_rows = sum(len(case.rows) for case in small) / sum(len(case.rows) for case in cases)
        horizon, of_horizon = _shortened(cases[0].scenario, share / of_rows, _SHORTEST_FOR_PLANS)

        def run(progress: Progress) -> None:
            for case in small:
                job(case._replace(scenario=_until(case.scenario, horizon)), progress)

        return Trial(of_rows * of_horizon, run)

    return trial


def foretold_futures(
    progress: Progress | None, scenario: Scenario, job: FuturesJob, **count: int
) -> Progress:
    """`count` is the number of futures, under the name by which the caller gives it."""
    (futures,) = count.values()
    advice = lower(**count, horizon=scenario.document["horizon"])
    pilot = futures_pilot(scenario, futures, job)
    return foretold(progress, advice, pilot, seconds_for_futures(scenario, futures))


def futures_pilot(scenario: Scenario, count: int, job: FuturesJob) -> Pilot:
    """A shorter horizon, which also shortens the search for a policy, and then fewer futures."""

    def trial(share: float) -> Trial:
        horizon, of_horizon = _shortened(scenario, share, _SHORTEST_FOR_FUTURES)
        fewer = _shrunk(count, share / of_horizon, _FEWEST_FUTURES)
        small = _until(scenario, horizon)
        return Trial(of_horizon * fewer / count, partial(job, small, fewer))

    return trial


def _until(scenario: Scenario, horizon: float) -> Scenario:
    return scenario if horizon == scenario.horizon else scenario.changed(horizon=horizon)


def _shrunk(count: int, share: float, fewest: int) -> int:
    return min(max(round(count * share), fewest), count)


def _shortened(scenario: Scenario, share: float, shortest: int) -> tuple[float, float]:
    """A horizon, and its share of the scenario's."""
    if scenario.horizon == FOREVER or scenario.horizon <= shortest:
        return scenario.horizon, 1
    horizon = _shrunk(math.floor(scenario.horizon), share, shortest)
    return horizon, horizon / scenario.horizon
