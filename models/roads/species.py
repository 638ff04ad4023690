"""Animals: what the land can carry, where they move each year, and how many the road kills.

A move from patch i to j has the share Tᵢⱼ ∝ Aⱼ·exp(βⱼ − λ·dᵢⱼ), staying included, and is survived
with the chance exp(−cᵢⱼ·q·(w + ℓ)/(3600·v)) at a flow of q vehicles an hour.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.models.errors import InputError
from ecoleeway.models.roads.habitat import LIVED_IN
from ecoleeway.models.roads.processes import Process
from ecoleeway.models.roads.settings import MAX_SPECIES, SPECIES


@dataclass(frozen=True, eq=False)
class Species:
    """`density` (per m²) and `appeal` (eᵝ) have one entry for each class in `LIVED_IN`."""

    name: str
    density: np.ndarray
    appeal: np.ndarray
    move_range: float
    hazard: float  # Of one crossing, for each vehicle an hour.
    start_share: float
    floor: float
    growth: Process
    patch_noise: float

    @property
    def decay(self) -> float:
        """λ, per metre."""
        return 2 / self.move_range

    @property
    def reach(self) -> float:
        """The longest move, in metres."""
        return math.log(20) / self.decay


def read_species(names: Sequence[str], settings: Mapping[str, Any]) -> tuple[Species, ...]:
    """One species for each name, or for each entry of the settings that are lists."""
    given = {quantity.name: settings[quantity.name] for quantity in SPECIES}
    lists = {key: len(value) for key, value in given.items() if isinstance(value, tuple)}
    count = max([len(names), 1, *lists.values()])
    if count > MAX_SPECIES:
        raise InputError(f"A scenario may have at most {MAX_SPECIES} species, not {count}.")
    for key, length in lists.items():
        if length != count:
            raise InputError(
                f"{key} lists {length} values for {count} species. Give one, or one for each."
            )
    species = []
    for index in range(count):
        own = {key: value[index] if key in lists else value for key, value in given.items()}
        density = np.array([own[f"{name}_density"] for name in LIVED_IN]) / 1e6
        preference = np.array([own[f"{name}_preference"] for name in LIVED_IN])
        exposed_length = settings["vehicle_width"] + own["animal_length"]
        species.append(
            Species(
                name=names[index] if index < len(names) else f"species {index + 1}",
                density=density,
                appeal=np.exp(preference) * (density > 0),
                move_range=own["move_range"],
                hazard=exposed_length / (3600 * own["crossing_speed"]),
                start_share=own["start_share"],
                floor=own["floor"],
                growth=Process.from_settings(own, "growth", "growth"),
                patch_noise=own["patch_noise"],
            )
        )
    return tuple(species)


class Pairs(NamedTuple):
    """Patches within an animal's reach of each other, each pair once."""

    first: np.ndarray
    second: np.ndarray
    distance: np.ndarray


@dataclass(frozen=True, eq=False)
class Herd:
    """One species on the patches around one road.

    `capacity` and `start` have an entry for each patch, and the other arrays for each move.
    `pair` is the move's place in `Pairs`, or −1 for staying. `exposure` is the number of road
    crossings, less what mitigation takes off.
    """

    species: Species
    capacity: np.ndarray
    start: np.ndarray
    source: np.ndarray
    destination: np.ndarray
    share: np.ndarray
    pair: np.ndarray
    exposure: np.ndarray

    @property
    def floor(self) -> float:
        return self.species.floor * float(self.start.sum())

    def killed_share(self, flow: float) -> np.ndarray:
        """For each move, the share of its source's animals that make it and die: T∘(1 − S)."""
        return self.share * -np.expm1(-self.exposure * (flow * self.species.hazard))

    def first_year_deaths(self, flow: float) -> np.ndarray:
        return self.start[self.source] * self.killed_share(flow)


def settle(
    species: Species,
    areas: np.ndarray,
    areas_before: np.ndarray,
    pairs: Pairs,
    exposure: np.ndarray,
) -> Herd:
    """Place a species on patches, given each one's area by class and each pair's exposure.

    The animals of `areas_before`, the habitat without the road, share out what is left of it.
    """
    capacity, pull = areas @ species.density, areas @ species.appeal
    animals = species.start_share * (areas_before @ species.density)
    homes = np.flatnonzero(capacity)
    lived_in = (capacity[pairs.first] > 0) & (capacity[pairs.second] > 0)
    near = np.flatnonzero(lived_in & (pairs.distance <= species.reach))
    first, second = pairs.first[near], pairs.second[near]
    source = np.concatenate([homes, first, second])
    destination = np.concatenate([homes, second, first])
    pair = np.concatenate([np.full(len(homes), -1), near, near])
    weight = pull[destination] * np.exp(-species.decay * np.append(pairs.distance, 0)[pair])
    share = weight / np.bincount(source, weight)[source]
    start = capacity * (animals / capacity.sum()) if len(homes) else capacity
    return Herd(
        species, capacity, start, source, destination, share, pair, np.append(exposure, 0)[pair]
    )
