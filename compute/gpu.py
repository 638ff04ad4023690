"""The one place that imports Numba-CUDA. Import this only once a GPU is wanted."""

import warnings

from numba import cuda

# Small launches are deliberate: previews and single states.
warnings.filterwarnings("ignore", message=".*Grid size .* under-utilization")

__all__ = ["cuda"]
