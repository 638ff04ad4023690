"""Roads saved in the format that the ending of a file's name chooses."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ecoleeway.compute.roads.site import Assessment
from ecoleeway.models.io.files import FilePath, check_suffix, replacing
from ecoleeway.models.registry import Registry
from ecoleeway.models.roads.scenario import RoadScenario

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

SUFFIXES = ".gpkg", ".csv", ".dxf", ".xml"
# Each gives a file's content, for roads by name. The longer endings come first.
WRITERS: Registry[Callable[[Mapping[str, Assessment]], bytes]] = Registry(
    "ecoleeway.compute.roads.exports",
    {
        ".horizontal.csv": "csv_tables:horizontal_curve_table",
        ".vertical.csv": "csv_tables:vertical_curve_table",
        ".stations.csv": "csv_tables:station_table",
        ".csv": "csv_tables:station_table",
        ".dxf": "dxf:drawing",
        ".xml": "landxml_writer:landxml",
    },
)


def format_of(path: FilePath) -> str:
    """The ending that names it. Any other is refused."""
    check_suffix(path, SUFFIXES)
    name = Path(path).name.casefold()
    return next(ending for ending in (*WRITERS.names, *SUFFIXES) if name.endswith(ending))


def save_roads(
    roads: Mapping[str, Assessment],
    layers: "Callable[[], dict[str, GeoDataFrame]]",
    scenario: RoadScenario,
    path: FilePath,
) -> None:
    """`roads` are by name. Their `layers` and the `scenario` go into a GeoPackage."""
    if (ending := format_of(path)) == ".gpkg":
        from ecoleeway.compute.roads.geopackage import write_package

        write_package(layers(), next(iter(roads.values())).site, scenario, path)
        return
    with replacing(path) as draft:
        draft.write_bytes(WRITERS[ending](roads))
