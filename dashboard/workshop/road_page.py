"""The Road page, with what the workshop expects of a tool."""

from collections.abc import Mapping
from typing import Any

from ecoleeway.dashboard.roads import page
from ecoleeway.dashboard.tool import Snapshot
from ecoleeway.dashboard.workshop.road_analyst import RoadAnalyst
from ecoleeway.dashboard.workshop.road_snapshots import check_form


class RoadPage(page.RoadPage):
    view_keys = "tab", "policy_year", "search"

    def __init__(self) -> None:
        super().__init__()
        self.analyst = RoadAnalyst(self._uploads)

    @classmethod
    def check(cls, snapshot: Snapshot) -> None:
        check_form(snapshot)

    def staged(self, example: Snapshot, levers: Mapping[str, Any], tab: str) -> Snapshot:
        scenario = example["scenario"]
        return example | {
            "scenario": scenario | {"settings": {**scenario["settings"], **levers}},
            "tab": [one.title for one in self._all_tabs].index(tab),
        }
