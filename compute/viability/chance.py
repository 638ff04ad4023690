"""The chance of keeping every limit under noise, always measured by simulating a policy.

Up to three states the policy comes from dynamic programming. Beyond, it is a plan that steers
clear of the limits by a buffer, so its chance is a lower bound on the best.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ecoleeway.compute.viability.backend import Backend
from ecoleeway.compute.viability.kernels.codes import BROKEN
from ecoleeway.compute.viability.noise import draw_noise
from ecoleeway.compute.viability.rollouts import Policy, roll_out
from ecoleeway.compute.viability.witness import find_plans, holding_plans, pack_starts
from ecoleeway.models.errors import InputError
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats
from ecoleeway.models.viability.states import read_states

_BUFFERS = (0.004, 0.012, 0.03, 0.08)
_POLISH = 30


@dataclass(frozen=True, eq=False)
class Futures:
    """Simulated futures of one state under the best policy found.

    `chance` is the share that keeps every limit, with standard error `chance_se`. If
    `lower_bound`, the policy is a simple one and a better may exist. `paths` and `controls` map
    names to arrays by run and time, which are NaN after a run breaks a limit.
    """

    chance: float
    chance_se: float
    lower_bound: bool
    times: Floats
    paths: dict[str, Floats]
    controls: dict[str, Floats]
    _backend: Backend = field(repr=False)
    _policy: Policy = field(repr=False)

    def policy(self, states: Mapping[str, ArrayLike], step: int) -> dict[str, Floats]:
        """The controls to apply to `states` at ``times[step]``."""
        model = self._backend.model
        if not 0 <= step < len(self.times) - 1:
            raise InputError(f"The policy covers steps 0 to {len(self.times) - 2}, not {step}.")
        table = read_states(model, states)
        chosen = dynamics.controls_at(model, table, self._policy.levels_for(table, step))
        return {control.name: chosen[:, k] for k, control in enumerate(model.controls)}


def simulate_futures(
    backend: Backend, state: Floats, policy: Policy, runs: int, seed: int, lower_bound: bool
) -> Futures:
    model, timing = backend.model, backend.timing
    draws = draw_noise(model, timing.sweeps, runs, np.random.default_rng([seed, 2]))
    rollouts = roll_out(backend, np.tile(state, (runs, 1)), policy, timing.steps, draws=draws)
    over = np.arange(timing.steps + 1) > rollouts.lasted[:, None] + 1
    rollouts.paths[over], rollouts.controls[over[:, 1:]] = np.nan, np.nan
    chance = float(rollouts.survived.mean())
    return Futures(
        chance=chance,
        chance_se=math.sqrt(chance * (1 - chance) / runs),
        lower_bound=lower_bound,
        times=np.linspace(0, timing.steps * timing.step, timing.steps + 1),
        paths={name: rollouts.paths[..., k] for k, name in enumerate(model.state_names)},
        controls={c.name: rollouts.controls[..., k] for k, c in enumerate(model.controls)},
        _backend=backend,
        _policy=policy,
    )


def cautious_plans(backend: Backend, states: Floats, runs: int, seed: int) -> Floats:
    """For each state, the plan and buffer that survive the most of `runs` trial futures."""
    rng = np.random.default_rng([seed, 0])
    draws = draw_noise(backend.model, backend.timing.sweeps, runs, rng)
    candidates, chances = [], []
    for number, buffer in enumerate(_BUFFERS):
        openings = holding_plans(backend, buffer=buffer)
        found = find_plans(
            backend, states, seed=seed, polish=_POLISH, openings=openings, span=(0, 0)
        )
        candidates.append(backend.download(found.plans).reshape(len(states), -1))
        span = number / len(_BUFFERS) / 2, (number + 1) / len(_BUFFERS) / 2
        chances.append(_survival_shares(backend, states, candidates[-1], draws, span))
    return np.array(candidates)[np.argmax(chances, axis=0), np.arange(len(states))]


def least_chances(
    backend: Backend, states: Floats, fates: np.ndarray, runs: int, seed: int
) -> Floats:
    """A lower bound for each state, on other futures than those that chose its plan.

    A state that fails early even without noise, going by `fates`, is given zero.
    """
    chances = np.zeros(len(states))
    hopeful = (fates < BROKEN) | (fates > BROKEN + backend.timing.steps // 2)
    if hopeful.any():
        plans = cautious_plans(backend, states[hopeful], max(runs // 8, 16), seed)
        rng = np.random.default_rng([seed, 1])
        draws = draw_noise(backend.model, backend.timing.sweeps, runs, rng)
        chances[hopeful] = _survival_shares(backend, states[hopeful], plans, draws, (0.5, 1))
    return chances


def _survival_shares(
    backend: Backend, states: Floats, plans: Floats, draws: Floats, span: tuple[float, float]
) -> Floats:
    timing, runs = backend.timing, draws.shape[1]
    count, packed = pack_starts(backend, states)
    survivals = backend.empty(count, np.int32)
    futures = backend.upload(draws), runs, timing.steps, timing.hold
    backend.run(
        "count_survivals", count, packed, backend.p, futures, backend.upload(plans), survivals,
        steps_each=runs * timing.steps, stage="Simulating futures", span=span,
    )  # fmt: skip
    return backend.download(survivals) / runs
