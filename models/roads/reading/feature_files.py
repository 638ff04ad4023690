"""Rivers, existing roads and zones from a GIS file, with their attributes as people name them."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ecoleeway.models.errors import InputError, refusal
from ecoleeway.models.io.tables import folded, heading_key
from ecoleeway.models.io.vectors import Where, as_number, as_text, listed, single_parts
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.priced_features import COSTS, LAYERS, Features
from ecoleeway.models.roads.reading import placing
from ecoleeway.models.roads.reading.placing import LINES, POINTS, POLYGONS

_WORDS = {
    "river": "river stream creek brook canal watercourse waterway drain ditch tributary",
    "road": "road highway motorway freeway street track lane",
    "zone": "zone land area parcel",
}
_KINDS = {word + s: kind for kind in _WORDS for word in _WORDS[kind].split() for s in ("", "s")}
_KIND_FIELDS = "type", "feature", "feature_type", "category", "class", "fclass", "layer"
# OpenStreetMap gives the kind by which of these has a value.
_TAGS = {"waterway": "river", "highway": "road"}
_REACH_FIELDS = "reach", "reach_m"

# With the headings that a shapefile cuts to ten letters.
_COST_WORDS = {"cost", "costs", "price"}
_CUT_SHORT = {"bridge_cos": "bridge_cost", "upgrade_co": "upgrade_cost"}
_ITEMS = {"bridge": "river", "crossing": "river", "upgrade": "road", "land": "zone"}
_FILLERS = {*_COST_WORDS, *_ITEMS, "unit", "per", "a", "usd", "aud", "cad", "nzd", "dollars"}
# How many of the kind's own unit each of these is.
_UNITS = {
    "river": {"": 1.0},
    "road": {"": 1.0, "per m": 1.0, "per km": 1e3, "per ft": 0.3048, "per mile": 1609.344},
    "zone": {"": 1.0, "m2": 1.0, "sqm": 1.0, "ha": 1e4, "km2": 1e6, "acre": 4046.8564224},
}
_SPELLINGS = {"metre": "m", "meter": "m", "hectare": "ha", "foot": "ft", "mi": "mile"}


def read_priced_features(
    path: str,
    stated_crs: str | None,
    landscape: Landscape,
    layer: str | None = None,
    where: Where | None = None,
) -> tuple[Features, list[Message]]:
    """Those that reach the terrain, and notes on what was assumed."""
    name, found, by_name, free = Path(path).name, list[Features](), list[str](), 0
    layers, notes = placing.read_features(path, landscape, stated_crs, layer, where)
    for key, features in _priced_layers(layers, name, notes).items():
        placing.refuse_degrees_as_metres(features, landscape, name)
        if points := len(features.of(POINTS).geometries):
            notes.append(Message("shapes_left_out", name=name, kind="points", count=points))
        shapes, table = features.of(LINES, POLYGONS)
        for shape, place, row in zip(shapes, table.index, _rows_of(table), strict=True):
            origin = f"{name}, layer {key}" if len(layers) > 1 else name
            with _blaming(f"{origin}, feature {place + 1}"):
                kind = _kind_of(shape, row, key, by_name)
                described = {"kind": kind} | _outline(shape) | _figures(row, kind)
            free += kind == "road" and "cost" not in described
            with _blaming(origin):
                found.append(Features.from_tables([described], first=place + 1))
    if not found:
        raise refusal("no_priced_feature", name=name)
    if by_name:
        notes.append(Message("kinds_from_names", name=name, names=listed(by_name)))
    if free:
        notes.append(Message("roads_reused_free", name=name, count=free))
    return Features.joined(found), notes


def features_onto_grid(features: Features, crs: str | None, landscape: Landscape) -> Features:
    """The parts of them that lie near the terrain."""
    tables = []
    for table in features.to_tables():
        shape = shape_of(table)
        parts, _ = single_parts(placing.shapes_onto_grid(np.array([shape]), crs, landscape))
        tables += [table | _outline(part) for part in parts if part.geom_type == shape.geom_type]
    return Features.from_tables(tables)


def shape_of(table: Mapping[str, Any]) -> shapely.Geometry:
    """Of one of `Features.to_tables`."""
    if table["kind"] == "zone":
        return shapely.Polygon(table["points"], table["holes"])
    return shapely.LineString(table["points"])


@contextmanager
def _blaming(origin: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise refusal("bad_feature", origin=origin, why=error) from None


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)))


def _cost_words(heading: str) -> list[str]:
    """Empty unless it is the heading of a cost."""
    words = _words(_CUT_SHORT.get(folded(heading), heading.replace("/", " per ")))
    return words if _COST_WORDS.intersection(words) else []


def _priced_layers(
    layers: Mapping[str, placing.Features], name: str, notes: list[Message]
) -> Mapping[str, placing.Features]:
    """A project's file also holds the road to be valued, which is not an existing one."""

    def is_priced(key: str) -> bool:
        headings = map(str, layers[key].attributes)
        return any(heading_key(one) in ("kind", *_TAGS) or _cost_words(one) for one in headings)

    if placing.is_saved_result(layers):
        return {key: one for key, one in layers.items() if key in LAYERS.values()}
    priced = {key: one for key, one in layers.items() if is_priced(key)}
    if len(layers) > 1 and (others := [key for key in layers if key not in priced]):
        if not priced:
            raise refusal("no_priced_layer", name=name, layers=listed(others))
        notes.append(Message("layers_not_priced", name=name, layers=listed(others)))
    return priced or layers


def _rows_of(table: Any) -> list[dict[str, str]]:
    """Each without its empty attributes."""
    texts = ({str(key): as_text(x) for key, x in row.items()} for _, row in table.iterrows())
    return [{key: text for key, text in row.items() if text} for row in texts]


def _values(row: Mapping[str, str], fields: Collection[str]) -> list[str]:
    return [text for heading, text in row.items() if heading_key(heading) in fields]


def _kinds_in(texts: Iterable[str]) -> set[str]:
    return {_KINDS[word] for text in texts for word in _words(text) if word in _KINDS}


def _kind_of(
    shape: shapely.Geometry, row: Mapping[str, str], layer: str, by_name: list[str]
) -> str:
    """By its attributes, or else by its folder, its layer or its name."""
    is_area, stated = shape.geom_type == "Polygon", _values(row, ["kind"])
    kinds = _kinds_in(stated or _values(row, _KIND_FIELDS))
    if not stated:
        kinds |= {kind for tag, kind in _TAGS.items() if _values(row, [tag])}
    if is_area:
        if kinds and "zone" not in kinds:
            raise refusal("polygon_as_line", kind=min(kinds))
        return "zone"
    if kinds == {"zone"}:
        raise refusal("line_as_zone")
    if stated or kinds:
        if len(kinds := kinds - {"zone"}) != 1:
            raise refusal("kind_unknown", given=listed(stated or _values(row, _KIND_FIELDS)))
        return kinds.pop()
    for texts in (_values(row, ["folder"]), [layer]):
        if len(kinds := _kinds_in(texts) - {"zone"}) == 1:
            return kinds.pop()
    if len(kinds := _kinds_in(names := _values(row, ["name"])) - {"zone"}) != 1:
        raise refusal("kind_unstated")
    by_name.append(f"{names[0]}: {min(kinds)}")
    return kinds.pop()


def _outline(shape: shapely.Geometry) -> dict[str, Any]:
    if shape.geom_type != "Polygon":
        return {"points": shapely.get_coordinates(shape)}
    outer, *holes = placing.rings_of(shape)
    return {"points": outer, "holes": holes}


def _figures(row: Mapping[str, str], kind: str) -> dict[str, float]:
    """A column named just "cost" is the one, if it has a value."""
    headings = [heading for heading in row if folded(heading) == "cost"] or [
        heading
        for heading in row
        if (words := _cost_words(heading)) and all(_ITEMS.get(w, kind) == kind for w in words)
    ]
    if len(headings) > 1:
        raise refusal("several_costs", columns=listed(headings))
    figures = {}
    if headings:
        figures["cost"] = as_number(row[headings[0]], headings[0]) / _unit_of(headings[0], kind)
    if kind == "road" and (reaches := _values(row, _REACH_FIELDS)):
        figures["reach"] = as_number(reaches[0], "reach")
    return figures


def _unit_of(heading: str, kind: str) -> float:
    """A length needs its "per": cost_m may as well be millions."""
    words = _cost_words(heading)
    unit = " ".join(_SPELLINGS.get(word, word) for word in words if word not in _FILLERS)
    if unit and kind == "road" and "per" in words:
        unit = f"per {unit}"
    if unit not in _UNITS[kind]:
        raise refusal("unknown_cost_unit", column=heading, kind=kind, unit=COSTS[kind].unit)
    return _UNITS[kind][unit]
