"""The way back into the kernel, breaking only soft limits meanwhile.

A state is back after k steps if one plan keeps the hard limits throughout, and all limits from
step k for a whole horizon. The search for the least k uses plans, so it gives an upper bound.
"""

from dataclasses import InitVar, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ecoleeway.compute.runtime.plotting import plot_result
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.verdicts import (
    Verdict,
    limit_label,
    plan_backend,
    verdict_of,
)
from ecoleeway.compute.viability.codes import BROKEN
from ecoleeway.compute.viability.jit.model_backend import ModelBackend
from ecoleeway.compute.viability.methods import plan_search
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.compute.viability.methods.rollouts import roll_out
from ecoleeway.models.viability.description import Floats, Model
from ecoleeway.models.viability.scenario import Scenario

if TYPE_CHECKING:
    from ecoleeway.compute.runtime.plotting import Plot

_LONGEST_WAY_IN_SWEEPS = 100


@dataclass(frozen=True)
class Recovery:
    """The quickest way back that was found: `years` is 0 inside the kernel, None if there is none.

    `broken` names the soft limits that it breaks. `plan` and `path` are as in a `Verdict`, and
    cover the way back and a whole horizon after it.
    """

    state: dict[str, float]
    years: float | None
    broken: list[str]
    step: float
    plan: dict[str, list[float]]
    path: dict[str, list[float]]
    summary: str
    # No field, so that `asdict` and equality see only plain data.
    _model: InitVar[Any] = None

    def __post_init__(self, _model: Model) -> None:
        object.__setattr__(self, "_model", _model)

    def plot(self) -> "Plot":
        """The way back over time, shaded while soft limits may be broken."""
        return plot_result(self)

    def to_dict(self) -> dict[str, Any]:
        """What ``ecoleeway check --recover --json`` prints under a row's `recovery`."""
        hidden = "state", "path", "_model"
        return {name: value for name, value in vars(self).items() if name not in hidden}


def steps_back(
    backend: ModelBackend, states: Floats, seed: int, effort: tuple[int, int] = plan_search.QUICK
) -> tuple[NDArray[np.int64], Floats]:
    """For each state, the fewest steps back (−1 if no way was found) and the plan."""
    too_few, enough = np.full(len(states), -1), np.full(len(states), -1)
    plans = plan_search.holding_plans(backend, np.zeros(len(states)))
    longest = _LONGEST_WAY_IN_SWEEPS * backend.timing.hold
    if not any(limit.soft for limit in backend.model.limits):
        longest = 0
    # Lengthen the grace until a plan is found, then bisect.
    while (
        rows := np.flatnonzero(np.where(enough < 0, too_few < longest, enough > too_few + 1))
    ).size:
        longer = np.minimum(np.ceil(1.5 * too_few[rows]) + 1, longest).clip(0)
        grace = np.where(enough[rows] < 0, longer, (too_few[rows] + enough[rows]) // 2)
        done = 1 - len(rows) / len(states)
        openings = plan_search.holding_plans(backend, grace)
        found = plan_search.find_plans(
            backend, states[rows], seed=seed, effort=effort, openings=openings, span=(done, done)
        )
        works = found.fates < BROKEN
        plans[rows[works]] = backend.download(found.plans).reshape(len(rows), -1)[works]
        enough[rows[works]], too_few[rows[~works]] = grace[works], grace[~works]
    return enough, plans


def find_recoveries(
    scenario: Scenario, verdicts: list[Verdict], options: Options, progress: Progress
) -> list[Recovery]:
    """The way back for the state of each verdict."""
    states = np.array([list(verdict.state.values()) for verdict in verdicts])
    backend = plan_backend(scenario, options, progress, len(states))
    model = backend.model
    recoveries = [_recovery(model, v, 0.0 if v.viable else None, []) for v in verdicts]
    outside = np.flatnonzero([not verdict.viable for verdict in verdicts])
    if not outside.size:
        return recoveries

    graces, plans = steps_back(backend, states[outside], options.seed, plan_search.THOROUGH)
    policy = plan_search.PlanPolicy(backend, plans)
    runs = roll_out(backend, states[outside], policy, backend.timing.steps + graces, grace=graces)
    for run in np.flatnonzero(runs.survived & (graces >= 0)).tolist():
        broken = [limit.name for k, limit in enumerate(model.limits) if runs.waived[run, k]]
        years = round(int(graces[run]) * backend.timing.step, 10)
        recoveries[outside[run]] = _recovery(model, verdict_of(backend, runs, run), years, broken)
    return recoveries


def _recovery(model: Model, verdict: Verdict, years: float | None, broken: list[str]) -> Recovery:
    soft = [limit.name for limit in model.limits if limit.soft]

    def listed(names: list[str]) -> str:
        return " and ".join(f"“{limit_label(model, name)}”" for name in names)

    if years is None:
        summary = (
            f"No way back was found, even if {listed(soft)} may be broken for a time."
            if soft
            else "There is no way back while every limit is firm. Mark one as soft."
        )
        return Recovery(verdict.state, None, [], verdict.step, {}, {}, summary, model)
    summary = "This state is viable already."
    if years > 0:
        meanwhile = f", breaking {listed(broken)} meanwhile" if broken else ""
        summary = f"The way back takes {model.duration(years)}{meanwhile}."
    way = verdict.step, verdict.plan, verdict.path
    return Recovery(verdict.state, years, broken, *way, summary, model)
