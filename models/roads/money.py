"""What a year of traffic earns.

The flow counts both directions. Half of it goes loaded from the road's start to its end, and half
comes back empty. A descent uses the fuel of level road.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.models.errors import refusal
from ecoleeway.models.roads.processes import Process
from ecoleeway.models.roads.settings import VEHICLE_NAMES

BENEFITS = ("shortcut", "ore")


class UnitProfit(NamedTuple):
    """A year's profit for each vehicle an hour: fixed + per_fuel·fuel price + per_ore·ore price."""

    fixed: float
    per_fuel: float = 0.0
    per_ore: float = 0.0


@dataclass(frozen=True)
class Economy:
    """The operator's choices and the prices that it faces."""

    years: int
    discount: float  # What a dollar next year is worth now.
    flows: tuple[float, ...]
    fuel: Process
    ore: Process

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "Economy":
        return cls(
            years=settings["years"],
            discount=1 / (1 + settings["discount_rate"] / 100),
            flows=tuple(np.linspace(0, settings["traffic"], settings["flow_levels"]).tolist()),
            fuel=Process.from_settings(settings, "fuel_price", "fuel"),
            ore=Process.from_settings(settings, "ore_price", "ore"),
        )

    @property
    def lifetime_flow(self) -> float:
        """Full traffic in every year, discounted."""
        return self.flows[-1] * sum(self.discount**year for year in range(self.years))

    def at_start(self, profit: UnitProfit) -> float:
        return profit.fixed + profit.per_fuel * self.fuel.mean + profit.per_ore * self.ore.mean


class Fleet:
    """The average vehicle, and what each of its trips gains."""

    def __init__(self, settings: Mapping[str, Any], benefit: str) -> None:
        def each(field: str) -> list[float]:
            return [settings[f"{name}_{field}"] for name in VEHICLE_NAMES]

        def mean(field: str) -> float:
            return float(np.average(each(field), weights=each("share")))

        if not any(each("share")):
            raise refusal("no_vehicles")
        self._fuel_terms = [mean(f"fuel_{term}") for term in "abcd"]
        self._time_cost = mean("time_cost")
        self._loaded_fuel = settings["loaded_fuel"]
        self._hours = settings["operating_hours"]
        if benefit == "ore":
            tonnes = mean("load") / 2
            self._benefit = (-tonnes * settings["extraction_cost"], 0.0, tonnes)
        else:
            length, speed = 1000 * settings["existing_road"], settings["existing_speed"]
            self._benefit = (*self.trip(length, np.zeros(1), np.array([speed])), 0.0)

    def trip(self, step: float, grade: np.ndarray, speed: np.ndarray) -> tuple[float, float]:
        """The mean time cost and litres of a trip over segments of `step` metres, in % and km/h."""
        a, b, c, d = self._fuel_terms
        level = np.maximum(a - c * speed + d * speed**2, 0).sum()
        climb = np.maximum(grade, 0).sum()
        loaded, empty = level + b * climb, level + b * (climb - grade.sum())
        kilometres = step / 1000
        litres = kilometres * (self._loaded_fuel * loaded + empty) / 2 / 1000
        return float(self._time_cost * kilometres * (1 / speed).sum()), float(litres)

    def unit_profit(self, step: float, grade: np.ndarray, speed: np.ndarray) -> UnitProfit:
        time_cost, litres = self.trip(step, grade, speed)
        fixed, per_fuel, per_ore = self._benefit
        hours = self._hours
        return UnitProfit(hours * (fixed - time_cost), hours * (per_fuel - litres), hours * per_ore)
