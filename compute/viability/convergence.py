"""How far a kernel can be trusted: solve twice, once with less care, and compare."""

from dataclasses import dataclass, replace
from typing import Any

from ecoleeway.compute.progress import Progress
from ecoleeway.compute.viability import witness
from ecoleeway.compute.viability.grids import sample_box
from ecoleeway.compute.viability.options import Options
from ecoleeway.compute.viability.solvers import Solver, WitnessSolver, open_solver
from ecoleeway.models.viability.scenario import Scenario

_SAMPLES = 2**14
# Disagreement, as a share of the larger kernel, up to which an answer is settled or else fair.
_SETTLED, _FAIR = 0.01, 0.05


@dataclass(frozen=True)
class Convergence:
    """Viable shares of the box from a coarser and a finer solve.

    `disagreement` is the share of the box on which their verdicts differ. The answer is `settled`
    if that is at most 1% of the kernel.
    """

    coarse_share: float
    fine_share: float
    disagreement: float
    settled: bool
    summary: str

    def to_dict(self) -> dict[str, Any]:
        """What ``ecoleeway kernel --convergence --json`` prints under `convergence`."""
        return dict(vars(self))


def check_convergence(scenario: Scenario, options: Options, progress: Progress) -> Convergence:
    """Compares a grid with one of half its points, or the plan search with a far longer one."""
    options = options.settled(scenario)
    fine: Solver
    if options.method == "witness":
        coarse = open_solver(scenario, options, progress)
        fine = WitnessSolver(scenario, options, progress, witness.THOROUGH)
        change, remedy = "A search ten times as long", "Check single states, which searches longer."
    else:
        points = options.grid_points(scenario.model)
        fewer = max(2, (points + 1) // 2)
        fine = open_solver(scenario, options, progress)
        coarse = open_solver(scenario, replace(options, points=fewer), progress)
        change, remedy = f"Going from {fewer} to {points} points an axis", "Use more points."

    samples = sample_box(scenario.model, min(options.sample_count(), _SAMPLES), options.seed)
    before, after = coarse.judge(samples).viable, fine.judge(samples).viable
    disagreement = float((before != after).mean())
    relative = disagreement / max(float((before | after).mean()), 1e-12)
    if not (before | after).any():
        trust = "Both find nothing viable, though a very thin kernel could be missed."
    elif relative <= _SETTLED:
        trust = "The answer is settled."
    elif relative <= _FAIR:
        trust = "Trust the shape, but check states near its edge one by one."
    else:
        trust = f"The answer is not settled. {remedy}"
    summary = (
        f"{change} takes the viable share from {before.mean():.1%} to {after.mean():.1%}, and "
        f"changes the verdict on {disagreement:.2%} of the box. {trust}"
    )
    return Convergence(
        float(before.mean()), float(after.mean()), disagreement, relative <= _SETTLED, summary
    )
