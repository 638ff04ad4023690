"""A kernel that needs no compiling, for a page to show first."""

from dataclasses import replace

import numpy as np

from ecoleeway.compute.runtime.progress import Progress, clock
from ecoleeway.compute.viability.analysis.kernel import Kernel
from ecoleeway.compute.viability.jit.model_backend import has_run
from ecoleeway.compute.viability.methods import METHODS
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.compute.viability.methods.preview import PreviewSolver
from ecoleeway.compute.viability.timing import within_reach
from ecoleeway.models.viability.scenario import Scenario

_SAMPLES = 1024


def wants_preview(scenario: Scenario, options: Options) -> bool:
    """Whether settled `options` ask for a kernel that a preview resembles, and that must first be
    compiled or loaded."""
    if options.uncertainty != "none" or METHODS[options.method].is_as_published:
        return False
    return not has_run(within_reach(scenario.model.without_noise()), "judge_plan", "retry_state")


def preview_kernel(
    scenario: Scenario, options: Options, progress: Progress
) -> tuple[PreviewSolver, Kernel] | None:
    """A solver to ask about slices, and the whole kernel with a note that it is a sketch.

    None if it finds nothing viable, which says more of its simple plans than of the model.
    """
    began = clock(progress)
    solver = PreviewSolver(scenario, replace(options, device="cpu"), progress)
    # Sobol's points would take longer to import than all the rest.
    unit = np.random.default_rng(options.seed).random((_SAMPLES, len(solver.model.states)))
    samples = solver.model.in_box(unit)
    judged = solver.judge(samples)
    share = float(judged.viable.mean())
    if share == 0:
        return None
    kernel = Kernel(
        viable_share=share,
        viable_share_se=(share * (1 - share) / _SAMPLES) ** 0.5,
        viable_states=int(judged.viable.sum()),
        states=_SAMPLES,
        method=options.method,
        device="cpu",
        seconds=clock(progress) - began,
        horizon=scenario.horizon,
        notes=judged.notes,
        _scenario=scenario,
        _options=options,
        _starts=samples,
        _judged=judged,
    )
    return solver, kernel
