"""What was read, as users get it: with its JSON and its map."""

from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any

from ecoleeway.compute.runtime.plotting import plot_result
from ecoleeway.models.messages import notes_to_dict
from ecoleeway.models.roads import summary
from ecoleeway.models.roads.scenario import RoadScenario

if TYPE_CHECKING:
    from ecoleeway.compute.runtime.plotting import Plot


@dataclass(frozen=True, eq=False, repr=False)
class RoadSummary(summary.RoadSummary):
    __doc__ = summary.RoadSummary.__doc__

    _scenario: RoadScenario

    @property
    def already_built(self) -> bool:
        """Whether the road exists, and so would be valued as it lies."""
        return bool(self._scenario.settings["already_built"])

    def to_dict(self) -> dict[str, Any]:
        """Plain numbers and text, as ``--json`` prints them. Areas are only counted."""
        figures = {one.name: getattr(self, one.name) for one in fields(summary.RoadSummary)}
        del figures["habitat"]
        return figures | {
            "roads": [asdict(road) for road in self.roads],
            "features": {kind: asdict(one) for kind, one in self.features.items()},
            "no_go": len(self.no_go),
            "study_area": len(self.study_area),
            **notes_to_dict(self.notes),
        }

    def plot(self) -> "Plot":
        """The land, with the road as it was drawn and all else that was read."""
        return plot_result(self._scenario)


def summary_of(scenario: RoadScenario) -> RoadSummary:
    return RoadSummary(**vars(summary.summarise(scenario)), _scenario=scenario)
