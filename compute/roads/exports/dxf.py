"""Roads as a DXF drawing, in the landscape's metres."""

import io
import math
import re
from collections.abc import Mapping
from typing import Any

import ezdxf
import numpy as np
from ezdxf.layouts import Modelspace
from ezdxf.units import M as METRES

from ecoleeway.compute.roads import setting_out
from ecoleeway.compute.roads.exports.names import one_line
from ecoleeway.compute.roads.site import Assessment
from ecoleeway.models.io.coordinates import crs_name

# With AutoCAD's numbers for their colours.
_LAYERS = {
    "CENTRELINE": 1,
    "CENTRELINE-3D": 6,
    "EDGES": 7,
    "TOES": 3,
    "BRIDGES": 150,
    "TUNNELS": 30,
    "STATIONS": 8,
    "FENCES": 4,
    "WILDLIFE-CROSSINGS": 4,
    "LABELS": 7,
}
_BETWEEN_STATIONS, _LETTERS, _LONGEST_PREFIX = 100, 4.0, 60


def drawing(roads: Mapping[str, Assessment]) -> bytes:
    """Where there are several roads, each has layers of its own."""
    document = ezdxf.new("R2010", units=METRES)
    crs = next(iter(roads.values())).site.scenario.landscape.crs
    is_code = crs is not None and crs.startswith("EPSG:")
    document.header.custom_vars.append("CRS", str(crs) if is_code else one_line(crs_name(crs)))
    for number, (name, road) in enumerate(roads.items(), start=1):
        words = re.sub(r"\W+", "_", name).strip("_")[:_LONGEST_PREFIX]
        prefix = f"{number}-{words}-" if len(roads) > 1 else ""
        _Pen(document.modelspace(), prefix, road).draw(name)
    places = np.vstack([road.built.vertices for road in roads.values()])
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    document.set_modelspace_vport(1.2 * np.ptp(places, axis=0).max(), middle.tolist())
    text = io.StringIO()
    document.write(text)
    return document.encode(text.getvalue())


def _literal(text: str) -> str:
    """CAD programs read codes after a backslash, a caret or a per cent sign."""
    return re.sub("%(?=[%<])", "%%%", one_line(text).replace("\\", "/").replace("^", "^ "))


class _Pen:
    """Draws one road."""

    def __init__(self, space: Modelspace, prefix: str, road: Assessment) -> None:
        self._space, self._prefix = space, prefix
        self._built, self._measures = road.built, road.mitigation
        self._half = road.built.section.width / 2

    def draw(self, name: str) -> None:
        built = self._built
        self._centre_line()
        self._polyline("CENTRELINE-3D", built.position(built.chainage))
        for edge in self._edges(0, built.length):
            self._polyline("EDGES", edge)
        for toes in setting_out.toe_lines(built):
            for toe in toes:
                self._polyline("TOES", toe)
        self._structures()
        self._stations()
        self._protection()
        self._label("LABELS", 0, _literal(name), side=-1)

    def _on(self, layer: str) -> dict[str, Any]:
        """A layer is made with its first entity, so that none is empty."""
        name, layers = self._prefix + layer, self._space.doc.layers
        if name not in layers:
            layers.add(name, color=_LAYERS[layer])
        return {"layer": name}

    def _polyline(self, layer: str, points: np.ndarray, close: bool = False) -> None:
        self._space.add_polyline3d(points.tolist(), close=close, dxfattribs=self._on(layer))

    def _edges(self, start: float, stop: float) -> list[np.ndarray]:
        stations = setting_out.stations_between(self._built, start, stop)
        return [setting_out.beside(self._built, stations, side * self._half) for side in (1, -1)]

    def _across(self, station: float, reach: float) -> np.ndarray:
        """The two ends of a line across the road, the left one first."""
        return setting_out.beside(self._built, np.full(2, station), [reach, -reach])

    def _label(self, layer: str, station: float, text: str, side: int = 1) -> None:
        """It runs away from the road, on the left (1) or the right (−1)."""
        place, opposite = self._across(station, side * (self._half + 2 * _LETTERS))[:, :2]
        east, north = place - opposite
        look = {"height": _LETTERS, "rotation": math.degrees(math.atan2(north, east))}
        label = self._space.add_text(text, dxfattribs=self._on(layer), **look)
        label.set_placement(place.tolist())

    def _centre_line(self) -> None:
        layer = self._on("CENTRELINE")
        for one in setting_out.plan_elements(self._built.plan):
            if not one.turn:
                start, end = ((place.real, place.imag) for place in (one.start, one.end))
                self._space.add_line(start, end, dxfattribs=layer)
                continue
            # An arc runs anticlockwise, whichever way the road does.
            outward = one.heading - math.copysign(math.pi / 2, one.turn)
            first, last = np.degrees(sorted((outward, outward + one.turn))) % 360
            centre = one.centre.real, one.centre.imag
            self._space.add_arc(centre, one.radius, first, last, dxfattribs=layer)
            self._label("LABELS", one.station + one.length / 2, f"R {one.radius:.1f}", side=-1)

    def _structures(self) -> None:
        for kind, start, stop in self._built.structures:
            layer, (left, right) = f"{kind.upper()}S", self._edges(start, stop)
            self._polyline(layer, np.vstack([left, right[::-1]]), close=True)
            self._label(layer, (start + stop) / 2, f"{kind} {stop - start:.0f} m", side=-1)
        for station in self._built.new_bridges.tolist():
            self._marker("BRIDGES", station)

    def _stations(self) -> None:
        for station in range(0, math.ceil(self._built.length), _BETWEEN_STATIONS):
            left, right = self._across(station, self._half + _LETTERS)[:, :2].tolist()
            self._space.add_line(left, right, dxfattribs=self._on("STATIONS"))
            self._label("STATIONS", station, f"{station // 1000}+{station % 1000:03d}")

    def _protection(self) -> None:
        for start, stop in self._measures.fences:
            for edge in self._edges(start, stop) if stop > start else ():
                self._polyline("FENCES", edge)
        for station in self._measures.crossings:
            self._marker("WILDLIFE-CROSSINGS", station)

    def _marker(self, layer: str, station: float) -> None:
        centre = self._across(station, 0)[0].tolist()
        self._space.add_circle(centre, 2 * self._half, dxfattribs=self._on(layer))
