"""Small files to upload to the Road page."""

import numpy as np


def ascii_grid(path, rule, west=500_000):
    """An ESRI ASCII grid of 2 × 2 km, with no CRS. `rule` takes rows and columns."""
    header = f"ncols 40\nnrows 40\nxllcorner {west}\nyllcorner 5000000\ncellsize 50"
    np.savetxt(path, np.fromfunction(rule, (40, 40)), "%g", header=header, comments="")
    return path
