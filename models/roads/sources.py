"""Where a landscape comes from: a shipped sample, or the user's rasters."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from ecoleeway.models.errors import refusal, refuse_unknown
from ecoleeway.models.messages import Message
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.roads import samples
from ecoleeway.models.roads.landscape import Landscape

METRES_PER_UNIT = {"m": 1.0, "ft": 0.3048, "us-ft": 1200 / 3937}

_SEED = Quantity("seed", 0, "Seed", low=0, high=2**32, whole=True)
_MAX_CELLS = Quantity("max_cells", 2_000_000, "Most cells", low=100, high=25_000_000, whole=True)


@dataclass(frozen=True)
class Sources:
    """A scenario's ``[landscape]`` table. A stated CRS overrides the one in its file."""

    sample: str | None = None
    seed: int = 0
    terrain: str | None = None
    cover: str | None = None
    terrain_crs: str | None = None
    cover_crs: str | None = None
    height_unit: str | None = None
    max_cells: int = int(_MAX_CELLS.default)

    def __post_init__(self) -> None:
        if (self.sample is None) == (self.terrain is None):
            raise refusal("terrain_or_sample")
        if self.sample is not None:
            refuse_unknown("sample landscape", [self.sample], samples.SAMPLES)
        if self.height_unit is not None:
            refuse_unknown("height unit", [self.height_unit], METRES_PER_UNIT)
        object.__setattr__(self, "seed", _SEED.check(self.seed))
        object.__setattr__(self, "max_cells", _MAX_CELLS.check(self.max_cells))

    def load(self) -> Landscape:
        """The landscape, which is read again only if its files have changed."""
        files = [Path(name) for name in (self.terrain, self.cover) if name is not None]
        stamps = [file.stat() for file in files if file.is_file()]
        return _load(self, tuple((stamp.st_mtime_ns, stamp.st_size) for stamp in stamps))


@lru_cache(maxsize=4)
def _load(sources: Sources, _stamps: tuple[tuple[int, int], ...]) -> Landscape:
    if sources.sample == "hills":
        landscape = samples.hills(sources.seed)
    elif sources.sample == "jacksboro":
        landscape = samples.jacksboro()
    if sources.terrain is None and sources.cover is None:
        return landscape
    from ecoleeway.models.roads.terrain import read_cover, read_terrain

    if sources.terrain is not None:
        scale = METRES_PER_UNIT.get(sources.height_unit or "")
        landscape = read_terrain(sources.terrain, sources.terrain_crs, scale, sources.max_cells)
    if sources.cover is None:
        note = Message("no_cover")
        return replace(landscape, notes=(*landscape.notes, note))
    return read_cover(sources.cover, sources.cover_crs, landscape)
