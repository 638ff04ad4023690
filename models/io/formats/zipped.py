"""Zipped shapefiles, and KMZ."""

import tempfile
from pathlib import Path, PureWindowsPath

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.archives import open_archive, unpack
from ecoleeway.models.io.formats import FORMATS, Layers

MAX_UNZIPPED_BYTES = 500 << 20
_ZIPPED_SUFFIXES = ".shp", ".shx", ".dbf", ".prj", ".cpg", ".kml"


def read_zip(path: Path) -> Layers:
    with (
        open_archive(path, str(path), MAX_UNZIPPED_BYTES) as archive,
        tempfile.TemporaryDirectory() as folder,
    ):
        for member in archive.infolist():
            name = PureWindowsPath(member.filename).name
            if name.casefold().endswith(_ZIPPED_SUFFIXES) and not name.startswith("."):
                if (file := Path(folder) / name).exists():
                    raise refusal("zipped_twice", path=path, name=name)
                file.write_bytes(unpack(archive, member))
        mains = [f for f in sorted(Path(folder).iterdir()) if f.suffix.lower() in (".shp", ".kml")]
        if not mains:
            raise refusal("nothing_to_unzip", path=path)
        each = (FORMATS[file.suffix.lower()](file) for file in mains)
        return {name: layer for layers in each for name, layer in layers.items()}
