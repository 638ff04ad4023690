"""Input past each limit. As a program, it prints each refusal under caps on memory and time."""

import json
import resource
import sys
import zipfile
from pathlib import Path

import numpy as np
import rasterio

import ecoleeway
from ecoleeway.compute.roads.site import Site
from ecoleeway.dashboard.roads.data.uploads import Uploads
from ecoleeway.dashboard.workshop.workshop_file import read_workshop
from ecoleeway.models.roads.reader import load_scenario
from tests.compute.viability.models import model

MOST_BYTES, MOST_SECONDS = 2 << 30, 60


def sparse_raster(name, side, **profile):
    with rasterio.open(
        name, "w", "GTiff", side, side, 1, "EPSG:32611", rasterio.Affine(1, 0, 5e5, 0, -1, 5e6),
        "float64", sparse_ok=True, bigtiff="yes", compress="deflate", **profile,
    ):  # fmt: skip
        return name


def sparse_file(name, size):
    with Path(name).open("wb") as file:
        file.truncate(size)
    return name


def bomb(name, member):
    with (
        zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(member, "w") as file,
    ):
        for _ in range(51):
            file.write(bytes(10 << 20))
    return name


def with_formula(formula, **tables):
    states = {"x": {"min": 0, "max": 1, "next": formula}}
    return ecoleeway.kernel(model(states=states, controls={"u": {"min": 0, "max": 1}}, **tables))


def road(settings=None, **inputs):
    scenario = load_scenario("koala", settings, **inputs)

    return Site(scenario)


def many_codes():
    with rasterio.open(sparse_raster("codes.tif", 80), "r+") as raster:
        raster.write(np.arange(6400.0).reshape(80, 80), 1)
    return "codes.tif"


# Each by what its message must say.
CASES = {
    "may hold 200 MB": lambda: Uploads().store({"dem.tif": bytes(201 << 20)}),
    "states.csv is over 32 MB": lambda: ecoleeway.check(
        "fishery", sparse_file("states.csv", 1 << 33)
    ),
    "big.toml is over 32 MB": lambda: ecoleeway.kernel(sparse_file("big.toml", 1 << 33)),
    "big.kml is over 32 MB": lambda: road(road=sparse_file("big.kml", 1 << 33)),
    "1,000 files and 500 MB": lambda: road(road=bomb("bomb.zip", "road.shp")),
    "1,000 files and 400 MB": lambda: read_workshop(Path("bomb.zip").read_bytes()),
    "limit is 4,000,000,000": lambda: road(terrain=sparse_raster("wide.tif", 10**5, tiled=True)),
    "pieces of over 1 GB": lambda: road(
        terrain=sparse_raster("one.tif", 15_000, blockysize=15_000)
    ),
    "at most 5,000 different": lambda: road(terrain=sparse_raster("t.tif", 80), cover=many_codes()),
    "8,000 patches": lambda: road({"block_size": 25, "movement": "published"}),
    "2,000,000 moves": lambda: road(
        {"block_size": 100, "move_range": 10**5, "movement": "published"}
    ),
    "5,000 different points": lambda: road(road=[(k / 100, 9) for k in range(10**5)]),
    "paths must be between": lambda: ecoleeway.road_value("koala", settings={"paths": 10**9}),
    "points an axis would need": lambda: ecoleeway.kernel("fishery", points=10**6),
    "samples would need": lambda: ecoleeway.kernel("fishery", samples=10**14),
    # These would fit the host, and not the cap.
    "20000000 samples would need": lambda: ecoleeway.kernel("fishery", samples=2 * 10**7),
    "300000 states would need": lambda: ecoleeway.check(
        "fishery", {"target": np.full(300_000, 300), "bycatch_1": 300, "effort": 0.3}
    ),
    "runs would need": lambda: ecoleeway.futures("fishery", {}, runs=10**12),
    "more than 60,000 steps": lambda: ecoleeway.kernel("fishery", horizon=10**12),
    "100,000 runs": lambda: ecoleeway.sweep("fishery", {"fixed_cost": f"0:1:{10**12}"}),
    "the most is 2,000": lambda: with_formula("x+" * 10**7 + "x"),
    "nested more than 100": lambda: with_formula("(" * 900 + "x" + ")" * 900),
    "the most is 200.": lambda: with_formula("x", quantities={f"q{k}": "x" for k in range(10**5)}),
    "the most is 3,000": lambda: with_formula(
        "x", quantities={f"q{k}": f"max({'x*u,' * 400}{k})" for k in range(200)}
    ),
}


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    refusals = {}
    for expected, attempt in CASES.items():
        try:
            refusals[expected] = f"accepted: {attempt()}"[:9]
        except ecoleeway.InputError as error:
            refusals[expected] = str(error)
    json.dump(refusals, sys.stdout)
