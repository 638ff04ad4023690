"""Stocks drawn from the priors, by the model's equations and none of the product's code."""

import numpy as np

PRIORS = {
    "r_prior": [0.3, 0.4],
    "k_prior": [1000, 0.4],
    "start_prior": [0.9, 0.1],
    "process_prior": [4, 0.01],
    "observation_prior": [3, 0.06],
}


def catches_for(years, peak):
    """They rise, and are then cut, which tells a fit most."""
    return (
        np.interp(np.arange(years), [0, 0.55 * years, 0.7 * years, years], [0.2, 1, 0.4, 0.5])
        * peak
    )


def draw_stocks(random, count, catches, priors=PRIORS):
    """Parameters by stock, and shares of K by stock and year."""
    r, k = (
        random.lognormal(np.log(priors[x][0]), priors[x][1], count) for x in ("r_prior", "k_prior")
    )
    sigma, tau = (
        random.gamma(priors[name][0], 1 / priors[name][1], count) ** -0.5
        for name in ("process_prior", "observation_prior")
    )
    start, spread = priors["start_prior"]
    shares, m = [random.lognormal(np.log(start), np.hypot(sigma, spread))], priors.get("shape", 2)
    for catch in catches[:-1]:
        p = shares[-1]
        grown = p - r * p * np.log(p) if m == 1 else p + r / (m - 1) * p * (1 - p ** (m - 1))
        shares.append(random.lognormal(np.log(np.maximum(grown - catch / k, 0.001)), sigma))
    msy = r * k / m * (np.exp(-1) if m == 1 else m ** (-1 / (m - 1)))
    truth = {
        "r": r,
        "K": k,
        "msy": msy,
        "depletion": shares[-1],
        "process_error": sigma,
        "tau": tau,
    }
    return truth, np.array(shares).T


def simulated_stock(seed, years=30, peak=90, priors=PRIORS):
    """Its table, and the truth."""
    random, catches = np.random.default_rng(seed), catches_for(years, peak)
    truth, (shares,) = draw_stocks(random, 1, catches, priors)
    index = 0.002 * truth["K"] * shares * random.lognormal(0, truth["tau"], years)
    table = {"year": 1990 + np.arange(years), "catch": catches, "cpue": index}
    return table, {name: float(value) for name, (value,) in truth.items()}
