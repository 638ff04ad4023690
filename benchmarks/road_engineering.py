"""Bridges, tunnels and mass haul: what they save, how exact they are, and how long they take.

    python -m benchmarks.road_engineering lolo --data FOLDER
    python -m benchmarks.road_engineering accuracy --data FOLDER
    python -m benchmarks.road_engineering speed --before CHECKOUT [--data FOLDER]

The folder holds `lolo/` and `sagehen/`. The checkout is an earlier one of this project. Each takes
a few minutes.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ecoleeway import InputError, RoadValue, road_search
from ecoleeway.compute.roads.geometry.construction import Construction
from ecoleeway.compute.roads.site import Site
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Road
from ecoleeway.models.roads.settings import ENGINEERING, ROAD_CLASSES
from tests.compute.roads.geometry import oracles, steadiness
from tests.compute.roads.habitat.accuracy import whole_landscape

_HERE = Path(__file__).parent
# From a pit at 1,474 m to the valley at 1,263 m, across three ridges.
_LOLO_ENDS = {"start": (715_613, 5_179_672), "end": (720_992, 5_173_026)}
_HAUL = {"road_class": "haul", "existing_road": 25, "existing_speed": 50}
_NO_STRUCTURES = {"bridges": 0, "tunnels": 0}
_NO_LIMITS = {"max_cut": 0, "max_fill": 0}
_ROADS, _RUNS = 4, 2
_EDGE = 300.0
_SLIVER = 100  # In m³. The grid of the differencing is too coarse for less.


def _lolo_files(data: Path) -> dict[str, Any]:
    names = {"terrain": "elevation.tif", "cover": "landcover_fbfm40.tif", "classes": "classes.csv"}
    return {key: str(data.resolve() / "lolo" / name) for key, name in names.items()} | _LOLO_ENDS


def lolo(data: Path) -> None:
    effort = {
        "paths": 2000,
        "search_paths": 500,
        "finalists": 3,
        "population": 100,
        "generations": 50,
    }
    for label, changes in (("With structures", {}), ("Without", _NO_STRUCTURES)):
        try:
            found = road_search("koala", settings=_HAUL | effort | changes, **_lolo_files(data))
        except InputError as error:
            print(f"{label}: {error}")
            continue
        print(f"{label}\n{'':<14}    km  Cost $M   Net $M  Bridge m  Tunnel m  Cut m  Fill m")
        for name, road in [*enumerate(found.roads, start=1), *found.baselines.items()]:
            print(f"  {name!s:<12}{_summary(road)}")
        if not changes:
            best = found.roads[0].scenario
            plain = Site(best.with_settings(_NO_STRUCTURES | _NO_LIMITS)).builder.build(best.road)
            cut, fill = _heights(plain)
            print(
                f"  The best line with neither structures nor limits: "
                f"${sum(plain.costs.values()) / 1e6:.1f}M, cut {cut:.1f} m, fill {fill:.1f} m"
            )


def _heights(built: Construction) -> tuple[float, float]:
    depth = (built.ground - built.heights)[built.works == 0]
    return depth.max(), -depth.min()


def _summary(road: RoadValue) -> str:
    built = road.assessment.built
    cut, fill = _heights(built)
    return (
        f"{road.length_m / 1e3:6.1f}{road.construction_cost / 1e6:9.1f}{road.net_value / 1e6:9.1f}"
        f"{built.bridge_length:10.0f}{built.tunnel_length:10.0f}{cut:7.1f}{fill:8.1f}"
        f"  {'feasible' if road.feasible else 'breaks ' + ', '.join(built.breaches)}"
    )


def _random_roads(site: Site, length: float, legs: int = 1) -> Iterator[Construction]:
    """Of those that are feasible and whose slopes stay on the map. They turn by up to 120°."""
    random, found = np.random.default_rng(0), 0
    low, high = (
        np.reshape(site.scenario.landscape.grid.bounds, (2, 2)) + np.array([[1], [-1]]) * _EDGE
    )
    while found < _ROADS:
        start, heading = random.uniform(low, high), random.uniform(0, 7)
        headings = np.cumsum([heading, *random.uniform(-2.1, 2.1, legs - 1)])
        steps = length / legs * np.column_stack([np.cos(headings), np.sin(headings)])
        points = np.cumsum([start, *steps], axis=0)
        if ((low < points) & (points < high)).all() and not site.builder.candidate(Road(points))[1]:
            found += 1
            yield site.builder.build(Road(points))


def accuracy(data: Path) -> None:
    print(f"Mean and worst difference in %, over {_ROADS} random roads of each kind and class")
    for name in ("koala", "mine", "Sagehen", "Lolo"):
        land, errors = whole_landscape(name, data), dict[str, list[float]]()
        for road_class in ("highway", "haul", "forest"):
            settings = {"road_class": road_class, "movement": "published", "block_size": 5000}
            scenario = replace(load_scenario("koala", settings), landscape=land.landscape)
            site = Site(scenario)
            for built in (*_random_roads(site, 2500), *_random_roads(site, 1500, legs=3)):
                for label, error in _errors(site, built).items():
                    errors.setdefault(label, []).append(100 * abs(error))
            for built in _random_roads(site, 1000):
                own = oracles.beyond_the_roadbed(built, scenario.settings)
                best = oracles.best_by_slsqp(site, built, built.profile.heights)
                errors.setdefault("profile over SLSQP's", []).append(100 * max(own / best - 1, 0))
        print(name)
        for label, sizes in errors.items():
            print(f"  {label:<30}{np.mean(sizes):6.1f}{np.max(sizes):6.1f}")


def _errors(site: Site, built: Construction) -> dict[str, float]:
    scenario, cost = site.scenario, sum(built.costs.values())
    own = built.cut_volume, built.fill_volume, built.footprint_area
    true = oracles.by_differencing(built, scenario.landscape, scenario.settings)
    errors = {}
    for name, size, truth in zip(("cut", "fill", "footprint"), own, true, strict=True):
        if truth >= _SLIVER:
            errors[f"{name} against differencing"] = size / truth - 1
        elif truth:
            errors[f"{name} of under {_SLIVER} m³"] = size / truth - 1
    others = steadiness.variations(replace(scenario, road=Road(built.drawn)))
    return errors | {f"cost, {key}": sum(x.costs.values()) / cost - 1 for key, x in others.items()}


def speed(before: Path, data: Path | None) -> None:
    """The earlier checkout gets those of the class's settings that it knows."""
    new_names = {quantity.name for quantity in ENGINEERING}
    known = {key: x for key, x in ROAD_CLASSES["haul"].items() if key not in new_names}
    cases = {"koala": ({}, {}, {}), "koala, haul": ({}, known, {"road_class": "haul"})}
    if data:
        cases["Lolo, haul"] = _lolo_files(data), known, {"road_class": "haul"}
    print(f"Milliseconds a candidate, least of {_RUNS} runs in turn: before, now and their ratio")
    print(f"{'':<14}{'In a search':>21}{'Random roads alone':>21}")
    for label, (files, old, new) in cases.items():
        requests = ({"settings": one, **files} for one in (old, new))
        then, now = _times(dict(zip((before, _HERE.parent), requests, strict=True)))
        pairs = zip(1000 * then, 1000 * now, strict=True)
        print(f"{label:<14}" + "".join(f"{a:7.2f}{b:7.2f}{b / a:7.2f}" for a, b in pairs))


def _times(requests: dict[Path, dict[str, Any]]) -> np.ndarray:
    def run(worker: Any) -> list[float]:
        print(file=worker.stdin, flush=True)
        return json.loads(worker.stdout.readline())

    with ExitStack() as stack:
        workers = []
        for checkout, request in requests.items():
            command = [sys.executable, str(_HERE / "road_candidates.py"), json.dumps(request)]
            environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
            pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            workers.append(stack.enter_context(subprocess.Popen(command, env=environment, **pipes)))
        return np.min([[run(worker) for worker in workers] for _ in range(_RUNS)], axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=("lolo", "accuracy", "speed"))
    parser.add_argument("--data", type=Path)
    parser.add_argument("--before", type=Path)
    options = parser.parse_args()
    needed = "before" if options.study == "speed" else "data"
    if getattr(options, needed) is None:
        parser.error(f"{options.study} needs --{needed}")
    if options.study == "speed":
        speed(options.before, options.data)
    else:
        {"lolo": lolo, "accuracy": accuracy}[options.study](options.data)


if __name__ == "__main__":
    main()
