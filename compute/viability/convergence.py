"""How far a kernel can be trusted: change each numerical choice, and the method, and compare."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.progress import Progress
from ecoleeway.compute.viability import witness
from ecoleeway.compute.viability.backend import Detail
from ecoleeway.compute.viability.grids import sample_box
from ecoleeway.compute.viability.options import MOST_STATES_FOR_AUTO_GRID, Options
from ecoleeway.compute.viability.solvers import Solver, WitnessSolver, grid_solver, open_solver
from ecoleeway.compute.viability.timing import MAX_STEPS
from ecoleeway.models.viability.scenario import Scenario

_SAMPLES = 2**14
# Over a long horizon, a search for plans takes only the first samples.
_STEPS_OF_PLANS, _FEWEST_SAMPLES = 2**21, 2**9
# Disagreement, as a share of the larger kernel, up to which an answer is settled or else fair.
_SETTLED, _FAIR = 0.01, 0.05
_FINER_CONTROLS, _FINER_NOISE = Detail(controls=4), Detail(noise=2)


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

    def to_dict(self) -> dict[str, Any]:
        """What ``ecoleeway kernel --convergence --json`` prints under `convergence`."""
        return vars(self) | {"checks": list(self.checks)}


class _Change(NamedTuple):
    """If `only_finds`, the other solver is the weaker, and what it misses says nothing."""

    name: str
    words: str
    remedy: str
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
    sentences, worst, remedy = [], 0.0, ""
    for change in _changes(solver, progress):
        second = change.solve()
        own = asked[:few] if isinstance(second, WitnessSolver) else asked
        other = second.viable(samples[: len(own)]) | (own & change.only_finds)
        share = float(np.clip(asked.mean() - own.mean() + other.mean(), 0, 1))
        disagreement = float((other != own).mean())
        checks.append({"changes": change.name, "share": share, "disagreement": disagreement})
        sentences.append(f"{change.words} gives {share:.1%} ({disagreement:.2%})")
        relative = disagreement / max(float((other | own).mean()), 1e-12)
        if relative > worst:
            worst, remedy = relative, change.remedy
    if worst > _FAIR:
        trust = f"The answer is not settled. {remedy}"
    elif worst > _SETTLED:
        trust = f"Trust the shape, but not the states near its edge. {remedy}"
    elif asked.any():
        trust = "The answer is settled."
    else:
        trust = "All find nothing viable, though a very thin kernel could be missed."
    summary = (
        f"The viable share is {asked.mean():.1%} on {len(samples):,} states. In brackets is how "
        f"much of the box each change gives another verdict: {'; '.join(sentences)}. {trust}"
    )
    shares = checks[0]["share"], float(asked.mean())
    coarse, fine = shares[::-1] if options.method == "witness" else shares
    largest = max(check["disagreement"] for check in checks)
    return Convergence(coarse, fine, largest, worst <= _SETTLED, summary, tuple(checks))


def _changes(solver: Solver, progress: Progress) -> Iterator[_Change]:
    """The first is that of the grid, or of the search's length."""
    scenario, options, model = solver.scenario, solver.options, solver.model
    timing, small = solver.backend.timing, len(model.states) <= MOST_STATES_FOR_AUTO_GRID
    by_plans = partial(WitnessSolver, scenario, replace(options, method="witness"), progress)
    on_grid = partial(grid_solver(options), scenario, progress=progress)
    singly = "Check single states, which searches longer."
    like: Callable[..., Solver]
    if options.method == "witness":
        yield _Change(
            "search", "a search ten times as long", singly, partial(by_plans, witness.THOROUGH)
        )
        like = by_plans
    else:
        points = options.grid_points(model)
        coarser = replace(options, points=max(2, (points + 1) // 2))
        words = f"a grid of {coarser.points} points an axis in place of {points}"
        yield _Change(
            "grid", words, "Use more points.", partial(open_solver, scenario, coarser, progress)
        )
        like = partial(on_grid, options)

    if options.method != "nearest":  # Its controls and steps are the paper's.
        if model.acting:
            remedy = "Narrow the controls' ranges to what could be done."
            yield _Change(
                "controls",
                "trying four times as many controls",
                remedy,
                partial(like, detail=_FINER_CONTROLS),
            )
        if model.continuous and 2 * timing.steps <= MAX_STEPS:
            halved = timing.halved(same_sweeps=bool(model.noises or model.step))
            remedy = "Use the method 'margin' with more points, which shortens the steps."
            yield _Change("time", "halving the time steps", remedy, partial(like, timing=halved))
        if model.noises and options.method == "margin":
            yield _Change(
                "noise",
                "weighing twice as many disturbances",
                singly,
                partial(like, detail=_FINER_NOISE),
            )

    if options.method != "witness" and options.uncertainty != "worst":
        remedy = "Use the method 'witness', or 'margin' with more points."
        effort = witness.THOROUGH if options.uncertainty == "none" else witness.QUICK
        # Plans prove what they find. Only rounding is so bold that their misses count against it.
        weaker = options.method == "margin"
        words = "adding what a search for plans finds" if weaker else "searching for plans"
        yield _Change("method", words, remedy, partial(by_plans, effort), weaker)
    elif options.method == "witness" and not (model.timed and timing.forever) and small:
        other = partial(on_grid, replace(options, method="margin", points=None))
        yield _Change("method", "the margin method", "Use the method 'margin'.", other)
