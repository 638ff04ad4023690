"""Putting uploaded files into a scenario. Each one either goes in whole or says why it cannot."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ecoleeway.dashboard.roads.data.uploads import ALIGNMENTS, RASTERS, SIDECARS, TABLES, VECTORS
from ecoleeway.dashboard.roads.data.vector_contents import contents_of
from ecoleeway.models.documents import parse_document
from ecoleeway.models.errors import InputError, refusal
from ecoleeway.models.io.files import Report, read_text, unreported
from ecoleeway.models.messages import Message
from ecoleeway.models.roads import reader
from ecoleeway.models.roads.densities import DENSITY_SETTINGS, density_settings
from ecoleeway.models.roads.habitat_classes import CLASSES
from ecoleeway.models.roads.landscape import NO_POLYGON
from ecoleeway.models.roads.samples import SAMPLE_CLASSES
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.settings import QUANTITIES
from ecoleeway.models.roads.sources import Sources

EVERY_LAYER = "*"


@dataclass(frozen=True)
class Stated:
    """What the visitor says of one upload, over what its files say of themselves.

    `field` holds a cover's classes, or else the `values` of the features that are wanted.
    """

    crs: str | None = None
    height_unit: str | None = None
    nodata: float | str | None = None
    density_unit: str | None = None
    layer: str | None = None
    field: str | None = None
    values: tuple[str, ...] = ()

    @property
    def one_layer(self) -> str | None:
        return None if self.layer == EVERY_LAYER else self.layer

    @property
    def where(self) -> dict[str, Any] | None:
        return {self.field: self.values} if self.field and self.values else None


@dataclass(frozen=True)
class Upload:
    """`files` are those to read, without their companions. Only a terrain has several."""

    files: tuple[Path, ...]
    stated: Stated = Stated()

    @property
    def path(self) -> Path:
        return self.files[0]


def uploads_in(sources: Sources) -> dict[str, Upload]:
    """Those that a landscape was read from, by slot."""
    found = {}
    if sources.terrain is not None:
        stated = Stated(sources.terrain_crs, sources.height_unit, sources.terrain_nodata)
        found["terrain"] = Upload(tuple(map(Path, sources.terrain_files)), stated)
    if sources.cover is not None:
        unit, layer, field = sources.density_unit, sources.cover_layer, sources.cover_field
        stated = Stated(sources.cover_crs, density_unit=unit, layer=layer, field=field)
        found["density" if unit else "cover"] = Upload((Path(sources.cover),), stated)
    return found


def _with_terrain(scenario: RoadScenario, upload: Upload, report: Report) -> RoadScenario:
    """The cover, road and areas stay only where they still fit the new terrain."""
    old, before, stated, notes = scenario.sources, scenario.landscape, upload.stated, []
    first, *tiles = map(str, upload.files)
    terrain: Any = {
        "terrain": first,
        "tiles": tiles,
        "terrain_crs": stated.crs,
        "height_unit": stated.height_unit,
        "terrain_nodata": stated.nodata,
    }
    sources = Sources(**terrain, max_cells=old.max_cells)
    landscape = sources.load(report)
    if old.cover is not None:
        covered = replace(old, sample=None, **terrain)
        try:
            landscape, sources = covered.load(report), covered
        except InputError as error:
            notes.append(Message("cover_left_out", why=error))
    if old.sample is not None:
        is_examples = scenario.classes == SAMPLE_CLASSES and not (scenario.densities or old.cover)
        classes = {} if is_examples else scenario.classes
        title = reader.title_on_own_terrain(scenario.title)
        scenario = replace(scenario, title=title, classes=classes)
    fits = scenario.road is not None and landscape.grid.contains(scenario.road.points).all()
    if old.sample is not None or before.crs != landscape.crs or not fits:
        scenario = scenario.without_places()
    return _on_land(replace(scenario, reading_notes=tuple(notes)), sources, report)


def _with_cover(
    is_density: bool, scenario: RoadScenario, upload: Upload, report: Report
) -> RoadScenario:
    if scenario.sources.terrain is None:
        raise InputError(f"{upload.path.name} is waiting for its terrain. Upload that too.")
    stated = upload.stated
    sources = replace(
        scenario.sources,
        cover=str(upload.path),
        cover_crs=stated.crs,
        cover_field=stated.field,
        cover_layer=stated.one_layer,
        density_unit=(stated.density_unit or "auto") if is_density else None,
    )
    return _on_land(scenario, sources, report)


def _on_land(scenario: RoadScenario, sources: Sources, report: Report) -> RoadScenario:
    """Its classes and densities are kept as far as they mean anything on the new land."""
    landscape, old = sources.load(report), scenario.landscape
    habitats = [(one.code_shares, one.code_means, one.is_suitability) for one in (landscape, old)]
    if habitats[0] == habitats[1]:  # Edits and the density levers stay as they are.
        return replace(scenario, sources=sources, landscape=landscape)
    if scenario.sources.density_unit or sources.density_unit:
        scenario = _without_classes(scenario)
    scenario = replace(scenario, sources=sources, landscape=landscape)
    if sources.density_unit:
        return reader.with_raster_classes(scenario)

    def fitting(by_code: Mapping[Any, Any]) -> dict[Any, Any]:
        return {
            code: value
            for code, value in by_code.items()
            if landscape.has_named_codes or isinstance(code, int) or code == NO_POLYGON
        }

    # Polygons may name the habitat classes themselves.
    classes = {code: str(code) for code in landscape.codes if code in CLASSES}
    classes |= fitting(scenario.classes)
    densities = {name: own for name, one in scenario.densities.items() if (own := fitting(one))}
    return scenario.with_classes(classes, densities)


def _without_classes(scenario: RoadScenario) -> RoadScenario:
    """The settings that its densities decided go with them."""
    land = scenario.landscape, scenario.classes, scenario.densities
    decided = density_settings(*land, scenario.species)
    usual = {name: QUANTITIES[name].default for name in DENSITY_SETTINGS if name in decided}
    return replace(scenario, classes={}, densities={}).with_settings(usual)


def _with_classes(scenario: RoadScenario, upload: Upload, _: Report) -> RoadScenario:
    name = upload.path.name
    if scenario.sources.density_unit:
        raise refusal("density_and_cover")
    scenario = reader.with_class_table(_without_classes(scenario), read_text(upload.path), name)
    if scenario.sources.sample and not set(scenario.classes) & set(scenario.landscape.codes):
        raise InputError(f"{name} has none of this example's cover codes. Upload its terrain.")
    return scenario


def _with_road(scenario: RoadScenario, upload: Upload, _: Report) -> RoadScenario:
    from ecoleeway.models.roads.features import read_road  # GeoPandas is slow to import.

    road, mitigation, notes = read_road(*_chosen(scenario, upload))
    return replace(scenario, road=road, mitigation=mitigation, reading_notes=tuple(notes))


def _with_areas(kind: str, scenario: RoadScenario, upload: Upload, _: Report) -> RoadScenario:
    """No-go areas add up. A study area takes the place of the last."""
    from ecoleeway.models.roads.features import read_areas

    _refuse_unchosen_layer(upload)
    areas, notes = read_areas(*_chosen(scenario, upload), lines_block=kind == "no_go")
    parts: Any = {kind: (*scenario.no_go, *areas) if kind == "no_go" else areas}
    return replace(scenario, **parts, reading_notes=tuple(notes))


def _with_features(scenario: RoadScenario, upload: Upload, _: Report) -> RoadScenario:
    return reader.with_features(scenario, upload.path, upload.stated.crs, upload.stated.one_layer)


def _with_roadkill(scenario: RoadScenario, upload: Upload, _: Report) -> RoadScenario:
    return reader.with_roadkill(scenario, upload.path, upload.stated.crs, upload.stated.one_layer)


def _chosen(scenario: RoadScenario, upload: Upload) -> tuple[Any, ...]:
    """What each reader of vector files is called with."""
    stated = upload.stated
    return str(upload.path), stated.crs, scenario.landscape, stated.one_layer, stated.where


def _refuse_unchosen_layer(upload: Upload) -> None:
    """A project's one GeoPackage holds its road and its cover too."""
    if upload.stated.layer is None and len(layers := contents_of(upload.path)) > 1:
        raise InputError(f"{upload.path.name} has {len(layers)} layers. Choose one, or all.")


def _as_scenario(_: RoadScenario, upload: Upload, report: Report) -> RoadScenario:
    document = parse_document(read_text(upload.path), upload.path.name)
    return reader.load_scenario(document, confined_to=upload.path.parent, report=report)


@dataclass(frozen=True)
class Slot:
    """One kind of upload. `companions` may be chosen together with the main file."""

    label: str
    suffixes: tuple[str, ...]
    companions: tuple[str, ...]
    apply: Callable[[RoadScenario, Upload, Report], RoadScenario]
    takes_tiles: bool = False

    def upload_of(self, batch: Path) -> Upload:
        found = sorted(path for path in batch.iterdir() if path.suffix.casefold() in self.suffixes)
        # A raster's download often holds its outline and its metadata too.
        if ".tif" in self.suffixes:
            found = [path for path in found if path.suffix.casefold() in RASTERS] or found
        if not found or (len(found) > 1 and not self.takes_tiles):
            kinds = ", ".join(self.suffixes)
            raise InputError(f"Choose one file of these kinds, not {len(found)}: {kinds}.")
        return Upload(tuple(found))


_OF_RASTERS = (*SIDECARS, ".zip")
# In the order in which they go in: each may need those before it.
SLOTS = {
    "scenario": Slot(
        "Scenario", (".toml",), (*RASTERS, *VECTORS, *ALIGNMENTS, *SIDECARS, *TABLES), _as_scenario
    ),
    "terrain": Slot("Terrain", RASTERS, _OF_RASTERS, _with_terrain, takes_tiles=True),
    "cover": Slot("Land cover", (*RASTERS, *VECTORS), SIDECARS, partial(_with_cover, False)),
    "classes": Slot("Class table", (".csv",), (), _with_classes),
    "density": Slot("Density or suitability", RASTERS, _OF_RASTERS, partial(_with_cover, True)),
    "road": Slot("Road", (*VECTORS, *ALIGNMENTS), SIDECARS, _with_road),
    "no_go": Slot("No-go areas", VECTORS, SIDECARS, partial(_with_areas, "no_go")),
    "study_area": Slot("Study area", VECTORS, SIDECARS, partial(_with_areas, "study_area")),
    "features": Slot("Rivers, roads, cost zones", VECTORS, SIDECARS, _with_features),
    "roadkill": Slot("Observed roadkill", (*VECTORS, *TABLES), SIDECARS, _with_roadkill),
}


def take_in(
    scenario: RoadScenario, uploads: Mapping[str, Upload], report: Report = unreported
) -> tuple[RoadScenario, dict[str, InputError]]:
    """The scenario with each slot's upload in it, and the problem with each that is not."""
    problems, notes = {}, list[Message]()
    for key, slot in SLOTS.items():
        if key in uploads:
            try:
                scenario = slot.apply(replace(scenario, reading_notes=()), uploads[key], report)
            except InputError as error:
                problems[key] = error
            else:
                notes += scenario.reading_notes
                scenario = replace(scenario, reading_notes=tuple(notes))
    return scenario, problems
