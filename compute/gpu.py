"""The one place that imports Numba-CUDA. Import this only once a GPU is wanted."""

import warnings
from typing import Any

import numpy as np
from numba import cuda
from numba.cuda.cudadrv.driver import host_to_device

# Small launches are deliberate: previews and single states.
warnings.filterwarnings("ignore", message=".*Grid size .* under-utilization")

__all__ = ["cuda", "to_device"]


def to_device(array: np.ndarray) -> Any:
    """As ``cuda.to_device``, whose checks take longer than copying a small array."""
    copy = cuda.device_array(array.shape, array.dtype)
    if array.size:
        host_to_device(copy, np.ascontiguousarray(array), array.nbytes)
    return copy
