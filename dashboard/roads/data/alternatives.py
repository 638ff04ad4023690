"""The named roads of one uploaded file, which can each be taken, or be pinned together."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ecoleeway.models.messages import Message
from ecoleeway.models.roads.road import Mitigation, Road


@dataclass(frozen=True, eq=False)
class Alternative:
    """`notes` say what was assumed in reading it."""

    name: str
    road: Road
    mitigation: Mitigation
    notes: tuple[Message, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "points": self.road.coordinates.tolist(),
            "fences": [list(fence) for fence in self.mitigation.fences],
            "crossings": list(self.mitigation.crossings),
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Alternative":
        measures = Mitigation.at(saved["fences"], saved["crossings"])
        return cls(saved["name"], Road.through(saved["points"]), measures)
