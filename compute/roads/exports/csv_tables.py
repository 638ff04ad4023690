"""Tables of roads' stations and curves, as CSV."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.integrate import cumulative_trapezoid

from ecoleeway.compute.roads import setting_out
from ecoleeway.compute.roads.geometry.alignment import places_at
from ecoleeway.compute.roads.geometry.structures import WORKS
from ecoleeway.compute.roads.site import Assessment
from ecoleeway.models.io.spreadsheets import to_csv

_DECIMALS = 4

_Rows = Sequence[Mapping[str, Any]]


def station_table(roads: Mapping[str, Assessment]) -> bytes:
    return _table({name: _stations(road) for name, road in roads.items()})


def horizontal_curve_table(roads: Mapping[str, Assessment]) -> bytes:
    return _table({name: setting_out.horizontal_curves(road.built) for name, road in roads.items()})


def vertical_curve_table(roads: Mapping[str, Assessment]) -> bytes:
    return _table(
        {
            name: setting_out.vertical_curves(road.built, road.site.builder.standards)
            for name, road in roads.items()
        }
    )


def _table(by_road: Mapping[str, _Rows]) -> bytes:
    """A road with no curve has no row."""
    rows = [{"road": name, **row} for name, own in by_road.items() for row in own]
    header = list(rows[0]) if rows else ["road", "curve"]
    return to_csv(header, ([_rounded(cell) for cell in row.values()] for row in rows))


def _rounded(cell: Any) -> Any:
    return round(cell, _DECIMALS) + 0.0 if isinstance(cell, float) else cell


def _stations(road: Assessment) -> _Rows:
    """The stations that were priced. A grade, a speed and deaths hold up to the next one."""
    built, stations = road.built, road.built.chainage
    plan = setting_out.plan_elements(built.plan)
    _, _, cos, sin, _ = places_at(built.plan, stations).T
    radii = [one.radius if one.turn else "" for one in setting_out.elements_at(plan, stations)]
    fenced = np.zeros(len(stations), int)
    for start, stop in road.mitigation.fences:
        fenced[(start <= stations) & (stations <= stop)] = 1
    columns = {
        "station_m": stations,
        "x": built.vertices[:, 0],
        "y": built.vertices[:, 1],
        "road_height_m": built.heights,
        "ground_height_m": built.ground,
        "bearing_deg": (90 - np.degrees(np.arctan2(sin, cos))) % 360,
        "radius_m": radii,
        "grade_percent": [*built.grade.tolist(), ""],
        "speed_kmh": [*built.speed.tolist(), ""],
        "works": [WORKS[kind] for kind in built.works],
        "side_slope_percent": 100 * built.tilt,
        "left_toe_m": built.toes[:, 0],
        "right_toe_m": built.toes[:, 1],
        "cut_m2": built.cut_area,
        "fill_m2": built.fill_area,
        "cut_so_far_m3": cumulative_trapezoid(built.cut_area, stations, initial=0),
        "fill_so_far_m3": cumulative_trapezoid(built.fill_area, stations, initial=0),
        "mass_haul_m3": built.mass_haul.ordinates,
        "borrow_m3": built.mass_haul.borrowed,
        "waste_m3": built.mass_haul.wasted,
        "fenced": fenced,
        "deaths_per_km_year": [*(road.hot_spots * 1000 / built.step).tolist(), ""],
    }
    cells = (one.tolist() if isinstance(one, np.ndarray) else one for one in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]
