import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecoleeway.compute.roads.jit.cpu_backend import CpuBackend
from ecoleeway.compute.roads.jit.crossings import index_road, locate

MOVE = (0, 0, 10, 0)


def count(backend, moves, road):
    moves = np.array(moves, float).reshape(-1, 4)
    return backend.count_crossings(moves, index_road(np.array(road, float)))


def random_case(seed, moves=2000, segments=150):
    random = np.random.default_rng(seed)
    origin = np.array([712_000.0, 5_170_000.0])
    road = origin + np.cumsum(random.normal(0, 60, (segments + 1, 2)), axis=0)
    return random.uniform(road.min(axis=0), road.max(axis=0), (moves, 2, 2)).reshape(-1, 4), road


@pytest.mark.parametrize("seed", range(3))
def test_crossings_and_their_places_agree_with_shapely(seed):
    shapely = pytest.importorskip("shapely")
    moves, road = random_case(seed)
    segments = shapely.linestrings(np.stack([road[:-1], road[1:]], axis=1))
    hits = shapely.intersects(shapely.linestrings(moves.reshape(-1, 2, 2))[:, None], segments)
    counts = count(CpuBackend(), moves, road)
    assert counts.max() > 5
    np.testing.assert_array_equal(counts, hits.sum(axis=1))
    np.testing.assert_array_equal(locate(moves, index_road(road), counts), np.nonzero(hits))


def test_counts_agree_with_solving_for_each_intersection(backend):
    moves, road = random_case(5, moves=9000, segments=40)
    move, along = moves[:, None, 2:] - moves[:, None, :2], np.diff(road, axis=0)
    system = np.stack(np.broadcast_arrays(move, -along), axis=-1)
    shares = np.linalg.solve(system, (road[:-1] - moves[:, None, :2])[..., None])
    expected = ((shares > 0) & (shares < 1)).all(axis=(2, 3)).sum(axis=1)
    np.testing.assert_array_equal(count(backend, moves, road), expected)


@pytest.mark.parametrize(
    ("road", "allowed"),
    [
        pytest.param([(5, -1), (5, 1)], {1}, id="plain"),
        pytest.param([(4, -1), (5, 0), (5, 1)], {1}, id="through a vertex"),
        pytest.param([(4, -1), (5, 0), (5, 0), (5, 1)], {1}, id="through a repeated vertex"),
        pytest.param([(4, 1), (5, 0), (6, 1)], {0, 2}, id="touch from above"),
        pytest.param([(4, -1), (5, 0), (6, -1)], {0, 2}, id="touch from below"),
        pytest.param([(2, -1), (3, 0), (7, 0), (8, 1)], {1}, id="along it, then across"),
        pytest.param([(2, 1), (3, 0), (7, 0), (8, 1)], {0, 2}, id="along it, then back"),
        pytest.param([(-5, 0), (5, 0), (15, 0)], {0}, id="collinear"),
        pytest.param([(11, -1), (11, 1)], {0}, id="beyond its end"),
        pytest.param([(1, -1), (2, 1), (3, -1), (4, 1)], {3}, id="zigzag"),
    ],
)
def test_vertices_touches_and_collinear_stretches(small_backend, road, allowed):
    for turn in ([[1, 0], [0, 1]], [[0, -1], [1, 0]], [[1, 1], [-1, 1]]):
        ends = np.reshape(MOVE, (2, 2)) @ turn
        forth, back = count(small_backend, [ends, ends[::-1]], np.array(road) @ turn)
        assert forth == back
        assert forth in allowed


LATTICE = st.tuples(st.integers(0, 4), st.integers(0, 4))


@given(st.lists(LATTICE, min_size=3, max_size=8), st.lists(LATTICE, min_size=3, max_size=3))
def test_a_round_trip_crosses_a_ring_road_an_even_number_of_times(ring, trip):
    """On so small a lattice, nearly every case has shared vertices or collinear stretches."""
    moves = [(*trip[index - 1], *trip[index]) for index in range(3)]
    assert count(CpuBackend(), moves, [*ring, ring[0]]).sum() % 2 == 0
