"""Animals: what the land can carry, how far they move, and how dangerous a road is to them.

At a flow of q vehicles an hour, a crossing kills with the chance h·(1 − exp(−q·(w + ℓ)/(3600·v))),
where h is the exposure.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ecoleeway.models.errors import refusal
from ecoleeway.models.messages import Name
from ecoleeway.models.roads.habitat_classes import LIVED_IN
from ecoleeway.models.roads.processes import MAX_SPECIES, Process
from ecoleeway.models.roads.settings import SPECIES, count_species


def reach_of(move_range: float) -> float:
    """The longest move, ln 20/λ."""
    return math.log(20) / (2 / move_range)


@dataclass(frozen=True, eq=False)
class Species:
    """`density` (per m²) and `appeal` (eᵝ) have one entry for each class in `LIVED_IN`.

    `code_weights` is each cover code's density over its class's, or empty if all are alike.
    """

    name: str
    density: np.ndarray
    appeal: np.ndarray
    move_range: float
    hazard: float  # Of one crossing, for each vehicle an hour.
    exposure: float
    start_share: float
    floor: float
    growth: Process
    patch_noise: float
    turnover: float
    code_weights: tuple[float, ...] = ()

    @property
    def decay(self) -> float:
        """λ, per metre."""
        return 2 / self.move_range

    @property
    def reach(self) -> float:
        return reach_of(self.move_range)

    def kill_chance(self, flow: float) -> float:
        """Of one crossing of a bare road. Just short of 1 at most, so survival has a logarithm."""
        return min(-self.exposure * math.expm1(-flow * self.hazard), 1 - 1e-15)

    def starting_share(self, capacity: float) -> float:
        """How full this much habitat starts. A herd that lives by chance has whole animals."""
        if self.turnover and capacity > 0:
            return max(round(self.start_share * capacity), 1) / capacity
        return self.start_share


def read_species(names: Sequence[str], settings: Mapping[str, Any]) -> tuple[Species, ...]:
    given = {quantity.name: settings[quantity.name] for quantity in SPECIES}
    lists = {key: len(value) for key, value in given.items() if isinstance(value, tuple)}
    count = count_species(given, len(names))
    if count > MAX_SPECIES:
        raise refusal("too_many_species", most=MAX_SPECIES, count=count)
    for key, length in lists.items():
        if length != count:
            raise refusal("values_for_species", key=Name(key), length=length, count=count)
    if len(set(names)) < len(names):
        raise refusal("same_species_name")
    numbered = (f"species {number}" for number in range(len(names) + 1, 3 * MAX_SPECIES))
    names = [*names, *(name for name in numbered if name not in names)]
    species = []
    for index in range(count):
        own = {key: value[index] if key in lists else value for key, value in given.items()}
        density = np.array([own[f"{name}_density"] for name in LIVED_IN]) / 1e6
        preference = np.array([own[f"{name}_preference"] for name in LIVED_IN])
        exposed_length = settings["vehicle_width"] + own["animal_length"]
        species.append(
            Species(
                name=names[index],
                density=density,
                appeal=np.exp(preference) * (density > 0),
                move_range=own["move_range"],
                hazard=exposed_length / (3600 * own["crossing_speed"]),
                exposure=own["exposure"],
                start_share=own["start_share"],
                floor=own["floor"],
                growth=Process.from_settings(own, "growth", "growth"),
                patch_noise=own["patch_noise"],
                turnover=own["turnover"],
            )
        )
    return tuple(species)
