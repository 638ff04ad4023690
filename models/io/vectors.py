"""The geometries in a GIS file of any format."""

import sqlite3
import warnings
from pathlib import Path
from xml.etree import ElementTree

from pyogrio.errors import DataLayerError, DataSourceError
from shapely.errors import ShapelyError

from ecoleeway.models.errors import InputError, refusal
from ecoleeway.models.io.archives import DAMAGE
from ecoleeway.models.io.formats import FORMATS, Layers

_OF_LIBRARIES = DataSourceError, DataLayerError, ShapelyError, sqlite3.Error, ElementTree.ParseError
_UNREADABLE = (*DAMAGE, *_OF_LIBRARIES, OSError, ValueError, TypeError, LookupError)


def read_layers(path: Path) -> Layers:
    if not path.is_file():
        raise refusal("no_such_file", path=path)
    if path.suffix.casefold() not in FORMATS.names:
        raise refusal("unknown_vector_format", path=path)
    try:
        with warnings.catch_warnings(action="ignore"):
            return FORMATS[path.suffix.casefold()](path)
    except InputError:
        raise
    except _UNREADABLE as error:
        raise refusal("unreadable_vector_file", path=path, error=error) from None
