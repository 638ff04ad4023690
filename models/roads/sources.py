"""Where a landscape comes from: a shipped sample, or the user's files."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any

from ecoleeway.models.errors import refusal, refuse_unknown
from ecoleeway.models.io.files import Report, unreported
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.roads import samples
from ecoleeway.models.roads.landscape import Landscape

METRES_PER_UNIT = {"m": 1.0, "ft": 0.3048, "us-ft": 1200 / 3937}
DENSITY_UNITS = "auto", "per-km2", "suitability"

_SEED = Quantity("seed", 0, "Seed", low=0, high=2**32, whole=True)
_MAX_CELLS = Quantity("max_cells", 2_000_000, "Most cells", low=100, high=25_000_000, whole=True)


@dataclass(frozen=True)
class Sources:
    """A scenario's ``[landscape]`` table. A stated CRS overrides the one in its file.

    `tiles` are the terrain's files after the first. `terrain_nodata` is a value that marks missing
    heights, or "none" if all are real. With a `density_unit`, `cover` is a raster of densities.
    """

    sample: str | None = None
    seed: int = 0
    terrain: str | None = None
    cover: str | None = None
    terrain_crs: str | None = None
    cover_crs: str | None = None
    height_unit: str | None = None
    max_cells: int = int(_MAX_CELLS.default)
    tiles: tuple[str, ...] = ()
    terrain_nodata: float | str | None = None
    cover_field: str | None = None
    cover_layer: str | None = None
    density_unit: str | None = None

    def __post_init__(self) -> None:
        if (self.sample is None) == (self.terrain is None):
            raise refusal("terrain_or_sample")
        if self.sample is not None:
            refuse_unknown("sample landscape", [self.sample], samples.SAMPLES)
        if self.height_unit is not None:
            refuse_unknown("height unit", [self.height_unit], METRES_PER_UNIT)
        if self.density_unit is not None:
            refuse_unknown("density unit", [self.density_unit], DENSITY_UNITS)
        object.__setattr__(self, "seed", _SEED.check(self.seed))
        object.__setattr__(self, "max_cells", _MAX_CELLS.check(self.max_cells))
        object.__setattr__(self, "tiles", tuple(self.tiles))
        object.__setattr__(self, "terrain_nodata", _checked_nodata(self.terrain_nodata))

    @property
    def terrain_files(self) -> tuple[str, ...]:
        return () if self.terrain is None else (self.terrain, *self.tiles)

    @property
    def files(self) -> tuple[str, ...]:
        return (*self.terrain_files, self.cover) if self.cover else self.terrain_files

    @property
    def metres_per_unit(self) -> float | None:
        return METRES_PER_UNIT.get(self.height_unit or "")

    def renamed(self, rename: Callable[[str], str]) -> "Sources":
        """With each of `files` under another name."""
        terrain, cover = (name and rename(name) for name in (self.terrain, self.cover))
        return replace(self, terrain=terrain, cover=cover, tiles=tuple(map(rename, self.tiles)))

    def to_table(self) -> dict[str, Any]:
        table = asdict(self) | {"tiles": list(self.tiles) or None}
        return {key: value for key, value in table.items() if value is not None}

    def load(self, report: Report = unreported) -> Landscape:
        """The landscape, which is read again only if its files have changed."""
        sample = None if self.sample is None else _sample(self.sample, self.seed)
        if sample is not None and self.cover is None:
            return sample
        from ecoleeway.models.roads.reading.landscape_files import read_landscape

        return read_landscape(self, sample, report)


def _checked_nodata(value: float | str | None) -> float | str | None:
    if value is None:
        return None
    if (text := str(value).strip().casefold()) == "none":
        return text
    try:
        number = float(text.replace("−", "-"))
    except ValueError:
        raise refusal("bad_nodata", value=value) from None
    return None if math.isnan(number) else number  # NaN always marks missing data.


@lru_cache(maxsize=4)
def _sample(name: str, seed: int) -> Landscape:
    return samples.hills(seed) if name == "hills" else samples.jacksboro()
