"""Harvest models whose best controls lie inside their ranges, each with its exact kernel.

Each has the parameter `most`, the upper end of its controls. The truths share no code with the
product: they step the one best action, which is known in closed form.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tests.compute.viability.models import model


@dataclass(frozen=True)
class Known:
    """`step(states, *controls)` gives the next states and whether every limit held."""

    document: dict
    step: Callable
    best: Callable
    horizons: tuple
    ranges: tuple

    @property
    def box(self):
        named, states = self.document["parameters"], self.document["states"].values()
        return np.array([[named.get(s[end], s[end]) for s in states] for end in ("min", "max")])

    def sample(self, count, seed=0):
        return np.random.default_rng(seed).uniform(*self.box, (count, self.box.shape[1]))

    def columns(self, states):
        return dict(zip(self.document["states"], states.T, strict=True))

    def viable(self, states, most, horizon):
        alive = np.ones(len(states), bool)
        with np.errstate(all="ignore"):
            for _ in range(2000 if horizon == "forever" else horizon):
                controls = [np.minimum(value, most) for value in self.best(states)]
                states, held = self.step(states, *controls)
                alive &= held
        return alive

    def replays(self, verdict, most):
        states = np.array([list(verdict.state.values())])
        for controls in zip(*verdict.plan.values(), strict=True):
            states, held = self.step(states, *controls)
            if not (held.all() and all(0 <= value <= most for value in controls)):
                return False
        return True


def _one_stock(low, high, formula, controls, limits, **tables):
    return model(
        parameters={"most": 5},
        states={"x": {"min": low, "max": high, "open": "max", "next": formula}},
        controls={name: {"min": 0, "max": "most"} for name in controls},
        limits=limits,
        **tables,
    )


HAIR = 1 + 1e-12


def _floor_step(states, take):
    x = states[:, 0]
    after = x * (2.25 - x / 30 - take)
    return after[:, None], (take * x >= 3) & (after >= 7)


CATCH_FLOOR = Known(
    _one_stock(7, 30, "x*(2.25 - x/30 - take)", ["take"], {"income": "take*x >= 3"}),
    _floor_step,
    lambda states: [3 * HAIR / states[:, 0]],
    (30, "forever"),
    (0.5, 5, 50, 5000),
)


def _cost_step(states, effort):
    x = states[:, 0]
    after = x + 0.6 * x * (1 - x) - effort * x
    return after[:, None], (effort * x - 0.2 * effort**2 >= 0.105) & (after >= 0.05)


# Profit is a parabola in effort, so both ends of its range lose money. There is a tipping point.
RISING_COST = Known(
    _one_stock(
        0.05, 1, "x + 0.6*x*(1 - x) - effort*x", ["effort"],
        {"profit": "effort*x - 0.2*effort^2 >= 0.105"},
    ),
    _cost_step,
    lambda s: [HAIR * (s[:, 0] - np.sqrt(s[:, 0] ** 2 - 0.8 * 0.105)) / 0.4],
    (10, "forever"),
    (1, 10, 1000),
)  # fmt: skip


def _restocking(rate):
    return np.maximum(0.07 / (1 + (rate - 1) ** 2), 0.1 / (1 + 9 * (rate - 3.3) ** 2))


def _peaks_step(states, rate):
    after = 1.25 * states[:, 0] - 0.25 + _restocking(rate)
    return after[:, None], after >= 0


# Restocking works best at two rates, and the narrower peak is the higher. No limit points to it.
TWO_PEAKS = Known(
    _one_stock(
        0, 1, "1.25*x - 0.25 + max(0.07/(1 + (rate - 1)^2), 0.1/(1 + 9*(rate - 3.3)^2))", ["rate"],
        {},
    ),
    _peaks_step,
    lambda states: [3.3],
    (10, "forever"),
    (4, 12, 1000),
)  # fmt: skip


def _fleet_step(states, boats, days):
    x = states[:, 0]
    after = x + 0.6 * x * (1 - x) - x * (0.8 * boats + 0.2 * days)
    return after[:, None], (x * np.sqrt(boats * days) >= 0.16) & (after >= 0.05)


# Income needs both controls. It does least harm with four times as many days as boats.
TWO_CONTROLS = Known(
    _one_stock(
        0.05, 1, "x + 0.6*x*(1 - x) - x*(0.8*boats + 0.2*days)", ["boats", "days"],
        {"income": "x*sqrt(boats*days) >= 0.16"},
    ),
    _fleet_step,
    lambda states: [0.08 * HAIR / states[:, 0], 0.32 * HAIR / states[:, 0]],
    (10, "forever"),
    (7, 70, 700),
)  # fmt: skip


@dataclass(frozen=True)
class Mixed:
    """One effort takes a target and a bycatch. The defaults are swordfish and marlin."""

    growth: float = 0.372
    catchability: float = 0.076
    capacity: float = 111_000
    floor: float = 30_000
    other_growth: float = 0.082
    other_catchability: float = 0.054
    other_capacity: float = 54_000
    other_floor: float = 23_000
    need: float = 6000

    @classmethod
    def drawn(cls, seed):
        """Another such fishery, with a part of its box viable."""
        rng = np.random.default_rng(seed)
        while True:
            fishery = cls(
                *(np.array(list(vars(cls()).values())) * rng.uniform(0.7, 1.3, 9)).tolist()
            )
            known = fishery.known()
            if 0.2 < known.viable(known.sample(500), 30, 20).mean() < 0.9:
                return fishery

    def known(self):
        parameters = vars(self) | {"most": 10, "swing": 0.3}
        target = "target + growth*(1 + shock)*target*(1 - target/capacity) - landed"
        other = "other*(exp(-other_catchability*effort) + other_growth*(1 - other/other_capacity))"
        document = model(
            horizon=20,
            parameters=parameters,
            states={
                name: {"min": f"{own}floor", "max": f"{own}capacity", "open": "max", "next": f}
                for name, own, f in (("target", "", target), ("other", "other_", other))
            },
            controls={"effort": {"min": 0, "max": "most"}},
            quantities={"landed": "target*(1 - exp(-catchability*effort))"},
            limits={"income": "landed >= need"},
            noise={"shock": {"min": "-swing", "max": "swing"}},
        )  # fmt: skip
        return Known(document, self.step, self.least_effort, (20,), (2, 3, 5, 10, 30, 1000))

    def step(self, states, effort):
        x, y = states.T
        landed = x * -np.expm1(-self.catchability * effort)
        x = x + self.growth * x * (1 - x / self.capacity) - landed
        y = y * np.exp(-self.other_catchability * effort) + self.other_growth * y * (
            1 - y / self.other_capacity
        )
        held = (landed >= self.need) & (x >= self.floor) & (y >= self.other_floor)
        return np.column_stack([x, y]), held

    def least_effort(self, states):
        return [-HAIR * np.log1p(-self.need / states[:, 0]) / self.catchability]


KNOWN = {
    "catch floor": CATCH_FLOOR,
    "choke species": Mixed().known(),
    "rising cost": RISING_COST,
    "two peaks": TWO_PEAKS,
    "two controls": TWO_CONTROLS,
}

# Where growth equals the least harvest that pays. Below these, no stock lasts for ever.
TIPPING_POINTS = {
    "rising cost": (0.744 - math.sqrt(0.744**2 - 4 * 0.672 * 0.177)) / (2 * 0.672),
    "two peaks": (0.25 - 0.1) / 0.25,
    "two controls": (1 - math.sqrt(1 - 4 * 0.128 / 0.6)) / 2,
}
