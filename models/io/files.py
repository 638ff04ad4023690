"""Reading and writing users' files, with errors that name the file."""

import io
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ecoleeway.models.errors import refusal

FilePath = str | os.PathLike[str]
MAX_TEXT_BYTES = 32 << 20
# Is told the share done and the stage's name. It may raise, to stop the reading.
Report = Callable[[float, str], object]


def unreported(share: float, stage: str) -> None:
    """The `Report` for when nobody is waiting."""


def read_bounded(path: FilePath) -> bytes:
    """The bytes of a text file, which is parsed whole and so must not be huge."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise refusal("cannot_read", path=path, why=error.strerror) from None
    if len(content) > MAX_TEXT_BYTES:
        raise refusal("text_too_large", path=path, most=MAX_TEXT_BYTES >> 20)
    return content


def read_text(path: FilePath) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark."""
    return decode_text(read_bounded(path), str(path))


def decode_text(content: bytes, origin: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise refusal("not_utf8", origin=origin) from None


def check_destination(path: FilePath) -> None:
    """Refuse a place that cannot be written, before the work that would be lost."""
    target = Path(path)
    if target.is_dir():
        raise refusal("destination_is_a_folder", path=path)
    if not target.parent.is_dir():
        raise refusal("no_such_folder", path=path, parent=target.parent)


def check_suffix(path: FilePath, known: Sequence[str]) -> None:
    """The suffix chooses the format, so another would name a file for what it is not."""
    if Path(path).suffix.casefold() not in known:
        raise refusal("unknown_out_format", path=path, known=", ".join(known))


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
        raise refusal("cannot_write", path=path, why=error.strerror or error) from None
