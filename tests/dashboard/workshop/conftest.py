import pytest

from ecoleeway.dashboard.viability.question import Question
from ecoleeway.models.viability.scenario import load_scenario

# x' = gain·x − cull. Forever, the viable starts are those up to most_cull / (gain − 1).
PESTS = {
    "format": 1, "kind": "viability", "time": "discrete", "horizon": "forever",
    "parameters": {
        "gain": {"value": 1.1, "min": 1, "max": 2},
        "most_cull": {"value": 0.05, "min": 0, "max": 0.2},
        "unused": {"value": 1, "min": 0, "max": 2},
    },
    "states": {"pests": {"min": 0, "max": 1, "next": "gain*pests - cull"}},
    "controls": {"cull": {"min": 0, "max": "most_cull"}},
}  # fmt: skip


def pest_snapshot(pests=0.25, **settings):
    baseline = Question.about(load_scenario(PESTS)).moved_to({"pests": pests})
    scenario = baseline.with_settings(**settings)
    return {"scenario": scenario.to_json(), "baseline": baseline.to_json(), "tab": 0}


@pytest.fixture
def road_snapshot():
    """On uploaded terrain."""
    from ecoleeway.dashboard.roads.page import RoadPage

    page = RoadPage()
    page.close()
    return page.snapshot() | {"files": {"0123/dem.asc": "dGVycmFpbg=="}}
