"""GeoPackages and shapefiles."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import geopandas
import numpy as np
import pyogrio

from ecoleeway.models.errors import refusal, refuse_newer
from ecoleeway.models.io.formats import Layers

GEOPACKAGE_FORMAT = 1
FORMAT_TAG = "ecoleeway_format"
_PLAIN_DEFINITION = re.compile(
    r"""(?ix) \Z | CREATE \s+ (TABLE | (UNIQUE \s+)? INDEX | TRIGGER) \b
    | CREATE \s+ VIRTUAL \s+ TABLE \s+ ("[^"]+" | \w+) \s+ USING \s+ rtree \s* \("""
)


def read_geopackage(path: Path) -> Layers:
    _check_start(path, b"SQLite format 3\0")
    # Virtual tables can be other files, and views can call functions that fetch URLs.
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        for (definition,) in database.execute("SELECT coalesce(sql, '') FROM sqlite_master"):
            if not _PLAIN_DEFINITION.match(str(definition)):
                raise refusal("geopackage_with_views", path=path)
    return _read_with_gdal(path)


def read_shapefile(path: Path) -> Layers:
    _check_start(path, b"\0\0\x27\x0a")
    if not any(path.with_suffix(suffix).exists() for suffix in (".shx", ".SHX")):
        raise refusal("shapefile_incomplete", path=path)
    return _read_with_gdal(path)


def _check_start(path: Path, signature: bytes) -> None:
    with path.open("rb") as file:
        if file.read(len(signature)) != signature:
            raise refusal("unknown_vector_format", path=path)


def _read_with_gdal(given: Path) -> Layers:
    path = given.resolve()
    if re.search("[!;]", str(path)):  # Pyogrio would open what follows or precedes the sign.
        raise refusal("awkward_path", path=path)
    names = [name for name, kind in pyogrio.list_layers(path) if kind and "Point" not in kind]
    if names:
        tags = pyogrio.read_info(path, layer=names[0])["dataset_metadata"] or {}
        refuse_newer(path, int(tags.get(FORMAT_TAG, 0)), GEOPACKAGE_FORMAT)
    frames = {
        name: geopandas.read_file(path, layer=name, columns=[], on_invalid="ignore")
        for name in names
    }
    return {
        name: (np.array(frame.geometry), frame.crs and frame.crs.to_wkt())
        for name, frame in frames.items()
    }
