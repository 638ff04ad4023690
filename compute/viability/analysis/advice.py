"""What to do from one state: the controls that are safe now, and what comes of changing nothing."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ecoleeway.compute.runtime.progress import Progress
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
from ecoleeway.compute.viability.noise import draw_noise, worst_case_nodes
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats
from ecoleeway.models.viability.scenario import Scenario

_VALUES_TRIED = {1: 21, 2: 7, 3: 5, 4: 3, 5: 3}
_FUTURES_IN_ALL, _FEWEST_FUTURES, _MOST_FUTURES = 42_000, 500, 10_000
# A range is narrowed to its useful part only if that is less than this share of it.
_NARROW = 0.5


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
    options = options.settled(scenario)
    if options.uncertainty == "none":
        backend = plan_backend(scenario, options, progress, 1)
    else:
        solver = solver or open_solver(scenario, options, progress)
        backend = solver.backend
    model, timing = backend.model, backend.timing
    steps = min(timing.hold, timing.steps)
    useful = np.where(np.ptp(backend.useful, axis=0) < _NARROW, backend.useful, [[0], [1]])
    each = even_levels(model, _VALUES_TRIED.get(len(model.controls), 2), useful, idle_too=True)

    def judged(each: list[Floats]) -> tuple[NDArray[np.bool_], Floats | None]:
        levels = np.stack(np.meshgrid(*each, indexing="ij"), axis=-1)
        choices, shape = levels.reshape(-1, len(each)), levels.shape[: len(model.controls)]
        if solver is None or options.uncertainty == "none":
            return _leave_a_plan(scenario, backend, state, choices, options).reshape(shape), None
        if isinstance(solver, MarginSolver):
            return _withstand_the_worst(solver, state, choices).reshape(shape), None
        chances = _chances_after(solver, state, choices).reshape(shape)
        return np.asarray(chances >= options.confidence), chances

    safe, chances = judged(each)
    if steps and not safe.any():  # The safe window may lie between the values tried.
        best = _best_move(scenario, state, options, backend, solver)
        if judged(list(best[:, None]))[0].all():
            each = [np.union1d(own, level) for own, level in zip(each, best, strict=True)]
            safe, chances = judged(each)
    values = {}
    for k, name in enumerate(model.control_names):
        levels = each[k][:, None].repeat(len(each), axis=1)
        values[name] = dynamics.controls_at(model, np.tile(state, (len(levels), 1)), levels)[:, k]
    return SafeControls(values, safe, steps * timing.step, chances)


def _best_move(
    scenario: Scenario,
    state: Floats,
    options: Options,
    backend: ModelBackend,
    solver: Solver | None,
) -> Floats:
    if solver is not None and options.uncertainty != "none":
        return solver.policies(state[None])[0].levels_for(state[None], 0)[0]
    plan = check_states(scenario, state[None], options, backend.progress)[0].plan
    first = np.array([values[0] if values else 0.0 for values in plan.values()])
    return dynamics.levels_of(backend.model, state, first)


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


def _chances_after(solver: Solver, state: Floats, choices: Floats) -> Floats:
    """Of each first move, followed by the policy, on the same futures."""
    backend, (policy,) = solver.backend, solver.policies(state[None])
    timing = backend.timing
    runs = min(max(_FUTURES_IN_ALL // len(choices), _FEWEST_FUTURES), _MOST_FUTURES)
    draws = draw_noise(backend.model, timing.sweeps, runs, solver.options.seed)
    chances = []
    for choice in choices:
        moves = _FirstThen(choice, timing.hold, policy)
        found = roll_out(backend, np.tile(state, (runs, 1)), moves, timing.steps, draws=draws)
        chances.append(found.survived.mean())
    return np.array(chances)


def hold_steady(scenario: Scenario, state: Floats, options: Options, progress: Progress) -> Verdict:
    """What happens if every control stays at zero, or mid-range where zero is not allowed."""
    backend = plan_backend(scenario, options, progress, 1)
    policy = Steady(neutral_levels(backend.model))
    return verdict_of(backend, roll_out(backend, state[None], policy, backend.timing.steps), 0)
