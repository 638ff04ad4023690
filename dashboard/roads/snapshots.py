"""Reading the Road page's snapshots, which may have come from anywhere."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from ecoleeway.dashboard.components.tool_page import Snapshot, damaged
from ecoleeway.dashboard.roads.anchors import Anchors
from ecoleeway.dashboard.roads.data.uploads import Uploads
from ecoleeway.dashboard.roads.question import Alternative, Question
from ecoleeway.dashboard.roads.searching.kept_searches import searches_in
from ecoleeway.models.documents import read_document
from ecoleeway.models.io.files import Report, unreported

_Count = Annotated[int, Field(ge=0, strict=True)]


class _StoredAlternative(BaseModel):
    name: str
    points: list[list[float]]
    fences: list[list[float]]
    crossings: list[float]


class _Stored(BaseModel):
    scenario: dict[str, Any]
    baseline: dict[str, Any]
    files: dict[str, str]
    species: _Count
    seed: _Count
    anchors: dict[Literal["fences", "crossings"], list[list[float]]] = {}
    alternatives: list[_StoredAlternative] = []
    search: dict[str, Any] | None
    other_searches: list[str] = []
    removed_searches: list[str] = []
    tab: _Count
    policy_year: Annotated[int, Field(ge=0, le=100, strict=True)]
    station: Annotated[float, Field(ge=0, strict=True, allow_inf_nan=False)] | None = None


def check_form(snapshot: Snapshot) -> None:
    """What can be checked at once. The scenarios' content is checked when they are loaded."""
    try:
        stored = _Stored.model_validate(snapshot)
    except ValidationError as error:
        raise damaged("The scenario", error) from None
    for document in (stored.scenario, stored.baseline):
        read_document(document, ["road"])
    searches_in(snapshot)


def question_in(snapshot: Snapshot, uploads: Uploads, report: Report = unreported) -> Question:
    """It can name no file but the snapshot's own uploads."""
    check_form(snapshot)
    uploads.take_back(snapshot["files"])
    scenario = uploads.load(snapshot["scenario"], report)
    # A baseline may have fewer species than the scenario.
    species = min(snapshot["species"], len(scenario.species) - 1)
    question = Question.about(scenario, species, snapshot["seed"])
    alternatives = tuple(map(Alternative.from_json, snapshot.get("alternatives", ())))
    question = replace(question, alternatives=alternatives)
    if saved := snapshot.get("anchors"):
        anchored = question.with_anchors(Anchors.from_json(saved))
        # The workshop may have put another scenario in the snapshot, such as its baseline.
        if anchored.scenario.mitigation == scenario.mitigation:
            return anchored
    return question
