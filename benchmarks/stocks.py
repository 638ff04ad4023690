"""The stock fit's calibration and its speed beside JAGS, and the speed of following rules.

    python -m benchmarks.stocks calibration [--stocks 100]
    python -m benchmarks.stocks fit ALBACORE.csv
    python -m benchmarks.stocks rules [--device cuda]

The table is Polacheck, Hilborn and Punt's (1993), and the priors are Meyer and Millar's (1999).
"""

import argparse
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.measuring import median_seconds
from ecoleeway.compute.runtime.devices import choose_device
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.stocks.chains import AGREEMENT, CHAINS, sample
from ecoleeway.compute.stocks.diagnostics import PERCENTILES
from ecoleeway.compute.stocks.draws import mixing, quantities
from ecoleeway.compute.viability.analysis.rules.simulating import follow_rules, open_backend
from ecoleeway.models.stocks.fitted import FittedStock
from ecoleeway.models.stocks.production import LEAST_SHARE, Priors, read_priors
from ecoleeway.models.stocks.reader import read_stock
from ecoleeway.models.stocks.scenarios import scenario_of
from ecoleeway.models.stocks.series import StockSeries
from ecoleeway.models.viability.scenario import load_scenario
from tests.compute.stocks.simulated import PRIORS, simulated_stock

_REPORTED = "r", "K", "msy", "depletion"
_ALBACORE = {
    "r_prior": [0.252, 0.51],
    "k_prior": [155, 0.516],
    "start_prior": [1, 0],
    "process_prior": [3.785, 0.0102],
    "observation_prior": [1.709, 0.00861],
}
_JAGS_MODEL = """model {{
  r ~ dlnorm(log({r_prior[0]}), pow({r_prior[1]}, -2))
  K ~ dlnorm(log({k_prior[0]}), pow({k_prior[1]}, -2))
  process ~ dgamma({process_prior[0]}, {process_prior[1]})
  observation ~ dgamma({observation_prior[0]}, {observation_prior[1]})
  scale ~ dnorm(0, 1e-6)
  x[1] ~ dnorm(0, process)
  for (t in 2:N) {{
    P[t] <- exp(x[t - 1])
    x[t] ~ dnorm(log(max(P[t] + r*P[t]*(1 - P[t]) - C[t - 1]/K, 0.001)), process)
  }}
  for (t in 1:N) {{ y[t] ~ dnorm(scale + x[t], observation) }}
  msy <- r*K/4
  depletion <- exp(x[N])
}}"""
_JAGS_STEPS, _JAGS_THINNING = 100_000, 10


def _posterior(series: StockSeries, priors: Priors) -> dict[str, np.ndarray]:
    return quantities(sample(series, priors, 1000, 0, Progress()), series, priors)


def calibration(count: int) -> None:
    """On the stocks of the first seeds, whatever becomes of them."""
    held, converged, collapsed = [], [], []
    for table, truth in map(simulated_stock, range(count)):
        series, _ = read_stock(table)
        found = _posterior(series, read_priors(PRIORS, series))
        held.append([0.025 < (found[name] < truth[name]).mean() < 0.975 for name in _REPORTED])
        sizes, r_hats = np.transpose([mixing(values) for values in found.values()])
        converged.append(sizes.min() >= 1000 and r_hats.max() <= AGREEMENT)
        collapsed.append(truth["depletion"] < 2 * LEAST_SHARE)
    for kind, among in {"stocks": np.full(count, True), "that collapse": collapsed}.items():
        counts = map("{} {}".format, _REPORTED, np.array(held)[among].sum(axis=0))
        print(f"Of {sum(among)} {kind}, {np.array(converged)[among].sum()} converge.", end=" ")
        print("The 95% interval holds the true", ", ".join(counts))


def _by_jags(series: StockSeries) -> dict[str, np.ndarray]:
    def vector(values: np.ndarray) -> str:
        return f"c({', '.join(map(str, values.tolist()))})"

    data = f"N <- {len(series.years)}\nC <- {vector(series.catches)}\n"
    script = [
        'model in "model.txt"',
        'data in "data.txt"',
        f"compile, nchains({CHAINS})",
        'parameters in "start.txt"',
    ]
    script += ["initialize", "update 5000"]
    script += [f"monitor {name}, thin({_JAGS_THINNING})" for name in _REPORTED]
    files = {
        "model": _JAGS_MODEL.format(**_ALBACORE),
        "data": f"{data}y <- {vector(np.log(series.indices[0]))}\n",
        "start": "K <- 300\nr <- 0.3\nscale <- 4\n",
        "script": "\n".join([*script, f"update {_JAGS_STEPS}", "coda *", "exit\n"]),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, f"{name}.txt").write_text(text)
        subprocess.run(["jags", "script.txt"], cwd=folder, check=True, capture_output=True)
        chains = np.array(
            [np.loadtxt(Path(folder, f"CODAchain{k + 1}.txt")) for k in range(CHAINS)]
        )
        rows = map(str.split, Path(folder, "CODAindex.txt").read_text().splitlines())
        return {name: chains[:, int(first) - 1 : int(last), 1] for name, first, last in rows}


def _report(by: str, found: dict[str, np.ndarray], seconds: float, cpu: float) -> None:
    least = min(mixing(values)[0] for values in found.values())
    print(f"{by}: {least:,.0f} effective draws in {seconds:.2f} s, {least / cpu:,.0f} a CPU second")
    for name in _REPORTED:
        print(
            "  {} {:.4g} ({:.4g} to {:.4g})".format(name, *np.percentile(found[name], PERCENTILES))
        )


def fit(table: Path) -> None:
    series, _ = read_stock(table)
    priors = read_priors(_ALBACORE, series)
    _posterior(series, priors)
    began, cpu = time.perf_counter(), time.process_time()
    found = _posterior(series, priors)
    _report("Ecoleeway", found, time.perf_counter() - began, time.process_time() - cpu)
    began, cpu = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    found = _by_jags(series)
    cpu = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - cpu
    _report("JAGS", found, time.perf_counter() - began, cpu)


def rules(device: str) -> None:
    """From a changed setting to every rule's result, with new futures each time."""
    random = np.random.default_rng(0)
    middles = {"r": 0.3, "K": 1000, "process_error": 0.06, "mortality": 0.15, "biomass": 500}
    draws = {name: middle * random.lognormal(0, 0.2, 1000) for name, middle in middles.items()}
    document, _ = scenario_of(FittedStock("Made up", 2020, 2, 70, draws, (), {}), [])
    ramp = document["rules"]["Ramp"]["quota"]
    document["rules"] |= {f"Ramp {k}": {"quota": f"{k / 5}*{ramp}"} for k in range(1, 8)}

    def work(count: int) -> list[float]:
        scenario = load_scenario(document, {"floor": random.uniform(0.1, 0.3)})
        backend = open_backend(scenario, count, choose_device(device), 0, Progress())
        return [rule.chance for rule in follow_rules(scenario, backend, {})]

    work(10)
    for count in (10_000, 100_000):
        seconds = median_seconds(lambda count=count: work(count), budget=2)
        print(f"Ten rules on {count:,} futures of 30 years, on {device}: {seconds:.3f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=["calibration", "fit", "rules"])
    parser.add_argument("table", nargs="?", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--stocks", type=int, default=100)
    options = parser.parse_args()
    works = {
        "calibration": lambda: calibration(options.stocks),
        "fit": lambda: fit(options.table),
        "rules": lambda: rules(options.device),
    }
    works[options.work]()
