"""Runs a policy in the exact dynamics, in float64, apart from the compiled solvers."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecoleeway.compute.viability.codes import TOLERANCE
from ecoleeway.compute.viability.jit.model_backend import ModelBackend
from ecoleeway.compute.viability.worlds import Worlds
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats

# Continuous time is followed more finely here than in the search.
SUBSTEPS = 2


class Policy(Protocol):
    @property
    def decides_every(self) -> int: ...

    def levels_for(self, states: Floats, time: int) -> Floats: ...


@dataclass(frozen=True)
class Steady:
    """Holds given control levels, whatever happens."""

    levels: Floats
    decides_every = 1

    def levels_for(self, states: Floats, time: int) -> Floats:
        return self.levels


@dataclass(frozen=True)
class Schedule:
    """Takes `levels` by run, step and control, whatever happens."""

    levels: Floats
    decides_every = 1

    def levels_for(self, states: Floats, time: int) -> Floats:
        return self.levels[:, time]


@dataclass(frozen=True)
class Rollouts:
    """Arrays by run, then time. `lasted` is in steps, and −1 if a limit is broken from the start.

    `culprits` index the limit that breaks: −1 for none, and one past the last for NaN or infinity.
    `waived` marks, for each limit, whether it was broken while soft limits were waived.
    """

    paths: Floats
    controls: Floats
    lasted: NDArray[np.int64]
    culprits: NDArray[np.int64]
    waived: NDArray[np.bool_]

    @property
    def survived(self) -> NDArray[np.bool_]:
        return self.culprits < 0


def roll_out(
    backend: ModelBackend,
    starts: Floats,
    policy: Policy | Floats,
    steps: ArrayLike,
    *,
    grace: ArrayLike = 0,
    draws: Floats | None = None,
    worlds: Worlds | None = None,
    substeps: int = SUBSTEPS,
) -> Rollouts:
    """Follow a policy, or replay an array of controls. `steps` and `grace` may differ by run.

    `draws` are the noise. In `worlds`, a run has its own noise and parameters, and is seen blurred.
    """
    believed, timing = backend.model, backend.timing
    model, draws = (believed, draws) if worlds is None else (worlds.truth(believed), worlds.noise)
    runs, longest = len(starts), int(np.max(steps))
    substeps = substeps if model.continuous else 1
    short = timing.step / substeps
    paths = np.full((runs, longest + 1, len(model.states)), np.nan)
    controls = np.full((runs, longest, len(model.controls)), np.nan)
    judge = _Judge(backend, np.broadcast_to(steps, runs), np.broadcast_to(grace, runs))
    paths[:, 0] = states = starts
    judge.check(dynamics.slacks(model, states), states, on_action=False, time=0, lasted=-1)

    for time in range(longest):
        now = time * timing.step
        if time % 16 == 0:
            backend.progress.report(time / longest, "Confirming plans")
        if isinstance(policy, np.ndarray):
            action = policy[:, time]
        else:
            seen = states if worlds is None else worlds.seen(states, time // timing.hold)
            if time % policy.decides_every == 0:
                levels = policy.levels_for(seen, time)
            action = dynamics.controls_at(believed, seen, levels, now)
            if worlds is not None:
                action = worlds.applied(believed, states, action, now)
        noise = None if draws is None else draws[:, time // timing.hold]
        if judge.on_action.any():
            slacks = dynamics.slacks(model, states, action, noise, now)
            judge.check(slacks, action, on_action=True, time=time, lasted=time)
        for part in range(1, substeps + 1):
            states = dynamics.advance(model, states, action, short, noise, now + (part - 1) * short)
            slacks = dynamics.slacks(model, states, time=now + part * short)
            judge.check(slacks, states, on_action=False, time=time + part / substeps, lasted=time)
        paths[:, time + 1], controls[:, time] = states, action
        if (judge.culprits >= 0).all():
            break
    return Rollouts(paths, controls, judge.lasted, judge.culprits, judge.waived)


class _Judge:
    """Keeps each run's first broken limit."""

    def __init__(self, backend: ModelBackend, steps: NDArray[np.int64], grace: np.ndarray) -> None:
        model = backend.model
        self.scales, self.grace = backend.scales, grace
        self.on_action = np.array([model.is_on_action(limit) for limit in model.limits])
        self.soft = np.array([limit.soft for limit in model.limits])
        self.lasted = np.array(steps, np.int64)
        self.culprits = np.full(len(steps), -1)
        self.waived = np.zeros((len(steps), len(model.limits)), bool)

    def check(
        self, slacks: Floats, values: Floats, on_action: bool, time: float, lasted: int
    ) -> None:
        running = (self.culprits < 0) & (lasted < self.lasted)
        with np.errstate(all="ignore"):
            scaled = np.where(self.on_action == on_action, slacks * self.scales, 1.0)
        defined = np.isfinite(scaled).all(axis=1) & np.isfinite(values).all(axis=1)
        waiver = self.soft & (time < self.grace)[:, None]
        self.waived |= running[:, None] & waiver & (scaled < -TOLERANCE)
        scaled[waiver] = 1.0
        failing = running & (~defined | (scaled.min(axis=1) < -TOLERANCE))
        self.culprits[failing] = np.where(defined, scaled.argmin(axis=1), len(self.soft))[failing]
        self.lasted[failing] = lasted
