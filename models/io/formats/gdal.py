"""GeoPackages and shapefiles."""

import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import geopandas
import numpy as np
import pyogrio

from ecoleeway.models.errors import refusal, refuse_newer
from ecoleeway.models.io.crs_screen import screen_sidecars, screen_text
from ecoleeway.models.io.formats import Layer, Layers

GEOPACKAGE_FORMAT = 1
FORMAT_TAG = "ecoleeway_format"
_PLAIN_DEFINITION = re.compile(
    r"""(?ix) \Z | CREATE \s+ (TABLE | (UNIQUE \s+)? INDEX | TRIGGER) \b
    | CREATE \s+ VIRTUAL \s+ TABLE \s+ ("[^"]+" | \w+) \s+ USING \s+ rtree \s* \("""
)
_VIEW = re.compile(r"(?i)CREATE\s+VIEW\b")


def read_geopackage(path: Path) -> Layers:
    """Virtual tables can be other files, and views can call functions that fetch URLs."""
    _check_start(path, b"SQLite format 3\0")
    with closing(_opened(path)) as database:
        schema = database.execute("SELECT name, coalesce(sql, '') FROM sqlite_master").fetchall()
    if not all(_PLAIN_DEFINITION.match(str(sql)) or _VIEW.match(str(sql)) for _, sql in schema):
        raise refusal("geopackage_with_views", path=path)
    if not (views := [name for name, sql in schema if _VIEW.match(str(sql))]):
        return _read_tables(path)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copyfile(path, Path(folder) / path.name))
        unread = _drop_views(copy, views)
        return _read_tables(copy) | dict.fromkeys(unread, Layer([], None, is_view=True))


def _opened(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)


def _drop_views(copy: Path, views: list[str]) -> list[str]:
    """Gives those of them that were layers."""
    with closing(sqlite3.connect(copy)) as database, database:
        for view in views:
            quoted = view.replace('"', '""')
            database.execute(f'DROP VIEW "{quoted}"')
        layers = database.execute("SELECT table_name FROM gpkg_contents WHERE data_type='features'")
        return [name for (name,) in layers if name in views]


def _read_tables(path: Path) -> Layers:
    with closing(_opened(path)) as database:
        database.text_factory = bytes
        for row in database.execute("SELECT * FROM gpkg_spatial_ref_sys"):
            for text in (cell for cell in row if isinstance(cell, bytes)):
                screen_text(text.decode("latin-1"))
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


@contextmanager
def _leaving_no_sidecar() -> Iterator[None]:
    """Asked for a GeoPackage's metadata, GDAL would write a copy of it beside the file."""
    before = pyogrio.get_gdal_config_option("GDAL_PAM_ENABLED")
    pyogrio.set_gdal_config_options({"GDAL_PAM_ENABLED": False})
    try:
        yield
    finally:
        pyogrio.set_gdal_config_options({"GDAL_PAM_ENABLED": before})


@_leaving_no_sidecar()
def _read_with_gdal(given: Path) -> Layers:
    path = given.resolve()
    if re.search("[!;]", str(path)):  # Pyogrio would open what follows or precedes the sign.
        raise refusal("awkward_path", path=path)
    screen_sidecars(path)
    names = [name for name, kind in pyogrio.list_layers(path) if kind]
    if names:
        tags = pyogrio.read_info(path, layer=names[0])["dataset_metadata"] or {}
        refuse_newer(given, int(tags.get(FORMAT_TAG, 0)), GEOPACKAGE_FORMAT)
    layers = Layers()
    for name in names:
        frame = geopandas.read_file(path, layer=name, on_invalid="ignore")
        attributes = frame.drop(columns=frame.geometry.name)
        layers[name] = Layer(np.array(frame.geometry), frame.crs and frame.crs.to_wkt(), attributes)
    return layers
