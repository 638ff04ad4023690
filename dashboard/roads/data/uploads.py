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
from ecoleeway.models.io.formats import FORMATS
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.scenario import RoadScenario

MAX_UPLOAD_BYTES = 200 << 20
RASTERS = (".tif", ".tiff", ".asc", ".img")
VECTORS = FORMATS.names
# GDAL also opens overviews, masks and .aux.xml beside a raster, and those can name any file or URL.
SIDECARS = (".prj", ".tfw", ".shx", ".dbf", ".cpg")
SUFFIXES = (*RASTERS, *VECTORS, *SIDECARS, ".csv", ".toml")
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
        """The scenario, with its rasters named as in `files_of`."""
        document = scenario.to_document()
        for key, path in rasters_of(scenario).items():
            document["landscape"][key] = path.relative_to(self.folder).as_posix()
        return document

    def files_of(self, scenarios: Iterable[RoadScenario]) -> dict[str, str]:
        """The scenarios' rasters and what came with them, in Base64."""
        batches = {path.parent for one in scenarios for path in rasters_of(one).values()}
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

    def load(self, document: Any) -> RoadScenario:
        """Read what `document_of` gave."""
        if not isinstance(document, dict):
            raise InputError("The saved scenario is damaged: it is not a table.")
        return load_scenario(document, confined_to=self.folder)


def rasters_of(scenario: RoadScenario) -> dict[str, Path]:
    names = {"terrain": scenario.sources.terrain, "cover": scenario.sources.cover}
    return {key: Path(name) for key, name in names.items() if name is not None}


def portable(scenario: RoadScenario) -> RoadScenario:
    """It names its rasters as if they lay beside it."""
    names = {key: path.name for key, path in rasters_of(scenario).items()}
    sources = replace(scenario.sources, terrain=names.get("terrain"), cover=names.get("cover"))
    return replace(scenario, sources=sources)


def _checked_name(given: str) -> str:
    """The last part of a name, less the characters that some file systems forbid."""
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", PureWindowsPath(given).name)
    if Path(name).suffix.casefold() not in SUFFIXES:
        raise InputError(f"{name} is not a kind of file that is read here: {', '.join(SUFFIXES)}.")
    if len(name.encode(errors="replace")) > _LONGEST_NAME_BYTES:
        raise InputError(f"The name of {name[:40]}… is too long. Rename the file.")
    return name
