"""How far a kernel can be trusted: change each numerical choice, and the method, and compare."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ecoleeway.compute.runtime.plotting import plot_result
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.grids import sample_box
from ecoleeway.compute.viability.jit.model_backend import Detail
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.compute.viability.methods.solver import Solver, open_solver
from ecoleeway.compute.viability.methods.witness import WitnessSolver
from ecoleeway.compute.viability.timing import MAX_STEPS
from ecoleeway.models.messages import Listed, Message
from ecoleeway.models.viability.scenario import Scenario

if TYPE_CHECKING:
    from ecoleeway.compute.runtime.plotting import Plot

_SAMPLES = 2**14
# Over a long horizon, a search for plans takes only the first samples.
_STEPS_OF_PLANS, _FEWEST_SAMPLES = 2**21, 2**9
# Disagreement, as a share of the larger kernel, up to which an answer is settled or else fair.
_SETTLED, _FAIR = 0.01, 0.05


@dataclass(frozen=True)
class Convergence:
    """Viable shares of the box from a coarser and a finer solve, and from other changes.

    Each of `checks` has what it `changes`, the `share` after that, and the `disagreement`: the
    share of the box on which verdicts differ. The largest is `disagreement` here. The answer is
    `settled` if each is at most 1% of the kernel.
    """

    coarse_share: float
    fine_share: float
    disagreement: float
    settled: bool
    summary: str
    checks: tuple[dict[str, Any], ...] = ()

    def plot(self) -> "Plot":
        """Each check's disagreement, as bars."""
        return plot_result(self)

    def to_dict(self) -> dict[str, Any]:
        """What ``ecoleeway kernel --convergence --json`` prints under `convergence`."""
        return vars(self) | {"checks": list(self.checks)}


class _Change(NamedTuple):
    """If `only_finds`, the other solver is the weaker, and what it misses says nothing."""

    name: str
    words: Message
    remedy: Message
    solve: Callable[[], Solver]
    only_finds: bool = False


def check_convergence(scenario: Scenario, options: Options, progress: Progress) -> Convergence:
    options = options.settled(scenario)
    solver = open_solver(scenario, options, progress)
    count = min(options.sample_count(scenario.model), Options().sample_count(scenario.model) // 4)
    samples = sample_box(scenario.model, min(options.samples or count, _SAMPLES), options.seed)
    few = max(_STEPS_OF_PLANS // (solver.backend.timing.steps + 1), _FEWEST_SAMPLES)
    asked = solver.viable(samples)
    checks: list[dict[str, Any]] = []
    outcomes, worst, remedy = [], 0.0, None
    for change in _changes(solver, progress):
        second = change.solve()
        own = asked[:few] if not second.fills_grid else asked
        other = second.viable(samples[: len(own)]) | (own & change.only_finds)
        share = float(np.clip(asked.mean() - own.mean() + other.mean(), 0, 1))
        disagreement = float((other != own).mean())
        checks.append({"changes": change.name, "share": share, "disagreement": disagreement})
        outcomes.append(Message("one_check", change=change.words, share=share, gap=disagreement))
        relative = disagreement / max(float((other | own).mean()), 1e-12)
        if relative > worst:
            worst, remedy = relative, change.remedy
    trust = "settled" if asked.any() else "settled_on_nothing"
    if worst > _SETTLED:
        trust = "not_settled" if worst > _FAIR else "fairly_settled"
    facts = {"share": asked.mean(), "count": len(samples), "outcomes": Listed(outcomes, "; ")}
    summary = Message("convergence", **facts, trust=Message(trust, remedy=remedy))
    shares = checks[0]["share"], float(asked.mean())
    coarse, fine = shares[::-1] if checks[0]["changes"] == "search" else shares
    largest = max(check["disagreement"] for check in checks)
    return Convergence(coarse, fine, largest, worst <= _SETTLED, summary, tuple(checks))


def _changes(solver: Solver, progress: Progress) -> Iterator[_Change]:
    """The first is that of the grid, or of the search's length."""
    scenario, options, model = solver.scenario, solver.options, solver.model
    timing, by_plans = solver.backend.timing, isinstance(solver, WitnessSolver)

    def change(name: str, remedy: str, asked: Options = options, **how: Any) -> _Change:
        points = options.grid_points(model)
        words = Message(f"trying_{name}", points=points, fewer=asked.points)
        solve = partial(open_solver, scenario, asked, progress, **how)
        return _Change(name, words, Message(remedy), solve)

    if solver.fills_grid:
        fewer = max(2, (options.grid_points(model) + 1) // 2)
        yield change("grid", "use_more_points", replace(options, points=fewer))
    elif by_plans:
        yield change("search", "check_single_states", detail=Detail(long_search=True))
    if not solver.is_as_published:
        if model.acting:
            yield change("controls", "narrow_the_controls", detail=Detail(controls=4))
        if model.continuous and 2 * timing.steps <= MAX_STEPS:
            halved = timing.halved(same_sweeps=bool(model.noises or model.step))
            yield change("time", "shorten_the_steps", timing=halved)
        if model.noises and solver.fills_grid:
            yield change("noise", "check_single_states", detail=Detail(noise=2))
    if not by_plans and options.uncertainty != "worst":
        # Plans prove what they find. Only rounding is so bold that their misses count against it.
        weaker, detail = not solver.is_as_published, Detail(long_search=not model.noises)
        name, asked = "added_plans" if weaker else "plans", replace(options, method="witness")
        found = change(name, "use_witness", asked, detail=detail)
        yield found._replace(name="method", only_finds=weaker)
    elif by_plans and Options().settled(scenario).method == "margin":
        on_grid = replace(options, method="margin", points=None)
        yield change("margin", "use_margin", on_grid)._replace(name="method")
