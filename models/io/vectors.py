"""The features in a GIS file of any format, and choosing among them."""

import re
import sqlite3
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from shapely.errors import ShapelyError

from ecoleeway.models.errors import InputError, refusal, unknown_name
from ecoleeway.models.io.archives import DAMAGE
from ecoleeway.models.io.formats import FORMATS, Layer
from ecoleeway.models.io.tables import folded

_OF_LIBRARIES = DataSourceError, DataLayerError, ShapelyError, sqlite3.Error, ElementTree.ParseError
_UNREADABLE = (*DAMAGE, *_OF_LIBRARIES, OSError, ValueError, TypeError, LookupError)
_VALUES_LISTED = 12
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")

# For each field, the value that a feature must have, or several of which it must have one.
Where = Mapping[str, Any]


def read_layers(path: Path) -> dict[str, Layer]:
    """Each with an array of geometries, and a DataFrame with a row for each of them."""
    if not path.is_file():
        raise refusal("no_such_file", path=path)
    if path.suffix.casefold() not in FORMATS.names:
        raise refusal("unknown_vector_format", path=path)
    try:
        with warnings.catch_warnings(action="ignore"):
            layers = FORMATS[path.suffix.casefold()](path)
            return {name: _tabled(Layer(*layer)) for name, layer in layers.items()}
    except InputError:
        raise
    except _UNREADABLE as error:
        raise refusal("unreadable_vector_file", path=path, error=error) from None


def _tabled(layer: Layer) -> Layer:
    table = pd.DataFrame(layer.attributes, index=range(len(layer.geometries)))
    return layer._replace(geometries=np.array(layer.geometries, object), attributes=table)


def single_parts(geometries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every point, line and polygon, and the place in `geometries` that each is from."""
    parts, owners = shapely.get_parts(geometries, return_index=True)
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, inner = shapely.get_parts(parts, return_index=True)
        owners = owners[inner]
    kept = ~shapely.is_empty(parts)
    return parts[kept], owners[kept]


def name_among(name: str, names: Iterable[str]) -> str | None:
    """In any letter case, as GIS programs match layers and fields."""
    alike = [one for one in names if folded(str(one)) == folded(name)]
    return name if name in alike else next(iter(alike), None)


def field_named(name: str, table: pd.DataFrame, origin: str) -> str:
    if (field := name_among(name, table.columns)) is None:
        raise unknown_name(f"field of {origin}:", name, map(str, table.columns))
    return field


def as_text(value: Any) -> str:
    """An attribute as it is typed: 7 and not 7.0, and nothing where it is missing."""
    if pd.isna(value) is True:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def as_number(text: str, field: str) -> float:
    """An attribute's text, with any dollar sign. A comma could be either mark, and is refused."""
    if not _PLAIN_NUMBER.fullmatch(bare := text.strip("$ ")):
        raise refusal("not_a_plain_number", where=field, found=f"'{text}'")
    return float(bare)


def matching(table: pd.DataFrame, where: Where, origin: str) -> np.ndarray:
    """Whether each row has the wanted values. At least one does."""
    kept = np.ones(len(table), bool)
    for name, wanted in where.items():
        values = table[field_named(name, table, origin)].map(as_text)
        options = list(map(as_text, wanted if isinstance(wanted, list | tuple) else [wanted]))
        plain = values.map(folded)
        for option in options:
            if not (kept & (plain == folded(option))).any():
                known = listed(values[kept])
                raise refusal("no_such_feature", name=origin, field=name, value=option, known=known)
        kept &= plain.isin(list(map(folded, options))).to_numpy()
    return kept


def listed(names: Iterable[str]) -> str:
    """The first few different ones."""
    shown = [f"'{name}'" for name in dict.fromkeys(names)]
    more = len(shown) - _VALUES_LISTED
    return ", ".join(shown[:_VALUES_LISTED]) + f" and {more:,} more" * (more > 0)
