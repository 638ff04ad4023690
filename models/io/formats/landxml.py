"""LandXML files: each alignment as the intersection points of a road that follows it."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np
import shapely

from ecoleeway.models.errors import InputError, refusal, refuse_newer
from ecoleeway.models.io.coordinates import whole_crs
from ecoleeway.models.io.files import read_bounded
from ecoleeway.models.io.formats import Layer, Layers, landxml_geometry, tracing
from ecoleeway.models.io.formats.landxml_geometry import numbers_in, tag_of
from ecoleeway.models.io.height_units import FOOT, SURVEY_FOOT
from ecoleeway.models.messages import Message

# The attribute that holds a feature's `Alignment`.
ALIGNMENT = "_alignment"
# The code of the `Feature` in which an export keeps the design that it was built from.
OWN_FEATURE, LANDXML_FORMAT = "ecoleeway", 1

_METRES_PER_UNIT = {
    "meter": 1.0,
    "millimeter": 0.001,
    "centimeter": 0.01,
    "kilometer": 1000.0,
    "foot": FOOT,
    "feet": FOOT,
    "ussurveyfoot": SURVEY_FOOT,
    "inch": FOOT / 12,
    "mile": 5280 * FOOT,
}
# Metres by which a profile may stop short of an end, and have its last grade carried on.
_SHORTFALL = 5.0


class Alignment(NamedTuple):
    """What is known of one besides its points, which are in metres whatever the file's `unit`.

    One with a `fault` has no line. It is refused only if it is chosen.
    """

    unit: float
    is_own: bool = False
    notes: tuple[Message, ...] = ()
    fault: Message | None = None


class _Design(NamedTuple):
    points: np.ndarray
    fences: list[list[float]]
    crossings: list[float]


def read_landxml(path: Path) -> Layers:
    """The layers of a saved road: its design and, if the file has no other road, its measures."""
    try:
        root = fromstring(read_bounded(path))
    except ParseError as error:
        raise refusal("damaged_xml", name=path.name, error=error) from None
    if tag_of(root) != "LandXML":
        raise refusal("not_landxml", name=path.name, root=tag_of(root)[:40])
    found = [one for one in root.iterfind(".//{*}Alignment") if landxml_geometry.parts_of(one)]
    if not found:
        raise refusal("no_alignment", name=path.name)
    unit = _unit_of(root, path.name)
    named = {point.get("name", ""): point for point in root.iterfind(".//{*}CgPoint")}
    lines, attributes, layers = [], [], Layers()
    for number, element in enumerate(found, start=1):
        name = element.get("name", "").strip() or f"alignment {number}"
        if (design := _own_design(element, path.name)) is None:
            points, known = _traced(element, name, unit, named)
        else:
            points, known = design.points, Alignment(unit, is_own=True)
            if len(found) == 1:
                layers = _measure_layers(design)
            elif design.fences or design.crossings:
                known = known._replace(notes=(Message("measures_not_read", alignment=name),))
        lines.append(shapely.LineString(points))
        attributes.append({"name": name, "desc": element.get("desc"), ALIGNMENT: known})
    return {"design": Layer(lines, _crs_of(root), attributes)} | layers


def _unit_of(root: Element, name: str) -> float:
    system = root.find("{*}Units/*[@linearUnit]")
    if system is None:
        raise refusal("landxml_without_units", name=name)
    stated = system.attrib["linearUnit"]
    if (unit := _METRES_PER_UNIT.get(stated.strip().casefold())) is None:
        raise refusal("landxml_unknown_unit", name=name, unit=stated[:40])
    return unit


def _crs_of(root: Element) -> str | None:
    """Some programs give the code of the datum alone, and the projection only in the WKT."""
    for system in root.iterfind("{*}CoordinateSystem"):
        code = system.get("epsgCode", "").strip().upper().removeprefix("EPSG:")
        by_code = f"EPSG:{code}" if code.isdigit() else None
        for text in filter(None, (by_code, system.get("ogcWktCode"))):
            try:
                if whole_crs(text).is_projected:
                    return text
            except InputError as error:
                if error.code != "unknown_crs":
                    raise
    return None


def _traced(
    element: Element, name: str, unit: float, named: Mapping[str, Element]
) -> tuple[np.ndarray, Alignment]:
    notes: list[Message] = []
    try:
        pieces = landxml_geometry.pieces_of(element, unit, named)
        length = sum(piece.length for piece in pieces)
        points = tracing.traced(pieces, _profile_of(element, name, unit, length, notes))
    except InputError as error:
        fault = Message("faulty_alignment", alignment=name, why=error)
        return np.zeros((2, 2)), Alignment(unit, fault=fault)
    if corners := tracing.count_corners(pieces):
        notes.append(Message("corners_rounded", alignment=name, count=corners))
    return points, Alignment(unit, notes=tuple(notes))


def _profile_of(
    element: Element, name: str, unit: float, length: float, notes: list[Message]
) -> tracing.Profile | None:
    """The first designed profile that runs the whole way. The ground's is not a design."""
    designed = element.findall("{*}Profile/{*}ProfAlign")
    for one in designed:
        profile = landxml_geometry.profile_of(one, element, unit)
        if profile and max(profile.stations[0], length - profile.stations[-1]) <= _SHORTFALL:
            if len(designed) > 1:
                facts = {"count": len(designed), "profile": one.get("name", "")}
                notes.append(Message("profile_chosen", alignment=name, **facts))
            return profile
    if designed:
        notes.append(Message("profile_too_short", alignment=name))
    return None


def fingerprint(alignment: Element) -> str:
    """Of its geometry alone, so that a design is not taken for a line that was edited since."""
    parts = [*alignment.iterfind("{*}CoordGeom//*"), *alignment.iterfind(".//{*}ProfAlign/*")]
    facts = [
        (tag_of(part), part.get("rot"), numbers_in(part.text), numbers_in(part.get("length")))
        for part in parts
    ]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]


def _own_design(element: Element, name: str) -> _Design | None:
    properties = element.iterfind(f"{{*}}Feature[@code='{OWN_FEATURE}']/{{*}}Property")
    stated: dict[Any, str] = {one.get("label"): one.get("value", "") for one in properties}
    if not stated:
        return None
    refuse_newer(name, int(stated["format"]), LANDXML_FORMAT)
    if stated["geometry"] != fingerprint(element):
        return None
    points, fences, crossings = (json.loads(stated[key]) for key in _Design._fields)
    return _Design(np.array(points, float), fences, crossings)


def _measure_layers(design: _Design) -> Layers:
    """They are distances along the road, and have no shapes of their own."""
    fences = [{"from_m": start, "to_m": stop} for start, stop in design.fences]
    crossings = [{"at_m": place} for place in design.crossings]
    tables = {"fences": fences, "wildlife_crossings": crossings}
    return {key: Layer([None] * len(rows), None, rows) for key, rows in tables.items() if rows}
