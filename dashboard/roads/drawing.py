"""What each of the map's drawing tools does to the question."""

import numpy as np
import shapely

from ecoleeway.compute.roads.site import Assessment
from ecoleeway.dashboard.roads.map_view import Stroke
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.models.roads.road import Mitigation

_AREAS = "no_go", "study_area"


def apply_stroke(question: Question, shown: Assessment, stroke: Stroke) -> Question:
    """Fences and crossings go to the nearest place on the road that the visitor sees."""
    if stroke.tool in _AREAS:
        return question.with_area(stroke.tool, stroke.points)
    if stroke.tool == "erase":
        return _erase(question, shown, stroke)
    fences, crossings = shown.mitigation.fences, shown.mitigation.crossings
    places = tuple(_nearest_place(shown, point) for point in stroke.points)
    if stroke.tool == "crossing":
        return question.with_mitigation(Mitigation.at(fences, crossings + places))
    if places[0] == places[1]:
        return question
    return question.with_mitigation(Mitigation.at([*fences, places], crossings))


def _nearest_place(shown: Assessment, point: np.ndarray) -> float:
    distances = np.hypot(*(shown.built.vertices - point).T)
    return float(np.floor(shown.built.chainage[distances.argmin()]))


def _erase(question: Question, shown: Assessment, stroke: Stroke) -> Question:
    """Remove the topmost thing under the click: a crossing, a fence or an area."""
    click, built = shapely.Point(stroke.points[0]), shown.built
    fences, crossings = list(shown.mitigation.fences), list(shown.mitigation.crossings)
    for place in crossings:
        if click.dwithin(shapely.Point(built.position(np.array([place]))[0]), stroke.reach):
            crossings.remove(place)
            return question.with_mitigation(Mitigation.at(fences, crossings))
    for fence in fences:
        if click.dwithin(shapely.MultiPoint(built.stretch(*fence)), stroke.reach + built.step):
            fences.remove(fence)
            return question.with_mitigation(Mitigation.at(fences, crossings))
    for kind in _AREAS:
        areas = getattr(question.scenario, kind)
        for area in reversed(areas):
            if click.dwithin(shapely.Polygon(area[0], area[1:]), stroke.reach):
                return question.changed(**{kind: tuple(one for one in areas if one is not area)})
    return question
