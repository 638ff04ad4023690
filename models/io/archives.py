"""Reading ZIP archives from anywhere, within a bound on what they unpack to."""

import zipfile
import zlib
from pathlib import Path
from typing import IO

from ecoleeway.models.errors import refusal

MAX_MEMBERS = 1000
DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError


def open_archive(source: Path | IO[bytes], origin: str, most_bytes: int) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(source)
    members, problem = archive.infolist(), None
    if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > most_bytes:
        problem = "archive_too_large"
    elif any(member.flag_bits & 1 for member in members):
        problem = "archive_locked"
    # The other methods unpack without a bound, whatever size they declare.
    elif {m.compress_type for m in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        problem = "unusual_compression"
    if problem:
        archive.close()
        raise refusal(problem, origin=origin, files=MAX_MEMBERS, megabytes=most_bytes >> 20)
    return archive


def unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """No more than the size that `member` declares."""
    try:
        with archive.open(member) as file:
            return file.read(member.file_size)
    except ValueError as error:  # An offset that points before the archive's start.
        raise zipfile.BadZipFile(error) from None
