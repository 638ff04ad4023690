"""What a model of the animals' movement is given, and what it must do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecoleeway.compute.roads.construction import Construction
from ecoleeway.compute.roads.habitat.herd import Encounter, Estimate
from ecoleeway.compute.roads.habitat.patches import Patchwork
from ecoleeway.compute.roads.jit.backends import Backend
from ecoleeway.models.errors import InputError
from ecoleeway.models.roads.habitat import LIVED_IN, classify
from ecoleeway.models.roads.landscape import Grid
from ecoleeway.models.roads.money import Economy
from ecoleeway.models.roads.scenario import RoadScenario


@dataclass(frozen=True, eq=False)
class Habitat:
    """A scenario's land as the animals know it."""

    scenario: RoadScenario

    @cached_property
    def classes(self) -> np.ndarray:
        """Each cell's habitat class."""
        return classify(self.scenario.landscape, self.scenario.classes)

    @cached_property
    def economy(self) -> Economy:
        return Economy.from_settings(self.scenario.settings)

    @cached_property
    def studied(self) -> np.ndarray | None:
        """Whether the floor counts each cell's animals, or None if it counts them all."""
        if not self.scenario.study_area:
            return None
        from ecoleeway.models.roads.rasters import cells_in

        inside = cells_in(self.scenario.study_area, self.scenario.landscape.grid, touched=False)
        lived_in = self.classes < len(LIVED_IN)
        if lived_in.any() and not lived_in[inside].any():
            raise InputError(
                "The study area holds no habitat, so the floor would count no animals. "
                "Move it, or make it larger."
            )
        return inside


@dataclass(frozen=True, eq=False)
class RiskMap:
    """Each species' deaths a year for a km of road at full traffic, averaged over its headings."""

    grid: Grid
    deaths: np.ndarray


class MovementModel(ABC):
    """One habitat, made ready for any number of roads."""

    notes: tuple[str, ...]

    @property
    @abstractmethod
    def patchwork(self) -> Patchwork: ...

    @property
    def risk_map(self) -> RiskMap | None:
        """None where risk depends on the road's own patches."""
        return None

    @abstractmethod
    def meet(self, built: Construction, backend: Backend) -> Encounter: ...

    @abstractmethod
    def estimate(self, built: Construction) -> Estimate:
        """Quick enough for each candidate of a search."""
