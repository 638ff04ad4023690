"""What a workshop holds, and the versioned JSON in which files, links and autosave keep it.

All three come from the browser, so all are checked here before anything is changed.
"""

import json
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError

from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.components.tool_page import Snapshot, damaged
from ecoleeway.dashboard.workshop.tools import TOOLS, ToolKey, View
from ecoleeway.models.errors import InputError, refuse_newer

FORMAT = 1
MOST_OPTIONS = 12  # For each tool.
LONGEST_NAME, LONGEST_NOTE = 80, 2000

Files = dict[str, str]
Id = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
Title = Annotated[str, Field(max_length=LONGEST_NAME)]


def _new_id() -> str:
    return uuid.uuid4().hex


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", validate_assignment=True)

    @property
    def held(self) -> list["Held"]:
        """Its parts that have a snapshot."""
        raise NotImplementedError


class Held(Record):
    """A record with a snapshot, whose uploads are stored apart from it."""

    tool: ToolKey
    snapshot: Snapshot

    @property
    def held(self) -> list["Held"]:
        return [self]

    @property
    def files(self) -> Files:
        return self.snapshot.get("files", {})

    def check(self, origin: str) -> None:
        with checking(origin):
            TOOLS[self.tool].page_class.check(self.snapshot)


class Option(Held):
    id: Id = Field(default_factory=_new_id)
    pinned: FiniteFloat = Field(default_factory=time.time)
    name: Annotated[str, Field(min_length=1, max_length=LONGEST_NAME)]
    note: Annotated[str, Field(max_length=LONGEST_NOTE)] = ""


class Place(Held):
    """Where a visitor is in one tool. `targets` are the goals, by their measures' keys."""

    view: View = "explore"
    title: Title = ""
    targets: dict[str, FiniteFloat] = {}


class Moment(Held):
    """What one Undo or Redo goes to. Its snapshot lacks the parts that Undo leaves alone.

    Of the options that the step changes, `options` become as here, and those `absent` go.
    """

    id: Id = Field(default_factory=_new_id)
    title: Title = ""
    targets: dict[str, FiniteFloat] = {}
    options: list[Option] = []
    absent: list[Id] = []

    @property
    def held(self) -> list[Held]:
        return [self, *self.options]


class TabPlace(Place):
    """A place in one of a browser's tabs: when it was last worked on, and its moments' ids."""

    changed: FiniteFloat = 0
    past: list[Id] = []
    future: list[Id] = []


class Workshop(Record):
    """`page` is the tool that was open."""

    page: ToolKey | None = None
    places: Annotated[list[Place], Field(max_length=len(TOOLS))] = []
    options: list[Option] = []

    @property
    def held(self) -> list[Held]:
        return [*self.places, *self.options]


Kind = TypeVar("Kind", bound=Record)


@contextmanager
def checking(origin: str) -> Iterator[None]:
    """Name `origin` in the message of any failed check."""
    try:
        yield
    except ValidationError as error:
        raise damaged(origin, error) from None
    except InputError as error:
        raise InputError(f"{origin} cannot be opened. {worded(error)}") from None


def to_text(record: Record) -> str:
    """JSON in which each snapshot lists its uploads by name."""
    data = record.model_dump()
    for held in (data, *data.get("places", ()), *data.get("options", ())):
        if "files" in held.get("snapshot", ()):
            held["snapshot"]["files"] = sorted(held["snapshot"]["files"])
    return json.dumps({"format": FORMAT, **data}, separators=(",", ":"), allow_nan=False)


def from_text(kind: type[Kind], text: str | bytes, files: Mapping[str, str], origin: str) -> Kind:
    """Read what `to_text` wrote, with its uploads from `files`."""
    try:
        data = json.loads(text, parse_float=_finite, parse_constant=_finite)
        # Half of a character can be written in JSON, but in no page or report.
        json.dumps(data, ensure_ascii=False).encode()
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"{origin} is damaged or incomplete.") from None
    version = data.pop("format", None) if isinstance(data, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(f"{origin} was not made by Ecoleeway: it states no format.")
    refuse_newer(origin, version, FORMAT)
    with checking(origin):
        record = kind.model_validate(data)
    for held in record.held:
        if "files" in held.snapshot:
            held.snapshot["files"] = _named(held.snapshot["files"], files, origin)
    return record


def _finite(text: str) -> float:
    if not abs(number := float(text)) < float("inf"):
        raise ValueError(text)
    return number


def _named(names: Any, files: Mapping[str, str], origin: str) -> Files:
    if not (isinstance(names, list) and all(isinstance(n, str) and n in files for n in names)):
        raise InputError(f"{origin} lacks an upload that it needs.")
    return {name: files[name] for name in names}
