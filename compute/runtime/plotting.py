"""The one way up from a result to its chart. HoloViews is loaded only when a chart is asked for."""

from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import holoviews

    Plot: TypeAlias = holoviews.Overlay | holoviews.Layout


def plot_result(result: object, **options: Any) -> "Plot":
    from ecoleeway.dashboard.charts.results import plot_of_result

    return plot_of_result(result, **options)
