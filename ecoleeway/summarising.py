"""What was read, as users get it: with its map."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ecoleeway.compute.runtime.plotting import plot_result
from ecoleeway.models.roads import summary
from ecoleeway.models.roads.scenario import RoadScenario

if TYPE_CHECKING:
    from ecoleeway.compute.runtime.plotting import Plot


@dataclass(frozen=True, eq=False, repr=False)
class RoadSummary(summary.RoadSummary):
    __doc__ = summary.RoadSummary.__doc__

    _scenario: RoadScenario

    def plot(self) -> "Plot":
        """The land, with the road as it was drawn and all else that was read."""
        return plot_result(self._scenario)


def summary_of(scenario: RoadScenario) -> RoadSummary:
    return RoadSummary(**vars(summary.summarise(scenario)), _scenario=scenario)
