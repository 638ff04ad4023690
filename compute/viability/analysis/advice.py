"""What to do from one state: the controls that are safe now, and what comes of changing nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.futures import chance_solver, roll_out_in
from ecoleeway.compute.viability.analysis.rules.best_policy import safest_from
from ecoleeway.compute.viability.analysis.verdicts import (
    Verdict,
    check_states,
    plan_backend,
    verdict_of,
)
from ecoleeway.compute.viability.controls import even_levels, neutral_levels
from ecoleeway.compute.viability.jit.model_backend import ModelBackend
from ecoleeway.compute.viability.methods.margin import MarginSolver
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.compute.viability.methods.rollouts import Policy, Steady, roll_out
from ecoleeway.compute.viability.methods.solver import Solver, open_solver
from ecoleeway.compute.viability.noise import worst_case_nodes
from ecoleeway.compute.viability.worlds import draw_worlds
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats
from ecoleeway.models.viability.scenario import Scenario

_VALUES_TRIED = {1: 21, 2: 7, 3: 5, 4: 3, 5: 3}
_FUTURES_IN_ALL, _FEWEST_FUTURES, _MOST_FUTURES = 42_000, 500, 10_000
# A range is narrowed to its useful part only if that is less than this share of it.
_NARROW = 0.5

# Whether each move is safe, and its chance if that decides it.
_Judged = tuple[NDArray[np.bool_], Floats | None]


@dataclass(frozen=True)
class SafeControls:
    """`safe` has an axis for each control, along its `values`, each held for the time `held`.

    Where a confidence was asked for, `chances` has the same axes.
    """

    values: dict[str, Floats]
    safe: NDArray[np.bool_]
    held: float
    chances: Floats | None


def find_safe_controls(
    scenario: Scenario,
    state: Floats,
    options: Options,
    progress: Progress,
    solver: Solver | None = None,
) -> SafeControls:
    """The first moves that leave the rest of the horizon viable. A `solver` spares solving anew."""
    if options.uncertainty == "chance":
        solver = solver or chance_solver(scenario, options, progress)
        confidence = replace(options, uncertainty="none").settled(scenario).confidence
        return _safe_by_chance(solver, state, confidence)
    options = options.settled(scenario)
    if options.uncertainty == "worst":
        solver = solver or open_solver(scenario, options, progress)
        assert isinstance(solver, MarginSolver)
        return _safe_at_worst(solver, state)
    backend = plan_backend(scenario, options, progress, 1)

    def judge(choices: Floats) -> _Judged:
        return _leave_a_plan(scenario, backend, state, choices, options), None

    def best_move() -> Floats:
        plan = check_states(scenario, state[None], options, progress)[0].plan
        first = np.array([values[0] if values else 0.0 for values in plan.values()])
        return dynamics.levels_of(backend.model, state, first)

    return _try_moves(backend, state, judge, best_move)


def _safe_at_worst(solver: MarginSolver, state: Floats) -> SafeControls:
    def judge(choices: Floats) -> _Judged:
        return _withstand_the_worst(solver, state, choices), None

    (policy,) = solver.policies(state[None])
    return _try_moves(solver.backend, state, judge, lambda: policy.levels_for(state[None], 0)[0])


def _safe_by_chance(solver: Solver, state: Floats, confidence: float) -> SafeControls:
    policy = safest_from(solver, solver.policies(state[None])[0], state, _MOST_FUTURES)

    def judge(choices: Floats) -> _Judged:
        chances = _chances_after(solver, policy, state, choices)
        return chances >= confidence, chances

    return _try_moves(solver.backend, state, judge, lambda: policy.levels_for(state[None], 0)[0])


def _try_moves(
    backend: ModelBackend,
    state: Floats,
    judge: Callable[[Floats], _Judged],
    best_move: Callable[[], Floats],
) -> SafeControls:
    model, timing = backend.model, backend.timing
    steps = min(timing.hold, timing.steps)
    useful = np.where(np.ptp(backend.useful, axis=0) < _NARROW, backend.useful, [[0], [1]])
    each = even_levels(model, _VALUES_TRIED.get(len(model.controls), 2), useful, idle_too=True)

    def judged(each: list[Floats]) -> _Judged:
        levels = np.stack(np.meshgrid(*each, indexing="ij"), axis=-1)
        safe, chances = judge(levels.reshape(-1, len(each)))
        shape = levels.shape[: len(model.controls)]
        return safe.reshape(shape), None if chances is None else chances.reshape(shape)

    safe, chances = judged(each)
    if steps and not safe.any():  # The safe window may lie between the values tried.
        best = best_move()
        if judged(list(best[:, None]))[0].all():
            each = [np.union1d(own, level) for own, level in zip(each, best, strict=True)]
            safe, chances = judged(each)
    values = {}
    for k, name in enumerate(model.control_names):
        levels = each[k][:, None].repeat(len(each), axis=1)
        values[name] = dynamics.controls_at(model, np.tile(state, (len(levels), 1)), levels)[:, k]
    return SafeControls(values, safe, steps * timing.step, chances)


def _rest_of(scenario: Scenario, time: float) -> Scenario:
    rest = scenario.changed(horizon=max(0, round(scenario.horizon - time, 10)))
    return replace(rest, model=rest.model.after(time))


def _leave_a_plan(
    scenario: Scenario, backend: ModelBackend, state: Floats, choices: Floats, options: Options
) -> NDArray[np.bool_]:
    steps = min(backend.timing.hold, backend.timing.steps)
    first = roll_out(backend, np.tile(state, (len(choices), 1)), Steady(choices), steps)
    safe = first.survived
    if safe.any():
        rest = _rest_of(scenario, steps * backend.timing.step)
        later = check_states(rest, first.paths[safe, -1], options, backend.progress, aim=None)
        safe[safe] = [verdict.viable for verdict in later]
    return safe


def _withstand_the_worst(solver: MarginSolver, state: Floats, choices: Floats) -> NDArray[np.bool_]:
    backend, nodes = solver.backend, worst_case_nodes(solver.model)[:-1].T
    steps = min(backend.timing.hold, backend.timing.steps)
    levels, draws = choices.repeat(len(nodes), axis=0), np.tile(nodes, (len(choices), 1))[:, None]
    first = roll_out(backend, np.tile(state, (len(levels), 1)), Steady(levels), steps, draws=draws)
    safe = first.survived
    if safe.any():
        if not backend.timing.forever:
            rest = _rest_of(solver.scenario, steps * backend.timing.step)
            solver = MarginSolver(rest, solver.options, backend.progress)
        safe[safe] = solver.viable(first.paths[safe, -1])
    return np.asarray(safe.reshape(len(choices), -1).all(axis=1))


@dataclass(frozen=True)
class _FirstThen:
    first: Floats
    steps: int
    then: Policy
    decides_every = 1

    def levels_for(self, states: Floats, time: int) -> Floats:
        return self.first if time < self.steps else self.then.levels_for(states, time)


def _chances_after(solver: Solver, policy: Policy, state: Floats, choices: Floats) -> Floats:
    """Of each first move, followed by the policy, on the same futures."""
    backend, timing, uncertainty = (
        solver.backend,
        solver.backend.timing,
        solver.scenario.uncertainty,
    )
    runs = min(max(_FUTURES_IN_ALL // len(choices), _FEWEST_FUTURES), _MOST_FUTURES)
    worlds = draw_worlds(
        backend.model, uncertainty, state, timing.sweeps, runs, solver.options.seed
    )
    chances = []
    for choice in choices:
        moves = _FirstThen(choice, timing.hold, policy)
        chances.append(roll_out_in(worlds, backend, moves).survived.mean())
    return np.array(chances)


def hold_steady(scenario: Scenario, state: Floats, options: Options, progress: Progress) -> Verdict:
    """What happens if every control stays at zero, or mid-range where zero is not allowed."""
    backend = plan_backend(scenario, options, progress, 1)
    policy = Steady(neutral_levels(backend.model))
    return verdict_of(backend, roll_out(backend, state[None], policy, backend.timing.steps), 0)
