"""A valued road as GIS layers, and writing them to one GeoPackage."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely
from geopandas import GeoDataFrame
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.features import shapes

from ecoleeway import __version__
from ecoleeway.compute.roads.assessment import Assessment
from ecoleeway.compute.roads.construction import Construction
from ecoleeway.models.files import FilePath, replacing
from ecoleeway.models.roads.coordinates import LOCAL
from ecoleeway.models.roads.habitat import LIVED_IN
from ecoleeway.models.roads.rasters import grid_transform
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.vector_files import (
    CROSSING_LAYER,
    DESIGN_LAYER,
    FENCE_LAYER,
    FORMAT_TAG,
    GEOPACKAGE_FORMAT,
)
from ecoleeway.models.scenario import write_document

if TYPE_CHECKING:
    from ecoleeway.compute.roads.findings import RoadSearch
    from ecoleeway.compute.roads.valuation import RoadValue

# Version 1.3 opens without a warning in the GIS releases that people still run. A spatial index is
# written as the file closes, when GDAL no longer reports a full disk.
_OPTIONS = {"driver": "GPKG", "VERSION": "1.3", "SPATIAL_INDEX": "NO"}


def _frame(assessment: Assessment, geometry: Any, /, **columns: Any) -> GeoDataFrame:
    crs = assessment.site.scenario.landscape.crs or LOCAL
    return GeoDataFrame(columns, geometry=list(geometry), crs=crs)


def _centre_line(built: Construction) -> Any:
    return shapely.LineString(np.column_stack([built.vertices, built.heights]))


def _road_frame(roads: "Mapping[str, RoadValue]") -> GeoDataFrame:
    """A row for each named road: its centre line in 3D and its numbers."""
    values = list(roads.values())
    numbers = [key for key, item in vars(values[0]).items() if isinstance(item, int | float | str)]
    columns = {key: [getattr(value, key) for value in values] for key in numbers}
    lines = [_centre_line(value.assessment.built) for value in values]
    return _frame(values[0].assessment, lines, name=list(roads), **columns)


def road_layers(value: "RoadValue") -> dict[str, GeoDataFrame]:
    assessment = value.assessment
    layers = {
        "road": _road_frame({value.scenario.title: value}),
        "patches": _patch_frame(assessment),
        "crossing_moves": _move_frame(assessment),
        "segments": _segment_frame(assessment),
        DESIGN_LAYER: _frame(assessment, [shapely.LineString(assessment.road.coordinates)]),
    }
    built, mitigation = assessment.built, assessment.mitigation
    if fences := [fence for fence in mitigation.fences if fence[1] > fence[0]]:
        lines = [shapely.LineString(built.stretch(*fence)) for fence in fences]
        starts, stops = zip(*fences, strict=True)
        layers[FENCE_LAYER] = _frame(assessment, lines, from_m=starts, to_m=stops)
    if places := mitigation.crossings:
        points = shapely.points(built.position(np.array(places)))
        layers[CROSSING_LAYER] = _frame(assessment, points, at_m=places)
    return layers


def search_layers(search: "RoadSearch") -> dict[str, GeoDataFrame]:
    best, front = search.roads[0], search.front
    builds = [best.assessment.site.builder.build(candidate.road) for candidate in front]
    return road_layers(best) | {
        "roads": _road_frame({f"road {rank}": road for rank, road in enumerate(search.roads, 1)}),
        "baselines": _road_frame(search.baselines),
        "front": _frame(
            best.assessment,
            map(_centre_line, builds),
            net_value=[candidate.net_value for candidate in front],
            expected_deaths=[candidate.deaths for candidate in front],
        ),
    }


def _patch_frame(assessment: Assessment) -> GeoDataFrame:
    grid, patches = assessment.site.scenario.landscape.grid, assessment.patches
    labels, transform = assessment.patch_raster(), grid_transform(grid)
    pieces: list[list[Any]] = [[] for _ in range(len(patches))]
    for shape, patch in shapes(labels, mask=labels >= 0, transform=transform):
        pieces[int(patch)].append(shapely.geometry.shape(shape))
    return _frame(
        assessment,
        map(shapely.MultiPolygon, pieces),
        patch=np.arange(len(patches)),
        habitat=np.array(LIVED_IN)[patches.areas.argmax(axis=1)],
        area_km2=patches.areas.sum(axis=1) / 1e6,
        capacity=sum(herd.capacity for herd in assessment.herds),
        animals=sum(herd.start for herd in assessment.herds),
        centre_x=patches.centres[:, 0],
        centre_y=patches.centres[:, 1],
    )


def _move_frame(assessment: Assessment) -> GeoDataFrame:
    crossing = np.flatnonzero(assessment.crossings.counts)
    first, second = assessment.pairs.first[crossing], assessment.pairs.second[crossing]
    return _frame(
        assessment,
        shapely.linestrings(assessment.patches.centres[np.column_stack([first, second])]),
        patch_a=first,
        patch_b=second,
        crossings=assessment.crossings.counts[crossing],
        deaths_per_year=assessment.deaths_by_pair[crossing],
    )


def _segment_frame(assessment: Assessment) -> GeoDataFrame:
    built = assessment.built
    return _frame(
        assessment,
        shapely.linestrings(np.stack([built.vertices[:-1], built.vertices[1:]], axis=1)),
        from_m=built.chainage[:-1],
        grade_percent=built.grade,
        speed_kmh=built.speed,
        cut_m3=(built.cut_area[:-1] + built.cut_area[1:]) / 2 * built.step,
        fill_m3=(built.fill_area[:-1] + built.fill_area[1:]) / 2 * built.step,
        deaths_per_year=assessment.hot_spots,
    )


def write_layers(
    layers: Mapping[str, GeoDataFrame], scenario: RoadScenario, path: FilePath
) -> None:
    """The file's metadata holds its format, the version that wrote it and the scenario."""
    tags = {
        FORMAT_TAG: str(GEOPACKAGE_FORMAT),
        "ecoleeway_version": __version__,
        "ecoleeway_scenario": write_document(scenario.to_document()),
    }
    with replacing(path) as draft:
        package = draft.with_suffix(".gpkg")
        try:
            for name, frame in layers.items():
                frame.to_file(package, layer=name, dataset_metadata=tags, **_OPTIONS)
        except (DataSourceError, DataLayerError) as error:
            raise OSError(str(error)) from None
        package.replace(draft)
