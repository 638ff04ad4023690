"""Reading and writing users' files, with errors that name the file."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ecoleeway.models.errors import InputError

FilePath = str | os.PathLike[str]


def read_text(path: FilePath) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark."""
    try:
        return decode_text(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def decode_text(content: bytes, origin: str) -> str:
    try:
        return content.decode("utf-8-sig")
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
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
