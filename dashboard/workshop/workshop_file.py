"""The workshop file: a ZIP archive of ``workshop.json`` and the uploads. It is never unpacked."""

import base64
import io
import zipfile

from ecoleeway.dashboard.workshop.records import Workshop, from_text, to_text
from ecoleeway.models.errors import InputError
from ecoleeway.models.io.archives import DAMAGE, open_archive, unpack
from ecoleeway.models.io.files import MAX_TEXT_BYTES

SUFFIX = ".ecoleeway"
MOST_BYTES = 400 << 20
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
        with open_archive(io.BytesIO(content), _ORIGIN, MOST_BYTES) as archive:
            if archive.getinfo(_CONTENTS).file_size > MAX_TEXT_BYTES:
                raise InputError(f"{_ORIGIN} is too large once unpacked.")
            return {member.filename: unpack(archive, member) for member in archive.infolist()}
    except (*DAMAGE, KeyError):
        raise InputError(
            f"This is not a workshop file, or it is damaged. Choose a {SUFFIX} file made by "
            "“Save the workshop”."
        ) from None
