"""Kernels, plans and chances against exact answers, for docs/methods/viability-accuracy.md."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import qmc

import ecoleeway
from tests.compute.viability.harvests import KNOWN
from tests.compute.viability.methods.test_one_chance import exact_chances, gaps_along_the_boundary
from tests.compute.viability.models import NOISY_STOCK

METHODS, STATES_CHECKED = ("margin", "witness"), 300


def kernels() -> Iterator[str]:
    yield "| Model | Horizon | Control's end | Exact share | `margin` | `witness` | Plans found |"
    yield "|---|---|---|--:|--:|--:|--:|"
    for name, known in KNOWN.items():
        evenly = qmc.scale(qmc.Sobol(known.box.shape[1], rng=0).random(2**17), *known.box)
        for horizon in known.horizons:
            exact, errors, found = [], [], []
            for most in known.ranges:
                asked = {"settings": {"most": most}, "horizon": horizon}
                truth = known.viable(evenly, most, horizon)
                exact.append(truth.mean())
                for_each = (ecoleeway.kernel(known.document, method=m, **asked) for m in METHODS)
                errors.append([kernel.viable_share - exact[-1] for kernel in for_each])
                viable = known.columns(evenly[truth][:STATES_CHECKED])
                for verdict in ecoleeway.check(known.document, viable, **asked):
                    found.append(verdict.viable)
                    assert not verdict.viable or known.replays(verdict, most)
            shares = " to ".join(dict.fromkeys(f"{x:.1%}" for x in (min(exact), max(exact))))
            worst = " | ".join(f"{100 * x:.2f}" for x in np.abs(errors).max(axis=0))
            ends = f"{known.ranges[0]:,} to {known.ranges[-1]:,}"
            plans = f"{sum(found):,} of {len(found):,}"
            yield f"| {name.capitalize()} | {horizon} | {ends} | {shares} | {worst} | {plans} |"


def chances() -> Iterator[str]:
    yield "| Compared | States | Mean gap | Largest gap |"
    yield "|---|--:|--:|--:|"

    def row(label: str, gaps: np.ndarray) -> str:
        return f"| {label} | {len(gaps)} | {100 * gaps.mean():.1f} | {100 * gaps.max():.1f} |"

    for species in (1, 4):
        label = f"The map and `check --chance`, {species} bycatch species"
        yield row(label, gaps_along_the_boundary(species))
    x, _, best, _ = (part[5::20] for part in exact_chances())
    found = [ecoleeway.futures(NOISY_STOCK, {"x": one}, runs=40_000).chance for one in x]
    yield row("The policy and exact dynamic programming, one stock", abs(best - found))


if __name__ == "__main__":
    for table in (kernels, chances):
        print(*table(), sep="\n", end="\n\n", flush=True)
