"""The quantities of a designed road, and what each item costs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ecoleeway.compute.roads.geometry.alignment import Profile
from ecoleeway.compute.roads.geometry.earthworks import Section, cross_sections
from ecoleeway.compute.roads.geometry.feature_costs import FeatureCosts
from ecoleeway.compute.roads.geometry.footprint import land_beyond_roadbed, toe_offsets
from ecoleeway.compute.roads.geometry.mass_haul import MassHaul, plan_haul
from ecoleeway.compute.roads.geometry.stations import Rates, Stations
from ecoleeway.compute.roads.geometry.structures import (
    BRIDGE,
    EARTHWORKS,
    WORKS,
    Structure,
    structures_of,
)
from ecoleeway.compute.roads.geometry.survey import LEFT_WIDTH, Survey
from ecoleeway.compute.runtime.compiling import compiled

ROADBED = "pavement", "land", "stabilisation"


@compiled
def along(per_metre: np.ndarray, step: float) -> float:
    """The sum over a road of what is known at its vertices."""
    total = 0.0
    for at in range(len(per_metre) - 1):
        total += per_metre[at] + per_metre[at + 1]
    return total * step / 2


@compiled
def greatest_where(sign: float, depth: np.ndarray, area: np.ndarray) -> tuple[float, int]:
    """Of sign × depth, among the vertices that have any area. And the first at which it is."""
    greatest, place = 0.0, 0
    for at in range(len(depth)):
        if area[at] > 0 and sign * depth[at] > greatest:
            greatest, place = sign * depth[at], at
    return greatest, place


def at_vertices(by_segment: np.ndarray) -> np.ndarray:
    padded = np.concatenate([by_segment[:1], by_segment, by_segment[-1:]])
    return (padded[:-1] + padded[1:]) / 2


@dataclass(frozen=True, eq=False)
class Quantities:
    """Arrays have an entry for each vertex. `digging` is the cost of a metre's cut.

    Those that are surveyed are means over the road within half a step of it.
    """

    step: float
    depth: np.ndarray
    tilt: np.ndarray
    works: np.ndarray
    structures: tuple[Structure, ...]
    cut_area: np.ndarray
    fill_area: np.ndarray
    digging: np.ndarray
    rates: Rates
    surveyed_widths: np.ndarray | None

    @classmethod
    def on_planes(
        cls,
        step: float,
        depth: np.ndarray,
        tilt: np.ndarray,
        works: np.ndarray,
        rates: Rates,
        reused: np.ndarray | None,
    ) -> "Quantities":
        rows = _cut_fill_and_digging(depth, tilt, rates.section)
        if reused is not None and reused.any():
            bench = _cut_fill_and_digging(np.zeros_like(tilt), tilt, rates.section)
            rows = _beyond_the_bench(rows, bench, reused)
        structures = structures_of(works, step)
        if structures:
            rows *= works == EARTHWORKS
        return cls(step, depth, tilt, works, structures, rows[0], rows[1], rows[2], rates, None)

    def surveyed(self, survey: Survey, profile: Profile, reused: np.ndarray | None) -> "Quantities":
        """The same works, measured on the terrain itself."""
        wanted = self.works == EARTHWORKS
        measured = survey.measure(survey.heights(profile), wanted)
        rows, widths = measured[:LEFT_WIDTH], measured[LEFT_WIDTH:].T.copy()
        if reused is not None and reused.any():
            rows = _beyond_the_bench(rows, survey.bench(wanted)[:LEFT_WIDTH], reused)
        cut, fill, digging = rows
        return replace(self, cut_area=cut, fill_area=fill, digging=digging, surveyed_widths=widths)

    @cached_property
    def widths(self) -> np.ndarray:
        """Rows of the m² that a metre takes on its left and on its right. 0 on a structure."""
        if self.surveyed_widths is not None:
            return self.surveyed_widths
        return toe_offsets(self.depth, self.tilt, self.works, self.rates.section)

    @cached_property
    def mass_haul(self) -> MassHaul:
        return plan_haul(self.cut_area, self.fill_area, self.step, self.rates.haulage)

    def length_of(self, kind: int) -> float:
        return float(sum(stop - start for of, start, stop in self.structures if of == WORKS[kind]))


def _beyond_the_bench(rows: np.ndarray, bench: np.ndarray, reused: np.ndarray) -> np.ndarray:
    """An existing road has its bench in the hillside. Leaving the ground still costs."""
    return np.maximum(rows - at_vertices(reused) * bench, 0)


def _cut_fill_and_digging(depth: np.ndarray, tilt: np.ndarray, section: Section) -> np.ndarray:
    return cross_sections(depth, tilt, section._replace(fill_cost=0.0))


def itemised_costs(
    quantities: Quantities,
    stations: Stations,
    features: FeatureCosts | None,
    settings: Mapping[str, Any],
) -> dict[str, float]:
    """Items that the settings and the landscape rule out are not listed."""
    step, width = quantities.step, settings["road_width"]
    costs = _earthworks(quantities, settings)
    new = len(quantities.works) - 1 if features is None else float((1 - features.reused).sum())
    for item in ROADBED:
        costs[item] = settings[f"{item}_cost"] * width * step * new
    if features is not None:
        costs["land"] += width * float(features.land.sum())
    if settings["footprint"]:
        prices = land_beyond_roadbed(quantities.widths, quantities.works, stations.land, width)
        costs["land"] += along(prices, step)
    costs["land"] = max(costs["land"], 0)
    costs |= _structures(quantities, features, settings)
    if features is not None:
        costs["upgrade"] = float(features.upgrade_cost.sum())
    costs["contingency"] = sum(costs.values()) * settings["contingency"] / 100
    return costs


def _earthworks(quantities: Quantities, settings: Mapping[str, Any]) -> dict[str, float]:
    """A m³ is paid for once: where it is dug, or as it is borrowed."""
    step, costs = quantities.step, {"cut": along(quantities.digging, quantities.step)}
    if quantities.rates.haulage.usable:
        plan = quantities.mass_haul
        costs["fill"] = plan.borrow * settings["fill_cost"]
        costs["haul"] = plan.haul * settings["haul_cost"]
        costs["waste"] = plan.waste * settings["waste_cost"]
        return costs
    costs["fill"] = along(quantities.fill_area, step) * settings["fill_cost"]
    if settings["waste_cost"]:
        costs["waste"] = along(quantities.cut_area, step) * settings["waste_cost"]
    return costs


def _structures(
    quantities: Quantities, features: FeatureCosts | None, settings: Mapping[str, Any]
) -> dict[str, float]:
    """A bridge over priced rivers costs their price or its own, whichever is more."""
    options, step = quantities.rates.options, quantities.step
    rivers = np.empty(0) if features is None else features.bridge_cost.copy()
    costs = {"bridges": 0.0} if settings["bridges"] or features is not None else {}
    costs |= {"tunnels": 0.0} if settings["tunnels"] else {}
    for name, start, stop in quantities.structures:
        kind, spanned = WORKS.index(name), slice(int(start / step), math.ceil(stop / step))
        own = options.both_ends[kind] + options.per_metre[kind] * (stop - start)
        costs[f"{name}s"] += max(own, sum(rivers[spanned].tolist())) if kind == BRIDGE else own
        rivers[spanned] = 0
    if features is not None:
        costs["bridges"] += float(rivers.sum())
    return costs
