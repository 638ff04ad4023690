import numpy as np
import pytest
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance
from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting

from ecoleeway.compute.roads.search.breeding import breed
from ecoleeway.compute.roads.search.generation import Generation, crowding_distances


def test_while_every_road_stays_closed_the_least_risky_survives_however_dear():
    roads = Generation.unassessed(np.zeros((40, 4, 2)), axes=2)
    roads.violation[:], roads.cost[:] = 0, np.linspace(1e6, 2e6, 40)
    roads.features[:, 1] = np.linspace(0.02, 0.01, 40)
    assert roads.survivors(10, distance=100).features[:, 1].min() == 0.01


@pytest.mark.parametrize("digits", [1, 9], ids=["with ties", "without"])
def test_crowding_is_pymoos_on_every_front(digits):
    objectives = np.random.default_rng(0).random((200, 2)).round(digits)
    fronts, ranks = NonDominatedSorting().do(objectives, return_rank=True)
    distances = crowding_distances(objectives, ranks)
    for front in fronts:
        np.testing.assert_allclose(distances[front], calc_crowding_distance(objectives[front]))


@pytest.mark.parametrize("count", [1, 2, 401])
def test_children_keep_the_ends_and_leave_their_parents_as_they_were(count):
    random = np.random.default_rng(0)
    parents = np.linspace((0, 0), (900, 0), 7) + np.zeros((30, 1, 1))
    parents[:, 1:-1] += random.normal(0, 50, (30, 5, 2))
    before = parents.copy()
    children = breed(parents, np.linspace(0, 1, 30), count, 0.5, random)
    assert children.shape == (count, 7, 2)
    assert (children[:, [0, -1]] == [(0, 0), (900, 0)]).all()
    assert (parents == before).all()
    copies = (children[:, None] == parents).all(axis=(2, 3)).any(axis=1)
    assert copies.sum() <= 2 + 0.15 * count
