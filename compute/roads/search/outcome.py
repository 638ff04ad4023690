"""What a search reports, while it runs and at its end."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ecoleeway.compute.roads.exports.saving import save_roads
from ecoleeway.compute.roads.site import Assessment
from ecoleeway.compute.roads.valuation import RoadValue, row_of
from ecoleeway.compute.runtime.plotting import plot_result
from ecoleeway.models.io.files import FilePath
from ecoleeway.models.messages import Message, notes_to_dict
from ecoleeway.models.roads.road import Road

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

    from ecoleeway.compute.runtime.plotting import Plot


@dataclass(frozen=True, eq=False)
class Candidate:
    """A feasible road, with its net value and its expected deaths over the operating life."""

    road: Road
    net_value: float
    deaths: float

    @property
    def points(self) -> list[list[float]]:
        """Its intersection points, as `road_value` takes them for `road`."""
        return self.road.points.tolist()


@dataclass(frozen=True, eq=False)
class SearchSoFar:
    """A running search, by the surrogate's estimates. `best` holds distinct roads, best first."""

    generation: int
    generations: int
    candidates: int
    surrogate_error: float | None
    best: list[Candidate]
    front: list[Candidate]


@dataclass(frozen=True, eq=False)
class RoadSearch:
    """Distinct `roads`, best first, and the `baselines` "straight" and "least_cost", fully valued.

    The baseline "own" is the scenario's road with its mitigation, unless that is the straight one.

    `front` runs from the fewest deaths to the highest value. `surrogate_error` is the root mean
    square error of the operating value, relative to the best, on the last 40 roads that the
    surrogate predicted before it saw them.
    """

    roads: list[RoadValue]
    baselines: dict[str, RoadValue]
    front: list[Candidate]
    surrogate_error: float | None
    generations: int
    candidates: int
    failures: int
    valuations: int
    stopped_early: bool
    seed: int
    device: str
    seconds: float
    notes: tuple[Message, ...]

    def to_dict(self) -> dict[str, Any]:
        """Plain numbers and text, as ``--json`` prints them."""
        return vars(self) | {
            "roads": [road.to_dict() for road in self.roads],
            "baselines": {name: road.to_dict() for name, road in self.baselines.items()},
            "front": [
                {"net_value": c.net_value, "expected_deaths": c.deaths, "points": c.points}
                for c in self.front
            ],
            **notes_to_dict(self.notes),
        }

    def layers(self) -> "dict[str, GeoDataFrame]":
        """The best road's layers, with "roads", "baselines" and "front"."""
        from ecoleeway.compute.roads.geopackage import search_layers

        baselines = {name: row_of(one) for name, one in self.baselines.items()}
        front = [(one.road, one.net_value, one.deaths) for one in self.front]
        return search_layers([row_of(one) for one in self.roads], baselines, front)

    def plot(self) -> "Plot":
        """The best road's map, with the other roads and the baselines."""
        return plot_result(self)

    def save(self, path: FilePath) -> None:
        """Write the roads in the format that the suffix names. A GeoPackage holds `layers`."""
        save_roads(by_rank(self.roads), self.layers, self.roads[0].scenario, path)

    def __repr__(self) -> str:
        return f"RoadSearch(roads={self.roads}, baselines={self.baselines})"


def by_rank(roads: list[RoadValue]) -> dict[str, Assessment]:
    """With the names that they have in a file."""
    return {f"road {rank}": road.assessment for rank, road in enumerate(roads, start=1)}
