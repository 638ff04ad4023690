"""Rasters and scenarios that arrive in a ZIP, and a scenario that leaves in one."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import PurePosixPath

from ecoleeway.dashboard.roads.data.uploads import ALIGNMENTS, MAX_UPLOAD_BYTES, RASTERS, is_read
from ecoleeway.models.errors import InputError
from ecoleeway.models.io.archives import DAMAGE, open_archive, unpack
from ecoleeway.models.io.files import Report

_WORTH_UNPACKING = (*RASTERS, ".toml")


def unzipped(files: Mapping[str, bytes], report: Report) -> dict[str, bytes]:
    """With each ZIP of rasters or of a scenario replaced by its files. One of vectors stays."""
    found: dict[str, bytes] = {}
    for name, content in files.items():
        room = MAX_UPLOAD_BYTES - sum(map(len, found.values()))
        is_zip = name.casefold().endswith(".zip")
        members = (is_zip and _members(name, content, max(room, 0), report)) or {name: content}
        clashes = any(found.get(inner, data) != data for inner, data in members.items())
        prefix = f"{PurePosixPath(name).stem}_" * clashes
        found |= {prefix + inner: data for inner, data in members.items()}
    return found


def _members(name: str, content: bytes, most_bytes: int, report: Report) -> dict[str, bytes]:
    """Without their folders, unless only those tell them apart. Empty if it is to stay whole."""
    try:
        with open_archive(io.BytesIO(content), name, most_bytes) as archive:
            paths = {PurePosixPath(m.filename.replace("\\", "/")): m for m in archive.infolist()}
            has_scenario = any(path.suffix.casefold() == ".toml" for path in paths)
            paths = {path: one for path, one in paths.items() if _is_wanted(path, has_scenario)}
            if not any(path.suffix.casefold() in _WORTH_UNPACKING for path in paths):
                return {}
            are_distinct = len({path.name.casefold() for path in paths}) == len(paths)
            members: dict[str, bytes] = {}
            for number, (path, member) in enumerate(paths.items()):
                report(number / len(paths), f"Unpacking {name}")
                flat = path.name if are_distinct else "_".join(path.parts)
                members[flat] = unpack(archive, member)
            return members
    except DAMAGE as error:
        raise InputError(f"{name} is damaged, or is not a ZIP: {error}.") from None


def _is_wanted(path: PurePosixPath, has_scenario: bool) -> bool:
    """Downloads come with metadata and previews, and macOS adds a hidden twin of each file."""
    is_metadata = path.suffix.casefold() in ALIGNMENTS and not has_scenario
    return is_read(path.name) and not (is_metadata or path.name.startswith("."))


def zipped(files: Mapping[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()
