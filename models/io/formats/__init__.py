"""The formats of vector files. Each is a function from a path to `Layers`.

GDAL picks its reader by a file's content, and several of its readers open the files or URLs that
text names. So it is given only the two binary formats, and the text formats are parsed apart.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ecoleeway.models.registry import Registry

LONGITUDE_LATITUDE = "EPSG:4326"


class Layer(NamedTuple):
    """`attributes` is a table, or a mapping for each geometry. A view's features are not read."""

    geometries: Any
    crs: str | None
    attributes: Any = None
    is_view: bool = False


# By name, each as a `Layer` or its first fields.
Layers = dict[str, tuple[Any, ...]]

FORMATS: Registry[Callable[[Path], Layers]] = Registry(
    __name__,
    {
        ".gpkg": "gdal:read_geopackage",
        ".geojson": "geojson:read_geojson",
        ".json": "geojson:read_geojson",
        ".shp": "gdal:read_shapefile",
        ".zip": "zipped:read_zip",
        ".kml": "kml:read_kml",
        ".kmz": "zipped:read_zip",
        ".xml": "landxml:read_landxml",
        ".gpx": "gpx:read_gpx",
    },
)
