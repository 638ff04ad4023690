"""What the ``ecoleeway road`` commands print for people to read."""

import textwrap
from typing import TYPE_CHECKING

from ecoleeway.compute.roads.precision import (
    known_deaths,
    known_net_value,
    money,
    number_within,
    numerical_error,
    rough_money,
    sampling_error,
)

if TYPE_CHECKING:
    from ecoleeway.comparing import RoadComparison
    from ecoleeway.compute.roads.roadkill import RoadkillFit
    from ecoleeway.compute.roads.search.outcome import RoadSearch
    from ecoleeway.compute.roads.valuation import RoadValue

_WIDTH = 90


def _road_table(roads: "dict[str, RoadValue]") -> list[str]:
    width = max(12, *(len(name) + 1 for name in roads))
    heading = f"{'km':>6}{'Construction':>14}{'Net value':>12}{'Deaths':>10}{'At risk':>9}"
    rows = [
        f"{name:<{width}}{road.length_m / 1000:>6.2f}{money(road.construction_cost):>14}"
        f"{money(road.net_value):>12}{number_within(road.expected_deaths):>10}"
        f"{road.animals_at_risk:>9.2%}{'  not feasible' * (not road.feasible)}"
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
        "Operating value": money(result.operating_value, sampling + numerical),
        "Construction": money(result.construction_cost),
        "Length": f"{result.length_m / 1000:.2f} km",
        "Habitat": f"{result.patches:,} patches, {result.transitions:,} moves, "
        f"{result.crossings:,} road crossings",
        "Animals at risk": f"{result.animals_at_risk:.2%} of those {place}, a year at full traffic",
    }
    if mitigation:
        rows["Mitigation"] = (
            f"{mitigation.fenced_length:,.0f} m of fence, "
            f"{len(mitigation.crossings)} wildlife crossings"
        )
    if scenario.features:
        built = result.assessment.built
        rows["On the way"] = (
            f"{len(built.new_bridges)} new bridge{'s' * (len(built.new_bridges) != 1)}, "
            f"{built.reused_length / 1000:.2f} km on existing roads"
        )
    lines = [scenario.title, *(f"{label:<17}{text}" for label, text in rows.items())]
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
