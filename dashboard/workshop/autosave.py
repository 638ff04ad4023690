"""The copy of a workshop that the visitor's own browser keeps.

Each option, place and upload is a record of its own, and only changes are written. So two tabs of
one browser never overwrite each other's options, and a record that cannot be read is left alone.
"""

from collections.abc import Mapping

from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.workshop.records import Held, Option, Place, Workshop, from_text, to_text
from ecoleeway.models.errors import InputError

_ORIGIN = "The work kept in this browser"
_UPLOAD = "upload/"


def _key(held: Held) -> str:
    return f"option/{held.id}" if isinstance(held, Option) else f"place/{held.tool}"


class Autosave:
    """`workshop` is what could be read of `records`, and `problem` says why not all."""

    def __init__(self, records: Mapping[str, str]) -> None:
        files = {k.removeprefix(_UPLOAD): v for k, v in records.items() if k.startswith(_UPLOAD)}
        self.workshop, self.problem = Workshop(), ""
        self._unreadable: set[str] = set()
        for key, text in records.items():
            try:
                if key.startswith("option/"):
                    self.workshop.options.append(from_text(Option, text, files, _ORIGIN))
                elif key.startswith("place/"):
                    self.workshop.places.append(from_text(Place, text, files, _ORIGIN))
            except InputError as error:
                self._unreadable.add(key)
                self.problem = f"{worded(error)} That part has been left as it is."
        self.workshop.options.sort(key=lambda option: option.pinned)
        self._written = {_key(held): to_text(held) for held in self.workshop.held}
        self._uploads = {name for held in self.workshop.held for name in held.files}
        # Only now is every record known, and with that the uploads that none of them needs.
        self._unused = [] if self.problem else [_UPLOAD + n for n in files.keys() - self._uploads]

    def changes(self, workshop: Workshop) -> tuple[dict[str, str], list[str]]:
        """The records to write, and the keys to drop first, since the last call."""
        held = {_key(one): one for one in workshop.held if _key(one) not in self._unreadable}
        texts = {key: to_text(one) for key, one in held.items()}
        keep = {key: text for key, text in texts.items() if text != self._written.get(key)}
        drop = [*self._unused, *(self._written.keys() - texts.keys())]
        for key in list(keep):
            # Another tab may have dropped the uploads that a new option needs.
            is_new = key not in self._written
            for name, content in held[key].files.items():
                if is_new or name not in self._uploads:
                    keep[_UPLOAD + name] = content
                    self._uploads.add(name)
        self._written, self._unused = texts, []
        return keep, drop
