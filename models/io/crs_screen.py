"""Refusing a CRS that names a file, before GDAL or PROJ sees it.

PROJ opens such a file as it parses the CRS, and GDAL has it parsed as it opens a dataset. So the
check is on the raw text, wherever a format keeps it.
"""

import html
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.files import read_bounded

# For text that `_squeezed` has been over. Many compound CRSs name a geoid, with no folder.
_NAMES_A_FILE = re.compile(
    r"""(?x)
    init=(?!epsg:\d+(?![\w/\\.:]))
    | grids=(?!"?@?null(?![\w/\\.,]))
    | proj[-=]?(tinshift|defmodel|pipeline)
    | (parameterfile[\[(]"[^"]*|proj4_grids)","(?!(@?null|[\w-]+\.(gtx|tif),?)+")
    """
)
_GRID_IN_WKT = re.compile(r'PARAMETERFILE\["[^"]*",\s*"(?!@?null")')
_JSON_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_TEXT_SIDECARS, _RASTER_SIDECARS = (".prj", ".tab", ".xml"), (".aux", ".rrd", ".ovr", ".msk")
_BINARY_RASTERS = b"II", b"MM", b"EHFA"
_CLUES = b"init", b"grids", b"tinshift", b"defmodel", b"pipeline", b"parameterfile"
_PIECE_BYTES, _LONGEST_CRS_BYTES = 8 << 20, 1 << 16


def screen_text(text: str) -> None:
    if _NAMES_A_FILE.search(_squeezed(text)):
        raise refusal("crs_names_files")


def screen_grids(wkt: str) -> None:
    """The horizontal part, once PROJ has parsed it, may name no grid at all."""
    if _GRID_IN_WKT.search(wkt):
        raise refusal("crs_names_files")


def _squeezed(text: str) -> str:
    """Without the escapes, case, spaces and line breaks that make no difference to PROJ."""
    text = _JSON_ESCAPE.sub(lambda found: chr(int(found[1], 16)), html.unescape(text))
    return re.sub(r"[\s;]|\\[nrtf](?=[=\s\\])", "", text).lower()


def sidecars_of(path: Path, *suffixes: str) -> list[Path]:
    """GDAL finds them in any letter case, and with or without the file's own suffix."""
    wanted = {(stem + end).casefold() for stem in (path.stem, path.name) for end in suffixes}
    return sorted(file for file in path.parent.iterdir() if file.name.casefold() in wanted)


def screen_sidecars(path: Path) -> None:
    for file in sidecars_of(path, *_TEXT_SIDECARS, *_RASTER_SIDECARS, ".aux.xml"):
        if not file.is_file():
            raise refusal("no_such_file", path=file)
        if file.suffix.casefold() in _TEXT_SIDECARS:
            screen_text(read_bounded(file).decode("latin-1"))
        else:
            screen_raster(file)


def screen_raster(path: Path, report: Callable[[float], object] = lambda share: None) -> None:
    """GeoTIFF and IMG keep a CRS as text that ends with a zero byte, anywhere in the file."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if not file.read(4).startswith(_BINARY_RASTERS):
            return
        for start in range(0, size, _PIECE_BYTES):
            report(start / size)
            for text in _texts_with_clues(file, start):
                # Cells can spell a short clue by chance, but hardly with this word beside it.
                if re.search(b"(?i)proj|crs", text) or len(text) >= _LONGEST_CRS_BYTES:
                    screen_text(text.decode("latin-1"))


def _texts_with_clues(file: BinaryIO, start: int) -> Iterator[bytes]:
    """Those that have a clue in the piece at `start`."""
    file.seek(first := max(start - _LONGEST_CRS_BYTES, 0))
    piece = file.read(_PIECE_BYTES + 2 * _LONGEST_CRS_BYTES)
    lowered = piece.lower()
    for clue in _CLUES:
        at = start - first
        while (at := lowered.find(clue, at)) >= 0:
            end = piece.find(b"\0", at) % (len(piece) + 1)
            yield piece[piece.rfind(b"\0", 0, at) + 1 : end]
            at = end
