"""The map's background: habitat classes under shaded relief, or the risk, as an image."""

import base64
import io
import math
from itertools import pairwise

import numpy as np

# Or Pillow would try every plugin on the worker, and those that fail upset a page being loaded.
import PIL.WebPImagePlugin  # noqa: F401
from matplotlib.colors import LightSource, to_rgba_array
from matplotlib.image import imsave
from matplotlib.ticker import MaxNLocator
from scipy.ndimage import zoom

from ecoleeway.compute.roads.habitat.movement import RiskMap
from ecoleeway.models.roads.habitat_classes import CLASSES, NODATA
from ecoleeway.models.roads.landscape import Landscape

# Better habitat is darker, so that the order survives colour blindness and a grey print.
HABITAT_COLOURS = dict(
    zip(CLASSES, ("#5fa777", "#a3cf9b", "#dbebbd", "#f7f1e3", "#7f9fc4"), strict=True)
)
_RISK_COLOURS = ("#fffbe8", "#fee9a9", "#fec46b", "#f8943f", "#dd5f27", "#a83218")
_PIXELS = 900
_SHADOW_DEPTH = 0.42
# Heights are stretched until the usual slope is this steep, so that low hills show too.
_USUAL_SLOPE = 0.35


def relief_colours(landscape: Landscape, habitat: np.ndarray, pixels: int = _PIXELS) -> np.ndarray:
    """RGBA, at about that many `pixels` a side. Cells without data are transparent."""
    stride = math.ceil(max(habitat.shape) / (2 * pixels))
    heights, classes = landscape.filled_heights[::stride, ::stride], habitat[::stride, ::stride]
    cell = landscape.grid.cell * stride
    slope = float(np.hypot(*np.gradient(heights, cell)).mean())
    light = LightSource(azdeg=315, altdeg=45).hillshade(
        heights, vert_exag=_USUAL_SLOPE / max(slope, 0.01), dx=cell, dy=cell
    )
    factor = max(1, pixels // max(classes.shape))
    light = zoom(light, factor, order=1, mode="nearest", grid_mode=True)
    classes = classes.repeat(factor, axis=0).repeat(factor, axis=1)
    colours = to_rgba_array([*HABITAT_COLOURS.values(), "none"])[np.minimum(classes, NODATA)]
    colours[..., :3] *= (1.08 - _SHADOW_DEPTH * (1 - light))[..., None]
    return colours


def risk_colours(risk: RiskMap, pixels: int = _PIXELS) -> tuple[np.ndarray, dict[str, str]]:
    """RGBA for all species' deaths, and each range's colour."""
    deaths = risk.deaths.sum(axis=0)
    steps = MaxNLocator(len(_RISK_COLOURS), steps=[1, 2, 2.5, 5, 10])
    edges, factor = steps.tick_values(0, deaths.max() or 1), max(1, pixels // max(deaths.shape))
    deaths = zoom(deaths, factor, order=1, mode="nearest", grid_mode=True)
    ranges = (f"{low:.3g} to {high:.3g}" for low, high in pairwise(edges))
    colours = dict(zip(ranges, _RISK_COLOURS, strict=False))
    return to_rgba_array(_RISK_COLOURS)[np.digitize(deaths, edges[1:-1])], colours


def data_url(colours: np.ndarray) -> str:
    image = io.BytesIO()
    imsave(image, colours.clip(0, 1), format="webp", pil_kwargs={"quality": 85, "method": 0})
    return f"data:image/webp;base64,{base64.b64encode(image.getvalue()).decode()}"
