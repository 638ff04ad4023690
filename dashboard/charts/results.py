"""What each result's ``plot()`` draws: the pages' own charts, as HoloViews objects."""

from collections.abc import Mapping, Sequence
from functools import singledispatch
from itertools import cycle
from typing import Any

import holoviews as hv
import numpy as np

from ecoleeway.compute.roads.search.outcome import RoadSearch
from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.compute.sweeps.result import Sweep
from ecoleeway.compute.viability.analysis.convergence import Convergence
from ecoleeway.compute.viability.analysis.futures import Futures
from ecoleeway.compute.viability.analysis.kernel import Kernel
from ecoleeway.compute.viability.analysis.recovery import Recovery
from ecoleeway.compute.viability.analysis.verdicts import Verdict
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.marks import bar_labels, bars
from ecoleeway.dashboard.charts.picture import Axis, Frame, Picture
from ecoleeway.dashboard.charts.rendering.plots import plot_of
from ecoleeway.dashboard.charts.roads.map_features import ROAD_COLOURS, OtherRoad
from ecoleeway.dashboard.charts.roads.map_picture import habitat_picture, summary_picture
from ecoleeway.dashboard.charts.stocks.stock_plots import STOCK_PICTURES
from ecoleeway.dashboard.charts.sweep_chart import sweep_picture
from ecoleeway.dashboard.charts.viability import timelines
from ecoleeway.dashboard.charts.viability.kernel_slice import kernel_picture
from ecoleeway.models.roads.scenario import RoadScenario

_CHECKS = {
    "grid": "A coarser grid",
    "search": "A longer search",
    "controls": "Finer controls",
    "time": "Shorter steps",
    "noise": "Finer noise",
    "method": "Another method",
}


def plot_of_result(result: object, **options: Any) -> hv.Overlay | hv.Layout:
    return plot_of(picture_of(result, **options))


@singledispatch
def picture_of(result: object, **options: Any) -> Picture:
    raise TypeError(type(result))


for kind, draw in STOCK_PICTURES.items():
    picture_of.register(kind, draw)


@picture_of.register
def _(
    result: Kernel, axes: Sequence[str] | None = None, at: Mapping[str, float] | None = None
) -> Picture:
    return kernel_picture(result, axes, at)


@picture_of.register
def _(result: Verdict) -> Picture:
    return timelines.lone_plan_picture(vars(result)["_model"], result)


@picture_of.register
def _(result: Recovery) -> Picture:
    return timelines.recovery_plan_picture(vars(result)["_model"], result)


@picture_of.register
def _(result: Futures) -> Picture:
    return timelines.futures_picture(result._backend.model, result)


@picture_of.register
def _(result: Convergence) -> Picture:
    names = [_CHECKS[check["changes"]] for check in result.checks]
    rows, gaps = np.arange(len(names)), [100 * check["disagreement"] for check in result.checks]
    texts = [f"{gap:.2f}%" for gap in gaps]
    marks = [bars("Disagreement", rows, gaps, theme.BLUE, texts, listed=False)]
    axes = Axis("States whose verdict changes (% of the box)", from_zero=True), Axis(names=names)
    frame = Frame([*marks, bar_labels(rows, gaps, texts)], *axes)
    return Picture("How far each numerical choice moves the kernel", "", [frame])


@picture_of.register
def _(result: Sweep, figure: str | None = None) -> Picture:
    return sweep_picture(result, figure)


@picture_of.register
def _(result: RoadScenario) -> Picture:
    return summary_picture(result)


@picture_of.register
def _(result: RoadValue, among: Mapping[str, RoadValue] | None = None) -> Picture:
    if among is None:
        return habitat_picture(result.assessment)
    name = next(name for name, value in among.items() if value is result)
    rest = {name: value for name, value in among.items() if value is not result}
    others = [
        OtherRoad(value.assessment.built.vertices, colour, tip=name, dashed=not value.feasible)
        for (name, value), colour in zip(rest.items(), cycle(ROAD_COLOURS))
    ]
    return habitat_picture(
        result.assessment, f"The alternatives, with {name} in black", others=others
    )


@picture_of.register
def _(result: RoadSearch) -> Picture:
    def other(name: str, value: RoadValue, colour: str, dashed: bool = False) -> OtherRoad:
        return OtherRoad(value.assessment.built.vertices, colour, tip=name, dashed=dashed)

    best, *rest = result.roads
    simple = zip(result.baselines.items(), cycle((theme.MUTED, theme.PURPLE, theme.ORANGE)))
    roads = [
        other(f"{name.replace('_', '-').capitalize()} road", value, colour, dashed=True)
        for (name, value), colour in simple
    ]
    ranked = enumerate(zip(rest, cycle(ROAD_COLOURS)), start=2)
    roads += [other(f"Road {rank}", value, colour) for rank, (value, colour) in ranked]
    return habitat_picture(best.assessment, "The best road found, in black", others=roads)
