"""The Road page's words and large figures, as functions of what was found."""

from collections.abc import Callable

import numpy as np

from ecoleeway.compute.roads.precision import (
    cost_error,
    known_deaths,
    known_net_value,
    money,
    number_within,
    numerical_error,
    rough_money,
    rough_number,
    sampling_error,
)
from ecoleeway.compute.roads.site import Assessment
from ecoleeway.compute.roads.valuation import RoadValue, why_closed
from ecoleeway.dashboard.charts.markup import KeyFigure
from ecoleeway.dashboard.charts.roads.numbers import amount, kilometres
from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.roads.answers import Known
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.settings import MOVEMENTS, QUANTITIES, ROAD_CLASSES

_PENDING = "…"
_SAMPLE_NOISE = 0.003
_USUAL_ERROR = 0.015  # Of the deaths, until a valuation gives their own.
_METRES_WORTH_A_WORD = 50
_PUBLISHED = (
    "Animals move as published, so these figures depend on “Block size”, and the population can "
    "fall with no road. The “Published” tab has the corrected ones."
)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def lead(now: Known) -> str:
    assessment = now.assessment
    exists = now.scenario.settings["already_built"]
    road = f"This {'existing ' * exists}{kilometres(assessment.built.length)} road"
    if assessment.built.breaches:
        return f"{road} cannot be built as drawn: {_breach(assessment)}."
    if (value := now.value) is None:
        harm = f"{_first_year_deaths(now)} animals a year at full traffic"
        cost = money(assessment.construction_cost)
        worth = f"has {cost} spent on it" if exists else f"costs {cost} to build"
    else:
        years = counted(now.scenario.settings["years"], "year")
        harm = f"about {known_deaths(value, value.expected_deaths)} animals in {years}"
        harm = harm if value.expected_deaths else "no animals"
        size = known_net_value(value).lstrip("−")
        earns, costs = ("earns", "costs") if value.net_value >= 0 else ("costs", "earns")
        worth = f"{earns} about {size} more than it {costs}"
        if exists and not assessment.construction_cost:
            worth = f"earns about {known_net_value(value)}"
    return f"{road} kills {harm if assessment.deaths else 'no animals'}, and {worth}."


def _first_year_deaths(now: Known) -> str:
    deaths = now.assessment.deaths
    if now.value is None:
        return number_within(deaths, _USUAL_ERROR * deaths)
    return known_deaths(now.value, deaths)


def _breach(assessment: Assessment) -> str:
    first, *others = assessment.built.breaches
    if others:
        return f"it breaks {len(others) + 1} limits"
    wording = {
        "max_grade": "it is too steep",
        "min_radius": "a curve is too tight",
        "max_cut": "a cut is too deep",
        "max_fill": "a fill is too high",
    }
    return wording.get(first) or f"it runs through {Message(first)}"


def _figure(
    label: str,
    shown: str | None,
    numbers: tuple[float | None, float | None],
    form: Callable[[float], str],
    meaning: str,
    bad: bool = False,
    noise: float | None = None,
) -> KeyFigure:
    """The detail is the change from the baseline, in that `form`, or else what the number means.

    A change within the `noise` is none. Unless given, that is the noise of a sample of moves.
    """
    now, before = numbers
    if now is None or shown is None:
        return KeyFigure(label, _PENDING, "being worked out")
    if before is None or abs(now - before) <= (_SAMPLE_NOISE * now if noise is None else noise):
        return KeyFigure(label, shown, meaning, bad)
    change = f"{'▲' if now > before else '▼'} {form(abs(now - before))} from baseline"
    return KeyFigure(label, shown, change, bad)


def cost_label(scenario: RoadScenario) -> str:
    return "Spent on it" if scenario.settings["already_built"] else "Cost to build"


def key_figures(now: Known, baseline: Known) -> list[KeyFigure]:
    def assessed(name: str) -> tuple[float, float]:
        return getattr(now.assessment, name), getattr(baseline.assessment, name)

    def valued(name: str) -> tuple[float | None, float | None]:
        return getattr(now.value, name, None), getattr(baseline.value, name, None)

    road, value = now.assessment, now.value
    return [
        _figure(
            f"Deaths in {counted(now.scenario.settings['years'], 'year')}",
            known_deaths(value, value.expected_deaths) if value else None,
            valued("expected_deaths"),
            rough_number, "with traffic managed",
        ),
        _figure(
            "Deaths in year one", _first_year_deaths(now), assessed("deaths"), rough_number,
            "at full traffic",
        ),
        _figure(
            "Net value, preview" if now.is_preview else "Net value",
            known_net_value(value) if value else None, valued("net_value"),
            rough_money,
            f"± {rough_money(sampling_error(value))} sampling error" if value else "",
            bad=value is not None and value.net_value < 0,
            noise=max(sampling_error(value), 1) if value else None,
        ),
        _figure(
            cost_label(now.scenario), money(road.construction_cost), assessed("construction_cost"),
            money, f"for {kilometres(road.built.length)}", bool(road.built.breaches), noise=1,
        ),
        _figure(
            "Animals crossing", rough_number(road.animals_crossing), assessed("animals_crossing"),
            rough_number, "a year",
        ),
    ]  # fmt: skip


def bridges_and_reuse(now: Assessment) -> str:
    """Empty where there is no structure, river or existing road."""
    features, built, parts = now.site.scenario.features, now.built, []
    if now.site.scenario.settings["already_built"]:
        return ""
    for kind, length in (("bridge", built.bridge_length), ("tunnel", built.tunnel_length)):
        if count := sum(one.kind == kind for one in built.structures):
            parts.append(f"{counted(count, kind)}: {length:,.0f} m.")
    if features.rivers and built.bridge_length:
        parts.append(f"Rivers crossed: {len(built.new_bridges)}.")
    elif features.rivers:
        count, cost = len(built.new_bridges), money(now.costs["bridges"])
        parts.append(f"{counted(count, 'new bridge')}, for {cost}." if count else "No new bridge.")
    if features.roads:
        parts.append(f"On existing roads: {kilometres(built.reused_length)}.")
    return " ".join(parts)


def errors_of(value: RoadValue) -> str:
    sampling = f"Sampling error ± {rough_money(sampling_error(value))}"
    of_cost = f" (cost to build{error})" if (error := cost_error(value)) else ""
    if value.numerical_error is None:
        return f"{sampling}{of_cost}."
    numerical = f"± {rough_money(numerical_error(value))} and ± {value.numerical_error:.1%}"
    return f"{sampling}, numerical error {numerical} of deaths{of_cost}."


def warnings_of(now: Known) -> list[str]:
    """What is wrong with the road, each with the limit to relax."""
    built, site = now.assessment.built, now.assessment.site
    remedies = {
        "max_grade": "Lengthen it, move an end, or raise that limit.",
        "min_radius": "Spread the bends out, or lower that limit.",
        "max_cut": "Move the road, or under “Road standards” raise that limit or allow tunnels.",
        "max_fill": "Move the road, or under “Road standards” raise that limit or allow bridges.",
    }
    found = [
        f"{worded(problem)} {remedies.get(limit, 'Drag it clear of each ✕.')}"
        for limit, problem in zip(built.breaches, built.problems, strict=True)
    ]
    found += map(worded, built.notes)
    if now.value is not None and (closed := why_closed(site, now.value.operation)):
        found.append(worded(closed))
    if not (now.scenario.sources.cover or now.scenario.sources.sample or now.assessment.animals):
        found.append("This terrain has no animals yet. Upload its land cover.")
    found += [worded(note) for note in site.notes if note.code == "movement_unstated"]
    if now.value is not None:
        found += [worded(note) for note in now.value.notes if note.code == "gpu_failed"]
    if now.scenario.is_published:
        found.append(_PUBLISHED)
    found += map(worded, site.movement.notes)
    if unmapped := now.scenario.unmapped:
        found.append(
            f"{counted(len(unmapped), 'cover code')} without a class, on "
            f"{sum(unmapped.values()):.1%} of the land, will count as empty. See “Habitat classes”."
        )
    return found


def displaced_measures(question: Question, assessment: Assessment) -> list[str]:
    """What has become of fences and crossings that are not where they were put."""
    if question.anchors is None:
        beyond = question.scenario.mitigation.count_beyond(assessment.built.length)
        words = f"Not built, for lying beyond the road's end: {beyond} of the fences and crossings."
        return [words] if beyond else []
    found, line = [], question.line
    for noun, gaps in zip(("fence", "crossing"), question.anchors.gaps(line), strict=True):
        if count := int((gaps > _METRES_WORTH_A_WORD).sum()):
            found.append(
                f"The road has left the place where you put {counted(count, noun)}. "
                f"{'Each' if count > 1 else 'It'} is now at the nearest place on the road, "
                f"{'up to ' * (count > 1)}{gaps.max():,.0f} m away."
            )
    starts, stops = line.nearest(question.anchors.fences).T
    if count := int((starts == stops).sum()):
        found.append(
            f"No stretch of this road runs along {counted(count, 'fence')} of yours. "
            "Move the road back to get that fencing again."
        )
    return found


def spending(question: Question, assessment: Assessment) -> str:
    measures, own = assessment.site.measures, question.scenario.mitigation
    cost = measures.cost(own.within(assessment.built.length))
    if not cost:
        return "A budget is spent where it saves most. To place your own, use the map's tools."
    yours = f"Your own fences and crossings cost {money(cost)}."
    if (left := measures.mitigation_budget - cost) > 0:
        return f"{yours} The other {money(left)} of the budget is spent where it saves most."
    return f"{yours} What a budget has beyond that is spent where it saves most."


def provenance(now: Known) -> str:
    if now.value is None:
        return "Not valued yet."
    device = "GPU" if now.value.device == "cuda" else "CPU"
    origin = " The habitat is illustrative." if now.scenario.sources.sample else ""
    return (
        f"Valued on {now.value.paths:,} futures, on the {device} in "
        f"{now.value.seconds:.2f} s. {errors_of(now.value)}{origin}"
    )


def mitigation_figures(assessment: Assessment, bare: Assessment) -> list[KeyFigure]:
    measures = assessment.mitigation
    crossings = counted(len(measures.crossings), "crossing")
    built = f"{kilometres(measures.fenced_length)} of fence, {crossings}"
    saved = bare.deaths - assessment.deaths
    return [
        KeyFigure("Spent on protection", money(assessment.costs["mitigation"]), built),
        KeyFigure("Animals saved a year", amount(saved), f"of {amount(bare.deaths)} at risk"),
    ]


def assumptions(scenario: RoadScenario) -> list[tuple[str, str, str, str]]:
    """Each setting's label, value, unit and source."""
    movement = MOVEMENTS[scenario.settings["movement"]]
    road_class = scenario.settings["road_class"]
    rows = [
        ("How animals move", movement, "", "this scenario"),
        ("Road class", road_class, "", "this scenario"),
    ]
    for name, quantity in QUANTITIES.items():
        values = np.atleast_1d(scenario.settings[name])
        is_default = name in scenario.unset or (values == quantity.default).all()
        source = quantity.source if is_default else "this scenario"
        if name in ROAD_CLASSES[road_class]:
            is_preset = (values == ROAD_CLASSES[road_class][name]).all()
            source = f"{road_class} class, illustrative" if is_preset else "this scenario"
        rows.append(
            (quantity.label, "; ".join(f"{v:,.10g}" for v in values), quantity.unit, source)
        )
    return rows
