"""A stock's catches and abundance indices, year by year."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class StockSeries:
    """`years` have no gap. `indices` has a row for each of `names`, with NaN where none was taken.

    `errors` are the known standard errors of their logarithms, or zero.
    """

    years: np.ndarray
    catches: np.ndarray
    names: tuple[str, ...]
    indices: np.ndarray
    errors: np.ndarray

    def until(self, year: int) -> "StockSeries":
        """What was known at the end of `year`, less any index that had not begun."""
        known = self.years <= year
        begun = np.isfinite(self.indices[:, known]).any(axis=1)
        names = tuple(name for name, kept in zip(self.names, begun, strict=True) if kept)
        cut = np.ix_(begun, known)
        return StockSeries(
            self.years[known], self.catches[known], names, self.indices[cut], self.errors[cut]
        )
