"""Observed roadkill against a road's predicted deaths: where they lie, and how many there are.

The intervals are exact at 95% however few the kills, provided that those are independent.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import shapely
from scipy import stats
from scipy.optimize import brentq

from ecoleeway.compute.roads.geometry.construction import Construction
from ecoleeway.compute.roads.habitat.herd import Herd
from ecoleeway.compute.roads.habitat.mesh import grown
from ecoleeway.compute.roads.jit.cpu_backend import CpuBackend
from ecoleeway.compute.roads.site import Assessment
from ecoleeway.models.errors import refusal, refuse_unknown
from ecoleeway.models.messages import Message, notes_to_dict
from ecoleeway.models.roads.road import FOUND, YEARS, Roadkill, number_rows
from ecoleeway.models.roads.settings import QUANTITIES

# Metres from the road's centre line, beyond which a kill is some other road's.
FURTHEST = 100.0

_RISKIEST = 0.25
_TAIL = 0.025
# The greatest chance of death in one crossing that a scale may give.
_DEADLIEST = 0.99


class Range(NamedTuple):
    """An estimate and its 95% interval."""

    estimate: float
    low: float
    high: float


class HotSpotTest(NamedTuple):
    """The riskiest part of the road: its share of the length, the predicted deaths and the kills.

    Kills that fell anywhere alike would give it its share of the `length`.
    """

    length: float
    predicted: float
    observed: Range


@dataclass(frozen=True, eq=False)
class RoadkillFit:
    """`chainage` is each point's distance from the road's start, or NaN if it is off the road.

    `expected` kills are those that would be found in the period at full traffic. `scale` is what
    the chance of death in a crossing must be multiplied by to match the `count`, and is infinite
    where none does. `settings` apply it, and are empty if it is 0 or infinite.
    """

    points: np.ndarray
    chainage: np.ndarray
    count: int
    hot_spots: HotSpotTest | None
    expected: float | None
    scale: Range | None
    settings: dict[str, list[float]]
    notes: tuple[Message, ...]

    def to_dict(self) -> dict[str, Any]:
        """Plain numbers and text. What is unknown or infinite is None."""

        def plain(numbers: Range) -> dict[str, float | None]:
            return {key: x if math.isfinite(x) else None for key, x in numbers._asdict().items()}

        test = self.hot_spots
        return {
            "count": self.count,
            "at_m": [None if math.isnan(at) else at for at in self.chainage.tolist()],
            "hot_spots": test and test._asdict() | {"observed": plain(test.observed)},
            "expected": self.expected,
            "scale": self.scale and plain(self.scale),
            "settings": self.settings,
            **notes_to_dict(self.notes),
        }


def fit_observed(assessment: Assessment, kills: Roadkill) -> RoadkillFit:
    return fit_roadkill(assessment, kills.points, kills.years, kills.found, kills.species)


def fit_roadkill(
    assessment: Assessment,
    points: Any,
    years: float | None = None,
    found: float = 1.0,
    species: str | Sequence[str] | None = None,
) -> RoadkillFit:
    """Hold kills, as rows of x and y, against the deaths of the `species` named, or of all.

    Their count is compared only if the `years` in which they were recorded are given. `found` is
    the share of all kills that the records hold.
    """
    names = [one.name for one in assessment.site.habitat.species]
    named = [species] if isinstance(species, str) else species or names
    refuse_unknown("species", named, names)
    chosen = [at for at, name in enumerate(names) if name in named]
    years, found = None if years is None else YEARS.check(years), FOUND.check(found)
    points = number_rows(points, "Roadkill", (2,), "[[x, y], [x, y], ...]")
    chainage = place_on_road(assessment.built, points)
    on_road, notes = chainage[~np.isnan(chainage)], []
    if len(points) and not len(on_road):
        raise refusal("no_roadkill_on_road", count=len(points), within=FURTHEST)
    if off := len(points) - len(on_road):
        notes.append(Message("roadkill_off_road", count=off, total=len(points), within=FURTHEST))

    risk = assessment.encounter.hot_spots_by_species[chosen].sum(axis=0)
    segments = np.minimum(on_road // assessment.built.step, len(risk) - 1).astype(int)
    test = compare_hot_spots(risk, segments)
    notes.append(verdict_on(test, len(on_road)))
    expected, scale, settings = None, None, {}
    if years is not None:
        expected, scale = _match_count(assessment, chosen, len(on_road), years, found)
        notes.append(_note_on_count(len(on_road), years, expected, scale))
        if 0 < scale.estimate < math.inf:
            settings = _scaled_settings(assessment, chosen, scale.estimate)
    return RoadkillFit(
        points, chainage, len(on_road), test, expected, scale, settings, tuple(notes)
    )


def place_on_road(built: Construction, points: np.ndarray) -> np.ndarray:
    """Each point's distance from the start. NaN for one too far aside, or past either end."""
    # The line runs on for a segment at each end, for kills that lie just past it.
    beyond = 2 * built.vertices[[0, -1]] - built.vertices[[1, -2]]
    vertices = np.vstack([beyond[0], built.vertices, beyond[1]])
    line, places = shapely.LineString(vertices), shapely.points(points)
    by_chords = np.append(0, np.cumsum(np.hypot(*np.diff(vertices, axis=0).T)))
    along = shapely.line_locate_point(line, places)
    chainage = np.interp(along, by_chords[1:-1], built.chainage)
    beside = (along > 0) & (along < by_chords[-1] - 1e-6)
    return np.where(beside & (shapely.distance(line, places) <= FURTHEST), chainage, np.nan)


def compare_hot_spots(risk: np.ndarray, segments: np.ndarray) -> HotSpotTest | None:
    """For each segment's `risk` and each kill's segment. None with no kills, or an even risk."""
    # Segments of equal risk stay together, so the part may be more or less than a quarter.
    threshold = np.quantile(risk, 1 - _RISKIEST)
    riskiest = risk > threshold if risk.max() > threshold else risk == threshold
    if riskiest.all() or not len(segments):
        return None
    hits = stats.binomtest(int(riskiest[segments].sum()), len(segments))
    observed = Range(float(hits.statistic), *map(float, hits.proportion_ci(1 - 2 * _TAIL)))
    return HotSpotTest(float(riskiest.mean()), float(risk[riskiest].sum() / risk.sum()), observed)


def verdict_on(test: HotSpotTest | None, count: int) -> Message:
    if test is None:
        return Message("roadkill_risk_even" if count else "roadkill_none")
    length, predicted, observed = test
    shares = observed._asdict() | {"length": length, "predicted": predicted}
    figures = Message("roadkill_figures", count=count, **shares)
    if observed.high < length:
        return Message("roadkill_elsewhere", figures=figures)
    if observed.low > length:
        code = "roadkill_predicted" if observed.high >= predicted else "roadkill_partly_predicted"
        return Message(code, figures=figures)
    code = "roadkill_too_few" if observed.high >= predicted else "roadkill_not_predicted"
    return Message(code, figures=figures)


def deaths_within(herd: Herd, years: float) -> float:
    """At full traffic and the mean growth, from the starting population."""
    animals, deaths, groups = herd.start, 0.0, len(herd.capacity)
    for year in range(math.ceil(years)):
        moving = animals[herd.source]
        deaths += min(years - year, 1) * float(moving @ herd.killed[-1])
        arrived = np.bincount(herd.destination, moving * (herd.share - herd.killed[-1]), groups)
        fullness = np.divide(arrived, herd.capacity, np.zeros(groups), where=herd.capacity > 0)
        animals = herd.capacity * grown(fullness, herd.species.growth.mean)
    return deaths


def _match_count(
    assessment: Assessment, chosen: Sequence[int], count: int, years: float, found: float
) -> tuple[float, Range]:
    """The kills expected, and the scale that gives `count`.

    Deaths grow more slowly than the danger, since a deadlier road has fewer animals beside it.
    """
    site = assessment.site
    chances = [site.habitat.species[at].kill_chance(site.economy.flows[-1]) for at in chosen]
    most = max(_DEADLIEST / (max(chances) or 1), 1)

    @cache
    def expected(scale: float) -> float:
        if scale == 0:
            return 0.0
        herds = _scaled_herds(assessment, _scaled_settings(assessment, chosen, scale))
        return found * sum(deaths_within(herds[at], years) for at in chosen)

    def scale_for(kills: float) -> float:
        if kills == 0:
            return 0.0
        low, high = (0.0, 1.0) if kills <= expected(1.0) else (1.0, most)
        if expected(high) < kills:
            return math.inf
        return brentq(lambda scale: expected(scale) - kills, low, high, rtol=1e-3)

    fewest = stats.gamma.ppf(_TAIL, count) if count else 0
    counts = count, fewest, stats.gamma.ppf(1 - _TAIL, count + 1)
    return expected(1.0), Range(*map(scale_for, counts))


def _scaled_herds(assessment: Assessment, settings: dict[str, list[float]]) -> Sequence[Herd]:
    """Around the same road and mitigation, for other settings of the animals."""
    site, built = assessment.site, assessment.built
    habitat = replace(site.habitat, species=site.scenario.with_settings(settings).species)
    bare = type(site.movement)(habitat).meet(built, CpuBackend())
    return site.protected(bare, built, assessment.mitigation).herds


def _note_on_count(count: int, years: float, expected: float, scale: Range) -> Message:
    counts = Message("roadkill_counts", count=count, years=years, expected=expected)
    if scale.low <= 1 <= scale.high:
        return Message("roadkill_count_agrees", counts=counts)
    if math.isinf(scale.estimate):
        return Message("roadkill_beyond_reach", counts=counts)
    if not count:
        return Message("roadkill_scale_below", counts=counts, high=scale.high)
    code = "roadkill_scale" if math.isfinite(scale.high) else "roadkill_scale_above"
    return Message(code, counts=counts, **scale._asdict())


def _scaled_settings(
    assessment: Assessment, chosen: Sequence[int], scale: float
) -> dict[str, list[float]]:
    """The exposure takes the scale, up to 1. For the rest, the animals cross more slowly."""
    species, flow = assessment.site.habitat.species, assessment.site.economy.flows[-1]
    exposures = [one.exposure for one in species]
    speeds = np.broadcast_to(assessment.site.scenario.settings["crossing_speed"], len(species))
    speeds = speeds.astype(float).tolist()
    for at in chosen:
        one = species[at]
        exposures[at] = min(one.exposure * scale, 1.0)
        if one.exposure * scale > 1 and one.hazard:
            slower = flow * one.hazard / -math.log1p(-scale * one.kill_chance(flow))
            speeds[at] = max(speeds[at] * slower, QUANTITIES["crossing_speed"].low)
    return {"exposure": exposures, "crossing_speed": speeds}
