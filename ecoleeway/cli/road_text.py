"""What the ``ecoleeway road`` commands print for people to read."""

import textwrap
from typing import TYPE_CHECKING

from ecoleeway.compute.roads.precision import (
    cost_error,
    known_deaths,
    known_net_value,
    known_operating_value,
    money,
    number_within,
    numerical_error,
    rough_money,
    sampling_error,
)
from ecoleeway.models.roads.settings import NO_CLASS

if TYPE_CHECKING:
    from ecoleeway.comparing import RoadComparison
    from ecoleeway.compute.roads.roadkill import RoadkillFit
    from ecoleeway.compute.roads.search.outcome import RoadSearch
    from ecoleeway.compute.roads.valuation import RoadValue

_WIDTH, _LABEL_WIDTH = 90, 17
_UNBROKEN = "\N{NO-BREAK SPACE}"


def _cost_label(road: "RoadValue") -> str:
    return "Spending" if road.scenario.settings["already_built"] else "Construction"


def _road_table(roads: "dict[str, RoadValue]") -> list[str]:
    width = max(12, *(len(name) + 1 for name in roads))
    cost = _cost_label(next(iter(roads.values())))
    heading = f"{'km':>6}{cost:>14}{'Net value':>12}{'Deaths':>10}{'At risk':>9}"
    has_structures = any(road.assessment.built.structures for road in roads.values())

    def structures(road: "RoadValue") -> str:
        built = road.assessment.built
        return f"{built.bridge_length:>10,.0f}{built.tunnel_length:>10,.0f}" * has_structures

    heading += f"{'Bridge m':>10}{'Tunnel m':>10}" * has_structures
    rows = [
        f"{name:<{width}}{road.length_m / 1000:>6.2f}{money(road.construction_cost):>14}"
        f"{money(road.net_value):>12}{number_within(road.expected_deaths):>10}"
        f"{road.animals_at_risk:>9.2%}{structures(road)}{'  not feasible' * (not road.feasible)}"
        for name, road in roads.items()
    ]
    return [" " * width + heading, *rows]


def describe_comparison(result: "RoadComparison") -> str:
    lines = [*_road_table(result.roads), ""]
    if result.best is None:
        return "\n".join([*lines, "None of these roads is feasible."])
    best = result.roads[result.best]
    error = rough_money(sampling_error(best) + numerical_error(best))
    lines.append(f"Highest net value: {result.best}, {known_net_value(best)} ± {error}")
    return "\n".join([*lines, *_species_table(best)])


def describe_search(result: "RoadSearch") -> str:
    roads = {f"road {rank}": road for rank, road in enumerate(result.roads, 1)} | result.baselines
    lines = _road_table(roads)
    lines += ["", "Along road 1", *_species_table(result.roads[0])]
    lines += _describe_works(result.roads[0])
    lines += ["", "The front of money against animals", f"{'Net value':>12}{'Deaths':>10}"]
    lines += [f"{money(c.net_value):>12}{number_within(c.deaths):>10}" for c in result.front]
    lines += [
        "",
        f"{result.candidates:,} roads in {result.generations} generations"
        f"{' (stopped early)' * result.stopped_early} on {result.device} in {result.seconds:.0f} s",
    ]
    if result.surrogate_error is not None:
        lines.append(f"Surrogate error on roads it had not seen: {result.surrogate_error:.2%}")
    return "\n".join(lines)


def describe_value(result: "RoadValue") -> str:
    scenario, mitigation = result.scenario, result.assessment.mitigation
    sampling, numerical = sampling_error(result), numerical_error(result)
    errors = f"± {rough_money(sampling)} sampling error"
    if result.numerical_error is None:
        errors += "; published movement also depends on block_size"
    else:
        errors += f", ± {rough_money(numerical)} numerical error"
    place = "in the study area" if scenario.study_area else "on the map"
    rows = {
        "Deaths": f"{known_deaths(result, result.expected_deaths)} in {scenario.settings['years']} "
        f"years; {known_deaths(result, result.first_year_deaths)} in a first year of full traffic",
        "Net value": f"{known_net_value(result)} ({errors})",
        "Operating value": known_operating_value(result),
        _cost_label(result): money(result.construction_cost) + cost_error(result),
        "Length": f"{result.length_m / 1000:.2f} km{_kind_of_road(result)}",
        "Habitat": f"{result.patches:,} patches, {result.transitions:,} moves, "
        f"{result.crossings:,} road crossings",
        "Animals at risk": f"{result.animals_at_risk:.2%} of those {place}, a year at full traffic",
    }
    if mitigation:
        rows["Mitigation"] = (
            f"{mitigation.fenced_length:,.0f} m of fence, "
            f"{len(mitigation.crossings)} wildlife crossings"
        )
    if scenario.features and not scenario.settings["already_built"]:
        built = result.assessment.built
        rows["On the way"] = (
            f"{len(built.new_bridges)} new bridge{'s' * (len(built.new_bridges) != 1)}, "
            f"{built.reused_length / 1000:.2f} km on existing roads"
        )
    lines = [scenario.title, *(f"{label:<{_LABEL_WIDTH}}{text}" for label, text in rows.items())]
    lines += _describe_works(result)
    lines += ["", *_species_table(result)]
    lines += ["", f"{'Traffic rule':<14}{'Value':>12}{'Deaths':>10}{'Below floor':>13}"]
    lines += [
        f"{name.replace('fixed 0', 'closed').replace('fixed', 'up to'):<14}"
        f"{money(rule.value):>12}{known_deaths(result, rule.deaths):>10}"
        f"{rule.chance_below_floor:>13.0%}"
        for name, rule in result.operation.outcomes.items()
    ]
    if result.roadkill:
        lines += ["", "Observed roadkill", *_describe_fit(result.roadkill)]
    lines += ["", f"{result.paths:,} paths on {result.device} in {result.seconds:.2f} s"]
    return "\n".join(lines)


def _listed(label: str, items: list[str]) -> list[str]:
    """On as many lines as they need, with none parted."""
    joined = ", ".join(item.replace(" ", _UNBROKEN) for item in items)
    first, others = label.ljust(_LABEL_WIDTH), " " * _LABEL_WIDTH
    lines = textwrap.wrap(joined, _WIDTH, initial_indent=first, subsequent_indent=others)
    return [line.replace(_UNBROKEN, " ") for line in lines]


def _kind_of_road(result: "RoadValue") -> str:
    settings = result.scenario.settings
    if settings["already_built"]:
        return ", an existing road, valued as it lies"
    return f", of the {settings['road_class']} class" * (settings["road_class"] != NO_CLASS)


def _describe_works(result: "RoadValue") -> list[str]:
    """After an empty line, unless there is nothing to pay for."""
    from ecoleeway.compute.roads.setting_out import area_to_toes  # Numba loads slowly.

    built, costs = result.assessment.built, result.assessment.costs
    lines = _listed("Costs", [f"{item} {money(cost)}" for item, cost in costs.items() if cost])
    if not result.scenario.settings["already_built"]:
        haul = built.mass_haul
        dug = [f"{built.cut_volume:,.0f} m³ of cut", f"{built.fill_volume:,.0f} m³ of fill"]
        moved = [f"{haul.borrow:,.0f} m³ borrowed", f"{haul.waste:,.0f} m³ wasted"]
        moved.append(f"{haul.haul:,.0f} m³·km hauled" if haul.haul else "none hauled along it")
        taken = [f"{area_to_toes(built) / 1e4:,.1f} ha from toe to toe"]
        if not built.counts_slopes:
            taken.append(f"of which {built.footprint_area / 1e4:,.1f} ha of roadbed is counted")
        lines += [*_listed("Earthworks", dug), *_listed("Mass haul", moved)]
        lines += _listed("Footprint", taken)
    for kind in ("bridge", "tunnel"):
        own = ((start, stop) for of, start, stop in built.structures if of == kind)
        spans = [f"{stop - start:,.0f} m at {start / 1000:.2f} km" for start, stop in own]
        lines += _listed(f"{kind.capitalize()}s", spans)
    return ["", *lines] if lines else []


def _describe_fit(fit: "RoadkillFit") -> list[str]:
    lines = [line for note in fit.notes for line in textwrap.wrap(note, _WIDTH)]
    if fit.scale is None:
        lines.append("To scale the danger to their count, give --roadkill-years.")
    elif fit.settings:
        options = (f'--set "{key}={_toml_list(values)}"' for key, values in fit.settings.items())
        lines.append(f"To scale the danger to their count: {' '.join(options)}")
    return lines


def _toml_list(values: list[float]) -> str:
    return f"[{','.join(f'{value:.4g}' for value in values)}]"


def _species_table(result: "RoadValue") -> list[str]:
    width = max(14, *(len(name) + 2 for name in result.species))
    return [
        f"{'Species':<{width}}{'Deaths':>8}{'At start':>10}{'At end':>9}{'Floor':>9}"
        f"{'Below floor':>13}{'Dies out':>10}{'Floor binds':>17}",
        *(
            f"{name:<{width}}{known_deaths(result, one.expected_deaths):>8}{one.animals:>10,.0f}"
            f"{one.final_population:>9,.0f}{one.floor:>9,.0f}{one.chance_below_floor:>13.0%}"
            f"{one.chance_of_dying_out:>10.0%}{one.floor_binds:>8.0%} of years"
            for name, one in result.species.items()
        ),
    ]
