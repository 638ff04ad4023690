"""Charts of how the road is run: population and traffic over time, the policy and its value."""

import numpy as np

from ecoleeway.compute.roads.precision import known_deaths, money
from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.marks import Mark, band, bar_labels, bars, cells, line, strokes
from ecoleeway.dashboard.charts.markup import share
from ecoleeway.dashboard.charts.picture import Axis, Frame, Picture
from ecoleeway.dashboard.charts.roads.numbers import cost_of_the_floor, rule_name

_FLOW_COLOURS = ("#e8edf0", "#b5dcf4", theme.SKY, "#2b93cd", theme.BLUE)


def future_picture(value: RoadValue, baseline: RoadValue | None, species: int) -> Picture:
    """Population above and traffic below, over the same years."""
    animals, flows = value.operation.learned.populations[species], _flows(value)
    name, floor = value.assessment.herds[species].species.name, value.operation.floors[species]
    years = np.arange(len(animals))
    upper = [
        *_spread(animals),
        line("Floor", years, 0 * years + floor, theme.VERMILION, dash="dashed"),
    ]
    lower = _spread(flows)
    if baseline is not None and baseline is not value:
        names = [herd.species.name for herd in baseline.assessment.herds]
        if name in names:
            upper.append(_before(baseline.operation.learned.populations[names.index(name)]))
        lower.append(_before(_flows(baseline)))
    own, closed = value.species[name], value.operation.outcomes["fixed 0"].species[species]
    reading = (
        f"From {own.animals:,.0f} animals to about {own.final_population:,.0f}. "
        f"{_how_it_is_run(value)}"
    )
    if own.chance_below_floor >= 0.005:
        reading += (
            f" In {share(own.chance_below_floor)} of futures the {name} population dips below its "
            f"floor at some time ({share(closed.chance_below_floor)} with the road closed)."
        )
    if own.chance_of_dying_out >= 0.005:
        reading += (
            f" It dies out in {share(own.chance_of_dying_out)} "
            f"({share(closed.chance_of_dying_out)} with the road closed)."
        )
    if closed.final_population < 0.995 * own.animals:
        reading += f" With the road closed, it would still fall to {closed.final_population:,.0f}."
    full = value.operation.flows[-1]
    most = max(full, baseline.operation.flows[-1]) if baseline else full
    time = 0, float(max(mark["x"][-1] for mark in upper))
    frames = [
        Frame(upper, Axis("", time), Axis("Animals")),
        Frame(lower, Axis("Year", time), Axis("Vehicles/h", (-0.05 * most, 1.05 * most))),
    ]
    return Picture(f"The {name} population and the traffic over time", reading, frames)


def _how_it_is_run(value: RoadValue) -> str:
    flows = _flows(value)
    is_full = flows == value.operation.flows[-1]
    if is_full.all():
        return "No floor stands in the way of full traffic."
    binding = sorted(value.species.items(), key=lambda item: -item[1].floor_binds)
    floors = [f"the {name} floor of {one.floor:,.0f}" for name, one in binding if one.floor_binds]
    cause = f"to keep {' and '.join(floors)}" if floors else "when it does not pay"
    return (
        f"Traffic is cut {cause}: the road is fully open in {share(is_full.mean())} of years and "
        f"closed in {share((flows == 0).mean())}."
    )


def _flows(value: RoadValue) -> np.ndarray:
    return np.array(value.operation.flows)[value.operation.learned.levels.astype(int)]


def _spread(paths: np.ndarray) -> list[Mark]:
    """`paths` has a row for each year."""
    years, (low, high) = np.arange(len(paths)), np.quantile(paths, (0.05, 0.95), axis=1)
    average = line("Average", years, paths.mean(axis=1), theme.BLUE)
    return [band("9 in 10 futures", years, low, high, theme.SKY), average]


def _before(paths: np.ndarray) -> Mark:
    return line("Baseline", np.arange(len(paths)), paths.mean(axis=1), theme.MUTED, dash="dotted")


def policy_picture(value: RoadValue, year: int, species: int) -> Picture:
    flows, floor = value.operation.flows, value.operation.floors[species]
    year = min(year, len(value.operation.frames) - 1)
    policy = value.policy_map(year, species)
    # A state that is the same in every future is one row or column.
    profit, columns = np.unique(policy.unit_profit, return_index=True)
    population, rows = np.unique(policy.population, return_index=True)
    chosen = policy.flow[np.ix_(rows, columns)]
    trip_profit = profit / (value.scenario.settings["operating_hours"] or 1)
    picks = np.linspace(0, len(_FLOW_COLOURS) - 1, len(flows)).round().astype(int)
    marks = [
        cells(
            f"{flow:.0f} an hour" if flow else "Closed",
            trip_profit,
            population,
            np.equal(chosen.T, flow),
            _FLOW_COLOURS[pick],
        )
        for flow, pick in zip(flows, picks, strict=True)
    ]
    across, up = (marks[0].element.range(along) for along in "xy")
    if population[0] <= floor <= population[-1]:
        edge = [(x, floor) for x in across]
        marks.append(
            strokes("Floor", [edge], theme.VERMILION, [f"Floor: {floor:,.0f}"], dash="dashed")
        )
    price = "ore and fuel prices" if value.scenario.benefit == "ore" else "the fuel price"
    reading = (
        f"Find the year's profit on a trip, which follows {price}, and the animals that a year of "
        f"full traffic would leave. The colour is the traffic to allow. The floor is {floor:,.0f}."
    )
    if len(value.operation.floors) > 1:
        reading += " The other species are held at the middle of their range."
    axes = Axis("Profit on a trip ($)", across), Axis("Animals left after full traffic", up)
    frame = Frame(marks, *axes, background="white")
    return Picture(f"How much traffic to allow in year {year}", reading, [frame])


def rules_picture(value: RoadValue) -> Picture:
    outcomes = value.operation.outcomes
    special = {"learned": theme.BLUE, "no floor": theme.ORANGE}
    colours = np.array([special.get(rule, "#b4c0c6") for rule in outcomes])
    millions, errors = np.array([(x.value, 2 * x.value_se) for x in outcomes.values()]).T / 1e6
    rows, texts = np.arange(len(outcomes)), np.array([money(x.value) for x in outcomes.values()])
    marks = []
    for colour in dict.fromkeys(colours.tolist()):
        own = colours == colour
        marks.append(
            bars("Earnings", rows[own], millions[own], colour, [*texts[own]], listed=False)
        )
    whiskers = [[(millions[k] - errors[k], -k), (millions[k] + errors[k], -k)] for k in rows]
    marks.append(strokes("", whiskers, theme.INK, size=2, listed=False))
    marks.append(bar_labels(rows, millions + errors, texts.tolist()))
    names = [
        f"{rule_name(rule)}\n{known_deaths(value, one.deaths)} deaths, "
        f"{share(one.chance_below_floor)} dip"
        for rule, one in outcomes.items()
    ]
    myopic = outcomes["myopic"]
    if abs(myopic.shortfall) <= max(2 * myopic.shortfall_se, 0.001 * abs(myopic.value)):
        gain = "The learned policy earns about the same as opening whenever it pays."
    else:
        side = "more" if myopic.shortfall > 0 else "less"
        gain = (
            f"The learned policy earns {money(abs(myopic.shortfall))} {side} than opening "
            "whenever it pays."
        )
    reading = (
        f"{gain} All but the orange bar cut traffic when it would break a floor, which costs "
        f"{money(cost_of_the_floor(value))}. Bad years can break one all the same: each label "
        "gives the share of futures that dip below. Whiskers are the sampling error."
    )
    frame = Frame(marks, Axis("Earnings today ($ million)", from_zero=True), Axis(names=names))
    return Picture("What each way of running the road earns", reading, [frame])
