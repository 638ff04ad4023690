"""One visitor's uploaded files, kept in a private folder that scenarios cannot reach out of."""

import base64
import binascii
import hashlib
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from ecoleeway.dashboard.charts.wording import UPLOADS_PREFIX
from ecoleeway.models.documents import Document
from ecoleeway.models.errors import InputError
from ecoleeway.models.io.crs_screen import sidecars_of
from ecoleeway.models.io.files import Report, unreported
from ecoleeway.models.io.formats import FORMATS
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.scenario import RoadScenario

MAX_UPLOAD_BYTES = 200 << 20
RASTERS = (".tif", ".tiff", ".asc", ".img")
ALIGNMENTS = (".xml",)
VECTORS = tuple(suffix for suffix in FORMATS.names if suffix not in ALIGNMENTS)
# GDAL also opens overviews, masks and .aux.xml beside a raster, and those can name any file or URL.
SIDECARS = (".prj", ".tfw", ".shx", ".dbf", ".cpg")
TABLES = (".csv", ".tsv", ".txt")
SUFFIXES = (*RASTERS, *VECTORS, *ALIGNMENTS, *SIDECARS, *TABLES, ".toml")
_LONGEST_NAME_BYTES = 200


class Uploads:
    """Files that arrive together share a subfolder, named for their content."""

    def __init__(self) -> None:
        self._keeper = tempfile.TemporaryDirectory(prefix=UPLOADS_PREFIX)
        self.folder = Path(self._keeper.name).resolve()
        self._encoded: dict[Path, str] = {}

    def close(self) -> None:
        self._keeper.cleanup()

    def store(self, files: Mapping[str, bytes]) -> Path:
        """Write the files, and return their subfolder."""
        if sum(map(len, files.values())) > MAX_UPLOAD_BYTES:
            raise InputError(
                f"An upload may hold {MAX_UPLOAD_BYTES >> 20} MB. Clip the data first."
            )
        named = {_checked_name(name): content for name, content in files.items()}
        contents = sorted((name, hashlib.sha256(data).hexdigest()) for name, data in named.items())
        batch = self.folder / hashlib.sha256(repr(contents).encode()).hexdigest()[:16]
        if not batch.exists():
            try:
                with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
                    (draft := Path(scratch) / "draft").mkdir()
                    for name, content in named.items():
                        (draft / name).write_bytes(content)
                    draft.rename(batch)
            except OSError as error:
                raise InputError(f"Cannot keep the upload: {error.strerror}.") from None
        return batch

    def document_of(self, scenario: RoadScenario) -> Document:
        """The scenario, with its landscape's files named as in `files_of`."""
        sources = scenario.sources.renamed(
            lambda name: Path(name).relative_to(self.folder).as_posix()
        )
        return scenario.to_document() | {"landscape": sources.to_table()}

    def files_of(self, scenarios: Iterable[RoadScenario]) -> dict[str, str]:
        """The files of the scenarios' landscapes and what came with them, in Base64."""
        batches = {Path(name).parent for one in scenarios for name in one.sources.files}
        paths = sorted(path for batch in batches for path in batch.iterdir())
        for path in paths:
            if path not in self._encoded:
                self._encoded[path] = base64.b64encode(path.read_bytes()).decode()
        return {path.relative_to(self.folder).as_posix(): self._encoded[path] for path in paths}

    def take_back(self, files: Mapping[str, str]) -> None:
        """Store what `files_of` gave."""
        batches: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
        for key, text in files.items():
            batch, _, name = key.partition("/")
            try:
                batches[batch][name] = base64.b64decode(text, validate=True)
            except (binascii.Error, TypeError):
                raise InputError(f"The saved copy of {name} is damaged. Upload it again.") from None
        for contents in batches.values():
            self.store(contents)

    def load(self, document: Any, report: Report = unreported) -> RoadScenario:
        """Read what `document_of` gave."""
        if not isinstance(document, dict):
            raise InputError("The saved scenario is damaged: it is not a table.")
        return load_scenario(document, confined_to=self.folder, report=report)


def files_beside(scenario: RoadScenario) -> dict[Path, str]:
    """The landscape's files and their sidecars, each with a name of its own in one folder."""

    def with_sidecars(names: Iterable[str]) -> dict[Path, str]:
        found = (one for path in map(Path, names) for one in (path, *sidecars_of(path, *SIDECARS)))
        return {path: path.name for path in found}

    sources = scenario.sources
    terrain = with_sidecars(sources.terrain_files)
    cover = with_sidecars([sources.cover] if sources.cover else [])
    stems = {path.stem.casefold() for path in terrain}
    # With the same stem, one would take the other's place, or its .prj.
    if any(path.stem.casefold() in stems and path not in terrain for path in cover):
        cover = {path: f"cover_{name}" for path, name in cover.items()}
    return terrain | cover


def portable(scenario: RoadScenario) -> RoadScenario:
    """It names its landscape's files as if they lay beside it."""
    names = files_beside(scenario)
    return replace(scenario, sources=scenario.sources.renamed(lambda name: names[Path(name)]))


def is_read(name: str) -> bool:
    return Path(name).suffix.casefold() in SUFFIXES and not name.casefold().endswith(".aux.xml")


def _checked_name(given: str) -> str:
    """The last part of a name, less the characters that some file systems forbid."""
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", PureWindowsPath(given).name)
    if not is_read(name):
        raise InputError(f"{name} is not a kind of file that is read here: {', '.join(SUFFIXES)}.")
    if len(name.encode(errors="replace")) > _LONGEST_NAME_BYTES:
        raise InputError(f"The name of {name[:40]}… is too long. Rename the file.")
    return name
