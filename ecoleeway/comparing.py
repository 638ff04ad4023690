"""Alternative roads, each valued on the same land and the same futures."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ecoleeway.compute.roads.exports.saving import format_of, save_roads
from ecoleeway.compute.roads.valuation import RoadValue, row_of
from ecoleeway.compute.runtime.plotting import plot_result
from ecoleeway.models.io.files import FilePath, replacing
from ecoleeway.models.io.spreadsheets import to_csv
from ecoleeway.models.messages import Message, notes_to_dict

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

    from ecoleeway.compute.runtime.plotting import Plot


@dataclass(frozen=True, eq=False)
class RoadComparison:
    """`roads` holds each alternative by its name, in the file's order.

    `notes` are all of theirs. One that is not true of every road says which it is about.
    """

    roads: dict[str, RoadValue]

    @property
    def best(self) -> str | None:
        """The name of the feasible road with the highest net value."""
        feasible = {name: road.net_value for name, road in self.roads.items() if road.feasible}
        return max(feasible, key=feasible.__getitem__, default=None)

    @property
    def notes(self) -> tuple[Message, ...]:
        first = next(iter(self.roads.values()))
        shared = [one for one in first.notes if all(one in r.notes for r in self.roads.values())]
        own = (
            Message("of_one_road", name=name, note=note)
            for name, road in self.roads.items()
            for note in road.notes
            if note not in shared
        )
        return *shared, *own

    def to_dict(self) -> dict[str, Any]:
        """Plain numbers and text, as ``--json`` prints them."""
        roads = [{"name": name} | road.to_dict() for name, road in self.roads.items()]
        return {"roads": roads, "best": self.best, **notes_to_dict(self.notes)}

    def layers(self) -> "dict[str, GeoDataFrame]":
        """The layers of the best road, or else of the first, with all of them in "roads"."""
        from ecoleeway.compute.roads.geopackage import road_frame

        rows = {name: row_of(road) for name, road in self.roads.items()}
        return self._shown.layers() | {"roads": road_frame(rows)}

    def plot(self) -> "Plot":
        """The map of the best road, or else of the first, with the others."""
        return plot_result(self._shown, among=self.roads)

    def save(self, path: FilePath) -> None:
        """Write the roads in the format that the suffix names. A GeoPackage holds `layers`, a plain
        ".csv" a row for each road, and ".stations.csv" their stations."""
        if format_of(path) != ".csv":
            roads = {name: road.assessment for name, road in self.roads.items()}
            save_roads(roads, self.layers, self._shown.scenario, path)
            return
        rows = [{"name": name} | row_of(road).numbers for name, road in self.roads.items()]
        with replacing(path) as draft:
            draft.write_bytes(to_csv(list(rows[0]), ([*row.values()] for row in rows)))

    @property
    def _shown(self) -> RoadValue:
        return self.roads[self.best or next(iter(self.roads))]

    def __repr__(self) -> str:
        return f"RoadComparison(roads={self.roads})"
