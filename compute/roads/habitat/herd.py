"""What every habitat model hands on: a road's toll, and herds small enough to simulate."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ecoleeway.compute.roads.habitat.patches import Patches
from ecoleeway.models.roads.species import Species


@dataclass(frozen=True, eq=False)
class Herd:
    """One species around one road, in groups of cells: patches, or bands.

    For each group, `counted` is the share of its animals that the floor counts, and `noise` the
    spread of its growth rate over the mean. `share[i]` of the animals of group `source[i]` head for
    `destination[i]`, and `killed[level, i]` of them die on the way at that level of flow.
    """

    species: Species
    capacity: np.ndarray
    start: np.ndarray
    counted: np.ndarray
    noise: np.ndarray
    source: np.ndarray
    destination: np.ndarray
    share: np.ndarray
    killed: np.ndarray
    error: float = 0.0  # The share by which its deaths may differ from those on finer groups.

    @classmethod
    def absent(cls, species: Species, levels: int) -> "Herd":
        none, nowhere = np.empty(0), np.empty(0, np.intp)
        return cls(species, none, none, none, none, nowhere, nowhere, none, np.empty((levels, 0)))

    @property
    def animals(self) -> float:
        return float(self.start @ self.counted)

    @property
    def floor(self) -> float:
        return self.species.floor * self.animals

    @property
    def risks(self) -> np.ndarray:
        """The share of the counted animals that each level of flow kills in the first year."""
        moving = self.start[self.source] * self.counted[self.destination]
        return self.killed @ moving / (self.animals or 1)


class Toll(NamedTuple):
    """One species' first year at full traffic. `animals` are those that the floor counts."""

    animals: float
    deaths: float
    counted_deaths: float

    @property
    def risk(self) -> float:
        return self.counted_deaths / (self.animals or 1)


class Links(NamedTuple):
    """Pairs of patches between which one species crosses the road, with both directions added up.

    `crossings` counts the two moves between the patches, once for each time that they cross.
    """

    first: np.ndarray
    second: np.ndarray
    crossings: np.ndarray
    animals: np.ndarray
    deaths: np.ndarray


def merged(by_species: Sequence[Links]) -> tuple[Links, np.ndarray]:
    """All species' links as one, and a row of deaths for each species."""
    first, second, *amounts = (np.concatenate(column) for column in zip(*by_species, strict=True))
    span = int(max(first.max(initial=0), second.max(initial=0))) + 1
    keys = np.minimum(first, second).astype(np.intp) * span + np.maximum(first, second)
    pairs, link = np.unique(keys, return_inverse=True)
    crossings, animals, deaths = (np.bincount(link, amount, len(pairs)) for amount in amounts)
    owner = np.repeat(np.arange(len(by_species)), [len(links.first) for links in by_species])
    each = np.zeros((len(by_species), len(pairs)))
    np.add.at(each, (owner, link), amounts[-1])
    return Links(*np.divmod(pairs, span), crossings.astype(int), animals, deaths), each


class Estimate(ABC):
    """A road's first year at full traffic, as far as a search needs it."""

    @property
    @abstractmethod
    def tolls(self) -> Sequence[Toll]: ...

    @property
    @abstractmethod
    def hot_spots_by_species(self) -> np.ndarray:
        """Each species' deaths on each segment."""

    @abstractmethod
    def mitigated(self, danger_left: np.ndarray) -> Self:
        """The same road, where each segment keeps this share of its danger.

        A bridge or tunnel has none to begin with: see `Construction.exposed`.
        """

    @cached_property
    def hot_spots(self) -> np.ndarray:
        return self.hot_spots_by_species.sum(axis=0)


class Encounter(Estimate):
    """All that one road does to the animals."""

    @property
    @abstractmethod
    def herds(self) -> Sequence[Herd]: ...

    @property
    @abstractmethod
    def patches(self) -> Patches: ...

    @property
    @abstractmethod
    def animals_by_patch(self) -> np.ndarray:
        """A row for each species."""

    @property
    @abstractmethod
    def links(self) -> Sequence[Links]:
        """For each species."""

    @property
    @abstractmethod
    def transitions(self) -> int:
        """Moves from one patch to another, for all species."""
