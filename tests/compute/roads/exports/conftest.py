from dataclasses import replace

import numpy as np
import pytest

from ecoleeway.models.roads.road import Mitigation
from tests.compute.roads.builders import assess, made_up

WINDING = [(200, 300), (900, 1500), (1500, 500), (2100, 1400), (2800, 900)]
STRAIGHT = [(100, 1000), (2900, 1000)]


def rolling(x, y):
    return 300 + 14 * np.sin(x / 170) + 9 * np.cos(y / 130) + 0.02 * y


def gorge_and_ridge(x, y):
    gorge, ridge = (np.exp(-(((x - at) / 110) ** 2)) for at in (900, 2000))
    return 300 - 70 * gorge + 110 * ridge + 0.2 * (y - 1000) + 2 * np.sin(x / 60)


ROADS = {
    "winding": (rolling, WINDING, {"design_speed": 60}),
    "straight": (100, STRAIGHT, {}),
    "back to back": (rolling, [(200 + 150 * k, 900 + 70 * (k % 2)) for k in range(12)], {}),
    "hairpins": (rolling, [(300, 300), (2500, 400), (400, 520), (2600, 700)], {"min_radius": 90}),
    "with heights": (rolling, np.column_stack([WINDING, (310, 330, 295, 340, 320)]), {}),
    "in line": (rolling, np.linspace((200, 200), (2700, 1800), 7), {}),
    "existing": (rolling, WINDING, {"already_built": 1}),
    "structures": (
        gorge_and_ridge,
        [(100, 1000), (1400, 1060), (2900, 1000)],
        {"road_class": "haul"},
    ),
}


@pytest.fixture(scope="package")
def roads():
    """Assessed, by name. The winding one has a fence and a crossing."""
    scenarios = {
        name: made_up(ground, road=points, **settings)
        for name, (ground, points, settings) in ROADS.items()
    }
    measures = Mitigation.at([(500, 1250.5)], [2000])
    scenarios["winding"] = replace(scenarios["winding"], mitigation=measures)
    return {name: assess(scenario) for name, scenario in scenarios.items()}
