"""What is not known of a model: its parameters, today's state, and how well a state is seen.

A future takes one draw of the first two and keeps it. Whoever acts knows only the point values.
"""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ecoleeway.models.errors import refusal, refuse_unknown
from ecoleeway.models.io.files import read_text
from ecoleeway.models.io.tables import parse_any_of
from ecoleeway.models.quantity import Quantity, finite_number
from ecoleeway.models.viability.description import Floats, Model
from ecoleeway.models.viability.entries import Entry, entries

UNCERTAINTY_KEYS = "draws", "distributions", "observation"
_FAMILIES = "normal", "lognormal", "uniform"
_MOST_DRAWS = 100_000


@dataclass(frozen=True)
class Distribution:
    """A mean and deviation, a median and the deviation of its logarithm, or two ends."""

    family: str
    first: float
    second: float

    def sample(self, random: np.random.Generator, count: int) -> Floats:
        if self.family == "uniform":
            return random.uniform(self.first, self.second, count)
        spread = self.second * random.standard_normal(count)
        return self.first + spread if self.family == "normal" else self.first * np.exp(spread)


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """`draws` are joint, row by row. `centres` are the point values that they were stated beside.

    `observation` gives a state's error as the deviation of its logarithm, and one that is added.
    """

    draws: Mapping[str, Floats] = field(default_factory=dict)
    distributions: Mapping[str, Distribution] = field(default_factory=dict)
    centres: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    observation: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.centres or self.observation)

    def sample(self, points: Mapping[str, float], count: int, seed: list[int]) -> dict[str, Floats]:
        """More draws begin with the same ones. Where a point value has moved, its draws follow."""
        drawn = {
            name: one.sample(np.random.default_rng([*seed, zlib.crc32(name.encode())]), count)
            for name, one in self.distributions.items()
        }
        if self.draws:
            length = len(next(iter(self.draws.values())))
            rows = np.random.default_rng(seed).integers(length, size=count)
            drawn |= {name: column[rows] for name, column in self.draws.items()}
        return {name: self._moved(name, drawn[name], points[name]) for name in self.centres}

    def _moved(self, name: str, values: Floats, point: float) -> Floats:
        centre, stated = self.centres[name], self.distributions.get(name)
        positive = stated.family == "lognormal" if stated else self.draws[name].min() > 0
        moved = values * (point / centre) if positive and centre > 0 else values + (point - centre)
        return moved.clip(*self.bounds.get(name, (-np.inf, np.inf)))


def draws_in_file(path: Path, names: Iterable[str]) -> dict[str, list[float]]:
    """The columns that name any of these. A sampler's others, such as "chain", are passed over."""
    table = parse_any_of(read_text(path), list(names), str(path))
    return {name: table.numbers(name) for name in table.columns}


def read_uncertainty(
    document: Mapping[str, Any], model: Model, levers: Iterable[Quantity]
) -> Uncertainty:
    by_name = {lever.name: lever for lever in levers}
    points = {name: lever.default for name, lever in by_name.items()}
    points |= {state.name: state.start for state in model.states}
    draws = _draws(document.get("draws", {}))
    stated = {x.name: _distribution(x) for x in entries(document, "distributions", *_FAMILIES)}
    refuse_unknown("parameter or state", [*draws, *stated], points)
    for name in (*draws, *stated):
        if name in draws and name in stated:
            raise refusal("uncertain_twice", name=name)
        if name in model.noise_settings:
            raise refusal("uncertain_noise_setting", name=name)
        if name in by_name and name not in model.parameters:
            raise refusal("uncertain_but_not_constant", name=name)
    seen = entries(document, "observation", "log_sd", "sd")
    refuse_unknown("state", (entry.name for entry in seen), model.state_names)
    return Uncertainty(
        draws,
        stated,
        {name: points[name] for name in (*draws, *stated)},
        {name: (lever.low, lever.high) for name, lever in by_name.items()},
        {entry.name: _errors(entry, model) for entry in seen},
    )


def _draws(table: object) -> dict[str, Floats]:
    if not isinstance(table, Mapping):
        raise refusal("bad_draws", most=_MOST_DRAWS)
    lengths = {len(x) if isinstance(x, list | tuple | np.ndarray) else 0 for x in table.values()}
    if len(lengths) > 1 or not all(1 <= length <= _MOST_DRAWS for length in lengths):
        raise refusal("bad_draws", most=_MOST_DRAWS)
    return {
        name: np.array([finite_number(f"draws.{name}", value) for value in column])
        for name, column in table.items()
    }


def _distribution(entry: Entry) -> Distribution:
    match [(family, entry.fields[family]) for family in _FAMILIES if family in entry.fields]:
        case [(family, [first, second])]:
            first, second = (finite_number(entry.where, one) for one in (first, second))
            least = first if family == "uniform" else 0
            if second >= least and (first > 0 or family != "lognormal"):
                return Distribution(family, first, second)
    raise refusal("bad_distribution", where=entry.where)


def _errors(entry: Entry, model: Model) -> tuple[float, float]:
    relative, added = (entry.constant(key, model.parameters, 0.0) for key in ("log_sd", "sd"))
    if min(relative, added) < 0:
        raise refusal("negative_noise", where=entry.where)
    return relative, added
