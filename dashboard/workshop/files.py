"""The workshop file: a ZIP archive of ``workshop.json`` and the uploads. It is never unpacked."""

import base64
import io
import zipfile
import zlib

from ecoleeway.dashboard.workshop.records import Workshop, from_text, to_text
from ecoleeway.models.errors import InputError

SUFFIX = ".ecoleeway"
MOST_BYTES = 400 << 20
_MOST_BYTES_OF_JSON, _MOST_MEMBERS = 32 << 20, 1000
_CONTENTS, _UPLOADS = "workshop.json", "uploads/"
_ORIGIN = "The workshop file"
TOO_LARGE = f"A workshop file may hold {MOST_BYTES >> 20} MB."


def write_workshop(workshop: Workshop) -> bytes:
    files = {name: text for held in workshop.held for name, text in held.files.items()}
    members = {_UPLOADS + name: base64.b64decode(text) for name, text in files.items()}
    members[_CONTENTS] = to_text(workshop).encode()
    if sum(map(len, members.values())) > MOST_BYTES:
        raise InputError(f"{TOO_LARGE} Remove the options that use other landscapes.")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def read_workshop(content: bytes) -> Workshop:
    members = _members(content)
    files = {
        name.removeprefix(_UPLOADS): base64.b64encode(data).decode()
        for name, data in members.items()
        if name.startswith(_UPLOADS)
    }
    workshop = from_text(Workshop, members[_CONTENTS], files, _ORIGIN)
    for held in workshop.held:
        held.check(_ORIGIN)
    return workshop


def _members(content: bytes) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            listed = archive.infolist()
            if (
                len(listed) > _MOST_MEMBERS
                or sum(member.file_size for member in listed) > MOST_BYTES
                or archive.getinfo(_CONTENTS).file_size > _MOST_BYTES_OF_JSON
            ):
                raise InputError(f"{_ORIGIN} is too large once unpacked. {TOO_LARGE}")
            if {m.compress_type for m in listed} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise zipfile.BadZipFile  # The other methods unpack without a bound.
            return {m.filename: archive.open(m).read(m.file_size) for m in listed}
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, ValueError):
        raise InputError(
            f"This is not a workshop file, or it is damaged. Choose a {SUFFIX} file made by "
            "“Save the workshop”."
        ) from None
