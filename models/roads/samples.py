"""The landscapes of the shipped examples. Their habitat is illustrative."""

from typing import Any

import numpy as np

from ecoleeway.models.io.raster_grid import RasterGrid
from ecoleeway.models.roads.habitat_classes import CLASSES
from ecoleeway.models.roads.landscape import Landscape

SAMPLES = ("hills", "jacksboro")
# A sample's cover codes run from 1 (primary) to 4 (clear).
SAMPLE_CLASSES = dict(enumerate(CLASSES[:4], start=1))

_HILLS = RasterGrid(west=-12.5, north=5012.5, cell=25.0, rows=201, columns=201)
_JACKSBORO_ROWS, _JACKSBORO_COLUMNS = slice(237, 293), slice(302, 372)


def hills(seed: int) -> Landscape:
    """5 × 5 km of made-up hills, with habitat in bands of a second random surface."""
    random = np.random.default_rng(seed)
    heights = 100 + 12 * _smooth_surface(random, 380)
    quality = _smooth_surface(random, 330)
    return _landscape(_HILLS, heights, quality, shares=(0.27, 0.25, 0.27))


def jacksboro() -> Landscape:
    """Real terrain in Tennessee, from Matplotlib's sample data. Higher land is better habitat."""
    from matplotlib.cbook import get_sample_data

    from ecoleeway.models.io.rasters import project_heights

    sample: Any = get_sample_data("jacksboro_fault_dem.npz")
    step = float(sample["dx"])
    west = float(sample["xmin"]) + _JACKSBORO_COLUMNS.start * step
    north = float(sample["ymin"]) - _JACKSBORO_ROWS.start * step  # ymin is the northern edge.
    window = sample["elevation"][_JACKSBORO_ROWS, _JACKSBORO_COLUMNS]
    grid, heights, crs = project_heights(window, west, north, step, cell=30.0)
    return _landscape(grid, heights, heights, shares=(0.3, 0.3, 0.25), crs=crs)


def _smooth_surface(random: np.random.Generator, scale: float) -> np.ndarray:
    """White noise under a Gaussian blur of `scale` metres, with mean 0 and variance 1."""
    frequency = np.fft.fftfreq(2 * _HILLS.rows, _HILLS.cell)
    blur = np.exp(-2 * (np.pi * scale) ** 2 * np.add.outer(frequency**2, frequency**2))
    surface = np.fft.ifft2(np.fft.fft2(random.standard_normal(blur.shape)) * blur).real
    surface = surface[: _HILLS.rows, : _HILLS.columns]
    return (surface - surface.mean()) / surface.std()


def _landscape(
    grid: RasterGrid,
    heights: np.ndarray,
    quality: np.ndarray,
    shares: tuple[float, float, float],
    crs: str | None = None,
) -> Landscape:
    """The best `shares` of the land are primary, marginal and other habitat. The rest is clear."""
    cover = np.digitize(-quality, np.nanquantile(-quality, np.cumsum(shares))).astype(np.int32)
    return Landscape(grid, heights.astype(np.float32), cover, tuple(SAMPLE_CLASSES), crs, crs)
