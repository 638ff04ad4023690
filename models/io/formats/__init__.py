"""The formats of vector files. Each is a function from a path to `Layers`.

GDAL picks its reader by a file's content, and several of its readers open the files or URLs that
text names. So it is given only the two binary formats, and the text formats are parsed apart.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ecoleeway.models.registry import Registry

# Each layer's geometries and CRS.
Layers = dict[str, tuple[Any, str | None]]
LONGITUDE_LATITUDE = "EPSG:4326"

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
        ".gpx": "gpx:read_gpx",
    },
)
