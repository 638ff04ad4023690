"""Solves questions on the worker's thread. Equal requests, from any visitor, share one solve."""

from collections import OrderedDict
from dataclasses import dataclass, replace

import numpy as np

from ecoleeway.compute.devices import gpu_has_just_failed
from ecoleeway.compute.progress import Progress, clock
from ecoleeway.compute.viability.futures import Futures, futures_of
from ecoleeway.compute.viability.grids import Grid
from ecoleeway.compute.viability.kernel import Kernel, kernel_of
from ecoleeway.compute.viability.options import Options, slice_grid
from ecoleeway.compute.viability.solvers import ChanceSolver, GridSolver, Solver, open_solver
from ecoleeway.compute.viability.verdicts import Verdict, check_states
from ecoleeway.dashboard.memory import remembered
from ecoleeway.dashboard.viability.question import Question, scenario_of
from ecoleeway.models.errors import InputError
from ecoleeway.models.viability.aims import read_aim
from ecoleeway.models.viability.description import Floats

_MOST_KEPT, _MOST_POINTS_KEPT = 24, 2**24


@dataclass(frozen=True)
class Solved:
    solver: Solver
    kernel: Kernel

    @property
    def size(self) -> int:
        """How many values it holds."""
        if not isinstance(self.solver, GridSolver):
            return self.kernel.states
        outlook = self.solver.outlook
        return int(self.kernel.states + outlook.history.size + outlook.choices.size)


_kept: OrderedDict[tuple[str, Options], Solved] = OrderedDict()


def solve(text: str, options: Options, progress: Progress) -> Solved:
    """The whole kernel of a scenario, with a solver to ask about slices of it."""
    if gpu_has_just_failed():
        for lost in [key for key, kept in _kept.items() if kept.solver.device.is_gpu]:
            del _kept[lost]
    key = text, options
    solved = _kept.pop(key, None)
    if solved is None:
        began = clock(progress)
        solver = _open(text, options, progress)
        solved = Solved(solver, kernel_of(solver, None, began))
    _kept[key] = solved
    while len(_kept) > 1 and (
        len(_kept) > _MOST_KEPT or sum(kept.size for kept in _kept.values()) > _MOST_POINTS_KEPT
    ):
        _kept.popitem(last=False)
    return Solved(solved.solver.reporting_to(progress), solved.kernel)


def _open(text: str, options: Options, progress: Progress) -> Solver:
    # One policy serves every confidence.
    for (other_text, other_options), kept in _kept.items():
        alike = (other_text, replace(other_options, confidence=options.confidence)) == (
            text,
            options,
        )
        if alike and isinstance(kept.solver, ChanceSolver):
            return kept.solver.reporting_to(progress).at_confidence(options.confidence)
    return open_solver(scenario_of(text), options, progress)


def futures_here(question: Question, progress: Progress) -> Futures:
    solver, state = answer(question, progress).solver, question.state[None]
    return next(futures_of(solver, state, lambda _: verdict_here(question, progress)))


def answer(question: Question, progress: Progress) -> Solved:
    return solve(question.text, question.options, progress)


def is_solved(question: Question) -> bool:
    try:
        return (question.text, question.options) in _kept
    except InputError:
        return False


def verdict_here(question: Question, progress: Progress) -> Verdict:
    aim = read_aim(question.model, question.aim)
    return remembered(
        ("verdict", question.text, question.state.tobytes(), aim),
        lambda: check_states(question.scenario, question.state[None], Options(), progress, aim)[0],
    )


def answer_alike(baseline: Question, question: Question, progress: Progress) -> Solved:
    """The baseline, solved as `question` is where they have the same states."""
    if baseline.model.state_names == question.model.state_names:
        baseline = replace(baseline, points=question.points)
        if baseline.uncertainty == question.uncertainty:
            baseline = replace(baseline, method=question.method)
    return answer(baseline, progress)


def plan_searcher(question: Question, progress: Progress) -> Solver:
    """The witness method without noise, which says when and why states fail."""
    return open_solver(question.scenario, Options("witness"), progress)


def view_grid(question: Question, dimensions: int, points: int) -> Grid:
    """The slice through "we are here" along the first `dimensions` axes."""
    axes = {state.name: state.view for state in question.shown[:dimensions]}
    at = dict(zip(question.model.state_names, question.state.tolist(), strict=True))
    return slice_grid(question.model, axes, {k: v for k, v in at.items() if k not in axes}, points)


def all_points(grid: Grid) -> Floats:
    return grid.points(np.arange(grid.size))


def along_axes(question: Question, grid: Grid, flat: np.ndarray) -> tuple[list[Floats], np.ndarray]:
    """A slice's coordinates and values, with its axes in the order shown."""
    names = question.model.state_names
    order = [k for state in question.shown if grid.shape[k := names.index(state.name)] > 1]
    values = np.moveaxis(flat.reshape(grid.shape), order, range(len(order)))
    return [grid.axes[k] for k in order], values.reshape(values.shape[: len(order)])
