"""A small herd, followed one animal at a time. It shares no code with the product."""

import numpy as np
from numba import njit


@njit(cache=True)
def _herds_left(thresholds, survival, homes, capacity, growth, turnover, years, runs, random):
    left = np.zeros(runs)
    for run in range(runs):
        herd = [np.searchsorted(homes, random.random()) for _ in range(round(capacity))]
        for _ in range(years):
            arrived = herd[:0]
            for cell in herd:
                goal = np.searchsorted(thresholds[cell], random.random())
                if random.random() < survival[cell, goal]:
                    arrived.append(goal)
            gain = growth * (1 - len(arrived) / capacity) if growth > 0 else growth
            herd = herd[:0]
            for cell in arrived:
                survives = random.random() > (turnover - gain) / 2
                for _ in range(survives + random.poisson((turnover + gain) / 2)):
                    herd.append(cell)
        left[run] = len(herd)
    return left


def herds_left(cells, road, kill_chance, growth, turnover, years, runs):
    """The animals alive at the end of each run. Young start in their mother's cell."""
    moving = cells.surviving_flow(road, 0).toarray()
    survival = cells.surviving_flow(road, kill_chance).toarray() / np.where(moving, moving, 1)
    thresholds = moving.cumsum(axis=1)
    homes = cells.capacity.cumsum()
    return _herds_left(
        thresholds / thresholds[:, -1:], survival, homes / homes[-1], homes[-1], growth, turnover,
        years, runs, np.random.default_rng(1),
    )  # fmt: skip
