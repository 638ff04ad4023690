"""Reading and writing users' files, with errors that name the file."""

import io
import os
import reprlib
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


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise refusal("not_a_file_name", value=reprlib.repr(path))
    return Path(path)


def read_bounded(path: FilePath) -> bytes:
    """The bytes of a text file, which is parsed whole and so must not be huge."""
    try:
        with as_path(path).open("rb") as file:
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
    # Only a trial tells: permissions show no read-only disk, nor a file that a spreadsheet holds.
    with _draft_of(path) as draft:
        draft.touch()
        if Path(path).exists():
            Path(path).open("rb+").close()


def is_same_file(first: FilePath, second: FilePath) -> bool:
    """Through any link or spelling. Neither has to exist."""
    try:
        if Path(first).exists():
            return Path(first).samefile(second)
        return Path(first).resolve() == Path(second).resolve()
    except (OSError, ValueError, RuntimeError):  # One is missing, or could be no file's name.
        return False


def check_suffix(path: FilePath, known: Sequence[str]) -> None:
    """The suffix chooses the format, so another would name a file for what it is not."""
    if as_path(path).suffix.casefold() not in known:
        raise refusal("unknown_out_format", path=path, known=", ".join(known))


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a draft path that takes the place of `path` only once it is whole."""
    with _draft_of(path) as draft:
        yield draft
        with draft.open("rb+") as file:  # Or else a power cut could leave the name on no data.
            os.fsync(file.fileno())
        draft.replace(path)


@contextmanager
def _draft_of(path: FilePath) -> Iterator[Path]:
    """A path of the same name, in a folder beside it that is then deleted."""
    target = as_path(path)
    try:
        if target.is_dir():
            raise refusal("destination_is_a_folder", path=path)
        if target.exists() and not target.is_file():
            raise refusal("destination_is_no_file", path=path)
        if not target.parent.is_dir():
            raise refusal("no_such_folder", path=path, parent=target.parent)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".ecoleeway-") as folder:
            yield Path(folder) / target.name
    except OSError as error:
        raise refusal("cannot_write", path=path, why=error.strerror or error) from None
