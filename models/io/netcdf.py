"""Writing a result as NetCDF."""

import io
from typing import TYPE_CHECKING, Any

from ecoleeway.models.io.files import FilePath, replacing

if TYPE_CHECKING:
    import xarray


def write_netcdf(dataset: "xarray.Dataset", path: FilePath, encoding: Any = None) -> None:
    """The file is made in memory, since HDF5 crashes the process when a disk fills up."""
    content = io.BytesIO()
    dataset.to_netcdf(content, engine="h5netcdf", encoding=encoding)
    with replacing(path) as draft:
        draft.write_bytes(content.getbuffer())
