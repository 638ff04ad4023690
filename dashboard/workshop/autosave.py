"""The copy of a workshop that the visitor's own browser keeps. Only changes are written.

| Key | Record |
|---|---|
| option/ID | An `Option`. The browser's tabs share these |
| tab/TAB/TOOL | A `TabPlace`, which only that tab writes |
| moment/ID | A `Moment`. It never changes, so a new tab starts with another's Undo at no cost |
| upload/NAME | Base64 |
| place/TOOL | A `Place`, from before each tab had its own. It is read, and never written |

A record that cannot be read is left alone.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.workshop.history import Trail
from ecoleeway.dashboard.workshop.records import (
    Files,
    Held,
    Moment,
    Option,
    Place,
    TabPlace,
    Workshop,
    from_text,
    to_text,
)
from ecoleeway.models.errors import InputError

MOST_TABS = 20  # For each tool.
# All that is kept is sent to the server at each visit. This much, in Base64, is for the uploads
# that only Undo or another tab needs.
MOST_SPARE_CHARACTERS = 270 << 20
_ORIGIN = "The work kept in this browser"
_OPTION, _MOMENT, _UPLOAD = "option/", "moment/", "upload/"
_KINDS: dict[str, type[Held]] = {
    "option": Option,
    "tab": TabPlace,
    "moment": Moment,
    "place": Place,
}
_LONG_AGO = 1.0  # Before any other work, but after a place with none.


class Autosave:
    """What could be read of `records`, for the tab of that name. `problem` says why not all.

    A tab with no place in a tool goes on from the tab that it was `copied_from`, or else from the
    latest work.
    """

    def __init__(self, records: Mapping[str, str], tab: str = "", copied_from: str = "") -> None:
        self._tab, self.problem = tab, ""
        self._unreadable: set[str] = set()
        read = self._read(records, _uploads_in(records))
        options = [record for record in read.values() if isinstance(record, Option)]
        self.options = sorted(options, key=lambda option: option.pinned)
        found = {key: _trail(one, read) for key, one in read.items() if isinstance(one, Place)}
        self._found = dict(sorted(found.items(), key=lambda item: -item[1].changed))
        chosen: dict[str, str] = {}
        for tool in dict.fromkeys(trail.place.tool for trail in found.values()):
            latest = (key for key, trail in self._found.items() if trail.place.tool == tool)
            keys = _tab_key(tab, tool), _tab_key(copied_from, tool), *latest
            chosen[tool] = next(key for key in keys if key in found)
        self.trails = {tool: found[key] for tool, key in chosen.items()}
        # What an unreadable record needs is not known, so then nothing is thrown out.
        self._unused = [] if self.problem else self._unused_of(records, chosen.values())
        self._written = {key: text for key, text in records.items() if key not in self._unused}
        self._known_options = {_OPTION + option.id for option in options}

    @property
    def workshop(self) -> Workshop:
        places = [trail.place for trail in self.trails.values()]
        return Workshop(places=places, options=self.options)

    def of_other_tabs(self, tool: str) -> list[Trail]:
        """Their work, open or closed, the latest first."""
        others = (trail for key, trail in self._found.items() if key != _tab_key(self._tab, tool))
        return [trail for trail in others if trail.place.tool == tool and trail.changed]

    def _read(self, records: Mapping[str, str], files: Files) -> dict[str, Held]:
        read = {}
        for key, text in records.items():
            try:
                if kind := _KINDS.get(key.partition("/")[0]):
                    read[key] = from_text(kind, text, files, _ORIGIN)
            except InputError as error:
                self._unreadable.add(key)
                self.problem = f"{worded(error)} That part has been left as it is."
        return read

    def _unused_of(self, records: Mapping[str, str], chosen: Collection[str]) -> list[str]:
        """The keys of what nothing needs, and of the oldest work beyond the limits."""
        tabs: Counter[str] = Counter()
        spare: dict[str, Held] = {}
        trails = {key: self._found[key] for key in (*chosen, *self._found)}
        for key, trail in list(trails.items()):
            tabs[trail.place.tool] += 1
            if tabs[trail.place.tool] > MOST_TABS:
                del trails[key]
            else:
                spare[key] = trail.place
        for trail in trails.values():
            spare |= _moments(trail)
        files = _files_of(self.workshop.held)
        used, room = {_OPTION + option.id for option in self.options}, MOST_SPARE_CHARACTERS
        for key, record in spare.items():
            more = {name: text for name, text in _files_of([record]).items() if name not in files}
            if (size := sum(map(len, more.values()))) <= room:
                used.add(key)
                files, room = files | more, room - size
        used |= {_UPLOAD + name for name in files}
        ours = (key for key in records if key.partition("/")[0] in (*_KINDS, "upload"))
        self.trails = {tool: _within(trail, used) for tool, trail in self.trails.items()}
        return [key for key in ours if key not in used]

    def changes(
        self, options: Sequence[Option], trails: Iterable[Trail]
    ) -> tuple[dict[str, str], list[str]]:
        """The records to write, and the keys to drop first, since the last call."""
        pinned = {_OPTION + option.id: option for option in options}
        changing: dict[str, Held] = dict(pinned)
        moments: dict[str, Moment] = {}
        for trail in trails:
            changing[_tab_key(self._tab, trail.place.tool)] = _tab_place(trail)
            moments |= _moments(trail)
        texts = {key: to_text(record) for key, record in changing.items()}
        keep = {key: text for key, text in texts.items() if text != self._written.get(key)}
        keep |= {key: to_text(one) for key, one in moments.items() if key not in self._written}
        files = _files_of([*changing.values(), *moments.values()])
        missing = {
            name: text for name, text in files.items() if _UPLOAD + name not in self._written
        }
        # Other open tabs learn of a new option from what is written, so its uploads go with it.
        missing |= _files_of(pinned[key] for key in pinned.keys() - self._known_options)
        keep |= {_UPLOAD + name: text for name, text in missing.items()}
        keep = {key: text for key, text in keep.items() if key not in self._unreadable}
        drop = [*self._unused, *(self._known_options - pinned.keys())]
        self._forget(drop)
        self._written |= keep
        self._known_options, self._unused = set(pinned), []
        return keep, drop

    def learn(
        self, kept: Mapping[str, str], dropped: Sequence[str], options: Sequence[Option]
    ) -> tuple[list[Option], list[str]]:
        """Another tab has written this. Gives the options that it changed, and the ids of those
        that it removed. Whatever else it dropped is written again, if this tab needs it."""
        self._forget(dropped)
        read = self._read(kept, _files_of(options) | _uploads_in(kept))
        changed = {key: record for key, record in read.items() if isinstance(record, Option)}
        self._written |= kept
        self._known_options = self._known_options.difference(dropped).union(changed)
        removed = [key.removeprefix(_OPTION) for key in dropped if key.startswith(_OPTION)]
        return list(changed.values()), removed

    def _forget(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._written.pop(key, None)


def _tab_key(tab: str, tool: str) -> str:
    return f"tab/{tab}/{tool}"


def _uploads_in(records: Mapping[str, str]) -> Files:
    return {k.removeprefix(_UPLOAD): v for k, v in records.items() if k.startswith(_UPLOAD)}


def _files_of(records: Iterable[Held]) -> Files:
    parts = (part for record in records for part in record.held)
    return {name: text for part in parts for name, text in part.files.items()}


def _moments(trail: Trail) -> dict[str, Moment]:
    """By their keys, the nearest to the present first."""
    return {_MOMENT + one.id: one for one in (*reversed(trail.future), *reversed(trail.past))}


def _within(trail: Trail, keys: Collection[str]) -> Trail:
    past, future = (
        [moment for moment in moments if _MOMENT + moment.id in keys]
        for moments in (trail.past, trail.future)
    )
    return Trail(trail.place, trail.changed, past, future)


def _tab_place(trail: Trail) -> TabPlace:
    past, future = ([moment.id for moment in moments] for moments in (trail.past, trail.future))
    return TabPlace(**dict(trail.place), changed=trail.changed, past=past, future=future)


def _trail(stored: Place, read: Mapping[str, Held]) -> Trail:
    if not isinstance(stored, TabPlace):
        return Trail(stored, _LONG_AGO)

    def moments(ids: list[str]) -> list[Moment]:
        return [one for key in ids if isinstance(one := read.get(_MOMENT + key), Moment)]

    place = Place(**{name: getattr(stored, name) for name in Place.model_fields})
    return Trail(place, stored.changed, moments(stored.past), moments(stored.future))
