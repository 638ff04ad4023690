"""All that follows at once from where a road goes: its cost, and its first year's toll."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy.spatial import KDTree

from ecoleeway.compute.roads.geometry.construction import Builder, Construction
from ecoleeway.compute.roads.habitat.herd import Encounter, Estimate, Herd
from ecoleeway.compute.roads.habitat.movement import Habitat, movement_named
from ecoleeway.compute.roads.jit.cpu_backend import CpuBackend
from ecoleeway.compute.roads.jit.crossings import index_road
from ecoleeway.compute.roads.jit.targets import RoadBackend
from ecoleeway.compute.roads.traffic.control import Effort
from ecoleeway.models.roads.mitigation import Measures
from ecoleeway.models.roads.money import Economy, Fleet, UnitProfit
from ecoleeway.models.roads.road import Mitigation, Road
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.settings import CONSTRUCTION

_CPU = CpuBackend()
_OF_HABITAT = "years", "habitat_detail", "block_size", "smallest_patch"

Effect = TypeVar("Effect", bound=Estimate)


class Site:
    """A scenario dealt out to the stages, which then take any number of roads.

    A road is built, meets the animals and is operated. No stage sees the scenario itself.
    """

    def __init__(self, scenario: RoadScenario) -> None:
        settings, self.scenario, landscape = scenario.settings, scenario, scenario.landscape
        self.economy = Economy.from_settings(settings)
        self.fleet = Fleet(settings, scenario.benefit)
        self.measures = Measures.from_settings(settings)
        self.effort = Effort(*(settings[key] for key in ("paths", "neighbours", "queries")))
        land = landscape, scenario.classes, scenario.species, scenario.study_area
        self.habitat = Habitat(*land, self.economy.flows, **{k: settings[k] for k in _OF_HABITAT})
        standards = {quantity.name: settings[quantity.name] for quantity in CONSTRUCTION}
        in_the_way = self.habitat.classes, scenario.no_go, scenario.features
        self.builder = Builder(landscape, *in_the_way, **standards)
        self.movement = movement_named(settings["movement"])(self.habitat)
        self.notes = scenario.notes + self.movement.notes

    def assess(
        self, road: Road, mitigation: Mitigation | None = None, backend: RoadBackend = _CPU
    ) -> "Assessment":
        """What `mitigation` leaves of the scenario's budget is spent in the best places."""
        built = self.builder.build(road)
        bare = self.movement.meet(built, backend)
        profit = self.fleet.unit_profit(built.step, built.grade, built.speed)
        assessment = Assessment(self, road, built, profit, Mitigation(), bare, bare)
        return assessment.mitigated(self._budgeted(bare, built, mitigation or Mitigation()))

    def estimate(self, built: Construction) -> tuple[float, float, Estimate]:
        """A candidate road's cost, starting unit profit and toll, with the budget spent on it."""
        bare = self.movement.estimate(built)
        mitigation = self._budgeted(bare, built, Mitigation())
        profit = self.economy.at_start(self.fleet.unit_profit(built.step, built.grade, built.speed))
        cost = sum(built.costs.values()) + self.measures.cost(mitigation)
        return cost, profit, self.protected(bare, built, mitigation)

    def protected(self, bare: Effect, built: Construction, mitigation: Mitigation) -> Effect:
        if not mitigation:
            return bare
        line = built.step, len(built.speed), built.exposed
        return bare.mitigated(self.measures.danger_left(mitigation, *line))

    def _budgeted(self, bare: Estimate, built: Construction, placed: Mitigation) -> Mitigation:
        placed = _on_the_ground(placed, built)
        if not (budget := self.measures.mitigation_budget):
            return placed
        plan = self.measures.suggest(bare.hot_spots, built.step, budget, placed, built.exposed)
        return _on_the_ground(plan, built)


def _on_the_ground(mitigation: Mitigation, built: Construction) -> Mitigation:
    """What lies on the road, with no fence on a bridge or in a tunnel."""
    return mitigation.within(built.length).clear_of(one[1:] for one in built.structures)


@dataclass(frozen=True, eq=False)
class Assessment:
    """One road on a site. Deaths are those expected in the first year at full traffic.

    `encounter` is with the road's mitigation, and `bare` without.
    """

    site: Site
    road: Road
    built: Construction
    profit: UnitProfit
    mitigation: Mitigation
    bare: Encounter
    encounter: Encounter

    def mitigated(self, mitigation: Mitigation) -> "Assessment":
        mitigation = _on_the_ground(mitigation, self.built)
        encounter = self.site.protected(self.bare, self.built, mitigation)
        return replace(self, mitigation=mitigation, encounter=encounter)

    @property
    def herds(self) -> tuple[Herd, ...]:
        return tuple(self.encounter.herds)

    @property
    def hot_spots(self) -> np.ndarray:
        """Deaths on each segment."""
        return self.encounter.hot_spots

    @property
    def deaths(self) -> float:
        return float(sum(toll.deaths for toll in self.encounter.tolls))

    @property
    def animals(self) -> float:
        """In the study area, if there is one."""
        return sum(toll.animals for toll in self.encounter.tolls)

    @property
    def animals_at_risk(self) -> float:
        return float(
            sum(toll.counted_deaths for toll in self.encounter.tolls) / (self.animals or 1)
        )

    @property
    def animals_crossing(self) -> float:
        """In a year."""
        return float(sum(links.animals.sum() for links in self.encounter.links))

    @property
    def unit_profit(self) -> float:
        return self.site.economy.at_start(self.profit)

    @property
    def costs(self) -> dict[str, float]:
        return {**self.built.costs, "mitigation": self.site.measures.cost(self.mitigation)}

    @property
    def construction_cost(self) -> float:
        return sum(self.costs.values())

    def construction_error(self) -> float:
        """By how many dollars the cost moves when the road is built with twice the stations."""
        closer = self.site.builder.with_closer_stations().build(self.road)
        return abs(sum(closer.costs.values()) - sum(self.built.costs.values()))

    def patch_raster(self) -> np.ndarray:
        """Each cell's patch, or −1."""
        return self.site.movement.patchwork.label(self.built)

    def lines_between(self, first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
        """Between patches' centres. One that would miss the road, as round its end, bends to it."""
        ends = self.encounter.patches.centres[np.column_stack([first, second])]
        road = self.built.vertices
        crosses = _CPU.count_crossings(ends.reshape(-1, 4), index_road(road)) > 0
        nearest = road[KDTree(road).query(ends.mean(axis=1))[1]]
        return [
            line if straight else np.array([line[0], bend, line[1]])
            for line, straight, bend in zip(ends, crosses, nearest, strict=True)
        ]


class Row(NamedTuple):
    """A valued road as a table holds it: its own numbers, and each species'."""

    assessment: Assessment
    numbers: dict[str, Any]
    species: list[dict[str, float]]
