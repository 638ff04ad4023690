"""Links that hold a scenario and its view, after the ``#``."""

import base64
import zlib

from ecoleeway.dashboard.workshop.records import Place, from_text, to_text
from ecoleeway.dashboard.workshop.tools import TOOLS
from ecoleeway.models.errors import InputError

_MOST_BYTES = 4 << 20
_ORIGIN = "The link"


def write_link(address: str, place: Place) -> str:
    snapshot = TOOLS[place.tool].page_class.for_a_link(place.snapshot)
    place = place.model_copy(update={"snapshot": snapshot})
    if place.files:
        raise InputError(
            "This scenario uses uploaded files, which a link cannot carry. "
            "Use “Save the workshop” and pass that file on."
        )
    packed = base64.urlsafe_b64encode(zlib.compress(to_text(place).encode(), 9))
    return f"{address}?page={place.tool}#{packed.decode().rstrip('=')}"


def read_link(fragment: str) -> Place:
    unpacker = zlib.decompressobj()
    try:
        text = unpacker.decompress(base64.urlsafe_b64decode(fragment + "=="), _MOST_BYTES)
    except (ValueError, zlib.error):
        text = b""
    if not unpacker.eof:
        raise InputError("The link is damaged or cut short. Ask for it again, and copy all of it.")
    place = from_text(Place, text, {}, _ORIGIN)
    place.check(_ORIGIN)
    return place
