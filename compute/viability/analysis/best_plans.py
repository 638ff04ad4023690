"""Among the plans that keep every limit, the best for an aim.

The steadiest is refined within the plan search's own family, which is quick enough for thousands of
states. For any other aim, every step's controls are optimised.
"""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ecoleeway.compute.viability.arguments import Wish
from ecoleeway.compute.viability.codes import TOLERANCE
from ecoleeway.compute.viability.controls import even_levels, neutral_levels
from ecoleeway.compute.viability.jit.model_backend import ModelBackend, Phase
from ecoleeway.compute.viability.methods.plan_moves import advice_moves
from ecoleeway.compute.viability.methods.plan_search import pack_starts
from ecoleeway.compute.viability.methods.rollouts import Schedule, roll_out
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.aims import Aim
from ecoleeway.models.viability.description import Floats

# Acting in full throughout, or one change across all useful levels, is worth this much room, as a
# logarithm: two fifths less of it.
_COST_OF_CHANGE = 0.5
_MOST_MOVES, _FEWEST_MOVES, _STEPS_TO_SPEND = 600, 100, 60_000
# Long plans are optimised in this many blocks of steps, over all controls.
_MOST_BLOCKS, _MOST_UNKNOWNS = 100, 240
_CHOOSING = Phase("Choosing among plans")
_NUDGE, _ITERATIONS = 1e-6, 100
_BEAM, _BRANCHES, _LEVELS_IN_A_BEAM = 1500, 64, 9
# The safest plan minimises a sum of this power of each slack, in which the least weighs most.
_POWER, _NO_ROOM = -24, 0.005
_SHARES_OF_THE_WAY = 1 - np.array([0, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 0.5])


def make_steadier(
    backend: ModelBackend, states: Floats, plans: Floats, beyond: int, seed: int
) -> Floats:
    """Plans that last as `plans` do, with more room from the limits and less change."""
    model, steps = backend.model, backend.timing.steps
    if not (steps and model.acting):
        return plans
    # A control that can go either way from zero is itself a change. Any other is a level to hold.
    neutral = neutral_levels(model)
    low, high = dynamics.control_bounds(model, model.start)
    is_a_change = (low < 0) & (high > 0)
    cost = _COST_OF_CHANGE / np.ptp(backend.useful, axis=0)
    costs = (tuple(part.tolist()) for part in (2 * cost * is_a_change, cost * ~is_a_change))
    each = min(max(_STEPS_TO_SPEND // beyond, _FEWEST_MOVES), _MOST_MOVES)
    moves = advice_moves(backend, each * min(len(model.acting), 2), seed)
    (count, packed), steadier = pack_starts(backend, states), backend.upload(plans)
    wish = Wish(tuple(neutral.tolist()), next(costs), next(costs), beyond, backend.upload(moves))
    job = backend.p, steps, wish, steadier
    each = len(moves) * beyond * backend.work_of_a_choice // 4
    backend.run("improve_plan", count, packed, *job, each=each, phase=_CHOOSING)
    return backend.download(steadier).reshape(plans.shape)


def pursue(backend: ModelBackend, aim: Aim, state: Floats, levels: Floats) -> Floats:
    """From `levels` by step and control, which keep every limit, the best found that do too."""
    if not (len(levels) and backend.model.acting):
        return levels
    problem = _Problem(backend, aim, state, len(levels))
    starts = [levels, *([] if aim.expression is None and not problem.has_lists else problem.beam())]
    # The optimiser may end a hair outside a limit, so the way to its answer is tried as well.
    ways = [
        start + _SHARES_OF_THE_WAY[:, None, None] * (problem.climb(start) - start)
        for start in starts
    ]
    tried = np.concatenate([starts, *ways])
    runs = roll_out(backend, np.tile(state, (len(tried), 1)), Schedule(tried), len(levels))
    worth = np.where(runs.survived, problem.worth(tried)[0], -np.inf)
    return np.asarray(tried[worth.argmax()])


@dataclass(frozen=True)
class _Problem:
    backend: ModelBackend
    aim: Aim
    state: Floats
    steps: int

    @property
    def has_lists(self) -> bool:
        return any(control.values for control in self.backend.model.controls)

    @property
    def firsts(self) -> np.ndarray:
        """The first step of each block."""
        blocks = min(_MOST_BLOCKS, _MOST_UNKNOWNS // len(self.backend.model.acting))
        return np.arange(0, self.steps, math.ceil(self.steps / blocks))

    def trace(self, starts: Floats, levels: Floats, time: int = 0) -> tuple[Floats, Floats]:
        """The paths and scaled slacks of runs of `levels`, by run, step and state or limit."""
        backend, (runs, steps, _) = self.backend, levels.shape
        paths = backend.empty(runs * steps * len(self.state), np.float64)
        slacks = backend.empty(runs * steps * (len(backend.model.limits) + 1), np.float64)
        job = backend.upload(starts), backend.constants_at(time), steps, backend.upload(levels)
        backend.run("trace_levels", runs, *job, paths, slacks, each=steps, phase=_CHOOSING)
        after, room = (backend.download(part).reshape(runs, steps, -1) for part in (paths, slacks))
        room = np.where(room[..., -1:] > 0, room[..., :-1], -10).clip(-10)
        return np.concatenate([starts[:, None], after], axis=1), room

    def gain(self, paths: Floats, levels: Floats, slacks: Floats, time: int = 0) -> Floats:
        """What a stretch of each run adds to the aim."""
        model, step = self.backend.model, self.backend.timing.step
        if self.aim.expression is None:
            return np.asarray(-((slacks.clip(-_NO_ROOM / 2) + _NO_ROOM) ** _POWER).sum(axis=(1, 2)))
        model = model.after(time * step)
        controls = dynamics.controls_at(
            model, paths[:, :-1], levels, np.arange(levels.shape[1]) * step
        )
        return np.asarray(np.nan_to_num(self.aim.totals(model, paths, controls, step), nan=-1e100))

    def worth(self, levels: Floats) -> tuple[Floats, Floats]:
        """Of whole runs, with each limit's least slack in each block."""
        paths, slacks = self.trace(np.tile(self.state, (len(levels), 1)), levels)
        gain = self.gain(paths, levels, slacks)
        worth = np.log(-gain) / _POWER if self.aim.expression is None else gain
        return worth, np.minimum.reduceat(slacks, self.firsts, axis=1).reshape(len(levels), -1)

    def climb(self, levels: Floats) -> Floats:
        """Sequential quadratic programming, on a shift of each ranged control in each block."""
        from scipy.optimize import minimize

        model, firsts = self.backend.model, self.firsts
        free = [k for k in model.acting if not model.controls[k].values]
        if not free:
            return levels
        widths = np.ptp(self.backend.useful, axis=0)[free]
        block_of = np.searchsorted(firsts, np.arange(self.steps), side="right") - 1
        lowest = -np.maximum.reduceat(levels[:, free], firsts) / widths
        highest = (1 - np.minimum.reduceat(levels[:, free], firsts)) / widths

        def shifted(shifts: Floats) -> Floats:
            runs = np.tile(levels, (len(shifts), 1, 1))
            runs[..., free] += shifts.reshape(len(shifts), len(firsts), -1)[:, block_of] * widths
            return runs.clip(0, 1)

        known: dict[bytes, tuple[Floats, ...]] = {}

        def at(shift: Floats) -> tuple[Floats, ...]:
            """The worth and the slacks, then their slopes."""
            if (key := shift.tobytes()) not in known:
                nudges = np.where(shift + _NUDGE > highest.ravel(), -_NUDGE, _NUDGE)
                worth, room = self.worth(shifted(np.vstack([shift, shift + np.diag(nudges)])))
                known.clear()
                slopes = (worth[1:] - worth[0]) / nudges, (room[1:] - room[0]).T / nudges
                known[key] = worth[0], room[0], *slopes
            return known[key]

        still = np.zeros(lowest.size)
        first_worth, first_room, slope, _ = at(still)
        scale = float(np.linalg.norm(slope)) or 1.0
        # A replay of continuous time takes finer steps, so it needs more to spare.
        spare = first_room.clip(0, 1e-5 if model.continuous else 1e-8)
        limits = {"type": "ineq", "fun": lambda s: at(s)[1] - spare, "jac": lambda s: at(s)[3]}
        how: Any = {"method": "SLSQP", "options": {"maxiter": _ITERATIONS, "ftol": 1e-9}}
        how |= {"bounds": np.column_stack([lowest.ravel(), highest.ravel()]), "constraints": limits}
        loss, slope_of = lambda s: (first_worth - at(s)[0]) / scale, lambda s: -at(s)[2] / scale
        found = minimize(loss, still, jac=slope_of, **how)
        return np.asarray(shifted(np.nan_to_num(found.x)[None])[0])

    def beam(self) -> list[Floats]:
        """A start that no slope leads to, if one lasts: forward dynamic programming over blocks.

        Of the runs that reach the same small cell of states, only the best goes on.
        """
        model = self.backend.model
        each = even_levels(
            model, _LEVELS_IN_A_BEAM if len(model.acting) < 3 else 3, self.backend.useful
        )
        branches = np.array(list(itertools.product(*each)))
        branches = np.random.default_rng(0).permutation(branches)[: _BRANCHES * 4]
        cells = max(2, (_BEAM * min(1, _BRANCHES / len(branches))) ** (1 / len(self.state)))
        states, gains, trail = self.state[None], np.zeros(1), []
        for first, last in itertools.pairwise([*self.firsts.tolist(), self.steps]):
            parents, taken = np.divmod(np.arange(len(states) * len(branches)), len(branches))
            levels = branches[taken, None].repeat(last - first, axis=1)
            paths, slacks = self.trace(states[parents], levels, first)
            gains = gains[parents] + self.gain(paths, levels, slacks, first)
            kept = np.flatnonzero(slacks.min(axis=(1, 2)) >= -TOLERANCE)
            if not kept.size:
                return []
            kept = kept[np.argsort(-gains[kept], kind="stable")]
            ends = paths[kept, -1]
            places = (ends - ends.min(axis=0)) / np.maximum(np.ptp(ends, axis=0), 1e-300) * cells
            keys = places.round() @ (np.ceil(cells) + 1.0) ** np.arange(len(self.state))
            kept = kept[np.sort(np.unique(keys, return_index=True)[1])[: 2 * _BEAM]]
            states, gains = paths[kept, -1], gains[kept]
            trail.append((parents[kept], levels[kept]))
        run, blocks = 0, []
        for parents, levels in reversed(trail):
            blocks.append(levels[run])
            run = parents[run]
        return [np.concatenate(blocks[::-1])]
