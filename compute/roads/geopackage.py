"""A valued road as GIS layers, and writing them to one GeoPackage."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np
import rasterio
import shapely
from geopandas import GeoDataFrame
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.errors import RasterioError
from rasterio.features import shapes

from ecoleeway import __version__
from ecoleeway.compute.roads.assessment import Assessment
from ecoleeway.compute.roads.construction import Construction
from ecoleeway.compute.roads.habitat.herd import merged
from ecoleeway.compute.roads.habitat.model import RiskMap
from ecoleeway.compute.roads.valuation import RoadValue, SpeciesResult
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

# Version 1.3 opens without a warning in the GIS releases that people still run. A spatial index is
# written as the file closes, when GDAL no longer reports a full disk.
_OPTIONS = {"driver": "GPKG", "VERSION": "1.3", "SPATIAL_INDEX": "NO"}


def _frame(assessment: Assessment, geometry: Any, /, **columns: Any) -> GeoDataFrame:
    crs = assessment.site.scenario.landscape.crs or LOCAL
    return GeoDataFrame(columns, geometry=list(geometry), crs=crs)


def _centre_line(built: Construction) -> Any:
    return shapely.LineString(np.column_stack([built.vertices, built.heights]))


def _road_frame(roads: Mapping[str, RoadValue]) -> GeoDataFrame:
    """A row for each named road: its centre line in 3D and its numbers."""
    values = list(roads.values())
    numbers = [key for key, item in vars(values[0]).items() if isinstance(item, int | float | str)]
    columns = {key: [getattr(value, key) for value in values] for key in numbers}
    for field in fields(SpeciesResult):
        rows = [[getattr(one, field.name) for one in value.species.values()] for value in values]
        columns |= _by_species(values[0].assessment, field.name, zip(*rows, strict=True))
    lines = [_centre_line(value.assessment.built) for value in values]
    return _frame(values[0].assessment, lines, name=list(roads), **columns)


def road_layers(value: RoadValue) -> dict[str, GeoDataFrame]:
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
    if areas := value.scenario.study_area:
        layers["study_area"] = _frame(assessment, (shapely.Polygon(a[0], a[1:]) for a in areas))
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
    """A row for each class of each patch. Only published movement joins classes in one patch."""
    site, encounter, classes = assessment.site, assessment.encounter, len(LIVED_IN)
    patches, labels = encounter.patches, assessment.patch_raster()
    outlines = shapes(
        labels * classes + site.habitat.classes, mask=labels >= 0,
        transform=grid_transform(site.scenario.landscape.grid),
    )  # fmt: skip
    pieces = defaultdict(list)
    for shape, part in outlines:
        pieces[int(part)].append(shapely.geometry.shape(shape))
    patch, kind = np.nonzero(patches.areas)
    densities = np.array([species.density for species in site.scenario.species])
    capacity, whole = densities[:, kind] * patches.areas[patch, kind], densities @ patches.areas.T
    animals = capacity * (encounter.animals_by_patch / np.where(whole > 0, whole, 1))[:, patch]
    return _frame(
        assessment,
        (shapely.MultiPolygon(pieces[part]) for part in patch * classes + kind),
        patch=patch,
        habitat=np.array(LIVED_IN)[kind],
        area_km2=patches.areas[patch, kind] / 1e6,
        capacity=capacity.sum(axis=0),
        animals=animals.sum(axis=0),
        centre_x=patches.centres[patch, 0],
        centre_y=patches.centres[patch, 1],
        **_by_species(assessment, "animals", animals),
    )


def _move_frame(assessment: Assessment) -> GeoDataFrame:
    """A row for each two patches, with both directions added up."""
    links, deaths = merged(assessment.encounter.links)
    return _frame(
        assessment,
        map(shapely.LineString, assessment.lines_between(links.first, links.second)),
        patch_a=links.first,
        patch_b=links.second,
        crossings=links.crossings,
        animals_per_year=links.animals,
        deaths_per_year=links.deaths,
        **_by_species(assessment, "deaths", deaths),
    )


def _by_species(assessment: Assessment, prefix: str, rows: Any) -> dict[str, Any]:
    """SQLite takes names that differ only in case for one, so each has its species' number."""
    names = _species_labels(assessment.site.scenario)
    return {f"{prefix}_{name}": row for name, row in zip(names, rows, strict=True)}


def _species_labels(scenario: RoadScenario) -> list[str]:
    words = (re.sub(r"\W+", "_", species.name).strip("_") for species in scenario.species)
    return [f"{number}_{name[:40]}" for number, name in enumerate(words, start=1)]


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
        **_by_species(assessment, "deaths", assessment.encounter.hot_spots_by_species),
    )


def write_package(
    layers: Mapping[str, GeoDataFrame], value: RoadValue, scenario: RoadScenario, path: FilePath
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
            # GDAL says nothing of a full disk as it closes a raster, so those are added in memory.
            with rasterio.MemoryFile(ext=".gpkg") as memory:
                memory.write(package.read_bytes())
                if (risk := value.assessment.site.movement.risk_map) is not None:
                    _add_risk(memory.name, risk, scenario)
                package.write_bytes(memory.getbuffer())
        except (DataSourceError, DataLayerError, RasterioError) as error:
            raise OSError(str(error)) from None
        package.replace(draft)


def _add_risk(package: str, risk: RiskMap, scenario: RoadScenario) -> None:
    """A raster of all species together, and one of each if there are several."""
    rasters = {"risk": risk.deaths.sum(axis=0)}
    if len(risk.deaths) > 1:
        names = _species_labels(scenario)
        rasters |= {f"risk_{name}": one for name, one in zip(names, risk.deaths, strict=True)}
    for name, raster in rasters.items():
        with rasterio.open(
            package, "w", "GPKG", risk.grid.columns, risk.grid.rows, 1,
            scenario.landscape.crs or LOCAL, grid_transform(risk.grid), "float32",
            APPEND_SUBDATASET="YES", RASTER_TABLE=name, UOM="1/km/a",
            RASTER_DESCRIPTION="Deaths in the first year for each km of road at full traffic",
        ) as layer:  # fmt: skip
            layer.write(raster, 1)
