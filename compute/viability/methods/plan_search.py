"""The search for a plan from each of some states.

A plan that survives proves its state viable. Finding none proves nothing.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecoleeway.compute.runtime.backends import DeviceArray
from ecoleeway.compute.viability.arguments import BestPlans, PlanSearch, Starts
from ecoleeway.compute.viability.codes import BUFFER, GRACE, LEAST_BUFFER, LEVELS
from ecoleeway.compute.viability.controls import neutral_levels
from ecoleeway.compute.viability.grids import Grid, States, even_grid
from ecoleeway.compute.viability.jit.model_backend import ModelBackend, Phase
from ecoleeway.compute.viability.linearity import is_linear
from ecoleeway.compute.viability.methods.plan_moves import search_moves, thrifty_move
from ecoleeway.models.viability.description import Floats

# The fewest and most moves for one control: for the many states of a picture, and for a verdict.
QUICK, THOROUGH = (20, 300), (200, 1500)
_FLOAT32_DEVICES = {"cuda"}
_MOST_STEPS_IN_FLOAT32, _FARTHEST_BOX, _LARGEST_NUMBER = 100, 8, 1e9


@dataclass(frozen=True)
class Found:
    """For each state: its fate, the limit that its best plan breaks (−1 if none), and that plan."""

    fates: NDArray[np.uint16]
    culprits: NDArray[np.int16]
    plans: DeviceArray


class _Task(NamedTuple):
    states: int
    starts: Starts
    openings: DeviceArray
    search: PlanSearch
    during: Phase


def plan_size(backend: ModelBackend) -> int:
    return LEVELS + 3 * backend.model.level_count


def holding_plans(
    backend: ModelBackend, grace: ArrayLike = 0, buffer: float = LEAST_BUFFER
) -> Floats:
    """Plans that leave every control neutral: one for each value of `grace`."""
    plans = np.zeros((np.size(grace), plan_size(backend)))
    plans[:, LEVELS:] = np.tile(neutral_levels(backend.model), 3)
    plans[:, GRACE], plans[:, BUFFER] = grace, buffer
    return plans


def pack_starts(backend: ModelBackend, starts: States) -> tuple[int, Starts]:
    """How many states there are, and the states as kernels take them."""
    if isinstance(starts, Grid):
        return starts.size, Starts(backend.constant([]), starts.packed)
    return len(starts), Starts(backend.upload(starts.T), even_grid(backend.model, 2).packed)


def find_plans(
    backend: ModelBackend,
    starts: States,
    *,
    seed: int,
    effort: tuple[int, int] = QUICK,
    polish: int = 0,
    steps: int | None = None,
    openings: Floats | None = None,
    span: tuple[float, float] = (0, 1),
) -> Found:
    """Search from `openings` for plans that last `steps`, by default the horizon.

    The first `polish` moves are tried even on a plan that lasts, to leave it more room.
    """
    model, p, size = backend.model, backend.p, plan_size(backend)
    steps = backend.timing.steps if steps is None else steps
    count, packed = pack_starts(backend, starts)
    fewest, most = (moves * min(len(model.acting), 2) or 1 for moves in effort)
    moves = search_moves(backend, most, seed)
    openings = np.reshape(
        holding_plans(backend) if openings is None else openings, (-1, size)
    ).copy()
    openings[:, BUFFER] = openings[:, BUFFER].clip(LEAST_BUFFER)  # No move improves a thrifty plan.
    first_plans = backend.constant(openings)
    best = BestPlans(backend.empty(count * size, np.float64), backend.empty(count, np.float64))
    fates, culprits = backend.empty(count, np.uint16), backend.empty(count, np.int16)

    during = Phase("Searching for plans", *span)
    search = PlanSearch(steps, backend.constant(moves), polish, fewest, 0, len(moves))
    task = _Task(count, packed, first_plans, search, during)
    if effort == QUICK and not polish and _suits_float32(backend, steps):
        _search_roughly(backend, task, moves, best)
    else:
        _search_exactly(backend, task, best)
    end = during._replace(start=during.end)
    backend.run("judge_plan", count, packed, p, steps, best, fates, culprits, each=steps, phase=end)
    return Found(backend.download(fates), backend.download(culprits), best.plans)


def _search_exactly(backend: ModelBackend, task: _Task, best: BestPlans) -> None:
    count, starts, openings, search, during = task
    passes, each = _passes(backend, search), _work_each(backend, search)
    if not (is_linear(backend.model) or search.when_lasting):
        passes.append(PlanSearch(search.steps, backend.constant(thrifty_move(backend)), 0, 1, 0, 1))
    start = during._replace(end=during.start)
    backend.run("begin_search", count, starts, backend.p, openings, best, phase=start)
    for part in passes:
        backend.run("search_plans", count, starts, backend.p, part, best, each=each, phase=during)


def _search_roughly(backend: ModelBackend, task: _Task, moves: Floats, best: BestPlans) -> None:
    """By `per_state.rough_search`. All that its search reads is float32, even the steps."""
    count, starts, openings, search, during = task
    rough = BestPlans(backend.empty(best.plans.size), backend.empty(count))
    steps: Any = np.float32(search.steps)
    narrow = search._replace(steps=steps, moves=backend.constant(moves, np.float32))
    p, each = tuple(map(np.float32, backend.p)), _work_each(backend, search)
    start, end = during._replace(end=during.start), during._replace(start=during.end)
    backend.run("begin_roughly", count, starts, backend.p, openings, rough, phase=start)
    for part in _passes(backend, narrow):
        backend.run("search_roughly", count, starts, p, part, rough, each=each, phase=during)
    job = starts, backend.p, openings, search, rough, best
    backend.run("confirm_plan", count, *job, each=search.steps, phase=end)


def _work_each(backend: ModelBackend, search: PlanSearch) -> float:
    return search.when_hopeless * search.steps * backend.work_of_a_choice / 16


def _passes(backend: ModelBackend, search: PlanSearch) -> list[PlanSearch]:
    """Few states get more than the fewest moves. A GPU gathers those anew, or its threads idle."""
    fewest = search.when_hopeless
    if not backend.device.is_gpu or fewest >= search.end:
        return [search]
    return [search._replace(end=fewest), search._replace(first=fewest)]


def _suits_float32(backend: ModelBackend, steps: int) -> bool:
    """On a GPU, for a few exactly steered steps, through a box that float32 resolves finely."""
    model, sizes = backend.model, abs(np.array(backend.p))
    reach = np.maximum(abs(model.lows), abs(model.highs)) / (model.highs - model.lows)
    return bool(
        backend.device.kind in _FLOAT32_DEVICES
        and is_linear(model)
        and not (model.continuous or model.timed)
        and steps <= _MOST_STEPS_IN_FLOAT32
        and reach.max() <= _FARTHEST_BOX
        and ((sizes == 0) | (sizes > 1 / _LARGEST_NUMBER) & (sizes < _LARGEST_NUMBER)).all()
    )


@dataclass(frozen=True)
class PlanPolicy:
    """Follows one plan for each state, or one for all, steering by where the state really is."""

    backend: ModelBackend
    plans: Floats
    decides_every = 1

    def levels_for(self, states: Floats, time: int) -> Floats:
        backend = self.backend
        chosen = backend.empty(len(states) * backend.model.level_count, np.float64)
        job = backend.p, backend.upload(self.plans), float(time), chosen
        backend.run("steer_by_plan", len(states), backend.upload(states.T), *job)
        return backend.download(chosen).reshape(-1, len(states)).T
