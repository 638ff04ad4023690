"""The Road page's words and large figures, as functions of what was found."""

import re
from collections.abc import Callable

import numpy as np

from ecoleeway.compute.roads.assessment import Assessment
from ecoleeway.compute.roads.valuation import RoadValue, why_closed
from ecoleeway.dashboard.roads.answers import Findings
from ecoleeway.dashboard.roads.uploads import without_folders
from ecoleeway.dashboard.text import KeyFigure
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.settings import QUANTITIES

_PENDING = "…"


def amount(number: float) -> str:
    """Three significant figures, or every whole digit."""
    if abs(number) >= 99.95:
        return f"{number:,.0f}"
    return f"{number:.1f}" if abs(number) >= 9.995 else f"{number:.2f}" if number else "0"


def money(dollars: float) -> str:
    sign, size = "−" * (dollars <= -0.5), abs(dollars)
    for unit, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if size >= 0.9995 * unit:
            return f"{sign}${amount(size / unit)}{suffix}"
    return f"{sign}${size:.0f}"


def kilometres(metres: float) -> str:
    return f"{metres / 1000:.1f} km"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def in_page_words(message: str) -> str:
    """An engine's message, with levers' labels for settings' names and no command-line options."""

    def label(match: re.Match[str]) -> str:
        return f"“{QUANTITIES[match[0]].label}”" if match[0] in QUANTITIES else match[0]

    message = re.sub(r" with \w+ \(--[^)]*\)", " under “Your own data”", without_folders(message))
    return re.sub(r"\b[a-z]+_[a-z_]+\b(?!\.\w)", label, re.sub(r" \(--[^)]*\)", "", message))


def lead(now: Findings) -> str:
    assessment = now.assessment
    road = f"This {kilometres(assessment.built.length)} road"
    if assessment.built.breaches:
        return f"{road} cannot be built as drawn: {_breach(assessment)}."
    if now.value is None:
        worth = f"costs {money(assessment.construction_cost)} to build"
    elif now.value.net_value >= 0:
        worth = f"earns {money(now.value.net_value)} more than it costs"
    else:
        worth = f"costs {money(-now.value.net_value)} more than it earns"
    harm = f"{amount(assessment.deaths)} animals a year" if assessment.deaths else "no animals"
    return f"{road} {worth}, and puts {harm} at risk."


def _breach(assessment: Assessment) -> str:
    first, *others = assessment.built.breaches
    if others:
        return f"it breaks {len(others) + 1} limits"
    wording = {"max_grade": "it is too steep", "min_radius": "a curve is too tight"}
    return wording.get(first, f"it runs through {first}")


def _figure(
    label: str,
    numbers: tuple[float | None, float | None],
    form: Callable[[float], str],
    meaning: str,
    bad: bool = False,
) -> KeyFigure:
    """The detail is the change from the baseline, or else what the number means."""
    now, before = numbers
    if now is None:
        return KeyFigure(label, _PENDING, "being worked out")
    if before is None or form(abs(now - before)) == form(0) or np.isclose(now, before):
        return KeyFigure(label, form(now), meaning, bad)
    size = form(abs(now - before)).replace("%", " pts")
    change = f"{'▲' if now > before else '▼'} {size} from baseline"
    return KeyFigure(label, form(now), change, bad)


def key_figures(now: Findings, baseline: Findings) -> list[KeyFigure]:
    def assessed(name: str) -> tuple[float, float]:
        return getattr(now.assessment, name), getattr(baseline.assessment, name)

    def valued(name: str) -> tuple[float | None, float | None]:
        return getattr(now.value, name, None), getattr(baseline.value, name, None)

    years, value = now.scenario.settings["years"], now.value
    error = f"± {money(2 * value.operating_value_se)}, over {years} years" if value else ""
    return [
        _figure(
            "Net value, preview" if now.is_preview else "Net value", valued("net_value"), money,
            error, bad=value is not None and value.net_value < 0,
        ),
        _figure(
            "Cost to build", assessed("construction_cost"), money,
            f"for {kilometres(now.assessment.built.length)}", bool(now.assessment.built.breaches),
        ),
        _figure("Moves across the road", assessed("crossing_count"), "{:,.0f}".format,
                f"among {now.assessment.transitions:,} moves"),
        _figure("Animals at risk a year", assessed("animals_at_risk"), "{:.2%}".format,
                f"of {now.assessment.animals:,.0f}, at full traffic"),
        _figure(f"Deaths in {years} years", valued("expected_deaths"), "{:,.0f}".format,
                "with traffic managed"),
    ]  # fmt: skip


def warnings_of(now: Findings) -> list[str]:
    """What is wrong with the road, each with the limit to relax."""
    built = now.assessment.built
    remedies = {
        "max_grade": "Lengthen it, move an end, or raise that limit.",
        "min_radius": "Spread the bends out, or lower that limit.",
    }
    found = [
        f"{in_page_words(problem)} {remedies.get(limit, 'Drag it clear of each ✕.')}"
        for limit, problem in zip(built.breaches, built.problems, strict=True)
    ]
    if now.value is not None and (closed := why_closed(now.scenario, now.value.operation)):
        found.append(in_page_words(closed) + " It is under “Money”." * ("existing_road" in closed))
    if not (now.scenario.sources.cover or now.scenario.sources.sample or now.assessment.animals):
        found.append("This terrain has no animals yet. Upload its land cover.")
    if unmapped := now.scenario.unmapped:
        found.append(
            f"{counted(len(unmapped), 'cover code')} without a class, on "
            f"{sum(unmapped.values()):.1%} of the land, will count as empty. See “Habitat classes”."
        )
    return found


def provenance(now: Findings) -> str:
    patches = f"{len(now.assessment.patches):,} habitat patches"
    if now.value is None:
        return f"{patches}. Not valued yet."
    device = "GPU" if now.value.device == "cuda" else "CPU"
    origin = " The habitat is illustrative." if now.scenario.sources.sample else ""
    return (
        f"Valued on {now.value.paths:,} simulated futures and {patches}, on the {device} in "
        f"{now.value.seconds:.2f} s.{origin}"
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


def rule_name(rule: str) -> str:
    names = {
        "learned": "Learned policy",
        "myopic": "Open whenever it pays",
        "no floor": "Ignoring the floor",
        "fixed 0": "Always closed",
    }
    return names.get(rule, f"Steady {rule.removeprefix('fixed ')} an hour")


def cost_of_the_floor(value: RoadValue) -> float:
    return max(0, -value.operation.outcomes["no floor"].shortfall)


def assumptions(scenario: RoadScenario) -> list[tuple[str, str, str, str]]:
    """Each setting's label, value, unit and source."""
    rows = []
    for name, quantity in QUANTITIES.items():
        values = np.atleast_1d(scenario.settings[name])
        source = quantity.source if (values == quantity.default).all() else "this scenario"
        rows.append(
            (quantity.label, "; ".join(f"{v:,.10g}" for v in values), quantity.unit, source)
        )
    return rows
