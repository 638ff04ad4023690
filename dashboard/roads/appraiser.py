"""What the workshop asks about the Road page's snapshots."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import shapely

from ecoleeway.compute.roads import sensitivity
from ecoleeway.compute.roads.precision import money
from ecoleeway.compute.roads.site import Assessment
from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.content import Cell, Content, Table
from ecoleeway.dashboard.charts.roads import value_tables
from ecoleeway.dashboard.charts.roads.numbers import amount, kilometres
from ecoleeway.dashboard.charts.tornado import tornado
from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.components import tool_page
from ecoleeway.dashboard.components.result_cache import remembered
from ecoleeway.dashboard.roads import answers, illustrations, sentences
from ecoleeway.dashboard.roads.data.uploads import Uploads, portable
from ecoleeway.dashboard.roads.downloads import scenario_file
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.dashboard.roads.snapshots import question_in
from ecoleeway.models.roads.scenario import RoadScenario

_MILLION = "$ million", 1e6


@dataclass(frozen=True)
class _Goal:
    measure: tool_page.Measure
    target: float

    @property
    def label(self) -> str:
        return f"{self.measure.label} {self.measure.goal(self.target)}"

    def is_met_by(self, figure: float) -> bool:
        return replace(self.measure, value=figure).meets(self.target)

    def cell(self, figures: Mapping[str, float]) -> Cell:
        figure = figures[self.measure.key]
        mark, tone = ("✓", "good") if self.is_met_by(figure) else ("✕", "bad")
        return Cell(f"{mark} {self.measure.form(figure)}", "", tone, figure)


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
            *_goal_measures(value),
            measure("first_year_deaths", "Deaths in year one, at full traffic", amount),
            measure("chance_below_floor", "Chance of a dip below a floor", "{:.1%}".format),
            measure("length_m", "Length", kilometres),
            *_structure_measures(value),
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
        return illustrations.of_one_road(self._value(snapshot, progress), snapshot.get("station"))

    def overlay(self, entries: Sequence[tool_page.Entry], progress: Progress) -> list[Content]:
        values = [self._value(entry.snapshot, progress) for entry in entries]
        return illustrations.of_several_roads(entries, values)

    def what_it_takes(
        self,
        snapshot: tool_page.Snapshot,
        progress: Progress,
        targets: tool_page.Targets = tool_page.NO_TARGETS,
    ) -> list[Content]:
        question = self._question(snapshot)
        typed = {key: targets[key] for key in sensitivity.DECISIONS if key in targets}
        for_goals = [self._for_goals(question, typed, progress)] if typed else []
        return [*for_goals, self._higher_floors(question, progress)]

    def _for_goals(
        self, question: Question, targets: tool_page.Targets, progress: Progress
    ) -> Table:
        value = answers.full_value(question.scenario, question.seed, progress)
        goals = [
            _Goal(one, targets[one.key]) for one in _goal_measures(value) if one.key in targets
        ]
        now = {goal.measure.key: goal.measure.value for goal in goals}
        missed = tuple(goal for goal in goals if not goal.is_met_by(goal.measure.value))

        def met(turn: sensitivity.Turn) -> int:
            return sum(goal.is_met_by(turn.figures[goal.measure.key]) for goal in goals)

        asked = question.scenario, question.species, question.seed, missed
        turns = sorted(_goal_turns(*asked, progress), key=met, reverse=True) if missed else []
        rows: list[list[Cell | str]] = [
            ["As it is now", "", "", *(goal.cell(now) for goal in goals)]
        ]
        trials = {}
        for turn in turns:
            tried = question.with_setting(turn.lever.name, turn.level).scenario
            trials[len(rows)] = {"scenario": self._uploads.document_of(tried)}
            change = f"{turn.now:,.8g}", Cell(f"{turn.level:,.8g}", value=turn.level)
            cells = (goal.cell(turn.figures) for goal in goals)
            rows.append([f"{turn.lever.label} ({turn.lever.unit})", *change, *cells])
        reading = "Each row moves one lever just far enough to meet a goal, on this same road."
        if not missed:
            reading = "This road meets every goal that you typed."
        elif not turns:
            reading = "No one lever was found to be enough. Try two together, or another route."
        elif met(turns[0]) < len(goals):
            reading += " None meets them all. Try two together, or another route."
        header = ["Lever", "Now", "Changed to", *(goal.label for goal in goals)]
        return Table("The smallest change that meets your goals", reading, header, rows, trials)

    def _higher_floors(self, question: Question, progress: Progress) -> Table:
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
        return Table("What a higher floor costs", reading, header, rows, trials)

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


def _goal_measures(value: RoadValue) -> list[tool_page.Measure]:
    figures: list[tuple[Any, ...]] = [
        ("expected_deaths", "Deaths over the road's life", "{:,.0f}".format, -1, "animals"),
        ("net_value", "Net value", money, 1, *_MILLION),
        ("construction_cost", sentences.cost_label(value.scenario), money, -1, *_MILLION),
    ]
    return [
        tool_page.Measure(key, name, getattr(value, key), *rest) for key, name, *rest in figures
    ]


def _structure_measures(value: RoadValue) -> list[tool_page.Measure]:
    """Of the kinds that are allowed."""
    built, settings = value.assessment.built, value.scenario.settings
    lengths = {"bridge": built.bridge_length, "tunnel": built.tunnel_length}
    return [
        tool_page.Measure(f"{kind}_m", f"Length of {kind}s", length, "{:,.0f} m".format)
        for kind, length in lengths.items()
        if settings[f"{kind}s"] and not settings["already_built"]
    ]


@remembered(24)
def _goal_turns(
    scenario: RoadScenario, species: int, seed: int, goals: tuple[_Goal, ...], progress: Progress
) -> list[sensitivity.Turn]:
    tests = {goal.measure.key: goal.is_met_by for goal in goals}
    value = answers.full_value(scenario, seed, progress)
    return sensitivity.goal_turns(value, tests, species, seed, progress)


def _movement(entry: tool_page.Entry) -> str:
    return entry.snapshot["scenario"].get("settings", {}).get("movement", "balanced")


def _own_data(scenario: RoadScenario) -> list[tool_page.Assumption]:
    """Only what the scenario has."""
    sources, features = scenario.sources, scenario.features.to_tables()
    priced = Counter(f"{one['kind']} at {one['cost']:,.10g}" for one in features)
    stated = {
        ("Missing heights", ""): sources.terrain_nodata,
        ("Cover field", ""): sources.cover_field,
        ("Density unit", ""): sources.density_unit,
        ("Rivers, roads and zones", "$ a crossing, m or m²"): "; ".join(
            f"{count} × {kind}" for kind, count in priced.items()
        ),
    }
    for name, densities in scenario.densities.items():
        by_code = "; ".join(f"{code}: {density:.4g}" for code, density in densities.items())
        stated[f"Density of {name or 'animals'}", "per km², by cover code"] = by_code
    given = {key: str(value) for key, value in stated.items() if value not in (None, "")}
    return [(label, value, unit, "uploaded") for (label, unit), value in given.items()]


def _assumptions(question: Question, built: Assessment) -> list[tool_page.Assumption]:
    scenario, here = portable(question.scenario), "this scenario"
    sources, measures = scenario.sources, built.mitigation
    route = " ".join(f"({x:.0f}, {y:.0f})" for x, y in question.road.points.tolist())
    fences = "; ".join(f"{start:.0f} to {stop:.0f}" for start, stop in measures.fences)
    classes = "; ".join(f"{code}: {name}" for code, name in sorted(scenario.classes.items()))
    studied = sum(shapely.Polygon(area[0], area[1:]).area for area in scenario.study_area)
    terrain = ", ".join([sources.terrain or str(sources.sample), *sources.tiles])
    cover = sources.cover or sources.sample
    crossings = "; ".join(f"{x:.0f}" for x in measures.crossings)
    return [
        ("Terrain", terrain, "", "uploaded" if sources.terrain else "sample"),
        ("Land cover", cover or "none", "", "uploaded" if sources.cover else "illustrative"),
        ("Habitat classes", classes, "by cover code", here),
        *_own_data(scenario),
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
