"""The genetic operators of Jong and Schonfeld (2003), as pymoo operators.

A road's genes are x and y of its intersection points. Its heights are not bred: each plan gets its
own cheapest profile, which mutation would only grope for.
"""

from typing import Any

import numpy as np
from pymoo.core.crossover import Crossover
from pymoo.core.mating import Mating
from pymoo.core.mutation import Mutation
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.core.selection import Selection

_SMALLEST_STEP = 5e-4  # As a share of the distance between the ends.


class _Tournament(Selection):
    """Picks by standing. Most mates are neighbours in the population's order, and so alike."""

    def _do(self, problem: Any, pop: Any, n_select: int, *_: Any, **options: Any) -> np.ndarray:
        random, standing = options["random_state"], pop.get("standing")
        rivals = random.integers(len(pop), size=(n_select, 2, 2))
        parents = np.take_along_axis(rivals, standing[rivals].argmin(axis=2)[..., None], 2)[..., 0]
        near = np.clip(parents[:, 0] + random.integers(-8, 9, n_select), 0, len(pop) - 1)
        parents[:, 1] = np.where(random.random(n_select) < 0.6, near, parents[:, 1])
        return np.take_along_axis(parents, standing[parents].argsort(axis=1), 1)


class RoadCrossover(Crossover):
    """One-point, two-point, arithmetic or heuristic. The first parent is the better."""

    def __init__(self) -> None:
        super().__init__(n_parents=2, n_offsprings=2, prob=0.6)

    def _do(self, problem: Any, X: np.ndarray, *_: Any, **options: Any) -> np.ndarray:
        random, matings, count = options["random_state"], X.shape[1], X.shape[2] // 2
        places = np.repeat(np.arange(count), 2)
        first, last = np.sort(random.integers(1, count, (2, matings, 1)), axis=0)
        blend = random.random((2, matings, 1))
        one_point, two_point = places >= first, (places >= first) & (places <= last)
        # Each child is the better parent plus some share of the way to the other.
        shares = np.choose(
            random.integers(4, size=(matings, 1)),
            [[one_point, ~one_point], [two_point, ~two_point], blend, -blend],
        )
        return X[0] + shares * (X[1] - X[0])


class RoadMutation(Mutation):
    """Uniform, straightening, non-uniform or whole non-uniform. `age` runs from 0 to 1."""

    def __init__(self, age: float) -> None:
        super().__init__(prob=0.85)
        self._age = age

    def _do(self, problem: Any, X: np.ndarray, *_: Any, **options: Any) -> np.ndarray:
        random, roads = options["random_state"], X.reshape(len(X), -1, 2)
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

        widest = 0.1 * (1 - 0.8 * self._age)
        step = span * np.exp(random.uniform(np.log(_SMALLEST_STEP), np.log(widest), (size, 1, 1)))
        uniform = drag * span * random.uniform(-0.25, 0.25, (size, 1, 2))
        straightening = (
            (drag > 0) * (chord - roads) * np.minimum(2 * random.random((size, 1, 1)), 1)
        )
        non_uniform = drag * step * random.normal(size=(size, 1, 2))
        whole = step / 4 * random.normal(size=roads.shape)
        kind = random.choice(4, (size, 1, 1), p=(0.1, 0.2, 0.6, 0.1))
        change = np.choose(kind, [uniform, straightening, non_uniform, whole])
        change[:, [0, -1]] = 0
        return (roads + change).reshape(X.shape)


def breed(
    parents: np.ndarray, standing: np.ndarray, count: int, age: float, random: np.random.Generator
) -> np.ndarray:
    """`count` children of roads [road, point, axis]. A lower `standing` is better."""
    genes = parents.reshape(len(parents), -1)
    mating = Mating(_Tournament(), RoadCrossover(), RoadMutation(age))
    population = Population.new(X=genes, standing=standing)
    children = mating.do(Problem(n_var=genes.shape[1]), population, count, random_state=random)
    return children.get("X").reshape(count, -1, 2)
