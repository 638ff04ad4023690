"""The futures on which rules and policies are compared: what is true in each, and what is seen."""

from dataclasses import dataclass, replace

import numpy as np

from ecoleeway.compute.viability.noise import MEASURING, draw_noise
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats, Model
from ecoleeway.models.viability.uncertainty import Uncertainty

# Beside the streams of the disturbances, which count from 0.
_OF_DRAWS, _OF_OBSERVING = 100, 200


@dataclass(frozen=True, eq=False)
class Worlds:
    """Arrays by future, period and name. A state is seen times `factors`, plus `offsets`."""

    starts: Floats
    parameters: dict[str, Floats]
    noise: Floats
    factors: Floats
    offsets: Floats

    def truth(self, model: Model) -> Model:
        """With a value of each uncertain parameter for each future."""
        return replace(model, parameters={**model.parameters, **self.parameters})  # type: ignore[dict-item]

    def seen(self, states: Floats, period: int) -> Floats:
        return states * self.factors[:, period] + self.offsets[:, period]

    def applied(self, model: Model, states: Floats, wanted: Floats, time: float) -> Floats:
        """The controls that are `wanted`, as far as their true bounds allow."""
        low, high = dynamics.control_bounds(self.truth(model), states, time)
        return np.minimum(np.maximum(wanted, low), high)


def draw_worlds(
    model: Model,
    uncertainty: Uncertainty,
    start: Floats,
    periods: int,
    count: int,
    seed: int,
    stream: int = MEASURING,
) -> Worlds:
    points = {**model.parameters, **dict(zip(model.state_names, start.tolist(), strict=True))}
    drawn = uncertainty.sample(points, count, [seed, stream, _OF_DRAWS])
    starts = np.column_stack([drawn.pop(x, np.full(count, points[x])) for x in model.state_names])
    whole = [state.whole for state in model.states]
    starts[:, whole] = starts[:, whole].round()
    shape = count, max(periods, 1), len(model.states)
    factors, offsets = np.ones(shape), np.zeros(shape)
    for k, name in enumerate(model.state_names):
        relative, added = uncertainty.observation.get(name, (0, 0))
        first, second = np.random.default_rng([seed, stream, _OF_OBSERVING + k]).spawn(2)
        if relative:
            factors[..., k] = np.exp(relative * first.standard_normal(shape[:2]))
        if added:
            offsets[..., k] = added * second.standard_normal(shape[:2])
    return Worlds(starts, drawn, draw_noise(model, periods, count, seed, stream), factors, offsets)
