"""Triangle meshes around sets of grid points, by PyVista."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.ndimage import gaussian_filter

from ecoleeway.models.viability.description import Floats

if TYPE_CHECKING:
    import pyvista


def smooth_field(inside: np.ndarray) -> np.ndarray:
    """Its zero level is smooth, and keeps every grid point on its own side."""
    blurred = gaussian_filter(inside.astype(np.float32), 1.3, mode="nearest") - 0.5
    return np.where(inside, blurred.clip(min=0.001), blurred.clip(max=-0.001))


def closed_surface(axes: list[Floats], inside: np.ndarray) -> "pyvista.PolyData":
    """A skin that closes at the box's faces."""
    return _contour(axes, np.pad(smooth_field(inside), 1, constant_values=-1), padding=1)


def zero_surface(axes: list[Floats], values: np.ndarray) -> "pyvista.PolyData":
    return _contour(axes, np.nan_to_num(values, nan=-1).clip(-1e30, 1e30), padding=0)


def image_of(axes: list[Floats], padding: int = 0, **fields: np.ndarray) -> "pyvista.ImageData":
    """Values on up to three even axes, with `padding` more points beyond each end."""
    import pyvista  # Slow to import, and pages with two states never need it.

    flat = 3 - len(axes)
    spacing = [axis[1] - axis[0] for axis in axes]
    image = pyvista.ImageData(
        dimensions=[len(axis) + 2 * padding for axis in axes] + [1] * flat,
        spacing=spacing + [1] * flat,
        origin=[a[0] - padding * step for a, step in zip(axes, spacing, strict=True)] + [0] * flat,
    )
    for name, values in fields.items():
        image[name] = values.ravel(order="F")
    return image


def _contour(axes: list[Floats], field: np.ndarray, padding: int) -> "pyvista.PolyData":
    mesh = image_of(axes, padding, field=field).contour([0.0], method="flying_edges")
    if mesh.n_points:
        mesh.points = mesh.points.clip(*np.array([(axis[0], axis[-1]) for axis in axes]).T)
    return mesh
