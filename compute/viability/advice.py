"""What to do from one state: the controls that are safe now, and what comes of changing nothing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ecoleeway.compute.progress import Progress
from ecoleeway.compute.viability.options import Options
from ecoleeway.compute.viability.probes import neutral_levels
from ecoleeway.compute.viability.rollouts import Steady, roll_out
from ecoleeway.compute.viability.verdicts import Verdict, check_states, plan_backend, verdict_of
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats
from ecoleeway.models.viability.scenario import Scenario

_VALUES_TRIED = {1: 21, 2: 7, 3: 5, 4: 3}


@dataclass(frozen=True)
class SafeControls:
    """`safe` has an axis for each control, along its `values`, each held for the time `held`."""

    values: dict[str, Floats]
    safe: NDArray[np.bool_]
    held: float


def find_safe_controls(
    scenario: Scenario, state: Floats, options: Options, progress: Progress
) -> SafeControls:
    """The first moves after which a plan is found for the rest of the horizon."""
    backend = plan_backend(scenario, options, progress, 1)
    model, timing = backend.model, backend.timing
    even = np.linspace(0, 1, _VALUES_TRIED[len(model.controls)])
    levels = np.stack(np.meshgrid(*[even] * len(model.controls), indexing="ij"), axis=-1)
    choices = levels.reshape(-1, len(model.controls))
    steps = min(timing.hold, timing.steps)
    first = roll_out(backend, np.tile(state, (len(choices), 1)), Steady(choices), steps)

    safe = first.survived
    if safe.any():
        rest = scenario.changed(horizon=max(0, round(scenario.horizon - steps * timing.step, 10)))
        later = check_states(rest, first.paths[safe, -1], options, progress)
        safe[safe] = [verdict.viable for verdict in later]
    values = dynamics.controls_at(model, state, even[:, None])
    return SafeControls(
        values={control.name: values[:, k] for k, control in enumerate(model.controls)},
        safe=safe.reshape(levels.shape[:-1]),
        held=steps * timing.step,
    )


def hold_steady(scenario: Scenario, state: Floats, options: Options, progress: Progress) -> Verdict:
    """What happens if every control stays at zero, or mid-range where zero is not allowed."""
    backend = plan_backend(scenario, options, progress, 1)
    policy = Steady(neutral_levels(backend.model))
    return verdict_of(backend, roll_out(backend, state[None], policy, backend.timing.steps), 0)
