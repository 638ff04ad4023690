"""`plans.search_plans` in float32, which most GPUs do 32 to 64 times as fast as float64.

It only proposes. Each state's best plan is then scored in float64, and a state on which the two
disagree is searched again in float64.
"""

from ecoleeway.compute.viability.arguments import Array, BestPlans, PlanSearch, Starts, Vector

from . import model, plans, plans32
from .model import PLAN_SIZE, inlined
from .plans import start_of

begin_roughly, awaits_rough_search = plans.begin_search, plans32.awaits_search


@inlined
def search_roughly(
    index: int, starts: Starts, p: Vector, search: PlanSearch, rough: BestPlans
) -> None:
    plans32.search_from(model.narrowed(start_of(index, starts)), index, p, search, rough)


@inlined
def confirm_plan(
    index: int,
    starts: Starts,
    p: Vector,
    openings: Array,
    search: PlanSearch,
    rough: BestPlans,
    best: BestPlans,
) -> None:
    plans.begin_search(index, starts, p, openings, best)
    if not plans.awaits_search(index, starts, p, search, best):
        return
    start = start_of(index, starts)
    plan = model.widened(model.read_plan(rough.plans, index * PLAN_SIZE, 1))
    score = plans.tried(start, plan, search.steps, p)
    if int(score) == int(rough.scores[index]):
        best.scores[index] = score
        model.write_plan(best.plans, index * PLAN_SIZE, 1, plan)
    else:
        plans.search_from(start, index, p, search, best)
