"""Reading and writing users' files, with errors that name the file."""

import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ecoleeway.models.errors import InputError

FilePath = str | os.PathLike[str]
MAX_TEXT_BYTES = 32 << 20


def read_bounded(path: FilePath) -> bytes:
    """The bytes of a text file, which is parsed whole and so must not be huge."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > MAX_TEXT_BYTES:
        raise InputError(
            f"{path} is over {MAX_TEXT_BYTES >> 20} MB, the most for a text file. "
            "Keep only the rows or features that you need."
        )
    return content


def read_text(path: FilePath) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark."""
    return decode_text(read_bounded(path), str(path))


def decode_text(content: bytes, origin: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError(f"{origin} is not UTF-8 text. Save it again as UTF-8.") from None


def check_destination(path: FilePath) -> None:
    """Refuse a place that cannot be written, before the work that would be lost."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Name a file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {target.parent} does not exist.")


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a draft path that takes the place of `path` only once it is whole."""
    target = Path(path)
    check_destination(target)
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".ecoleeway-") as folder:
            draft = Path(folder) / target.name
            yield draft
            with draft.open("rb+") as file:  # Or else a power cut could leave the name on no data.
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
