"""Verdicts on single states, each with a plan confirmed in the exact dynamics."""

from dataclasses import InitVar, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ecoleeway.compute.runtime.devices import Device, choose_device
from ecoleeway.compute.runtime.memory import refuse_if_too_large
from ecoleeway.compute.runtime.plotting import plot_result
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.best_plans import make_steadier, pursue
from ecoleeway.compute.viability.codes import TOLERANCE
from ecoleeway.compute.viability.controls import neutral_levels
from ecoleeway.compute.viability.jit.model_backend import Detail, ModelBackend
from ecoleeway.compute.viability.methods import rollouts
from ecoleeway.compute.viability.methods.margin import MarginSolver
from ecoleeway.compute.viability.methods.options import MOST_STATES_FOR_AUTO_GRID, Options
from ecoleeway.compute.viability.methods.plan_search import THOROUGH, PlanPolicy, find_plans
from ecoleeway.compute.viability.timing import MAX_STEPS, choose_timing, within_reach
from ecoleeway.models.errors import refusal
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.aims import STEADIEST, Aim
from ecoleeway.models.viability.description import UNDEFINED, Floats, Model
from ecoleeway.models.viability.scenario import Scenario

if TYPE_CHECKING:
    from ecoleeway.compute.runtime.plotting import Plot

_LOOK_AHEAD = 3
# A plan rides a limit if it leaves less than this share of the slack's range.
_RIDING = 0.005
_STEADIEST = Aim()
_STATES_FOR_A_GPU = 2000
_MOST_SWEEPS_KEPT = 300
_BYTES_FOR_EACH_VALUE = 64


@dataclass(frozen=True)
class Verdict:
    """Whether one state is viable, and the best plan found.

    `proved` is false where no plan was found but one may exist. The plan keeps every limit for
    `years`; `limit` names the one that it then breaks. `plan` holds each control's value for each
    `step` of time, and `path` the states that they lead through. A plan that ends in `equilibrium`
    lasts forever. Under a `sensitive` one, tiny errors grow, so it must be renewed on the way.

    A viable plan is the best found for its `aim`, with the `aim_total` if that is an expression.
    `rides` names the limits from which it keeps next to no room.
    """

    state: dict[str, float]
    viable: bool
    proved: bool
    years: float
    step: float
    limit: str | None
    plan: dict[str, list[float]]
    path: dict[str, list[float]]
    equilibrium: bool = False
    sensitive: bool = False
    summary: str = ""
    aim: str = STEADIEST
    aim_total: float | None = None
    rides: list[str] = field(default_factory=list)
    # No field, so that `asdict` and equality see only plain data.
    _model: InitVar[Any] = None

    def __post_init__(self, _model: Model) -> None:
        object.__setattr__(self, "_model", _model)

    def plot(self) -> "Plot":
        """The states, controls and limits over time, under the plan."""
        return plot_result(self)

    def to_dict(self) -> dict[str, Any]:
        """What ``ecoleeway check --json`` prints for a row."""
        return {name: value for name, value in vars(self).items() if name not in ("path", "_model")}


def plan_device(options: Options, count: int) -> Device:
    return choose_device(options.device, worth_a_gpu=count >= _STATES_FOR_A_GPU)


def plan_backend(
    scenario: Scenario, options: Options, progress: Progress, count: int
) -> ModelBackend:
    """The model without noise, on the device that suits `count` states, if their plans fit."""
    model = within_reach(scenario.model.without_noise())
    timing = choose_timing(model, scenario.horizon)
    device = plan_device(options, count)
    values = (timing.steps + 1) * (len(model.states) + len(model.controls))
    refuse_if_too_large(count, "states", lambda n: n * values * _BYTES_FOR_EACH_VALUE, device)
    return ModelBackend(model, timing, device, progress)


def check_states(
    scenario: Scenario,
    states: Floats,
    options: Options,
    progress: Progress,
    aim: Aim | None = _STEADIEST,
) -> list[Verdict]:
    """With no `aim`, any plan will do."""
    options = options.settled(scenario)
    backend = plan_backend(scenario, options, progress, len(states))
    model, timing = backend.model, backend.timing
    # Looking past the horizon first avoids plans that leave the system doomed just after it.
    beyond = timing.steps if timing.forever else min(_LOOK_AHEAD * timing.steps, MAX_STEPS)
    found = find_plans(backend, states, seed=options.seed, steps=beyond, span=(0, 0.3))
    seed, openings, rest = options.seed, backend.download(found.plans), (0.3, 1)
    found = find_plans(backend, states, seed=seed, effort=THOROUGH, openings=openings, span=rest)
    plans = backend.download(found.plans).reshape(len(states), -1).copy()
    verdicts = _follow(backend, states, PlanPolicy(backend, plans))

    def take_if_better(rows: list[int], policy: rollouts.Policy, settle: bool = True) -> None:
        for row, other in zip(rows, _follow(backend, states[rows], policy, settle), strict=True):
            if other.viable or (not verdicts[row].viable and other.years > verdicts[row].years):
                verdicts[row] = other

    planned = [row for row, verdict in enumerate(verdicts) if verdict.viable]
    # Some systems need feedback that no short plan gives. A grid finds it, where one is cheap.
    open_rows = [row for row, verdict in enumerate(verdicts) if not verdict.proved]
    cheap = not model.timed if timing.forever else timing.sweeps <= _MOST_SWEEPS_KEPT
    if open_rows and cheap and model.acting and len(model.states) <= MOST_STATES_FOR_AUTO_GRID:
        points = (401, 151, 32)[len(model.states) - 1]
        on_grid = Options("margin", points, device=backend.device.kind)
        solver = MarginSolver(
            scenario, on_grid, progress, timing=timing, detail=Detail(keeps_layers=True)
        )
        take_if_better(open_rows, solver.outlook)
    if aim is None:
        return verdicts

    if rows := planned:
        steadier = make_steadier(backend, states[rows], plans[rows], beyond, options.seed)
        take_if_better(rows, PlanPolicy(backend, steadier))
    if rows := [row for row, verdict in enumerate(verdicts) if verdict.viable]:
        take_if_better(rows, rollouts.Steady(neutral_levels(model)), settle=False)
    for row in rows if aim != _STEADIEST else ():
        path, plan = _arrays(model, verdicts[row])
        if len(plan) == timing.steps:  # Else it is too sensitive to be varied.
            levels = dynamics.levels_of(model, path[:-1], plan, np.arange(len(plan)) * timing.step)
            take_if_better(
                [row], rollouts.Schedule(pursue(backend, aim, path[0], levels)[None]), False
            )
    return [_described(backend, verdict, aim) for verdict in verdicts]


def _follow(
    backend: ModelBackend, states: Floats, policy: rollouts.Policy, settle: bool = True
) -> list[Verdict]:
    """What comes of following `policy` from each state."""
    model, timing = backend.model, backend.timing
    runs = rollouts.roll_out(backend, states, policy, timing.steps)
    if timing.forever and settle and runs.survived.any():
        runs = _settled_if_possible(backend, runs)
    # Another simulator rounds differently. Replaying with other rounding shows if that matters.
    rounds = np.array([not (model.continuous or state.whole) for state in model.states])
    nudged = states * (1 + rounds * TOLERANCE / 1000)
    replays = rollouts.roll_out(
        backend, nudged, runs.controls, timing.steps, substeps=2 * rollouts.SUBSTEPS
    )
    verdicts = []
    for row in range(len(states)):
        sensitive = bool(runs.survived[row] and not replays.survived[row])
        shortened = max(1, int(replays.lasted[row]) // 2) if sensitive and timing.forever else None
        verdict = verdict_of(backend, runs, row, shortened)
        verdicts.append(replace(verdict, sensitive=sensitive))
    return verdicts


def _settled_if_possible(backend: ModelBackend, runs: rollouts.Rollouts) -> rollouts.Rollouts:
    """Where a plan may stop acting a third of the way through, it does, and may then settle."""
    model, steps = backend.model, backend.timing.steps
    controls, stop = runs.controls.copy(), steps // 3
    controls[:, stop:] = dynamics.controls_at(model, runs.paths[:, stop], neutral_levels(model))[
        :, None
    ]
    rested = rollouts.roll_out(backend, runs.paths[:, 0], controls, steps)
    better = rested.survived & runs.survived & _is_still(model, rested.paths)
    runs.paths[better], runs.controls[better] = rested.paths[better], controls[better]
    return runs


def _is_still(model: Model, paths: Floats) -> NDArray[np.bool_]:
    last_move = abs(paths[..., -1, :] - paths[..., -2, :])
    return np.asarray((last_move <= 10 * TOLERANCE * (model.highs - model.lows)).all(axis=-1))


def verdict_of(
    backend: ModelBackend, runs: rollouts.Rollouts, row: int, steps: int | None = None
) -> Verdict:
    """One run as a verdict, with its plan cut to `steps` if given."""
    model, timing = backend.model, backend.timing
    viable = bool(runs.survived[row])
    lasted = int(runs.lasted[row]) if steps is None else steps
    length = lasted if viable else lasted + 1
    path, plan = runs.paths[row, : length + 1], runs.controls[row, :length]
    plan = plan[np.isfinite(plan).all(axis=1)]
    return Verdict(
        state=dict(zip(model.state_names, path[0].tolist(), strict=True)),
        viable=viable,
        proved=viable or lasted < 0,
        years=round(max(lasted, 0) * timing.step, 10),
        step=timing.step,
        limit=None if viable else model.culprit_names[runs.culprits[row]],
        plan={control.name: plan[:, k].tolist() for k, control in enumerate(model.controls)},
        path={name: path[:, k].tolist() for k, name in enumerate(model.state_names)},
        equilibrium=bool(viable and length and not model.timed and _is_still(model, path)),
        _model=model,
    )


def _arrays(model: Model, verdict: Verdict) -> tuple[Floats, Floats]:
    path = np.array(list(verdict.path.values())).T
    return path, np.reshape(list(verdict.plan.values()), (len(model.controls), len(path) - 1)).T


def _described(backend: ModelBackend, verdict: Verdict, aim: Aim) -> Verdict:
    model, total, rides = backend.model, None, []
    if verdict.viable:
        path, plan = _arrays(model, verdict)
        times = np.arange(len(path)) * verdict.step
        acted = dynamics.slacks(model, path[:-1], plan, time=times[:-1])
        reached = dynamics.slacks(model, path[1:], time=times[1:])
        slacks = np.where(np.isnan(reached), acted, reached) * backend.scales
        rides = [
            x.name for x, own in zip(model.limits, slacks.T, strict=True) if (own < _RIDING).any()
        ]
        if aim.expression is not None:
            total = float(aim.totals(model, path, plan, verdict.step))
            if not np.isfinite(total):
                raise refusal("aim_undefined", text=aim.text)
    verdict = replace(verdict, aim=aim.text, aim_total=total, rides=rides)
    return replace(verdict, summary=_summary(model, verdict, backend.timing.forever))


def limit_label(model: Model, name: str | None) -> str:
    return next((limit.label for limit in model.limits if limit.name == name), "Undefined step")


def _summary(model: Model, verdict: Verdict, forever: bool) -> str:
    lasting = model.duration(verdict.years)
    if verdict.viable:
        lasting = f"for at least {lasting}" if forever else f"for {lasting}"
        if forever and verdict.equilibrium:
            lasting = "forever, since it ends in a steady state"
        caution = " Small errors grow, so renew the plan as you go." if verdict.sensitive else ""
        if verdict.rides:
            ridden = " and ".join(f"“{limit_label(model, name)}”" for name in verdict.rides)
            caution = f" It rides {ridden}, with next to no room for error.{caution}"
        return f"Viable. This plan keeps every limit {lasting}.{caution}"
    if verdict.limit == UNDEFINED:
        breach = "the model gives NaN or infinity"
    else:
        breach = f"the limit “{limit_label(model, verdict.limit)}” is broken"
    if verdict.proved:
        return f"Not viable: {breach} already."
    if not verdict.years:
        return f"No safe plan was found. Even with the best, {breach} in its first step."
    return f"No safe plan was found. The best lasts {lasting}, and then {breach}."
