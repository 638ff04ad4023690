import numpy as np

from ecoleeway.compute.roads.search.generation import Generation


def test_while_every_road_stays_closed_the_least_risky_survives_however_dear():
    roads = Generation.unassessed(np.zeros((40, 4, 2)), axes=2)
    roads.violation[:], roads.cost[:] = 0, np.linspace(1e6, 2e6, 40)
    roads.features[:, 1] = np.linspace(0.02, 0.01, 40)
    assert roads.survivors(10, distance=100).features[:, 1].min() == 0.01
