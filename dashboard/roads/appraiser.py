"""What the workshop asks about the Road page's snapshots."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from markupsafe import Markup

from ecoleeway.compute.roads import sensitivity
from ecoleeway.compute.roads.precision import money
from ecoleeway.compute.roads.site import Assessment
from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.content import Cell, Content, Drawing, Table
from ecoleeway.dashboard.charts.markup import joined, tag
from ecoleeway.dashboard.charts.picture import Picture, axis, plain
from ecoleeway.dashboard.charts.roads import construction_charts, operation_charts, value_tables
from ecoleeway.dashboard.charts.roads.map_layers import OtherRoad, map_layers, other_roads
from ecoleeway.dashboard.charts.roads.numbers import amount, kilometres
from ecoleeway.dashboard.charts.roads.still_map import still_map
from ecoleeway.dashboard.charts.tornado import tornado
from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.components import tool_page
from ecoleeway.dashboard.roads import answers, sentences
from ecoleeway.dashboard.roads.data.uploads import Uploads, portable
from ecoleeway.dashboard.roads.downloads import scenario_file
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.dashboard.roads.snapshots import question_in

_KEY = Markup('<span style="margin-right: 1em"><b style="color: {}">━━</b> {}</span>')
_MILLION = "$ million", 1e6


class RoadAppraiser(tool_page.Appraiser):
    method = "method_road"

    def __init__(self, uploads: Uploads) -> None:
        self._uploads = uploads

    def _question(self, snapshot: tool_page.Snapshot) -> Question:
        return question_in(snapshot, self._uploads)

    def _value(self, snapshot: tool_page.Snapshot, progress: Progress) -> RoadValue:
        question = self._question(snapshot)
        return answers.full_value(question.scenario, question.seed, progress)

    def on_equal_terms(self, entries: Sequence[tool_page.Entry]) -> list[tool_page.Entry]:
        """All move their animals as the baseline does."""
        movement, alike = _movement(entries[0]), []
        for entry in entries:
            if (own := _movement(entry)) != movement:
                scenario = {k: v for k, v in entry.snapshot["scenario"].items() if k != "published"}
                scenario["settings"] = scenario.get("settings", {}) | {"movement": movement}
                note = f"Pinned with {own} movement, and valued here with {movement}. {entry.note}"
                snapshot = entry.snapshot | {"scenario": scenario}
                entry = replace(entry, note=note.strip(), snapshot=snapshot)
            alike.append(entry)
        return alike

    def appraise(self, snapshot: tool_page.Snapshot, progress: Progress) -> tool_page.Appraisal:
        question, value = self._question(snapshot), self._value(snapshot, progress)
        found = answers.Known(value.assessment, value)

        def measure(key: str, label: str, *rest: Any) -> tool_page.Measure:
            return tool_page.Measure(key, label, getattr(value, key), *rest)

        measures = [
            measure(
                "expected_deaths", "Deaths over the road's life", "{:,.0f}".format, -1, "animals"
            ),
            measure("net_value", "Net value", money, 1, *_MILLION),
            measure("construction_cost", "Cost to build", money, -1, *_MILLION),
            measure("first_year_deaths", "Deaths in year one, at full traffic", amount),
            measure("chance_below_floor", "Chance of a dip below a floor", "{:.1%}".format),
            measure("length_m", "Length", kilometres),
        ]
        measures += [
            tool_page.Measure(
                f"species.{name}.{key}", f"{name}: {label.lower()}", getattr(one, key), form
            )
            for name, one in value.species.items()
            for key, label, form in value_tables.SPECIES_FIGURES
            if key not in ("animals", "floor")
        ]
        notes = *sentences.warnings_of(found), *map(worded, value.scenario.notes)
        return tool_page.Appraisal(
            verdict=sentences.lead(found),
            measures=measures,
            checks={"It can be built as drawn": value.feasible},
            assumptions=_assumptions(question, value.assessment),
            notes=list(dict.fromkeys([*notes, sentences.provenance(found)])),
            scenario=scenario_file(question, progress).decode(),
            command=f"ecoleeway road value {{}} --seed {question.seed}",
        )

    def illustrate(self, snapshot: tool_page.Snapshot, progress: Progress) -> list[Content]:
        value = self._value(snapshot, progress)
        now = value.assessment
        reading = "Wider purple lines and orange bands mean more deaths."
        data = _lines_of({"Road": now})
        return [
            Drawing(
                "The road and the animals' moves", reading, still_map(map_layers(now, now)), data
            ),
            *_risk_drawing(now),
            value_tables.species_table(value),
            *(operation_charts.future_picture(value, None, k) for k in range(len(now.herds))),
            construction_charts.profile_picture(now),
        ]

    def overlay(self, entries: Sequence[tool_page.Entry], progress: Progress) -> list[Content]:
        values = [self._value(entry.snapshot, progress) for entry in entries]
        base = values[0].assessment
        place = base.site.scenario.landscape
        roads, lines, same, elsewhere = [], {entries[0].name: base}, [], []
        for entry, value in zip(entries[1:], values[1:], strict=True):
            landscape, line = value.scenario.landscape, value.assessment.built.vertices
            if (landscape.crs, landscape.grid) != (place.crs, place.grid):
                elsewhere.append(f"“{entry.name}”")
            elif np.array_equal(line, base.built.vertices):
                same.append(f"“{entry.name}”")
            else:
                roads.append(OtherRoad(line, entry.colour, tip=entry.name))
                lines[entry.name] = value.assessment
        reading = "The black road, with its moves and hot spots, is the baseline's."
        reading += f" On the same route: {', '.join(same)}." if same else ""
        reading += f" On other terrain, and not drawn: {', '.join(elsewhere)}." if elsewhere else ""
        others = other_roads(place.grid, roads, base.road.points[[0, -1]])
        key = (_KEY.format(road.colour, road.tip) for road in roads)
        drawn = tag("p", joined(key)) + still_map(map_layers(base, base), others)
        return [
            Drawing("Roads overlaid", reading, drawn, _lines_of(lines)),
            _trade_off(entries, values),
        ]

    def what_it_takes(self, snapshot: tool_page.Snapshot, progress: Progress) -> list[Content]:
        question = self._question(snapshot)
        steps = answers.higher_floors(question.scenario, question.species, question.seed, progress)
        rows: list[list[Cell | str]] = []
        trials, now = {}, steps[0][1]
        for floor, outcome in steps[1:]:
            cost, saved = now.net_value - outcome.net_value, now.deaths - outcome.deaths
            each = f"{money(cost / saved)} an animal" if saved >= 1 and cost > 0 else ""
            raised = question.with_setting("floor", floor).scenario
            trials[len(rows)] = {"scenario": self._uploads.document_of(raised)}
            rows.append([
                f"{floor:g}",
                Cell(money(cost), each, value=cost),
                Cell(f"{round(saved):,}", value=saved),
            ])  # fmt: skip
        name = question.scenario.species[question.species].name
        reading = (
            f"Against the present {name} floor of {steps[0][0]:g}, on this same road. These are "
            "quick estimates, all on the same simulated futures."
            if rows
            else "The floor is as high as it goes. Lower it to see what that would earn."
        )
        header = ["Floor", "Net value given up", "Animals saved"]
        return [Table("What a higher floor costs", reading, header, rows, trials)]

    def what_matters(self, snapshot: tool_page.Snapshot, progress: Progress) -> list[Content]:
        question = self._question(snapshot)
        swings = answers.swings(question.scenario, question.seed, progress)
        reading = (
            "Each assumption is off by a quarter, alone and as far as its bounds allow. These are "
            "quick estimates, all on the same simulated futures."
        )
        return [
            tornado(
                f"What matters most for {subject}", reading, along,
                {
                    label: (getattr(low, key) / per, getattr(high, key) / per)
                    for label, (low, high) in swings.items()
                },
                sensitivity.SWING,
            )
            for subject, key, per, along in (
                ("money", "net_value", 1e6, "Change in net value ($ million)"),
                ("animals", "deaths", 1, "Change in deaths over the road's life"),
            )
        ]  # fmt: skip


def _movement(entry: tool_page.Entry) -> str:
    return entry.snapshot["scenario"].get("settings", {}).get("movement", "balanced")


def _risk_drawing(road: Assessment) -> list[Drawing]:
    if road.site.movement.risk_map is None:
        return []
    reading = "Darker land is where a road would kill more, whatever its heading."
    drawn = still_map(map_layers(road, road, shows_risk=True))
    return [Drawing("Where a road would kill most", reading, drawn, _lines_of({"Road": road}))]


def _lines_of(roads: dict[str, Assessment]) -> Table:
    rows: list[list[Cell | str]] = [
        [name, *(Cell("", value=number) for number in point[:2])]
        for name, road in roads.items()
        for point in road.built.vertices.tolist()
    ]
    return Table("", "", ["road", "x (m)", "y (m)"], rows)


def _trade_off(entries: Sequence[tool_page.Entry], values: Sequence[RoadValue]) -> Picture:
    traces = []
    for entry, value in zip(entries, values, strict=True):
        symbol = ("diamond" if entry is entries[0] else "circle") + "-open" * (not value.feasible)
        traces.append(
            {"type": "scatter", "mode": "markers", "name": plain(entry.name),
             "x": [value.expected_deaths], "y": [value.net_value / 1e6],
             "marker": {"size": 17, "color": entry.colour, "symbol": symbol},
             "hovertemplate": "%{x:,.0f} deaths, $%{y:,.1f} million"}
        )  # fmt: skip
    layout = {
        "xaxis": axis("Deaths over the road's life", rangemode="tozero"),
        "yaxis": axis("Net value ($ million)"),
        "showlegend": True,
    }
    reading = "Higher and further left is better. A hollow mark cannot be built as drawn."
    return Picture("Money against animals", reading, traces, layout)


def _assumptions(question: Question, built: Assessment) -> list[tool_page.Assumption]:
    scenario, here = portable(question.scenario), "this scenario"
    sources, measures = scenario.sources, built.mitigation
    route = " ".join(f"({x:.0f}, {y:.0f})" for x, y in question.road.points.tolist())
    fences = "; ".join(f"{start:.0f} to {stop:.0f}" for start, stop in measures.fences)
    classes = "; ".join(f"{code}: {name}" for code, name in sorted(scenario.classes.items()))
    studied = sum(shapely.Polygon(area[0], area[1:]).area for area in scenario.study_area)
    terrain, cover = sources.terrain or str(sources.sample), sources.cover or sources.sample
    crossings = "; ".join(f"{x:.0f}" for x in measures.crossings)
    return [
        ("Terrain", terrain, "", "uploaded" if sources.terrain else "sample"),
        ("Land cover", cover or "none", "", "uploaded" if sources.cover else "illustrative"),
        ("Habitat classes", classes, "by cover code", here),
        ("Species", ", ".join(species.name for species in scenario.species), "", here),
        ("What the road is for", scenario.benefit, "", here),
        ("Route", route, "x, y in m", here),
        ("Fences", fences or "none", "m along the road", here),
        ("Wildlife crossings", crossings or "none", "m along the road", here),
        ("No-go areas", str(len(scenario.no_go)), "", here),
        ("Study area", f"{studied / 1e6:.4g}" if studied else "the whole map", "km²", here),
        *sentences.assumptions(scenario),
        ("Seed", str(question.seed), "", "numerical"),
    ]
