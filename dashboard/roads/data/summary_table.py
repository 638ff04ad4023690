"""What was read, in the few figures by which a wrong reading shows."""

from collections.abc import Iterator

from markupsafe import Markup

from ecoleeway.dashboard.charts.markup import joined, tag
from ecoleeway.dashboard.charts.roads.numbers import kilometres
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.dashboard.roads.sentences import counted
from ecoleeway.models.io.raster_grid import describe_extent
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.summary import DrawnRoad, RoadSummary, summarise

_LONGEST_CRS_NAME = 20


def summary_table(question: Question) -> Markup:
    summary = summarise(question.scenario)
    road = _road(summary.roads[0], question.scenario.settings["already_built"])
    if question.has_placeholder_road:
        road = "None yet: a straight one, to drag into place"
    rows = [*_land(summary), ("Road", road), *_placed(question.scenario)]
    return tag("table", joined(tag("tr", tag("th", name) + tag("td", text)) for name, text in rows))


def _land(summary: RoadSummary) -> Iterator[tuple[str, str]]:
    west, south, east, north = summary.bounds
    size = f"{(east - west) / 1000:,.1f} × {(north - south) / 1000:,.1f} km"
    crs = summary.crs or "local metres"
    yield "Extent", f"{size}, in cells of {summary.cell_m:.3g} m"
    crs = crs if len(crs) < _LONGEST_CRS_NAME else "its own CRS"
    yield "Place", f"{describe_extent(summary.bounds)}, in {crs}"
    yield "Heights", f"{_span(summary.height_range_m)}, read as {summary.height_unit}"
    areas = summary.class_areas_km2.items()
    yield "Land", ", ".join(f"{area:,.2f} km² {name}" for name, area in areas if area)
    animals = ", ".join(f"{count:,.0f} {name}" for name, count in summary.animals.items())
    yield "Animals", f"{animals} on the whole map, before a road takes any habitat"


def _span(metres: tuple[float, float]) -> str:
    return " to ".join(f"{round(end):,}" for end in metres) + " m"


def _road(road: DrawnRoad, already_built: bool) -> str:
    unstated = "as it lies" if already_built else "heights fitted"
    heights = f"{_span(road.above_ground_m)} above it" if road.above_ground_m else unstated
    ground = _span(road.ground_range_m)
    return f"{kilometres(road.length_m)} as drawn, on ground of {ground}, {heights}"


def _placed(scenario: RoadScenario) -> Iterator[tuple[str, str]]:
    counts = {
        "no-go area": len(scenario.no_go),
        "study area": len(scenario.study_area),
        "river": len(scenario.features.rivers),
        "existing road": len(scenario.features.roads),
        "cost zone": len(scenario.features.zones),
        "observed kill": len(scenario.roadkill.points) if scenario.roadkill else 0,
    }
    if found := [counted(count, noun) for noun, count in counts.items() if count]:
        yield "Also", ", ".join(found)
