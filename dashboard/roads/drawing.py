"""What each of the map's drawing tools does to the question."""

import numpy as np
import shapely

from ecoleeway.compute.roads.geometry.construction import Construction
from ecoleeway.compute.roads.site import Assessment
from ecoleeway.dashboard.roads.anchors import Anchors
from ecoleeway.dashboard.roads.map_view import Stroke
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.models.errors import InputError
from ecoleeway.models.roads.road import Mitigation

_AREAS = "no_go", "study_area"


def apply_stroke(question: Question, shown: Assessment, stroke: Stroke) -> Question:
    """Fences and crossings go to the nearest place on the road."""
    if stroke.tool in _AREAS:
        return question.with_area(stroke.tool, stroke.points)
    if stroke.tool == "erase":
        return _erase(question, shown, stroke)
    line = question.line
    places = line.nearest(stroke.points)
    if stroke.tool == "crossing":
        added = Mitigation.at(crossings=places)
    elif places[0] != places[1]:
        added = Mitigation.at(fences=[places])
    else:
        raise InputError("A fence needs two different places on the road.")
    return question.with_anchors(question.placed.joined(Anchors.of(added, line)))


def _crossing_under(stroke: Stroke, built: Construction, places: np.ndarray) -> int | None:
    distances = np.hypot(*(built.position(places)[:, :2] - stroke.points[0]).T)
    return int(distances.argmin()) if (distances <= stroke.reach).any() else None


def _fence_under(stroke: Stroke, built: Construction, fences: np.ndarray) -> int | None:
    click = shapely.Point(stroke.points[0])
    for index, ends in reversed(list(enumerate(fences))):
        stretch = shapely.MultiPoint(built.stretch(*sorted(ends)))
        if click.dwithin(stretch, stroke.reach + built.step):
            return index
    return None


def _erase(question: Question, shown: Assessment, stroke: Stroke) -> Question:
    """Remove the topmost thing under the click: a crossing, a fence or an area."""
    built, line, placed = shown.built, question.line, question.placed
    fences, crossings = list(shown.mitigation.fences), list(shown.mitigation.crossings)
    # A budget would buy again what it bought, so the rest of its plan becomes the visitor's own.
    unbudgeted = question.with_setting("mitigation_budget", 0)
    if (index := _crossing_under(stroke, built, line.nearest(placed.crossings))) is not None:
        return question.with_anchors(placed.without_crossing(index))
    if (index := _crossing_under(stroke, built, np.array(crossings))) is not None:
        del crossings[index]
        return unbudgeted.with_mitigation(Mitigation.at(fences, crossings))
    if (index := _fence_under(stroke, built, line.nearest(placed.fences))) is not None:
        return question.with_anchors(placed.without_fence(index))
    if (index := _fence_under(stroke, built, np.array(fences))) is not None:
        del fences[index]
        return unbudgeted.with_mitigation(Mitigation.at(fences, crossings))
    click = shapely.Point(stroke.points[0])
    for kind in _AREAS:
        areas = getattr(question.scenario, kind)
        for area in reversed(areas):
            if click.dwithin(shapely.Polygon(area[0], area[1:]), stroke.reach):
                return question.changed(**{kind: tuple(one for one in areas if one is not area)})
    return question
