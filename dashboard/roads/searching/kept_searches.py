"""Every search that a visitor has run, and the part of a snapshot that keeps them.

Restoring a snapshot only ever adds searches. Removing one puts its id in "removed_searches", which
is all that Undo takes back.
"""

import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from ecoleeway.compute.roads.search.checkpoint import PackedSearch
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.components.tool_page import Snapshot, damaged
from ecoleeway.dashboard.roads.data.uploads import Uploads
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.dashboard.roads.searching.found_roads import FoundRoads
from ecoleeway.models.documents import Document
from ecoleeway.models.errors import InputError, refuse_newer
from ecoleeway.models.identity import digest

FORMAT = 2  # The first stated no format, and held nothing but the roads.

# The browser is sent all that is stored with each move of a lever, so these two are few.
_MOST_THAT_CARRY_ON, _MOST_REMOVED_STORED = 3, 3
_LAND = "sample", "seed", "terrain", "cover", "terrain_crs", "cover_crs", "height_unit"
_ORIGIN = "A saved search"

_Count = Annotated[int, Field(ge=0, strict=True)]
_Roads = list[tuple[str, list[list[float]], float, float, bool]]


class _Found(BaseModel):
    format: _Count = 1
    best: _Roads
    baselines: _Roads
    front: _Roads
    basis: str
    terms: str


class _Packed(BaseModel):
    arrays: dict[str, str]
    generation: _Count
    candidates: _Count
    failures: _Count
    seconds: FiniteFloat


class _Asked(BaseModel):
    landscape: dict[str, Any]
    settings: dict[str, Any]


class _Kept(_Found):
    id: str
    started: FiniteFloat
    updated: FiniteFloat
    scenario: _Asked
    seed: _Count
    unfinished: _Packed | None


@dataclass(frozen=True, eq=False)
class KeptSearch:
    """What was asked, and what was found. One that is `unfinished` can carry on from that."""

    id: str
    started: float
    updated: float
    scenario: Document
    seed: int
    results: FoundRoads
    unfinished: PackedSearch | None = None

    def is_on_land_of(self, scenario: Document) -> bool:
        own, other = self.scenario["landscape"], scenario["landscape"]
        return all(own.get(key) == other.get(key) for key in _LAND)

    def question(self, uploads: Uploads) -> Question:
        """It reads the rasters, so it is for the worker."""
        return Question.about(uploads.load(self.scenario), seed=self.seed)

    @cached_property
    def saved(self) -> dict[str, Any]:
        own = {key: getattr(self, key) for key in ("id", "started", "updated", "scenario", "seed")}
        unfinished = self.unfinished and asdict(self.unfinished)
        return {"format": FORMAT, **own, **self.results.to_json(), "unfinished": unfinished}

    @cached_property
    def text(self) -> str:
        """One string costs far less to copy and store than its thousands of numbers."""
        return json.dumps(self.saved, separators=(",", ":"))

    @classmethod
    def read(cls, saved: dict[str, Any]) -> "KeptSearch":
        kept = _checked(_Kept, saved)
        unfinished = kept.unfinished and PackedSearch(**kept.unfinished.model_dump())
        asked = kept.id, kept.started, kept.updated, saved["scenario"], kept.seed
        return cls(*asked, FoundRoads.from_json(saved), unfinished)


def _checked(form: type[BaseModel], saved: Any) -> Any:
    if isinstance(saved, dict) and type(saved.get("format")) is int:
        refuse_newer(_ORIGIN, saved["format"], FORMAT)
    try:
        return form.model_validate(saved)
    except ValidationError as error:
        raise damaged(_ORIGIN, error) from None


def _parsed(text: str) -> Any:
    try:
        saved = json.loads(text)
        # What no snapshot may hold: it could not be stored again.
        json.dumps(saved, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        raise InputError(f"{_ORIGIN} is damaged or incomplete.") from None
    return saved


def _in_first_format(snapshot: Snapshot) -> dict[str, Any] | None:
    saved = snapshot["search"]
    return saved if saved is not None and "format" not in saved else None


def searches_in(snapshot: Snapshot) -> list[KeptSearch]:
    """Checked, and with the one on show first. One in the first format is left to `upgraded`."""
    saved = [_parsed(text) for text in snapshot.get("other_searches", ())]
    if (old := _in_first_format(snapshot)) is not None:
        _checked(_Found, old)
    elif snapshot["search"] is not None:
        saved.insert(0, snapshot["search"])
    return [KeptSearch.read(one) for one in saved]


def upgraded(
    snapshot: Snapshot, question: Question, uploads: Uploads, progress: Progress
) -> KeptSearch | None:
    """A search in the first format, taken to be of the snapshot's own `question`."""
    if (saved := _in_first_format(snapshot)) is None:
        return None
    results = FoundRoads.from_json(saved).with_present_terms(question.scenario)
    if "movement" not in snapshot["scenario"].get("settings", {}):
        results = results.valued_anew(question, progress)
    name, scenario = digest(json.dumps(saved))[:32], uploads.document_of(question.scenario)
    return KeptSearch(name, 0, 0, scenario, question.seed, results)


class KeptSearches:
    """A search is listed while its landscape is in use. `chosen` is the id of the one to show."""

    def __init__(self) -> None:
        self.chosen = ""
        self.removed: list[str] = []
        self._by_id: dict[str, KeptSearch] = {}

    def keep(self, search: KeptSearch) -> None:
        """It takes the place of an earlier state of the same search."""
        known = self._by_id.get(search.id)
        if known is None or search.updated > known.updated:
            self._by_id[search.id] = search
        unfinished = [one for one in self._by_id.values() if one.unfinished]
        for one in sorted(unfinished, key=lambda one: -one.updated)[_MOST_THAT_CARRY_ON:]:
            self._by_id[one.id] = replace(one, unfinished=None)

    def take_in(self, snapshot: Snapshot) -> None:
        for search in searches_in(snapshot):
            self.keep(search)
        self.chosen = (snapshot["search"] or {}).get("id", self.chosen)
        self.removed = list(snapshot.get("removed_searches", ()))

    def _in_order(self, without: list[str]) -> list[KeptSearch]:
        searches = (one for one in self._by_id.values() if one.id not in without)
        return sorted(searches, key=lambda one: one.started)

    def listed(self, scenario: Document) -> list[KeptSearch]:
        return [one for one in self._in_order(self.removed) if one.is_on_land_of(scenario)]

    def count_elsewhere(self, scenario: Document) -> int:
        return len(self._in_order(self.removed)) - len(self.listed(scenario))

    def shown(self, scenario: Document) -> KeptSearch | None:
        """The chosen one, or else the latest."""
        listed = self.listed(scenario)
        return next(
            (one for one in listed if one.id == self.chosen), listed[-1] if listed else None
        )

    def to_snapshot(self, scenario: Document) -> Snapshot:
        shown, stored = self.shown(scenario), self._in_order(self.removed[:-_MOST_REMOVED_STORED])
        return {
            "search": shown.saved if shown else None,
            "other_searches": [one.text for one in stored if one is not shown],
            "removed_searches": list(self.removed),
        }
