"""Regular grids of states, and samples of the box."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.memory import refuse_if_too_large
from ecoleeway.compute.viability.arguments import Cells, Lattice
from ecoleeway.compute.viability.probes import steady_speeds
from ecoleeway.compute.viability.timing import Timing
from ecoleeway.models.messages import Message
from ecoleeway.models.viability.description import Floats, Model

# Independently scrambled sequences: the spread between them is the error bar of a share.
REPLICATES = 16
_MOST_LATTICE_LEVELS = 200


@dataclass(frozen=True)
class Grid:
    """Points in C order. An axis of one point holds its state fixed."""

    lows: tuple[float, ...]
    highs: tuple[float, ...]
    shape: tuple[int, ...]

    @classmethod
    def over(cls, model: Model, shape: tuple[int, ...]) -> "Grid":
        return cls(tuple(model.lows.tolist()), tuple(model.highs.tolist()), shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def axes(self) -> list[Floats]:
        return list(map(np.linspace, self.lows, self.highs, self.shape))

    def points(self, indices: np.ndarray) -> Floats:
        places = np.unravel_index(indices, self.shape)
        return np.stack([axis[place] for axis, place in zip(self.axes, places, strict=True)], -1)

    def nearest(self, states: Floats) -> np.ndarray:
        """The index of the point nearest to each state."""
        places = np.floor((states - self.packed.lows) * self.packed.densities + 0.5)
        places = places.clip(0, np.array(self.shape) - 1).astype(np.intp)
        return np.ravel_multi_index(tuple(places.T), self.shape)

    @cached_property
    def packed(self) -> Lattice:
        """As kernels take it."""
        spacings = tuple(
            float(high - low) / (count - 1) if count > 1 else 1.0
            for low, high, count in zip(self.lows, self.highs, self.shape, strict=True)
        )
        densities, sizes = tuple(1 / spacing for spacing in spacings), tuple(map(float, self.shape))
        lows = tuple(map(float, self.lows))
        return Lattice(lows, spacings, densities, sizes, tuple(1 / n for n in sizes))

    @cached_property
    def cells(self) -> Cells:
        """As kernels that interpolate take it."""
        sizes = np.array(self.shape)
        strides = self.size // np.cumprod(sizes)
        parts = (sizes - 1).astype(np.float32), *np.array([sizes - 2, strides], np.uint32)
        return Cells(self.packed, *map(tuple, parts))


# The states that a solver is asked about.
States = Floats | Grid


def as_table(states: States) -> Floats:
    return states.points(np.arange(states.size)) if isinstance(states, Grid) else states


def even_grid(model: Model, points: int) -> Grid:
    """`points` on each axis, except that a count has one for each of its values."""
    shape = (int(s.high - s.low) + 1 if s.whole else points for s in model.states)
    return Grid.over(model, tuple(shape))


def lattice_grid(model: Model, points: int, timing: Timing) -> tuple[Grid, int]:
    """A grid with `points` on each axis, and the number of levels to try for each control.

    In discrete time, a state that moves in control steps gets points one step (or a whole
    fraction of one) apart where that is affordable, since interpolating it would smear the most.
    """
    shape, levels = list(even_grid(model, points).shape), 5
    for axis, speed in ({} if model.continuous else steady_speeds(model)).items():
        steps_across = (model.highs[axis] - model.lows[axis]) / (speed * timing.step)
        if 1 <= steps_across <= max(_MOST_LATTICE_LEVELS, 4 * points):
            per_step = math.ceil((points - 1) / steps_across - 1e-9)
            shape[axis] = round(steps_across * per_step) + 1
            if len(model.acting) == 1:
                levels = min(2 * per_step + 1, 9)
    return Grid.over(model, tuple(shape)), levels


def sample_box(model: Model, count: int, seed: int) -> Floats:
    """Scrambled Sobol points. Point i belongs to replicate i mod `REPLICATES`."""
    return model.in_box(unit_samples(len(model.states), count, seed))


@lru_cache(maxsize=4)
def unit_samples(dimensions: int, count: int, seed: int) -> Floats:
    from scipy.stats import qmc  # Slow to import, and not every job needs it.

    power = max(0, math.ceil(math.log2(count / REPLICATES)))
    sequences = [
        qmc.Sobol(dimensions, rng=rng).random_base2(power)
        for rng in np.random.default_rng(seed).spawn(REPLICATES)
    ]
    # Column by column, as kernels read them.
    return np.asfortranarray(np.stack(sequences, axis=1).reshape(-1, dimensions)[:count])


def share_with_error(hits: np.ndarray) -> tuple[float, float]:
    """The share of `sample_box`'s points that are hits, and its standard error."""
    if len(hits) < REPLICATES:
        return float(hits.mean()), 0.5 / math.sqrt(len(hits))
    own = (hits[replicate::REPLICATES] for replicate in range(REPLICATES))
    shares = [np.count_nonzero(part) / len(part) for part in own]
    share = int(np.count_nonzero(hits)) / len(hits)
    return share, float(np.std(shares, ddof=1) / math.sqrt(REPLICATES))


def refuse_too_fine(points: int, bytes_for: Callable[[int], float], device: Device) -> None:
    """Refuse a grid with `points` on each axis that would not fit in memory."""
    refuse_if_too_large(points, "points an axis", bytes_for, device, Message("or_witness"))
