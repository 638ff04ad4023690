"""Writing a result as NetCDF."""

import io
import re
from typing import TYPE_CHECKING, Any

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.files import FilePath, as_path, replacing

if TYPE_CHECKING:
    import xarray

# NetCDF goes by many suffixes, and by none. So only those that promise another format are refused.
_OF_OTHER_FORMATS = re.compile(
    r"\.(csv|tsv|txt|xlsx?|toml|(geo)?json|xml|html?|md|py|ipynb|np[yz]|parquet|zip"
    r"|gpkg|shp|kml|tiff?|asc|png|jpe?g|svg|pdf)"
)


def check_netcdf_name(path: FilePath) -> None:
    if _OF_OTHER_FORMATS.fullmatch(suffix := as_path(path).suffix.casefold()):
        raise refusal("netcdf_misnamed", path=path, suffix=suffix)


def write_netcdf(dataset: "xarray.Dataset", path: FilePath, encoding: Any = None) -> None:
    """The file is made in memory, since HDF5 crashes the process when a disk fills up."""
    check_netcdf_name(path)
    content = io.BytesIO()
    dataset.to_netcdf(content, engine="h5netcdf", encoding=encoding)
    with replacing(path) as draft:
        draft.write_bytes(content.getbuffer())
