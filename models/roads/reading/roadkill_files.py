"""Observed kills from a table of coordinates, or from the points of a GIS file."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from ecoleeway.models.errors import InputError, refusal
from ecoleeway.models.io.coordinates import is_geographic, parse_crs
from ecoleeway.models.io.files import read_text
from ecoleeway.models.io.formats import LONGITUDE_LATITUDE
from ecoleeway.models.io.raster_grid import describe_extent
from ecoleeway.models.io.tables import folded, heading_key, parse_table
from ecoleeway.models.io.vectors import Where, as_number, as_text, listed, matching
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.reading import placing
from ecoleeway.models.roads.reading.placing import LINES, POINTS, POLYGONS, Features
from ecoleeway.models.roads.road import MAX_KILLS, ROADKILL_LAYER, Roadkill

TABLE_SUFFIXES = ".csv", ".tsv", ".txt"

_DEGREES = (
    *((x, y) for x in ("lon", "long", "lng", "longitude") for y in ("lat", "latitude")),
    ("decimalLongitude", "decimalLatitude"),
    ("lon_dd", "lat_dd"),
    ("long_dd", "lat_dd"),
)
_ON_A_MAP = (
    ("x", "y"),
    ("easting", "northing"),
    ("east", "north"),
    ("point_x", "point_y"),
    ("x_coord", "y_coord"),
    ("xcoord", "ycoord"),
    ("utm_x", "utm_y"),
    ("utm_e", "utm_n"),
)
_LINES_TO_HEADER = 100
_MISSING = "na", "n/a", "nan", "null", "<null>"
_COUNT = re.compile(
    r"((no|num|number|n)_?(of)?_?)?(kills|killed|dead|animals|individuals|carcasses)"
    r"|(kill|individual|carcass|animal)?_?count|quantity|qty"
)
# These may as well number the records.
_MAYBE_COUNT = re.compile(r"n|no\.?|num|number|total")
_SPECIES = re.compile(r"species(_?name)?|animal|taxon|(common|scientific|vernacular)_?n(ame|am|a)?")
# All that a waypoint or a placemark has to give its species in.
_LABELS = re.compile(r"name|type|desc|folder")

# A layer's points as they are in the file, and its CRS.
_Recorded = tuple[Features, str | None]


def read_roadkill(
    path: str,
    stated_crs: str | None,
    landscape: Landscape,
    species: Sequence[str],
    wanted: Sequence[str] = (),
    layer: str | None = None,
    where: Where | None = None,
) -> tuple[Roadkill, list[Message]]:
    """The kills on the terrain of the scenario's `species`, or only of those `wanted`."""
    name, notes = Path(path).name, list[Message]()
    if Path(path).suffix.casefold() in TABLE_SUFFIXES:
        features, crs = _table_of_points(read_text(path), name, stated_crs, notes)
        if where:
            features = features.only(matching(features.attributes, where, name))
    else:
        features, crs = _layer_of_points(path, layer, where, notes)
    placing.refuse_degrees_as_metres(features, landscape, name)
    placed = placing.vertices_onto_grid(features, stated_crs or crs, landscape, name, notes)
    points, counts = np.vstack(placed)[:, :2], _counts(features.attributes, name, notes)
    if not (inside := landscape.grid.contains(points)).any():
        extent = describe_extent(shapely.total_bounds(features.geometries))
        terrain = describe_extent(landscape.grid.bounds)
        raise refusal("kills_outside", name=name, extent=extent, terrain=terrain)
    if outside := int(counts[~inside].sum()):
        notes.append(Message("kills_off_terrain", name=name, count=outside))
    table, counts = features.attributes[inside], counts[inside]
    kept, named = _of_species(table, counts, species, wanted, name, notes)
    if not 0 < (total := counts[kept].sum()) <= MAX_KILLS:
        raise refusal("wrong_kill_count", name=name, count=total, most=MAX_KILLS)
    return Roadkill(points[inside][kept].repeat(counts[kept].astype(int), axis=0), named), notes


def _layer_of_points(
    path: str, layer: str | None, where: Where | None, notes: list[Message]
) -> _Recorded:
    name, chosen = Path(path).name, placing.chosen_features(path, layer, where, notes)
    with_points = [key for key, (one, _) in chosen.items() if len(one.of(POINTS).geometries)]
    if ROADKILL_LAYER in with_points:
        with_points = [ROADKILL_LAYER]
    elif not with_points or placing.is_saved_result(chosen):
        raise refusal("no_point", name=name)
    if len(with_points) > 1:
        raise refusal("points_in_several_layers", name=name, layers=listed(with_points))
    features, crs = chosen[with_points[0]]
    if others := len(features.of(LINES, POLYGONS).geometries):
        notes.append(Message("only_points_are_kills", name=name, count=others))
    return features.of(POINTS), crs


def _table_of_points(
    text: str, name: str, stated_crs: str | None, notes: list[Message]
) -> _Recorded:
    is_projected = bool(stated_crs) and not is_geographic(parse_crs(str(stated_crs)))
    pairs = (*_ON_A_MAP, *_DEGREES) if is_projected else (*_DEGREES, *_ON_A_MAP)
    pair, header = _coordinate_columns(text, pairs, name)
    others = [one for one in header if one and header.count(one) == 1]
    table = parse_table(text, list(dict.fromkeys([*pair, *others])), name)
    columns = {
        heading: ["" if folded(cell) in _MISSING else cell for cell in cells]
        for heading, cells in table.columns.items()
    }
    table = replace(table, columns={heading: columns[heading] for heading in pair})
    x, y = (np.array(table.numbers(column, if_empty=np.nan)) for column in pair)
    features = Features(shapely.points(x, y), pd.DataFrame(columns))
    if not (placed := ~np.isnan(x + y)).any():
        raise refusal("no_point", name=name)
    if not placed.all():
        lines = listed(map(str, np.array(table.lines)[~placed])).replace("'", "")
        notes.append(Message("rows_without_place", name=name, lines=lines))
    return features.only(placed), LONGITUDE_LATITUDE if pair in _DEGREES else None


def _coordinate_columns(
    text: str, pairs: Sequence[tuple[str, str]], name: str
) -> tuple[tuple[str, str], list[str]]:
    """The first of the `pairs` that the table has, and all of its headings."""
    top = "\n".join(text.splitlines()[:_LINES_TO_HEADER])
    for pair in pairs:
        try:
            return pair, parse_table(top, pair, name).header
        except InputError as error:
            if error.code != "missing_column":
                raise
    raise refusal("no_coordinate_columns", name=name)


def _fields(table: pd.DataFrame, pattern: re.Pattern[str]) -> dict[str, list[str]]:
    """Those whose headings match and that hold anything, as text."""
    headings = (one for one in table if pattern.fullmatch(heading_key(str(one))))
    texts = {heading: list(map(as_text, table[heading])) for heading in headings}
    return {heading: cells for heading, cells in texts.items() if any(cells)}


def _counts(table: pd.DataFrame, name: str, notes: list[Message]) -> np.ndarray:
    """How many animals each record is of. An empty cell is one."""
    if not (fields := _fields(table, _COUNT)):
        for heading, cells in _fields(table, _MAYBE_COUNT).items():
            if len(set(cells)) < len(cells):
                fields[heading] = cells
            else:
                notes.append(Message("not_taken_as_count", name=name, column=heading))
    if len(fields) > 1:
        raise refusal("several_counts", name=name, columns=listed(fields))
    if not fields:
        return np.ones(len(table))
    ((heading, cells),) = fields.items()
    counts = np.full(len(cells), np.nan)
    for at, (cell, place) in enumerate(zip(cells, table.index, strict=True)):
        with suppress(InputError):
            counts[at] = as_number(re.sub(r"[.,]0{1,2}$", "", cell) or "1", heading)
        if not (counts[at] >= 0 and counts[at].is_integer()):
            raise refusal("bad_kill_count", name=name, number=place + 1, column=heading, cell=cell)
    if (counts != 1).any():
        notes.append(Message("taken_as_count", name=name, column=heading, total=counts.sum()))
    return counts


def _species_in(label: str, species: Collection[str]) -> str:
    """The longest name that it holds, so that "Koalas" and "koala 12" are both of the koala."""
    text = folded(label.replace("_", " "))
    patterns = {one: re.escape(folded(one.replace("_", " "))) for one in species}
    held = (one for one in species if re.search(rf"(?<!\w){patterns[one]}(e?s)?(?![^\W\d])", text))
    return max(held, key=len, default="")


def _of_species(
    table: pd.DataFrame,
    counts: np.ndarray,
    species: Sequence[str],
    wanted: Sequence[str],
    name: str,
    notes: list[Message],
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Which records are kept, and which species they are of. None is named where none is known."""
    stated, chosen = _fields(table, _SPECIES), wanted or species
    columns = [*(stated or _fields(table, _LABELS)).values()]
    known = {label: _species_in(label, species) for cells in columns for label in set(cells)}
    labels = max(columns, key=lambda cells: sum(bool(known[one]) for one in cells), default=[])
    found = np.array([known[label] for label in labels], str)
    if not (found != "").any():
        different = {folded(label) for label in labels}
        if stated and (len(different) > 1 or len(chosen) > 1):
            raise refusal("kills_of_others", name=name, own=listed(labels), species=listed(chosen))
        if stated:
            notes.append(Message("kills_taken_as", name=name, own=labels[0], species=chosen[0]))
        return np.ones(len(table), bool), tuple(chosen if stated else wanted)
    if not (kept := np.isin(found, chosen)).any():
        raise refusal("kills_of_others", name=name, own=listed(labels), species=listed(chosen))
    if not kept.all():
        others, count = listed(np.array(labels)[~kept]), counts[~kept].sum()
        notes.append(Message("other_kills_left_out", name=name, count=count, others=others))
    return kept, tuple(one for one in species if one in found[kept])
