"""Reading the Road page's snapshots, which may have come from anywhere."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from ecoleeway.dashboard.components.tool_page import Snapshot, damaged
from ecoleeway.dashboard.roads.data.uploads import Uploads
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.models.documents import read_document

_Count = Annotated[int, Field(ge=0, strict=True)]
_Roads = list[tuple[str, list[list[float]], float, float, bool]]


class _Search(BaseModel):
    best: _Roads
    baselines: _Roads
    front: _Roads
    basis: str
    terms: str


class _Stored(BaseModel):
    scenario: dict[str, Any]
    baseline: dict[str, Any]
    files: dict[str, str]
    species: _Count
    seed: _Count
    search: _Search | None
    tab: _Count
    policy_year: Annotated[int, Field(ge=0, le=100, strict=True)]


def check_form(snapshot: Snapshot) -> None:
    """What can be checked at once. The scenarios' content is checked when they are loaded."""
    try:
        stored = _Stored.model_validate(snapshot)
    except ValidationError as error:
        raise damaged("The scenario", error) from None
    for document in (stored.scenario, stored.baseline):
        read_document(document, ["road"])


def question_in(snapshot: Snapshot, uploads: Uploads) -> Question:
    """It can name no file but the snapshot's own uploads."""
    check_form(snapshot)
    uploads.take_back(snapshot["files"])
    scenario = uploads.load(snapshot["scenario"])
    # A baseline may have fewer species than the scenario.
    species = min(snapshot["species"], len(scenario.species) - 1)
    return Question.about(scenario, species, snapshot["seed"])
