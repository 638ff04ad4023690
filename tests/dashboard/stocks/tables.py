"""Made-up stocks as the files that a visitor uploads."""

import numpy as np
import pandas

from ecoleeway.models.stocks.simulated import simulated_stock


def frame_of(seed, scale=1):
    series, _ = simulated_stock(seed)
    columns = {"Year": series.years, "Catch": scale * series.catches}
    return pandas.DataFrame(columns | dict(zip(("CPUE", "Survey"), series.indices, strict=True)))


def as_csv(frame):
    return frame.to_csv(index=False).encode()


def telling_nothing():
    """A steady catch, and an index that does not answer it."""
    index = 5 * np.exp(0.1 * np.random.default_rng(0).standard_normal(8))
    return pandas.DataFrame({"Year": range(2010, 2018), "Catch": 10, "CPUE": index})
