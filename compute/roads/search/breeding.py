"""The genetic operators of Jong and Schonfeld (2003), on a whole generation at once.

A road's genes are x and y of its intersection points. Its heights are not bred: each plan gets its
own cheapest profile, which mutation would only grope for.
"""

import math

import numpy as np

_SMALLEST_STEP = 5e-4  # As a share of the distance between the ends.
_CROSSED, _MUTATED = 0.6, 0.85


def breed(
    parents: np.ndarray, standing: np.ndarray, count: int, age: float, random: np.random.Generator
) -> np.ndarray:
    """`count` children of roads [road, point, axis].

    A lower `standing` is better. `age` runs from 0 to 1 over the search.
    """
    pairs = _tournament(standing, math.ceil(count / 2), random)
    genes = parents.reshape(len(parents), -1)[pairs.T]
    if (crossed := random.random(len(pairs)) < _CROSSED).any():
        genes[:, crossed] = _crossed(genes[0], genes[1], random)[:, crossed]
    children = genes.reshape(-1, *parents.shape[1:])
    changes = _mutations(children, age, random)
    mutated = random.random(len(children)) <= _MUTATED
    children[mutated] += changes[mutated]
    return children[:count]


def _tournament(standing: np.ndarray, matings: int, random: np.random.Generator) -> np.ndarray:
    """Pairs, with the better first. Most mates are neighbours in the order, and so alike."""
    rivals = random.integers(len(standing), size=(matings, 2, 2))
    pairs = np.take_along_axis(rivals, standing[rivals].argmin(axis=2)[..., None], 2)[..., 0]
    near = np.clip(pairs[:, 0] + random.integers(-8, 9, matings), 0, len(standing) - 1)
    pairs[:, 1] = np.where(random.random(matings) < 0.6, near, pairs[:, 1])
    return np.take_along_axis(pairs, standing[pairs].argsort(axis=1), 1)


def _crossed(better: np.ndarray, other: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Two children of each pair: by one point, two points, arithmetic or heuristic."""
    matings, count = len(better), better.shape[1] // 2
    places = np.repeat(np.arange(count), 2)
    first, last = np.sort(random.integers(1, count, (2, matings, 1)), axis=0)
    blend = random.random((2, matings, 1))
    one_point, two_point = places >= first, (places >= first) & (places <= last)
    # Each child is the better parent plus some share of the way to the other.
    shares = np.choose(
        random.integers(4, size=(matings, 1)),
        [[one_point, ~one_point], [two_point, ~two_point], blend, -blend],
    )
    return better + shares * (other - better)


def _mutations(roads: np.ndarray, age: float, random: np.random.Generator) -> np.ndarray:
    """A change to each road: uniform, straightening, non-uniform or whole non-uniform."""
    size, count = roads.shape[:2]
    places, each = np.arange(count), np.arange(size)[:, None]
    span = np.hypot(*(roads[0, -1] - roads[0, 0]))

    # A moved point drags its neighbours along, less and less out to a point on either side.
    moved = random.integers(1, count - 1, (size, 1))
    reaches = 1 + (random.random((2, size, 1)) ** 2 * count / 2).astype(int)
    before, after = np.maximum(moved - reaches[0], 0), np.minimum(moved + reaches[1], count - 1)
    rising, falling = (places - before) / (moved - before), (after - places) / (after - moved)
    drag = np.maximum(np.minimum(rising, falling), 0)[..., None]
    along = ((places - before) / (after - before))[..., None]
    chord = roads[each, before] + along * (roads[each, after] - roads[each, before])

    widest = 0.1 * (1 - 0.8 * age)
    step = span * np.exp(random.uniform(np.log(_SMALLEST_STEP), np.log(widest), (size, 1, 1)))
    uniform = drag * span * random.uniform(-0.25, 0.25, (size, 1, 2))
    straightening = (drag > 0) * (chord - roads) * np.minimum(2 * random.random((size, 1, 1)), 1)
    non_uniform = drag * step * random.normal(size=(size, 1, 2))
    whole = step / 4 * random.normal(size=roads.shape)
    kind = random.choice(4, (size, 1, 1), p=(0.1, 0.2, 0.6, 0.1))
    change = np.choose(kind, [uniform, straightening, non_uniform, whole])
    change[:, [0, -1]] = 0
    return change
