"""Small made-up landscapes and problems."""

from dataclasses import replace

import numpy as np
import pytest

from ecoleeway.compute.roads.jit.cpu_backend import CpuBackend
from ecoleeway.compute.roads.site import Site
from ecoleeway.compute.roads.traffic.control import Effort, Problem, operate
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.models.io.raster_grid import RasterGrid
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Road
from tests.conftest import ROOT

DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="needs the real landscapes")

CALM = {"growth_volatility": 0, "growth_jump_chance": 0, "patch_noise": 0}
PRIMARY, MARGINAL, OTHER, CLEAR, BARRIER = range(5)
CLASSES = dict(enumerate(("primary", "marginal", "other", "clear", "barrier")))


def made_up(heights=0.0, cover=CLEAR, *, size=(3000, 2000), cell=25.0, road=None, **settings):
    """A scenario on (0, 0) to `size`. Heights and cover are constants or functions of x and y."""
    grid = RasterGrid(
        0.0, float(size[1]), float(cell), round(size[1] / cell), round(size[0] / cell)
    )
    x, y = np.meshgrid(grid.x, grid.y)

    def raster(rule, dtype):
        return np.array(np.broadcast_to(rule(x, y) if callable(rule) else rule, x.shape), dtype)

    landscape = Landscape(
        grid, raster(heights, np.float32), raster(cover, np.int32), tuple(CLASSES)
    )
    scenario = load_scenario("koala", settings)
    road = Road.through(road) if road is not None else None
    return replace(scenario, landscape=landscape, classes=CLASSES, road=road)


def assess(scenario):
    return Site(scenario).assess(scenario.road, scenario.mitigation)


def problem_of(scenario):
    assessment = assess(scenario)
    return Problem(assessment.herds, assessment.site.economy, assessment.profit)


def solve(problem, backend=None, seed=0, **effort):
    return operate(problem, Effort(**effort), seed, backend or CpuBackend(), Progress())
