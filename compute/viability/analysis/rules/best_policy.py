"""The safest policy that can be found for futures in which it knows no more than a rule does.

The solver's own policy is the best only if the point values are true and the states are seen. It
keeps to a limit by a hair, and gives up wherever it sees no hope. So it is refined by trials.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ecoleeway.compute.viability.analysis.rules.refining import conduct_in, refined, safest_steady
from ecoleeway.compute.viability.analysis.rules.rule_results import chance_of
from ecoleeway.compute.viability.analysis.rules.simulating import open_backend
from ecoleeway.compute.viability.codes import TOLERANCE
from ecoleeway.compute.viability.jit.model_backend import Detail, ModelBackend
from ecoleeway.compute.viability.jit.rule_backend import Followed, RuleBackend
from ecoleeway.compute.viability.methods.margin import MarginSolver
from ecoleeway.compute.viability.methods.options import MOST_STATES_FOR_AUTO_GRID, Options
from ecoleeway.compute.viability.methods.plan_search import THOROUGH, PlanPolicy, find_plans
from ecoleeway.compute.viability.methods.rollouts import Policy
from ecoleeway.compute.viability.methods.solver import Solver, open_solver
from ecoleeway.compute.viability.noise import TRYING
from ecoleeway.compute.viability.timing import within_reach
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats, Model
from ecoleeway.models.viability.evaluation import evaluate
from ecoleeway.models.viability.rules import Rule, reported_names
from ecoleeway.models.viability.scenario import Scenario


@dataclass(frozen=True)
class _ByRule:
    """A rule of `model`, as levels of the `believed` one, whose controls may be narrower."""

    rule: Rule
    model: Model
    believed: Model
    step: float
    decides_every: int

    def levels_for(self, states: Floats, time: int) -> Floats:
        known = dynamics.values_at(self.model, states, time=time * self.step)
        wanted = [np.broadcast_to(evaluate(x, known), len(states)) for x in self.rule.formulas]
        return dynamics.levels_of(self.believed, states, np.column_stack(wanted), time * self.step)


class Solved(NamedTuple):
    """The solver's `policy`, which gives levels of the controls of the `believed` model."""

    policy: Policy
    believed: Model


class Candidate(NamedTuple):
    """A way of acting: the rule of a backend by its `number`, or with none the solver's policy."""

    number: int | None
    levers: Mapping[str, float]
    is_steady: bool = False

    def follow(self, solved: Solved, backend: RuleBackend) -> Followed:
        if self.number is None:
            return follow_policy(*solved, backend)
        return backend.follow(backend.rules[self.number], self.levers)


def _candidates(trial: RuleBackend, tuned: Mapping[str, float]) -> Iterator[Candidate]:
    yield Candidate(None, {})
    yield Candidate(-1, safest_steady(trial), is_steady=True)
    for number, rule in enumerate(trial.rules[:-1]):
        yield Candidate(number, {str(rule.lever): tuned[rule.name]} if rule.name in tuned else {})


def safest(solved: Solved, trial: RuleBackend, tuned: Mapping[str, float]) -> Candidate:
    """Of the solver's policy, steady controls, the rules as `tuned`, and a refinement of those.

    It is chosen in the `trial`, so other futures measure its chance without bias.
    """
    tried, conducts = [], []
    for candidate in _candidates(trial, tuned):
        followed = candidate.follow(solved, trial)
        if (chance := chance_of(followed)) == 1:
            return candidate
        tried.append((chance, candidate))
        conducts.append(conduct_in(followed, trial))
    if levers := refined(trial, conducts):
        candidate = Candidate(-1, levers)
        tried.append((chance_of(candidate.follow(solved, trial)), candidate))
    return max(tried, key=lambda one: one[0])[1]


def safest_from(solver: Solver, policy: Policy, state: Floats, count: int) -> Policy:
    """The `safest` way of acting from `state`, where the `solver` has this `policy`."""
    scenario, progress, seed = solver.scenario, solver.backend.progress, solver.options.seed
    if not (scenario.uncertainty and scenario.model.controls and solver.backend.timing.steps):
        return policy
    trial = open_backend(scenario, count, solver.device, seed, progress, TRYING, state)
    chosen, timing = safest(Solved(policy, solver.model), trial, {}), trial.timing
    if chosen.number is None:
        return policy
    model = replace(trial.model, parameters={**trial.model.parameters, **chosen.levers})
    return _ByRule(trial.rules[chosen.number], model, solver.model, timing.step, timing.hold)


def solvers_policy(scenario: Scenario, backend: RuleBackend, seed: int) -> Solved:
    """For the point values: the greatest chance under noise, and otherwise the widest margin."""
    model, timing, progress = scenario.model, backend.timing, backend.progress
    common = {"device": backend.device.kind, "seed": seed}
    if any(noise.spread for noise in model.noises):
        options = Options(uncertainty="chance", **common).settled(scenario)  # type: ignore[arg-type]
        solver = open_solver(scenario, options, progress, timing=timing)
        return Solved(solver.policies(model.start[None])[0], solver.model)
    if len(model.states) <= MOST_STATES_FOR_AUTO_GRID:
        options, detail = Options("margin", **common), Detail(keeps_layers=True)  # type: ignore[arg-type]
        margin = MarginSolver(scenario, options, progress, timing=timing, detail=detail)
        return Solved(margin.outlook, margin.model)
    calm = ModelBackend(within_reach(model.without_noise()), timing, backend.device, progress)
    found = find_plans(calm, model.start[None], seed=seed, effort=THOROUGH)
    return Solved(PlanPolicy(calm, calm.download(found.plans)), calm.model)


def follow_policy(policy: Policy, believed: Model, backend: RuleBackend) -> Followed:
    """As the backend follows a rule, in the exact dynamics."""
    model, worlds, timing = backend.model, backend.worlds, backend.timing
    truth, names, states = worlds.truth(model), reported_names(model), worlds.starts
    values = np.empty((len(names), worlds.factors.shape[1], len(states)), np.float32)
    broken = np.zeros((len(model.culprit_names), len(states)), bool)
    on_action = np.array([model.is_on_action(limit) for limit in model.limits])

    def judge(slacks: np.ndarray, among: np.ndarray, numbers: np.ndarray) -> None:
        with np.errstate(all="ignore"):
            broken[:-1] |= (~(slacks * backend.scales >= -TOLERANCE) & among).T
        broken[-1] |= ~np.isfinite(numbers).all(axis=1)

    judge(dynamics.slacks(truth, states), ~on_action, states)
    for time in range(timing.steps):
        backend.progress.report(time / timing.steps, "Following the best policy")
        now, (period, phase) = time * timing.step, divmod(time, timing.hold)
        if not phase:
            seen = worlds.seen(states, period)
            action = dynamics.controls_at(believed, seen, policy.levels_for(seen, time), now)
        action, noise = worlds.applied(model, states, action, now), worlds.noise[:, period]
        judge(dynamics.slacks(truth, states, action, noise, now), on_action, action)
        if not phase:
            known = dynamics.values_at(truth, states, action, noise, now)
            with np.errstate(all="ignore"):
                for row, name in zip(values, names, strict=True):
                    row[period] = known[name]
        states = dynamics.advance(truth, states, action, timing.step, noise, now)
        judge(dynamics.slacks(truth, states, time=now + timing.step), ~on_action, states)
    return Followed(values, broken)
