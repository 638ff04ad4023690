"""One state's futures under noise: by the policy, by its plan, and by a simple rule."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ecoleeway.compute.runtime.memory import refuse_if_too_large
from ecoleeway.compute.runtime.plotting import plot_result
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.rules.best_policy import safest_from
from ecoleeway.compute.viability.analysis.simple_rule import SimpleRule, simple_rule
from ecoleeway.compute.viability.analysis.verdicts import Verdict
from ecoleeway.compute.viability.controls import neutral_levels
from ecoleeway.compute.viability.jit.model_backend import Detail, ModelBackend
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.compute.viability.methods.rollouts import Policy, Rollouts, roll_out
from ecoleeway.compute.viability.methods.solver import Solver, open_solver
from ecoleeway.compute.viability.timing import choose_timing, within_reach
from ecoleeway.compute.viability.worlds import Worlds, draw_worlds
from ecoleeway.models.errors import refusal
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats
from ecoleeway.models.viability.scenario import FOREVER, Scenario
from ecoleeway.models.viability.states import read_states

if TYPE_CHECKING:
    from ecoleeway.compute.runtime.plotting import Plot

RUNS = Quantity("runs", 10_000, "Simulated futures", low=1, whole=True)


@dataclass(frozen=True, eq=False)
class Futures:
    """Simulated futures of one state under the best policy found.

    `chance` is the share that keeps every limit, with standard error `chance_se`. If
    `lower_bound`, the policy is a simple one and a better may exist. `paths` and `controls` map
    names to arrays by run and time, which are NaN after a run breaks a limit. `survived` marks the
    runs that break none.
    """

    chance: float
    chance_se: float
    lower_bound: bool
    times: Floats
    paths: dict[str, Floats]
    controls: dict[str, Floats]
    survived: np.ndarray
    _backend: ModelBackend = field(repr=False)
    _policy: Policy = field(repr=False)
    _runs: Rollouts = field(repr=False)
    _worlds: Worlds = field(repr=False)
    _seed: int = field(repr=False)
    _verdict: Callable[[], Verdict] = field(repr=False)

    def policy(self, states: Mapping[str, ArrayLike], step: int) -> dict[str, Floats]:
        """The controls to apply to `states` at ``times[step]``."""
        model = self._backend.model
        if not (isinstance(step, Integral) and 0 <= step < len(self.times) - 1):
            raise refusal("step_outside_policy", count=len(self.times) - 2, step=step)
        table = read_states(model, states)
        levels = self._policy.levels_for(table, step)
        chosen = dynamics.controls_at(model, table, levels, self.times[step])
        return {control.name: chosen[:, k] for k, control in enumerate(model.controls)}

    @cached_property
    def plan_chance(self) -> float:
        """The chance if `check`'s plan is followed blindly, on the same futures."""
        return self._chance_of(_Blindly(self._backend, self._verdict()))

    @property
    def rule(self) -> list[str]:
        """The policy, simplified to a few lines that someone could follow."""
        return self._rule.lines()

    @cached_property
    def rule_chance(self) -> float:
        """The chance if `rule` is followed, on the same futures."""
        return self._chance_of(self._rule)

    def plot(self) -> "Plot":
        """The spread of the futures over time, with some of those that fail."""
        return plot_result(self)

    def to_dict(self) -> dict[str, Any]:
        """What ``ecoleeway check --chance --json`` adds to a row."""
        return {
            "chance": self.chance,
            "chance_se": self.chance_se,
            "chance_is_lower_bound": self.lower_bound,
            "plan_chance": self.plan_chance,
            "rule": self.rule,
            "rule_chance": self.rule_chance,
        }

    @cached_property
    def _rule(self) -> SimpleRule:
        return simple_rule(self._backend, self._runs, self._seed)

    def _chance_of(self, policy: Policy) -> float:
        return float(roll_out_in(self._worlds, self._backend, policy).survived.mean())


@dataclass(frozen=True)
class _Blindly:
    """A plan's controls, as nearly as their bounds allow. Past its end, the last are held."""

    backend: ModelBackend
    verdict: Verdict
    decides_every = 1

    def levels_for(self, states: Floats, time: int) -> Floats:
        model, plan, now = self.backend.model, self.verdict.plan, time * self.backend.timing.step
        if not any(plan.values()):
            return neutral_levels(model)
        step = int(now / self.verdict.step + 1e-6)
        controls = [values[min(step, len(values) - 1)] for values in plan.values()]
        return dynamics.levels_of(model, states, np.tile(controls, (len(states), 1)), now)


def roll_out_in(worlds: Worlds, backend: ModelBackend, policy: Policy) -> Rollouts:
    steps = backend.timing.steps
    return roll_out(backend, worlds.starts, policy, steps, worlds=worlds)


def chance_solver(scenario: Scenario, options: Options, progress: Progress) -> Solver:
    """If only the parameters or the states are uncertain, its policy has the widest margin."""
    if scenario.model.noises or not scenario.uncertainty:
        settled = replace(options, uncertainty="chance").settled(scenario)
        return open_solver(scenario, settled, progress)
    if scenario.horizon == FOREVER:
        raise refusal("chance_needs_horizon")
    settled = replace(options, method="auto", uncertainty="none").settled(scenario)
    timing = choose_timing(within_reach(scenario.model), scenario.horizon)
    return open_solver(scenario, settled, progress, timing=timing, detail=Detail(keeps_layers=True))


def futures_of(
    solver: Solver, states: Floats, verdict_for: Callable[[int], Verdict], runs: int | None = None
) -> Iterator[Futures]:
    """The futures of each state in turn, under the policy that `solver`'s map measures."""
    backend, seed = solver.backend, solver.options.seed
    model, timing, uncertainty = backend.model, backend.timing, solver.scenario.uncertainty
    values = (timing.steps + 1) * (2 * len(model.states) + len(model.controls) + len(model.noises))
    runs = RUNS.check(RUNS.default if runs is None else runs)
    refuse_if_too_large(runs, "runs", lambda count: 32 * values * count, solver.device)
    for row, (state, own) in enumerate(zip(states, solver.policies(states), strict=True)):
        policy = safest_from(solver, own, state, runs)
        worlds = draw_worlds(model, uncertainty, state, timing.sweeps, runs, seed)
        found = roll_out_in(worlds, backend, policy)
        over = np.arange(timing.steps + 1) > found.lasted[:, None] + 1
        found.paths[over], found.controls[over[:, 1:]] = np.nan, np.nan
        chance = float(found.survived.mean())
        yield Futures(
            chance=chance,
            chance_se=math.sqrt(chance * (1 - chance) / runs),
            lower_bound=solver.is_lower_bound or bool(uncertainty),
            times=np.linspace(0, timing.steps * timing.step, timing.steps + 1),
            paths={name: found.paths[..., k] for k, name in enumerate(model.state_names)},
            controls={name: found.controls[..., k] for k, name in enumerate(model.control_names)},
            survived=found.survived,
            _backend=backend,
            _policy=policy,
            _runs=found,
            _worlds=worlds,
            _seed=seed,
            _verdict=partial(verdict_for, row),
        )
