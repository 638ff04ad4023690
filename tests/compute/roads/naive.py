"""Slow, plain versions of the road kernels, which share no code with them."""

import numpy as np
from scipy.interpolate import RegularGridInterpolator
from scipy.spatial import cKDTree


def local_linear(points, values, queries, k):
    """Arrays have a row for each point or query."""
    tree, estimates = cKDTree(points), []
    for query, bandwidth in zip(queries, tree.query(queries, [k])[0][:, 0], strict=True):
        near = tree.query_ball_point(query, bandwidth * (1 + 1e-12))  # Ties count too.
        offsets = points[near] - query
        root_weight = np.exp(-0.25 * (offsets**2).sum(axis=1) / bandwidth**2)[:, None]
        design = np.column_stack([np.ones(len(near)), offsets])
        estimates.append(np.linalg.lstsq(design * root_weight, values[near] * root_weight)[0][0])
    return np.array(estimates)


def movement(centres, areas, preference, decay):
    """The dense matrix T. `areas` has a column for each class."""
    distance = np.linalg.norm(centres[:, None] - centres, axis=-1)
    pull = (areas * np.exp(preference)).sum(axis=1) * np.exp(-decay * distance)
    pull[distance > np.log(20) / decay] = 0
    return pull / pull.sum(axis=1, keepdims=True)


def populations(start, capacity, surviving_moves, growth):
    """Each year's total, for a list of each year's matrix T∘S."""
    animals, totals = start, [start.sum()]
    for matrix in surviving_moves:
        arrived = matrix.T @ animals
        animals = np.maximum(arrived * (1 + growth * (1 - arrived / capacity)), 0)
        totals.append(animals.sum())
    return np.array(totals)


def one_patch_value(*, survivals, flows, floor, growth, price, cost, years, discount, myopic=False):
    """Dynamic programming over (population as a share of capacity, price), with no growth noise.

    `price` is (mean, σ, κ) of a process without jumps, and a unit of flow earns price − cost.
    """
    mean, volatility, reversion = price
    shares = np.linspace(floor - 0.01, 1, 1201)
    prices = mean * np.exp(np.linspace(-3.5, 3.5, 561))
    shocks = np.linspace(-4.5, 4.5, 181)
    chances = np.exp(-(shocks**2) / 2) / np.exp(-(shocks**2) / 2).sum()
    following = (prices + reversion * (mean - prices))[:, None] + volatility * np.outer(
        prices, shocks
    )
    transition = np.array(
        [np.interp(following, prices, hat) @ chances for hat in np.eye(len(prices))]
    )
    value = np.zeros((len(shares), len(prices)))
    for _ in range(years):
        later = RegularGridInterpolator([shares], discount * value @ transition)
        options = []
        for flow, survival in zip(flows, survivals, strict=True):
            left = shares * survival
            allowed = (left >= floor) | (flow == 0)
            after = np.clip(left * (1 + growth * (1 - left)), shares[0], 1)
            options.append(
                np.where(allowed[:, None], flow * (prices - cost) + later(after[:, None]), -np.inf)
            )
        if myopic:
            value = options[0]
            for option in options[1:]:
                value = np.where(np.isfinite(option) & (prices > cost), option, value)
        else:
            value = np.max(options, axis=0)
    return np.interp(mean, prices, value[-1])
