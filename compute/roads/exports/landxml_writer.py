"""Roads as LandXML 1.2 alignments, each with its designed profile and the ground's.

Points are northing first. Directions are optional and left out, since programs count them from
different axes.
"""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pyproj.exceptions import CRSError

from ecoleeway import __version__
from ecoleeway.compute.roads.exports.names import one_line
from ecoleeway.compute.roads.setting_out import PlanElement, plan_elements, profile_points
from ecoleeway.compute.roads.site import Assessment
from ecoleeway.models.io.coordinates import whole_crs
from ecoleeway.models.io.formats.landxml import LANDXML_FORMAT, OWN_FEATURE, fingerprint

_NAMESPACE = "http://www.landxml.org/schema/LandXML-1.2"
_SCHEMA = {
    "xmlns": _NAMESPACE,
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:schemaLocation": f"{_NAMESPACE} {_NAMESPACE}/LandXML-1.2.xsd",
    "version": "1.2",
}
_UNITS = {
    "areaUnit": "squareMeter",
    "linearUnit": "meter",
    "volumeUnit": "cubicMeter",
    "temperatureUnit": "celsius",
    "pressureUnit": "milliBars",
    "angularUnit": "decimal degrees",
    "directionUnit": "decimal degrees",
}
# Metres taken off each parabola, so that two which touch never overlap once they are rounded.
_CLEARANCE = 1e-5


def landxml(roads: Mapping[str, Assessment]) -> bytes:
    scenario, now = next(iter(roads.values())).site.scenario, datetime.now()
    root = Element("LandXML", _SCHEMA, date=f"{now:%Y-%m-%d}", time=f"{now:%H:%M:%S}")
    SubElement(SubElement(root, "Units"), "Metric", _UNITS)
    if scenario.landscape.crs:
        SubElement(root, "CoordinateSystem", _coordinate_system(scenario.landscape.crs))
    SubElement(root, "Project", name=one_line(scenario.title))
    SubElement(root, "Application", name="Ecoleeway", version=__version__)
    alignments = SubElement(root, "Alignments")
    alignments.extend(_alignment(one_line(name), road) for name, road in roads.items())
    indent(root)
    return tostring(root, "UTF-8", xml_declaration=True)


def _coordinate_system(text: str) -> dict[str, str]:
    crs = whole_crs(text)
    code = {"epsgCode": text.removeprefix("EPSG:")} if text.startswith("EPSG:") else {}
    stated = {"desc": one_line(crs.name), **code}
    with suppress(CRSError):  # A few projections have no form in the WKT that LandXML takes.
        stated["ogcWktCode"] = crs.to_wkt("WKT1_GDAL")
    return stated


def _text(*numbers: float) -> str:
    return " ".join(f"{number:.8f}" for number in numbers)


def _alignment(name: str, road: Assessment) -> Element:
    built = road.built
    alignment = Element("Alignment", name=name, length=_text(built.length), staStart="0")
    SubElement(alignment, "CoordGeom").extend(map(_plan_element, plan_elements(built.plan)))
    profile = SubElement(alignment, "Profile", name=name)
    ground = SubElement(profile, "ProfSurf", name=f"{name} ground", state="existing")
    heights = zip(built.chainage.tolist(), built.ground.tolist(), strict=True)
    SubElement(ground, "PntList2D").text = " ".join(f"{at:.4f} {z:.3f}" for at, z in heights)
    designed = SubElement(profile, "ProfAlign", name=f"{name} design")
    for point in profile_points(built, road.site.builder.standards):
        if (length := point.length - _CLEARANCE) > 0:
            element = SubElement(designed, "ParaCurve", length=_text(length))
        else:
            element = SubElement(designed, "PVI")
        element.text = _text(point.station, point.height)
    for kind, start, stop in built.structures:
        _add_feature(alignment, kind, staStart=_text(start), staEnd=_text(stop))
    _add_feature(
        alignment,
        OWN_FEATURE,
        format=str(LANDXML_FORMAT),
        geometry=fingerprint(alignment),
        points=json.dumps(road.road.coordinates.tolist()),
        fences=json.dumps(road.mitigation.fences),
        crossings=json.dumps(road.mitigation.crossings),
    )
    return alignment


def _plan_element(one: PlanElement) -> Element:
    numbers = {"staStart": one.station, "length": one.length}
    places = {"Start": one.start, "End": one.end}
    element = Element("Line")
    if one.turn:
        element = Element("Curve", rot="ccw" if one.turn > 0 else "cw", crvType="arc")
        numbers |= {"radius": one.radius, "delta": math.degrees(abs(one.turn))}
        numbers |= {"chord": abs(one.end - one.start), "tangent": one.tangent}
        places = {"Start": one.start, "Center": one.centre, "End": one.end, "PI": one.corner}
    element.attrib |= {key: _text(number) for key, number in numbers.items()}
    for tag, place in places.items():
        SubElement(element, tag).text = _text(place.imag, place.real)
    return element


def _add_feature(alignment: Element, code: str, **properties: str) -> None:
    feature = SubElement(alignment, "Feature", code=code)
    for label, value in properties.items():
        SubElement(feature, "Property", label=label, value=value)
