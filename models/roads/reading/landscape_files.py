"""A landscape from its files. Terrain is kept apart, so a new cover does not read it again."""

import threading
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache, cached

from ecoleeway.models.io.files import Report
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.reading.cover import read_cover
from ecoleeway.models.roads.reading.density_raster import read_density
from ecoleeway.models.roads.reading.terrain import read_terrain

if TYPE_CHECKING:
    from ecoleeway.models.roads.sources import Sources

_OF_COVER = "cover", "cover_crs", "cover_field", "cover_layer", "density_unit"


def _as_on_disk(sources: "Sources", *_: Any) -> tuple[Any, ...]:
    paths = map(Path, sources.files)
    files = [file for path in paths for file in (path, path.parent / f"{path.stem}.prj")]
    stamps = [file.stat() for file in files if file.is_file()]
    return sources, *((stamp.st_mtime_ns, stamp.st_size) for stamp in stamps)


@cached(LRUCache(4), _as_on_disk, threading.Lock())
def read_landscape(sources: "Sources", sample: Landscape | None, report: Report) -> Landscape:
    no_cover: Any = dict.fromkeys(_OF_COVER)
    landscape = sample or _terrain(replace(sources, **no_cover), report)
    path, crs = sources.cover, sources.cover_crs
    if path is None:
        return replace(landscape, notes=(*landscape.notes, Message("no_cover")))
    if sources.density_unit is not None:
        return read_density(path, crs, sources.density_unit, landscape, report)
    return read_cover(path, crs, sources.cover_field, sources.cover_layer, landscape, report)


@cached(LRUCache(2), _as_on_disk, threading.Lock())
def _terrain(sources: "Sources", report: Report) -> Landscape:
    stated = sources.terrain_crs, sources.metres_per_unit, sources.terrain_nodata
    return read_terrain(sources.terrain_files, *stated, sources.max_cells, report)
