"""A rough first answer in NumPy, to show while a new model compiles.

Each state tries a few steady controls, and then the control that leaves most room at each step.
So it mostly finds too little. A long horizon is cut short, and then it may find too much.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ecoleeway.compute.viability.codes import ALIVE, BROKEN, TOLERANCE
from ecoleeway.compute.viability.controls import control_levels, extreme_levels
from ecoleeway.compute.viability.grids import Grid, States, as_table
from ecoleeway.compute.viability.jit.model_backend import ModelBackend
from ecoleeway.compute.viability.methods.solver import Judged, Solver
from ecoleeway.compute.viability.timing import Timing, choose_timing
from ecoleeway.models.messages import Message
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats, Model

# A finer slice is judged at so many points, and filled in from the nearest.
MOST_STATES = 2500
_MOST_STEPS, _MOST_STEADY, _MOST_EXTREMES = 60, 3, 27
# Shares of a control's useful levels.
_REACHES = 0.12, 0.06, 0.03, 0.015, 0.007
# In continuous time, steps may be this many times as long as the solvers', and still be stable.
_LONGER = 4


class PreviewSolver(Solver):
    label = "Preview"

    def choose_steps(self) -> Timing:
        exact = choose_timing(self.model, self.scenario.horizon)
        steps = exact.steps
        if self.model.continuous:
            steps = max(math.ceil(steps / _LONGER), min(steps, _MOST_STEPS))
        step = exact.step * exact.steps / steps if steps else exact.step
        return Timing(step, 1, min(steps, _MOST_STEPS), exact.forever)

    def solve(self) -> None:
        self._on_action = np.array([self.model.is_on_action(x) for x in self.model.limits])
        self._actions = _listed_actions(self.backend)
        self._nudges = _nudges(self.backend.useful) if self.backend.searches else []

    def judge(self, starts: States) -> Judged:
        states, rows = _thinned(self.model, as_table(starts))
        lasted, culprits = self._best_tries(states)
        timing = self.backend.timing
        fates = np.where(lasted == timing.steps, ALIVE, BROKEN + 1 + lasted).astype(np.uint16)
        return Judged(fates[rows], timing.step, culprits[rows], notes=(Message("first_sketch"),))

    def _best_tries(self, states: Floats) -> tuple[NDArray[np.int64], NDArray[np.int16]]:
        """The most steps that each state lasts, or −1, and the limit that then breaks."""
        model = self.model
        slacks = self._scaled(dynamics.slacks(model, states), states)
        slacks[:, :-1][:, self._on_action] = np.inf
        inside = slacks.min(axis=1) >= -TOLERANCE
        lasted, culprits = np.where(inside, 0, -1), slacks.argmin(axis=1).astype(np.int16)
        steady = extreme_levels(model)
        if len(steady) > _MOST_STEADY:
            steady = steady[[0, 1, -1]]
        for wanted in (*steady, None):
            rows = np.flatnonzero(inside & (lasted < self.backend.timing.steps))
            steps, broken = self._follow(states[rows], wanted)
            better = steps >= lasted[rows]
            lasted[rows[better]], culprits[rows[better]] = steps[better], broken[better]
        culprits[lasted == self.backend.timing.steps] = -1
        return lasted, culprits

    def _follow(self, states: Floats, wanted: Floats | None) -> tuple[np.ndarray, np.ndarray]:
        steps = self.backend.timing.steps
        lasted, culprits = np.full(len(states), steps), np.full(len(states), -1)
        rows = np.arange(len(states))
        for time in range(steps):
            if not len(rows):
                break
            self.backend.progress.report(time / steps, self.label)
            states, slacks = self._steered_step(states, wanted, time)
            fails = slacks.min(axis=1) < -TOLERANCE
            lasted[rows[fails]], culprits[rows[fails]] = time, slacks[fails].argmin(axis=1)
            rows, states = rows[~fails], states[~fails]
        return lasted, culprits

    def _steered_step(
        self, states: Floats, wanted: Floats | None, time: int
    ) -> tuple[Floats, Floats]:
        """By the nearest action to `wanted` that keeps the limits, or else by the roomiest."""
        if wanted is None:
            return self._chosen_step(states, None, time)
        after, slacks = self._step(states, wanted, time)
        if (stuck := slacks.min(axis=1) < -TOLERANCE).any():
            after[stuck], slacks[stuck] = self._chosen_step(states[stuck], wanted, time)
        return after, slacks

    def _chosen_step(
        self, states: Floats, wanted: Floats | None, time: int
    ) -> tuple[Floats, Floats]:
        """The best of a list of actions. If that needs a search, then of some ever nearer to it."""
        levels = np.broadcast_to(self._actions, (len(states), *self._actions.shape))
        each = np.arange(len(states))
        for nudges in (*self._nudges, None):
            after, slacks = self._step(states[:, None].repeat(levels.shape[1], 1), levels, time)
            best = self._merits(slacks, levels, wanted).argmax(axis=1)
            if nudges is not None:
                levels = (levels[each, best, None] + nudges).clip(0, 1)
        return after[each, best], slacks[each, best]

    def _merits(self, slacks: Floats, levels: Floats, wanted: Floats | None) -> Floats:
        """Above zero for an action that keeps the limits."""
        if wanted is None:
            liking = slacks[..., :-1][..., ~self._on_action].min(axis=-1, initial=1.0)
        else:
            liking = 1 / (1 + abs(levels - wanted).sum(axis=-1))
        least = slacks.min(axis=-1)
        return np.where(least >= -TOLERANCE, liking, least)

    def _step(self, states: Floats, levels: Floats, time: int) -> tuple[Floats, Floats]:
        model, step = self.model, self.backend.timing.step
        now = time * step
        controls = dynamics.controls_at(model, states, levels, now)
        after = dynamics.advance(model, states, controls, step, time=now)
        slacks = dynamics.slacks(model, after, time=now + step)
        if self._on_action.any():
            acted = dynamics.slacks(model, states, controls, time=now)
            slacks = np.where(self._on_action, acted, slacks)
        return after, self._scaled(slacks, after)

    def _scaled(self, slacks: Floats, states: Floats) -> Floats:
        """With a last column that is far below zero where a state is NaN or infinite."""
        with np.errstate(all="ignore"):
            defined = np.where(np.isfinite(states.sum(axis=-1, keepdims=True)), 1.0, -np.inf)
            scaled = np.nan_to_num(slacks * self.backend.scales, nan=-1e6)
        return np.concatenate([scaled, defined], axis=-1)


def _listed_actions(backend: ModelBackend) -> Floats:
    model, useful = backend.model, backend.useful
    if len(model.acting) > 2:
        return np.vstack(
            [extreme_levels(model)[:_MOST_EXTREMES], np.linspace(useful[0], useful[1], 9)]
        )
    count = 9 if len(model.acting) == 1 and not backend.gentle else 5
    landmarks = np.reshape(backend.landmarks, (-1, model.level_count))
    return np.vstack([control_levels(model, count, useful), landmarks])


def _nudges(useful: Floats) -> list[Floats]:
    """For each round of a search: no change, and then changes in several directions, each way."""
    rng, rounds = np.random.default_rng(0), []
    for reach in _REACHES:
        changes = rng.standard_normal((min(len(useful[0]) ** 2, 4), len(useful[0])))
        changes *= reach * np.ptp(useful, axis=0) / abs(changes).max(axis=1, keepdims=True)
        rounds.append(np.vstack([0 * changes[0], changes, -changes]))
    return rounds


def _thinned(model: Model, states: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """The states to judge, and which of them stands for each of `states`."""
    if len(states) > MOST_STATES and 0 < (varied := np.ptp(states, axis=0) > 0).sum() <= 3:
        shape = np.where(varied, int(MOST_STATES ** (1 / varied.sum())), 1)
        grid = Grid(tuple(states.min(axis=0)), tuple(states.max(axis=0)), tuple(shape.tolist()))
        points, whole = as_table(grid), [state.whole for state in model.states]
        return np.where(whole, points.round(), points), grid.nearest(states)
    return states, np.arange(len(states))
