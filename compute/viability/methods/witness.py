"""A search for a plan from each state asked about. A plan that survives proves its state viable."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecoleeway.compute.viability.grids import Grid, States
from ecoleeway.compute.viability.methods.chance import SIMULATED_NOTE, cautious_plans, measure_plans
from ecoleeway.compute.viability.methods.plan_search import QUICK, THOROUGH, PlanPolicy, find_plans
from ecoleeway.compute.viability.methods.rollouts import Policy
from ecoleeway.compute.viability.methods.solver import Judged, Solver
from ecoleeway.compute.viability.probes import undefined_step_note
from ecoleeway.models.messages import Message
from ecoleeway.models.viability.description import Floats


class Searched(NamedTuple):
    """What the plan search finds for each state. `chances` are None unless asked for."""

    fates: NDArray[np.uint16]
    culprits: NDArray[np.int16]
    chances: Floats | None


def points_as_searched(grid: Grid, part: range) -> Floats:
    """Some of a grid's points, rounded as the search rounds them. `Grid.points` may differ."""
    places = np.unravel_index(np.arange(part.start, part.stop), grid.shape)
    return np.array(grid.packed.lows) + np.column_stack(places) * np.array(grid.packed.spacings)


class WitnessSolver(Solver):
    label = "Witness: search for plans"
    uncertainties = "none", "chance"
    is_lower_bound = True

    def policies(self, states: Floats) -> list[Policy]:
        plans = cautious_plans(self.backend, states, self.options.seed)
        return [PlanPolicy(self.backend, plan) for plan in plans]

    def search(self, starts: States) -> Searched:
        backend, options = self.backend, self.options
        effort = THOROUGH if backend.detail.long_search else QUICK
        found = find_plans(backend, starts, seed=options.seed, effort=effort)
        if options.uncertainty != "chance":
            return Searched(found.fates, found.culprits, None)
        if isinstance(starts, Grid):
            starts = points_as_searched(starts, range(starts.size))
        chances, fates = measure_plans(backend, starts, options.confidence, options.seed)
        return Searched(fates, found.culprits, chances)

    def judge(self, starts: States) -> Judged:
        timing, notes = self.backend.timing, []
        fates, culprits, chances = self.search(starts)
        if timing.forever:
            lasting = self.model.duration(timing.steps * timing.step)
            notes.append(Message("plans_are_finite", lasting=lasting))
        if (undefined := np.flatnonzero(culprits == len(self.model.limits))).size:
            state = (
                starts.points(undefined[0]) if isinstance(starts, Grid) else starts[undefined[0]]
            )
            notes.append(undefined_step_note(self.model, state))
        if chances is not None:
            notes.append(Message("chances_are_lower_bounds", simulated=SIMULATED_NOTE))
        return Judged(fates, timing.step, culprits, lambda: chances, tuple(notes))
