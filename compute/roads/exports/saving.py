"""Roads saved in the format that a file's suffix names."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from ecoleeway.compute.roads.site import Assessment
from ecoleeway.models.io.files import FilePath, check_suffix
from ecoleeway.models.roads.scenario import RoadScenario

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

SUFFIXES = (".gpkg",)


def save_roads(
    roads: Mapping[str, Assessment],
    layers: "Callable[[], dict[str, GeoDataFrame]]",
    scenario: RoadScenario,
    path: FilePath,
) -> None:
    """`roads` are by name. Their `layers` and the `scenario` go into a GeoPackage."""
    from ecoleeway.compute.roads.geopackage import write_package

    check_suffix(path, SUFFIXES)
    write_package(layers(), next(iter(roads.values())).site, scenario, path)
