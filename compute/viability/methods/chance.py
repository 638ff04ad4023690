"""Policies under noise, and their chance of keeping every limit, always measured by simulation.

Up to three states the policy is a table, from dynamic programming. Beyond, it is a plan that steers
clear of the limits by a buffer, so its chance is a lower bound on the best.
"""

import math
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ecoleeway.compute.runtime.backends import DeviceArray
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.arguments import PolicyTable, Simulation
from ecoleeway.compute.viability.codes import ALIVE, BROKEN, LANES
from ecoleeway.compute.viability.grids import States
from ecoleeway.compute.viability.jit.model_backend import ModelBackend, Phase
from ecoleeway.compute.viability.methods.outlook import GridSolver, Outlook
from ecoleeway.compute.viability.methods.plan_search import find_plans, holding_plans, pack_starts
from ecoleeway.compute.viability.methods.rollouts import Policy
from ecoleeway.compute.viability.methods.solver import Judged, Solver
from ecoleeway.compute.viability.noise import MEASURING, TRYING, draw_noise
from ecoleeway.compute.viability.timing import Timing
from ecoleeway.models.messages import Message
from ecoleeway.models.viability.description import Floats

# A state on a map meets futures until its chance has this standard error, or less.
ERROR_ON_A_MAP, _ERROR_OF_A_TRIAL = 0.015, 0.04
_BUFFERS = (0.004, 0.012, 0.03, 0.08)
_POLISH, _MOST_SLOTS = 30, 100
# A high confidence takes enough futures to expect this many failures.
_FAILURES_TO_SEE, _MOST_RUNS = 4, 4000
# Any lower confidence takes the futures of this one, so that chances do not move with it.
_LEAST_MEASURED_FOR = 0.99


SIMULATED_NOTE = Message("chances_simulated", error=100 * ERROR_ON_A_MAP)


class Simulated(NamedTuple):
    """Each state's chance, and the step at which that falls below the confidence, as a fate."""

    chances: Floats
    fates: NDArray[np.uint16]


@dataclass(frozen=True)
class TablePolicy:
    """Interpolates the best levels of a solved chance, keeping the limits that no noise reaches."""

    outlook: Outlook
    decides_every = 1

    @property
    def table(self) -> PolicyTable:
        outlook, grid, backend = self.outlook, self.outlook.grid, self.outlook.backend
        layout = grid.cells, grid.size, outlook.choices, outlook.sweeps, backend.timing.hold
        return PolicyTable(*layout, backend.sure, outlook.last)

    def levels_for(self, states: Floats, time: int) -> Floats:
        backend = self.outlook.backend
        chosen = backend.empty(len(states) * backend.model.level_count, np.float64)
        job = backend.upload(states.T), self.table, time, chosen
        backend.run("choose_by_table", len(states), *job)
        return backend.download(chosen).reshape(-1, len(states)).T

    def measure(self, starts: States, confidence: float, seed: int, hasty: bool) -> Simulated:
        """If `hasty`, a chance far below the `confidence` is left rough."""
        backend, policy = self.outlook.backend, self.table
        return _simulate(backend, "simulate_table", starts, policy, confidence, seed, hasty=hasty)


def cautious_plans(backend: ModelBackend, states: Floats, seed: int) -> Floats:
    """For each state, the plan and buffer that do best on trial futures."""
    candidates, chances = [], []
    for buffer in _BUFFERS:
        openings = holding_plans(backend, buffer=buffer)
        found = find_plans(
            backend, states, seed=seed, polish=_POLISH, openings=openings, span=(0, 0)
        )
        candidates.append(backend.download(found.plans).reshape(len(states), -1))
        trial = _simulate(backend, "simulate_plans", states, found.plans, 0, seed, TRYING)
        chances.append(trial.chances)
    return np.array(candidates)[np.argmax(chances, axis=0), np.arange(len(states))]


def measure_plans(backend: ModelBackend, states: Floats, confidence: float, seed: int) -> Simulated:
    """On other futures than those that chose each state's plan."""
    plans = backend.upload(cautious_plans(backend, states, seed))
    return _simulate(backend, "simulate_plans", states, plans, confidence, seed)


def _simulate(
    backend: ModelBackend,
    loop: str,
    starts: States,
    policy: PolicyTable | DeviceArray,
    confidence: float,
    seed: int,
    stream: int = MEASURING,
    hasty: bool = False,
) -> Simulated:
    timing = backend.timing
    count, packed = pack_starts(backend, starts)
    error = ERROR_ON_A_MAP if stream == MEASURING else _ERROR_OF_A_TRIAL
    sure = max(confidence, _LEAST_MEASURED_FOR) if stream == MEASURING else confidence
    fewest = math.ceil(_FAILURES_TO_SEE / max(1 - sure, _FAILURES_TO_SEE / _MOST_RUNS))
    most = max(fewest, math.ceil(0.25 / error**2)) + LANES
    draws = draw_noise(backend.model, timing.sweeps, most, seed, stream)
    slot = max(1, math.ceil(timing.steps / _MOST_SLOTS))
    slots = math.ceil(timing.steps / slot)
    enough = fewest, error**2, float(confidence * hasty)
    futures = Simulation(backend.upload(draws), timing.steps, timing.hold, slot, *enough)
    tally = backend.empty(count * (slots + 1), np.uint16)
    job, phase = (packed, backend.p, futures, policy, tally), Phase("Simulating futures", 0, 1)
    backend.run(loop, count, *job, each=100 * timing.steps, phase=phase)
    ended = backend.download(tally).reshape(count, -1).cumsum(axis=1, dtype=np.uint16)
    runs = ended[:, -1].astype(float)
    failed = ended[:, -2] if slots else np.zeros(count)
    chances = (runs - failed) / np.maximum(runs, 1)
    slots_kept = (ended[:, :-1] <= ((1 - confidence) * runs + 1e-9)[:, None]).sum(axis=1)
    fates = np.where(chances >= confidence, ALIVE, BROKEN + 1 + slots_kept * slot)
    return Simulated(chances, np.where(runs > 0, fates, BROKEN).astype(np.uint16))


class ChanceSolver(GridSolver):
    """The recursion finds the policy, and simulation measures it."""

    def choose_steps(self) -> Timing:
        """Those on which futures are simulated."""
        return Solver.choose_steps(self)

    @property
    def policy(self) -> TablePolicy:
        return TablePolicy(self.outlook)

    def policies(self, states: Floats) -> list[Policy]:
        return [self.policy] * len(states)

    @cached_property
    def on_grid(self) -> Judged:
        return self.judge(self.grid)

    def judge(self, starts: States) -> Judged:
        asked = starts, self.options.confidence, self.options.seed
        fates = self.policy.measure(*asked, True).fates
        notes = *self.outlook.notes, SIMULATED_NOTE
        # By then, the job that this solver reports to may be over.
        later = self.reporting_to(Progress()).policy
        tick = self.backend.timing.step
        return Judged(fates, tick, None, lambda: later.measure(*asked, False).chances, notes)

    def at_confidence(self, confidence: float) -> Self:
        """The same policy with another pass mark."""
        other = copy(self)
        other.options = replace(self.options, confidence=confidence)
        vars(other).pop("on_grid", None)
        return other
