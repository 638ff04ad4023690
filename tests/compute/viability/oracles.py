"""Plain versions of the mathematics, which share no code with the product."""

import itertools

import numpy as np
from numba import njit
from scipy.integrate import solve_ivp

UNEQUAL = {
    "species": 4,
    "bycatch_ratio": [0.07, 0.05, 0.045, 0.035],
    "bycatch_growth": [0.26, 0.2, 0.19, 0.15],
    "bycatch_price": [1.0, 1.9, 2.5, 3.0],
}


class Fishery:
    """States are rows of (target, bycatch..., effort)."""

    def __init__(self, species=1, bycatch_ratio=0.2, bycatch_growth=0.2, bycatch_price=1.9,
                 fixed_cost=150, target_growth=0.4, max_effort_change=0.01):  # fmt: skip
        each = np.ones(species)
        self.ratio = each * bycatch_ratio / (1 if np.ndim(bycatch_ratio) else species)
        self.growth, self.price = each * bycatch_growth, each * bycatch_price
        self.fixed_cost, self.target_growth = fixed_cost, target_growth
        self.change = max_effort_change
        self.lows = np.array([60, *(each * 30 / species), 0.1])
        self.highs = np.array([600, *(each * 300), 1])
        self.names = ["target", *(f"bycatch_{i + 1}" for i in range(species)), "effort"]

    def step(self, states, change, target_luck=1, bycatch_luck=1):
        x, y, e = states[:, 0], states[:, 1:-1], states[:, -1]
        catch = 0.5 * e * x
        crowding = (bycatch_luck * (1 - y.sum(axis=1) / 300))[:, None]
        return np.column_stack(
            [
                x + target_luck * self.target_growth * x * (1 - x / 600) - catch,
                y + self.growth * y * crowding - self.ratio * catch[:, None],
                e + change,
            ]
        )

    def profit(self, states):
        x, e = states[:, 0], states[:, -1]
        return 0.5 * e * x * (4 + self.price @ self.ratio) - 10 * e - self.fixed_cost

    def stocks_and_effort_hold(self, states):
        return (states >= self.lows).all(axis=1) & (states[:, -1] <= 1)

    def holds(self, states):
        return self.stocks_and_effort_hold(states) & (self.profit(states) >= 0)

    def replay(self, state, changes):
        assert np.abs(changes).max(initial=0) <= self.change
        path = [np.array(state, float)[None]]
        for change in changes:
            path.append(self.step(path[-1], change))
        return np.vstack(path)

    def sample(self, count, seed=0):
        return np.random.default_rng(seed).uniform(self.lows, self.highs, (count, len(self.lows)))

    def columns(self, states):
        return dict(zip(self.names, states.T, strict=True))

    def proved_viable(self, states, years=30):
        """By some 13,000 plans: three stages of -1, 0, 1 or "as low as still pays"."""
        income = 4 + self.price @ self.ratio
        constants = income, self.fixed_cost, self.target_growth, self.change, self.lows[1]
        found = np.zeros(len(states), bool)
        for row in np.flatnonzero(self.holds(states)):
            found[row] = _any_plan(states[row], self.growth, self.ratio, *constants, years)
        return found


@njit
def _any_plan(state, growth, ratio, income, fixed_cost, target_growth, change, floor, years):
    y = np.empty(len(growth))
    for kinds in range(64):
        for first in range(years):
            for second in range(first, years, 2):
                x, e, alive = state[0], state[-1], True
                y[:] = state[1:-1]
                for year in range(years):
                    kind = kinds // 4 ** (int(year >= first) + int(year >= second)) % 4
                    catch, total = 0.5 * e * x, y.sum()
                    x += target_growth * x * (1 - x / 600) - catch
                    for i in range(len(y)):
                        y[i] += growth[i] * y[i] * (1 - total / 300) - ratio[i] * catch
                        alive &= y[i] >= floor
                    if not (alive and x >= 60):
                        alive = False
                        break
                    lowest = fixed_cost / (0.5 * x * income - 10) + 1e-9
                    wanted = lowest if kind == 3 else e + (kind - 1) * change
                    e = min(max(wanted, e - change, 0.1), e + change, 1.0)
                    if 0.5 * e * x * income - 10 * e < fixed_cost:
                        alive = False
                        break
                if alive:
                    return True
    return False


def stored_successor_kernel(lows, highs, points, step, holds, bound, sweeps):
    """Brias et al. (2016), Algorithms 1 and 2. Returns the sweep at which each point dies."""
    axes = [np.linspace(low, high, points) for low, high in zip(lows, highs, strict=True)]
    coordinates = np.array(list(itertools.product(*axes)))
    successors = []
    for control in np.linspace(-bound, bound, 5):
        after = step(coordinates, control)
        inside = ((after >= lows - 1e-12) & (after <= highs + 1e-12)).all(axis=1)
        cells = np.floor((after - lows) / (highs - lows) * (points - 1) + 0.5).astype(int)
        index = np.ravel_multi_index(cells.T, (points,) * len(lows), mode="clip")
        successors.append(np.where(inside, index, -1))
    successors = np.array(successors)
    alive = holds(coordinates)
    died = np.where(alive, np.nan, 0)
    for sweep in range(1, sweeps + 1):
        still = alive & ((successors >= 0) & alive[successors]).any(axis=0)
        if (still == alive).all():
            break
        died[alive & ~still], alive = sweep, still
    return died.reshape((points,) * len(lows))


def population_kernel(x, y, c=0.5):
    return (y >= -np.sqrt(2 * c * np.log(x / 0.2)) - 1e-12) & (
        y <= np.sqrt(2 * c * np.log(3 / x)) + 1e-12
    )


def consumption_kernel(x, y, c=0.5):
    left = x >= y - c + c * np.exp(-y / c) - 1e-12
    return left & ((y > 2) | (x <= y + c - c * np.exp((y - 2) / c) + 1e-12))


def lake_rate(load, phosphorus):
    return load - 0.8 * phosphorus + phosphorus**8 / (1 + phosphorus**8)


def lake_kernel(load, phosphorus):
    """Left of the fastest cut in load, traced backwards from the equilibrium at 1.4."""
    start = -lake_rate(0, 1.4)
    loads = np.linspace(start, 1, 2000)
    curve = solve_ivp(
        lambda load, p: lake_rate(load, np.maximum(p, 0)) / -0.09,
        (start, 1), [1.4], t_eval=loads, rtol=1e-10, atol=1e-12,
    ).y[0]  # fmt: skip
    return phosphorus <= np.interp(load, loads, curve) + 1e-12


def integrate(rate, state, controls, step, checks=5):
    """The path under piecewise constant `controls`, by SciPy, with several points a step."""
    path = [np.array(state, float)]
    for control in controls:
        times = np.linspace(0, step, checks + 1)[1:]
        piece = solve_ivp(lambda _, s, u=control: rate(s, u), (0, step), path[-1], t_eval=times,
                          rtol=1e-11, atol=1e-12)  # fmt: skip
        path.extend(piece.y.T)
    return np.array(path)
