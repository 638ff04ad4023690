"""The map's background: habitat classes under shaded relief, as an image."""

import base64
import io
import math

import numpy as np
from matplotlib.colors import LightSource, to_rgba_array
from matplotlib.image import imsave
from scipy.ndimage import zoom

from ecoleeway.models.roads.habitat import CLASSES, NODATA
from ecoleeway.models.roads.landscape import Landscape

# Better habitat is darker, so that the order survives colour blindness and a grey print.
HABITAT_COLOURS = dict(
    zip(CLASSES, ("#5fa777", "#a3cf9b", "#dbebbd", "#f7f1e3", "#7f9fc4"), strict=True)
)
_PIXELS = 900
_SHADOW_DEPTH = 0.42
# Heights are stretched until the usual slope is this steep, so that low hills show too.
_USUAL_SLOPE = 0.35


def relief_image(landscape: Landscape, habitat: np.ndarray) -> str:
    """A data URL. Cells without data are transparent."""
    stride = math.ceil(max(habitat.shape) / (2 * _PIXELS))
    heights, classes = landscape.filled_heights[::stride, ::stride], habitat[::stride, ::stride]
    cell = landscape.grid.cell * stride
    slope = float(np.hypot(*np.gradient(heights, cell)).mean())
    light = LightSource(azdeg=315, altdeg=45).hillshade(
        heights, vert_exag=_USUAL_SLOPE / max(slope, 0.01), dx=cell, dy=cell
    )
    factor = max(1, _PIXELS // max(classes.shape))
    light = zoom(light, factor, order=1, mode="nearest", grid_mode=True)
    classes = classes.repeat(factor, axis=0).repeat(factor, axis=1)
    colours = to_rgba_array([*HABITAT_COLOURS.values(), "none"])[np.minimum(classes, NODATA)]
    colours[..., :3] *= (1.08 - _SHADOW_DEPTH * (1 - light))[..., None]
    image = io.BytesIO()
    imsave(image, colours.clip(0, 1), format="webp", pil_kwargs={"quality": 85, "method": 0})
    return f"data:image/webp;base64,{base64.b64encode(image.getvalue()).decode()}"
