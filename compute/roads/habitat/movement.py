"""What a model of the animals' movement is given, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name

import numpy as np

from ecoleeway.compute.roads.geometry.construction import Construction
from ecoleeway.compute.roads.habitat.herd import Encounter, Estimate
from ecoleeway.compute.roads.habitat.patches import Patchwork
from ecoleeway.compute.roads.jit.targets import RoadBackend
from ecoleeway.models.errors import refusal
from ecoleeway.models.io.raster_grid import Area, RasterGrid
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.habitat_classes import LIVED_IN, classify
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.species import Species


@dataclass(frozen=True, eq=False)
class Habitat:
    """The land as the animals know it, and the `flows` of traffic that a road may carry."""

    landscape: Landscape
    class_table: Mapping[int, str]
    species: tuple[Species, ...]
    study_area: tuple[Area, ...]
    flows: tuple[float, ...]
    years: int
    habitat_detail: int
    block_size: float
    smallest_patch: float

    @property
    def block(self) -> float:
        """The side of the blocks that bound patches."""
        return self.block_size or min(one.move_range for one in self.species)

    @cached_property
    def classes(self) -> np.ndarray:
        """Each cell's habitat class."""
        return classify(self.landscape, self.class_table)

    @cached_property
    def studied(self) -> np.ndarray | None:
        """Whether the floor counts each cell's animals, or None if it counts them all."""
        if not self.study_area:
            return None
        from ecoleeway.models.io.rasters import cells_in

        inside = cells_in(self.study_area, self.landscape.grid, touched=False)
        lived_in = self.classes < len(LIVED_IN)
        if lived_in.any() and not lived_in[inside].any():
            raise refusal("study_area_empty")
        return inside


@dataclass(frozen=True, eq=False)
class RiskMap:
    """Each species' deaths a year for a km of road at full traffic, averaged over its headings."""

    grid: RasterGrid
    deaths: np.ndarray


class MovementModel(ABC):
    """One habitat, made ready for any number of roads."""

    notes: tuple[Message, ...] = ()
    depends_on_blocks = False  # If so, its answers have no bound on their numerical error.

    def __init__(self, habitat: Habitat) -> None:
        self.habitat = habitat

    @property
    @abstractmethod
    def patchwork(self) -> Patchwork: ...

    @property
    def risk_map(self) -> RiskMap | None:
        """None where risk depends on the road's own patches."""
        return None

    @abstractmethod
    def meet(self, built: Construction, backend: RoadBackend) -> Encounter: ...

    @abstractmethod
    def estimate(self, built: Construction) -> Estimate:
        """Quick enough for each candidate of a search."""


def movement_named(name: str) -> type[MovementModel]:
    """Each of `settings.MOVEMENTS` is the `MODEL` of the file of that name, in this folder."""
    return resolve_name(f"{__package__}.{name}:MODEL")
