"""Where the chains look for the posterior: one anchor for each story that the data may tell.

A stock whose index plunges may have fallen to the model's least share in one of several years, or
not at all. The posterior then has a part for each, and no small step leads from one to another.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ecoleeway.compute.stocks.posterior import FIRST_INDEX, JOINT, LOG_K, LOG_R, Problem
from ecoleeway.models.stocks.production import LEAST_SHARE, growth, left_after

# Falls of the indices from their peak, in logarithms, that make each story worth trying.
_STEEP_FALL, _COLLAPSE = math.log(5), math.log(20)
_NEAR_THE_LEAST, _MOST_COLLAPSES = 1.5, 4
_FIRST_VARIANCE = math.log(0.03)
_FEWEST_DRAWS, _LEAST_WEIGHT, _NEIGHBOURS_WEIGHT = 40, 0.02, 0.1


class Anchor(NamedTuple):
    """A part of the posterior, by its typical `path` and the years in which it is `emptied`.

    φ is near `middle`, and `spread` is the Cholesky factor of the covariance of `joint_of` it.
    The `weight` is how often it is tried, which has no bearing on what the chains converge to.
    """

    path: np.ndarray
    emptied: np.ndarray
    middle: np.ndarray
    spread: np.ndarray
    index_steps: np.ndarray
    weight: float


def first_anchors(problem: Problem) -> list[Anchor]:
    """The first has K on the high side, where the stock surely survives its catches."""
    indices, years = problem.logs.shape
    log_k = math.log(max(math.exp(problem.k_prior[0]), problem.catches.sum())) + 0.4
    ample = Anchor(
        path=np.zeros(years),
        emptied=np.zeros(years, bool),
        middle=np.array([problem.r_prior[0], log_k, *[_FIRST_VARIANCE] * (1 + indices)]),
        spread=np.diag([problem.r_prior[1], problem.k_prior[1], 1, 1]) / 2,
        index_steps=2.4 * np.sqrt(2 / np.isfinite(problem.logs).sum(axis=1)).clip(0.1, 1),
        weight=1.0,
    )
    return [ample, *(_along(problem, ample, *story) for story in _stories(problem))]


def _trend(problem: Problem) -> np.ndarray:
    """The logarithm of the biomass as the indices alone have it, from 0, and even across gaps."""
    indices, years = problem.logs.shape
    index, year = np.nonzero(np.isfinite(problem.logs))
    unknowns = np.eye(years + indices)
    seen, steps = unknowns[year] + unknowns[years + index], np.diff(unknowns[:years], axis=0)
    normal = seen.T @ seen + 0.01 * steps.T @ steps
    normal[0, 0] += 1
    return np.linalg.solve(normal, seen.T @ problem.logs[index, year])[:years]


def _stories(problem: Problem) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Paths that follow the indices, each with the years in which the catch left nothing."""
    trend = _trend(problem)
    fall, years = np.maximum.accumulate(trend) - trend, np.arange(len(trend))
    if fall.max() < _STEEP_FALL:
        return
    path = np.minimum(trend + problem.start_prior[0], 0.2)
    yield path, np.zeros(len(trend), bool)
    after_a_catch = np.concatenate([[False], problem.catches[:-1] > 0])
    low = (fall > max(fall.max() - _NEAR_THE_LEAST, _COLLAPSE)) & after_a_catch
    for first in years[low][:_MOST_COLLAPSES]:
        emptied = low & (years >= first)
        yield np.where(emptied, math.log(LEAST_SHARE), path), emptied


def _along(problem: Problem, ample: Anchor, path: np.ndarray, emptied: np.ndarray) -> Anchor:
    """With the K at which growth and catches add up to the path's fall."""
    shares, middle = np.exp(path), ample.middle.copy()
    end = int(np.argmax(emptied) or np.argmax(np.maximum.accumulate(path) - path))
    grown = math.exp(middle[LOG_R]) * growth(shares[:end], problem.shape).clip(0).sum()
    lost, caught = shares[:end].max() - shares[end] + grown, problem.catches[:end].sum()
    if caught and lost > 0:
        middle[LOG_K] = math.log(caught / lost)
    spread = np.diag([min(problem.r_prior[1], 0.3), min(problem.k_prior[1], 0.2), 0.5, 0.5]) / 2
    return ample._replace(path=path, emptied=emptied, middle=middle, spread=spread)


def retuned(
    problem: Problem, anchors: list[Anchor], phis: np.ndarray, paths: np.ndarray
) -> list[Anchor]:
    """An anchor for each year of collapse that the draws often show, and for those next to it.

    The other `anchors` are kept, and tried now and then.
    """
    r, capacity = np.exp(phis[:, [LOG_R]]), np.exp(phis[:, [LOG_K]])
    left = left_after(np.exp(paths[:, :-1]), r, problem.catches[:-1] / capacity, problem.shape)
    emptied = np.insert(left <= LEAST_SHARE, 0, False, axis=1)
    collapses, years = _collapse(emptied), np.arange(paths.shape[1])
    by_year = {int(_collapse(x.emptied)): x._replace(weight=_LEAST_WEIGHT) for x in anchors}
    counts = np.bincount(collapses)
    usual = int(counts.argmax())
    for year in np.flatnonzero(counts >= min(_FEWEST_DRAWS, counts[usual])).tolist():
        own = collapses == year
        by_year[year] = _fitted_to(phis[own], paths[own], emptied[own], own.mean())
    for year in (usual - 1, usual + 1):
        if year in by_year and (collapses == year).sum() < _FEWEST_DRAWS:
            moved = (by_year[usual].emptied | (years == year)) & (years >= year)
            by_year[year] = by_year[usual]._replace(emptied=moved, weight=_NEIGHBOURS_WEIGHT)
    return list(by_year.values())


def _collapse(emptied: np.ndarray) -> np.ndarray:
    """The first year that is emptied or, if none is, the number of years."""
    return np.where(emptied.any(axis=-1), emptied.argmax(axis=-1), emptied.shape[-1])


def _fitted_to(phis: np.ndarray, paths: np.ndarray, emptied: np.ndarray, share: float) -> Anchor:
    variances = phis[:, FIRST_INDEX:]
    joint = np.column_stack([phis[:, :FIRST_INDEX], variances.mean(axis=1)])
    return Anchor(
        path=np.median(paths, axis=0),
        emptied=emptied.mean(axis=0) > 0.5,
        middle=phis.mean(axis=0),
        # Chains that have not moved must still be able to.
        spread=np.linalg.cholesky(np.cov(joint.T) + 1e-6 * np.eye(JOINT)),
        index_steps=2 * variances.std(axis=0) + 0.05,
        # A rare part is tried more than its share, or chains would stick in it.
        weight=math.sqrt(share),
    )
