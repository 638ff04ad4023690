"""A valued road as GIS layers, and writing them to one GeoPackage."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import rasterio
import shapely
from geopandas import GeoDataFrame
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.errors import RasterioError
from rasterio.features import shapes

from ecoleeway import __version__
from ecoleeway.compute.roads import setting_out
from ecoleeway.compute.roads.geometry.construction import Construction
from ecoleeway.compute.roads.habitat.herd import merged
from ecoleeway.compute.roads.habitat.movement import Habitat, RiskMap
from ecoleeway.compute.roads.site import Assessment, Row, Site
from ecoleeway.models.documents import write_document
from ecoleeway.models.io.coordinates import LOCAL
from ecoleeway.models.io.files import FilePath, replacing
from ecoleeway.models.io.formats.gdal import FORMAT_TAG, GEOPACKAGE_FORMAT
from ecoleeway.models.io.rasters import grid_transform
from ecoleeway.models.roads.features import CROSSING_LAYER, FENCE_LAYER
from ecoleeway.models.roads.habitat_classes import LIVED_IN
from ecoleeway.models.roads.priced_features import LAYERS
from ecoleeway.models.roads.reading.feature_files import shape_of
from ecoleeway.models.roads.reading.placing import DESIGN_LAYER
from ecoleeway.models.roads.road import ROADKILL_LAYER, Road
from ecoleeway.models.roads.scenario import RoadScenario

# Version 1.3 opens without a warning in the GIS releases that people still run. A spatial index is
# written as the file closes, when GDAL no longer reports a full disk.
_OPTIONS = {"driver": "GPKG", "VERSION": "1.3", "SPATIAL_INDEX": "NO"}
_RISK = {"APPEND_SUBDATASET": "YES", "UOM": "1/km/a"}
_RISK["RASTER_DESCRIPTION"] = "Deaths in the first year for each km of road at full traffic"


def _frame(assessment: Assessment, geometry: Any, /, **columns: Any) -> GeoDataFrame:
    crs = assessment.site.habitat.landscape.crs or LOCAL
    return GeoDataFrame(columns, geometry=list(geometry), crs=crs)


def lines_frame(assessment: Assessment, roads: list[Construction], **columns: Any) -> GeoDataFrame:
    lines = (shapely.LineString(np.column_stack([one.vertices, one.heights])) for one in roads)
    return _frame(assessment, lines, **columns)


def road_frame(rows: Mapping[str, Row]) -> GeoDataFrame:
    """A row for each named road: its centre line in 3D and its numbers."""
    first = next(iter(rows.values()))
    columns = {key: [row.numbers[key] for row in rows.values()] for key in first.numbers}
    for key in first.species[0]:
        each = [[one[key] for one in row.species] for row in rows.values()]
        columns |= _by_species(first.assessment, key, zip(*each, strict=True))
    lines = [row.assessment.built for row in rows.values()]
    return lines_frame(first.assessment, lines, name=list(rows), **columns)


def road_layers(title: str, row: Row) -> dict[str, GeoDataFrame]:
    assessment = row.assessment
    layers = {
        "road": road_frame({title: row}),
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
    if areas := assessment.site.habitat.study_area:
        layers["study_area"] = _frame(assessment, (shapely.Polygon(a[0], a[1:]) for a in areas))
    if len(bridges := built.new_bridges):
        points = shapely.points(built.position(bridges))
        layers["bridges"] = _frame(assessment, points, at_m=bridges)
    if kills := assessment.site.scenario.roadkill:
        named = {"species": kills.species * len(kills.points)} if len(kills.species) == 1 else {}
        layers[ROADKILL_LAYER] = _frame(assessment, shapely.points(kills.points), **named)
    return layers | _engineering_layers(assessment) | _feature_layers(assessment)


def _engineering_layers(assessment: Assessment) -> dict[str, GeoDataFrame]:
    built = assessment.built
    tables = {
        "structures": [
            {"kind": kind, "from_m": start, "to_m": stop, "length_m": stop - start}
            for kind, start, stop in built.structures
        ],
        "horizontal_curves": setting_out.horizontal_curves(built),
        "vertical_curves": setting_out.vertical_curves(built, assessment.site.builder.standards),
    }
    layers = {name: _stretch_frame(assessment, rows) for name, rows in tables.items() if rows}
    if areas := [_between(*toes) for toes in setting_out.toe_lines(built)]:
        layers["footprint"] = _frame(assessment, areas, area_m2=shapely.area(areas))
    return layers


def _stretch_frame(assessment: Assessment, rows: list[dict[str, Any]]) -> GeoDataFrame:
    """Each row with the centre line from its `from_m` to its `to_m`."""
    stretches = (assessment.built.stretch(row["from_m"], row["to_m"]) for row in rows)
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    return _frame(assessment, map(shapely.LineString, stretches), **columns)


def _between(left: np.ndarray, right: np.ndarray) -> shapely.MultiPolygon:
    """Piece by piece, since inside a hairpin a toe can cross itself."""
    corners = np.stack([left[:-1], left[1:], right[1:], right[:-1]], axis=1)[..., :2]
    whole = shapely.union_all(shapely.convex_hull(shapely.multipoints(corners)))
    return shapely.MultiPolygon([one for one in shapely.get_parts(whole) if one.area])


def _feature_layers(assessment: Assessment) -> dict[str, GeoDataFrame]:
    """As `--features` reads them back."""
    by_kind = defaultdict(list)
    for table in assessment.site.scenario.features.to_tables():
        by_kind[table["kind"]].append(table)
    layers = {}
    for kind, tables in by_kind.items():
        fields = (key for key in ("kind", "cost", "reach") if key in tables[0])
        columns = {key: [one[key] for one in tables] for key in fields}
        layers[LAYERS[kind]] = _frame(assessment, map(shape_of, tables), **columns)
    return layers


def search_layers(
    roads: Sequence[Row], baselines: Mapping[str, Row], front: Sequence[tuple[Road, float, float]]
) -> dict[str, GeoDataFrame]:
    """`roads` are best first. Each road of the `front` comes with its net value and deaths."""
    best = roads[0].assessment
    lines = [best.site.builder.build(road) for road, _, _ in front]
    values, deaths = [value for _, value, _ in front], [deaths for _, _, deaths in front]
    return road_layers(best.site.scenario.title, roads[0]) | {
        "roads": road_frame({f"road {rank}": row for rank, row in enumerate(roads, start=1)}),
        "baselines": road_frame(baselines),
        "front": lines_frame(best, lines, net_value=values, expected_deaths=deaths),
    }


def _patch_frame(assessment: Assessment) -> GeoDataFrame:
    """A row for each class of each patch. Only published movement joins classes in one patch."""
    site, encounter, classes = assessment.site, assessment.encounter, len(LIVED_IN)
    patches, labels = encounter.patches, assessment.patch_raster()
    placed = grid_transform(site.habitat.landscape.grid)
    outlines = shapes(labels * classes + site.habitat.classes, mask=labels >= 0, transform=placed)
    pieces = defaultdict(list)
    for shape, part in outlines:
        pieces[int(part)].append(shapely.geometry.shape(shape))
    patch, kind = np.nonzero(patches.areas)
    densities = np.array([species.density for species in site.habitat.species])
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
    names = _species_labels(assessment.site.habitat)
    return {f"{prefix}_{name}": row for name, row in zip(names, rows, strict=True)}


def _species_labels(habitat: Habitat) -> list[str]:
    words = (re.sub(r"\W+", "_", species.name).strip("_") for species in habitat.species)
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
    layers: Mapping[str, GeoDataFrame], site: Site, scenario: RoadScenario, path: FilePath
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
                if site.movement.risk_map is not None:
                    _add_risk(memory.name, site.movement.risk_map, site.habitat)
                package.write_bytes(memory.getbuffer())
        except (DataSourceError, DataLayerError, RasterioError) as error:
            raise OSError(str(error)) from None
        package.replace(draft)


def _add_risk(package: str, risk: RiskMap, habitat: Habitat) -> None:
    """A raster of all species together, and one of each if there are several."""
    rasters = {"risk": risk.deaths.sum(axis=0)}
    if len(risk.deaths) > 1:
        names = _species_labels(habitat)
        rasters |= {f"risk_{name}": one for name, one in zip(names, risk.deaths, strict=True)}
    grid, crs = risk.grid, habitat.landscape.crs or LOCAL
    layout = grid.columns, grid.rows, 1, crs, grid_transform(grid), "float32"
    for name, raster in rasters.items():
        with rasterio.open(package, "w", "GPKG", *layout, RASTER_TABLE=name, **_RISK) as layer:
            layer.write(raster, 1)
