"""Solves questions on the worker's thread. Equal requests, from any visitor, share one solve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ecoleeway.compute.runtime.devices import gpu_has_just_failed
from ecoleeway.compute.runtime.progress import Progress, clock
from ecoleeway.compute.viability.analysis import sensitivity
from ecoleeway.compute.viability.analysis.futures import Futures, futures_of
from ecoleeway.compute.viability.analysis.kernel import Kernel, kernel_of
from ecoleeway.compute.viability.analysis.verdicts import Verdict, check_states
from ecoleeway.compute.viability.grids import Grid
from ecoleeway.compute.viability.methods.chance import ChanceSolver
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.compute.viability.methods.outlook import GridSolver
from ecoleeway.compute.viability.methods.solver import Solver, open_solver
from ecoleeway.dashboard.charts.viability.view import scenario_of
from ecoleeway.dashboard.components.result_cache import key_of, remembered
from ecoleeway.dashboard.viability.costs import ask_if_long
from ecoleeway.dashboard.viability.question import Question
from ecoleeway.dashboard.viability.sentences import share_measure
from ecoleeway.models.errors import InputError
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.viability.aims import Aim, read_aim
from ecoleeway.models.viability.description import Floats

_MOST_VALUES_KEPT = 2**25
# However large they are, a scenario and its baseline must not push each other out.
_LARGEST_SHARE_KEPT = 0.4
# About how many full solves it takes to guess and confirm one lever's turn.
_SOLVES_A_LEVER = 4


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


def solve(text: str, options: Options, progress: Progress) -> Solved:
    """The whole kernel of a scenario, with a solver to ask about slices of it."""
    if gpu_has_just_failed():
        for lost in [key for key, kept in _solve.cache.items() if kept.solver.device.is_gpu]:
            del _solve.cache[lost]
    solved = _solve(text, options, progress)
    return Solved(solved.solver.reporting_to(progress), solved.kernel)


@remembered(24, lambda solved: min(solved.size / _MOST_VALUES_KEPT, _LARGEST_SHARE_KEPT))
def _solve(text: str, options: Options, progress: Progress) -> Solved:
    began = clock(progress)
    solver = _open(text, options, progress)
    return Solved(solver, kernel_of(solver, None, began))


def _open(text: str, options: Options, progress: Progress) -> Solver:
    # One policy serves every confidence.
    for other_text, others in list(_solve.cache):
        alike = other_text == text and replace(others, confidence=options.confidence) == options
        if alike and isinstance(solver := _solve.cache[text, others].solver, ChanceSolver):
            return solver.reporting_to(progress).at_confidence(options.confidence)
    return open_solver(scenario_of(text), options, progress)


def futures_here(question: Question, progress: Progress) -> Futures:
    solver, state = answer(question, progress).solver, question.state[None]
    return next(futures_of(solver, state, lambda _: verdict_here(question, progress)))


def answer(question: Question, progress: Progress) -> Solved:
    ask_first([question])
    return solve(question.text, question.options, progress)


def ask_first(questions: Sequence[Question], name: str = "") -> None:
    """As `ask_if_long`, about those that are yet to be solved."""
    unsolved = {(q.text, q.options): q for q in questions if not is_solved(q)}
    ask_if_long([*unsolved.values()], name)


def ask_with_baseline(question: Question, baseline: Question) -> None:
    if baseline.model.state_names == question.model.state_names:
        ask_first([question, alike(baseline, question)])
    else:
        ask_first([question])
        ask_first([baseline], "Baseline")


def is_on_the_map(question: Question, progress: Progress) -> bool:
    """Whether the chosen method has "we are here" in its kernel."""
    return bool(answer(question, progress).solver.viable(question.state[None])[0])


def viable_on(question: Question, progress: Progress, grid: Grid) -> np.ndarray:
    """Kept, since the baseline is outlined anew at each move of a lever."""
    ask_first([question])
    return _viable_on(question.text, question.options, grid, progress)


@remembered(24)
def _viable_on(text: str, options: Options, grid: Grid, progress: Progress) -> np.ndarray:
    return solve(text, options, progress).solver.judge(grid).viable


def is_solved(question: Question) -> bool:
    try:
        return (question.text, question.options) in _solve.cache
    except InputError:
        return False


def verdict_here(question: Question, progress: Progress) -> Verdict:
    return _verdict(question.text, question.state, read_aim(question.model, question.aim), progress)


@remembered(96)
def _verdict(text: str, state: Floats, aim: Aim, progress: Progress) -> Verdict:
    return check_states(scenario_of(text), state[None], Options(), progress, aim)[0]


@remembered(24)
def smallest_turns(text: str, state: Floats, progress: Progress) -> list[sensitivity.Turn]:
    return sensitivity.smallest_turns(scenario_of(text), state, progress)


def smallest_remedies(question: Question, progress: Progress) -> list[sensitivity.Turn]:
    asked = question.text, question.spot, question.options
    # Without a grid, only the one state is solved.
    if question.fills_grid and key_of(*asked) not in _remedies.cache:
        _ask_before_a_search(question)
    return _remedies(*asked, progress)


@remembered(24)
def _remedies(
    text: str, spot: Floats, options: Options, progress: Progress
) -> list[sensitivity.Turn]:
    search = partial(sensitivity.smallest_remedies, scenario_of(text))
    # Beside a limit that no lever moves, there is no room to be had around the state.
    return search(spot, options, progress) or search(spot[:1], options, progress)


def share_turns(
    question: Question, target: float, progress: Progress
) -> list[tuple[sensitivity.Turn, float]]:
    asked = question.text, question.options, target
    if asked not in _share_turns.cache:
        _ask_before_a_search(question)
    return _share_turns(*asked, progress)


@remembered(24)
def _share_turns(
    text: str, options: Options, target: float, progress: Progress
) -> list[tuple[sensitivity.Turn, float]]:
    def meets(share: float) -> bool:
        return share_measure(share).meets(target)

    return sensitivity.share_turns(scenario_of(text), options, meets, progress)


def _ask_before_a_search(question: Question) -> None:
    levers = sensitivity.movable_levers(question.scenario)
    ask_if_long([question], times=_SOLVES_A_LEVER * len(levers))


@remembered(24)
def share_swings(text: str, progress: Progress) -> dict[Quantity, tuple[float, float]]:
    return sensitivity.share_swings(scenario_of(text), progress)


def alike(baseline: Question, question: Question) -> Question:
    """The baseline, to be solved as `question` is where they have the same states."""
    if baseline.model.state_names == question.model.state_names:
        # Beside a preview it is one too.
        baseline = replace(type(question)(**vars(baseline)), points=question.points)
        if baseline.uncertainty == question.uncertainty:
            baseline = replace(baseline, method=question.method)
    return baseline


def answer_alike(baseline: Question, question: Question, progress: Progress) -> Solved:
    return answer(alike(baseline, question), progress)


def plan_searcher(question: Question, progress: Progress) -> Solver:
    """The witness method without noise, which says when and why states fail."""
    return open_solver(question.scenario, Options("witness"), progress)
