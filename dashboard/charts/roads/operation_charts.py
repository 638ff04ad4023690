"""Charts of how the road is run: population and traffic over time, the policy and its value."""

import numpy as np

from ecoleeway.compute.roads.precision import known_deaths, money
from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.markup import share
from ecoleeway.dashboard.charts.picture import Picture, Trace, axis, band, line
from ecoleeway.dashboard.charts.roads.construction_charts import bars
from ecoleeway.dashboard.charts.roads.numbers import cost_of_the_floor, rule_name

_FLOW_COLOURS = ("#e8edf0", "#b5dcf4", theme.SKY, "#2b93cd", theme.BLUE)


def future_picture(value: RoadValue, baseline: RoadValue | None, species: int) -> Picture:
    """Population above and traffic below, over the same years."""
    animals, flows = value.operation.learned.populations[species], _flows(value)
    name, floor = value.assessment.herds[species].species.name, value.operation.floors[species]
    years = np.arange(len(animals))
    upper = [
        *_spread(animals),
        line("Floor", years, 0 * years + floor, theme.VERMILION, dash="dash"),
    ]
    lower = _spread(flows)
    if baseline is not None and baseline is not value:
        names = [herd.species.name for herd in baseline.assessment.herds]
        if name in names:
            upper.append(_before(baseline.operation.learned.populations[names.index(name)]))
        lower.append(_before(_flows(baseline)))
    traces = upper + [trace | {"yaxis": "y2", "showlegend": False} for trace in lower]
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
    counts = {"hoverformat": ",.0f", "tickformat": ",", "ticklabelstandoff": 4}
    full = value.operation.flows[-1]
    most = max(full, baseline.operation.flows[-1]) if baseline else full
    layout = {
        "xaxis": axis("Year", anchor="y2"),
        "yaxis": axis("Animals", domain=[0.5, 1], **counts),
        "yaxis2": axis("Vehicles/h", domain=[0, 0.42], range=[-0.05 * most, 1.05 * most], **counts),
        "hovermode": "x unified",
    }
    return Picture(f"The {name} population and the traffic over time", reading, traces, layout)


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


def _spread(paths: np.ndarray) -> list[Trace]:
    """`paths` has a row for each year."""
    years, (low, high) = np.arange(len(paths)), np.quantile(paths, (0.05, 0.95), axis=1)
    average = line("Average", years, paths.mean(axis=1), theme.BLUE)
    return [band("9 in 10 futures", years, low, high, theme.SKY), average]


def _before(paths: np.ndarray) -> Trace:
    return line("Baseline", np.arange(len(paths)), paths.mean(axis=1), theme.MUTED, dash="dot")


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
    colours = [_FLOW_COLOURS[pick] for pick in picks]
    heatmap = {
        "type": "heatmap", "name": "Flow", "x": trip_profit, "y": population, "z": chosen,
        "zmin": 0, "zmax": flows[-1], "showscale": False,
        "colorscale": [[flow / flows[-1], c] for flow, c in zip(flows, colours, strict=True)],
        "hovertemplate": "%{y:,.0f} animals, $%{x:.2f} a trip: %{z} an hour<extra></extra>",
    }  # fmt: skip
    keys = [
        {
            "type": "scatter", "mode": "markers", "x": [None], "y": [None],
            "name": f"{flow:.0f} an hour" if flow else "Closed",
            "marker": {"symbol": "square", "size": 16, "color": colour, "line": {"width": 1}},
        }
        for flow, colour in zip(flows, colours, strict=True)
    ]  # fmt: skip
    traces = [heatmap, *keys]
    if population[0] <= floor <= population[-1]:
        traces.append(
            line("Floor", trip_profit[[0, -1]], np.full(2, floor), theme.VERMILION, dash="dash")
        )
    price = "ore and fuel prices" if value.scenario.benefit == "ore" else "the fuel price"
    reading = (
        f"Find the year's profit on a trip, which follows {price}, and the animals that a year of "
        f"full traffic would leave. The colour is the traffic to allow. The floor is {floor:,.0f}."
    )
    if len(value.operation.floors) > 1:
        reading += " The other species are held at the middle of their range."
    layout = {
        "xaxis": axis("Profit on a trip ($)", showgrid=False),
        "yaxis": axis("Animals left after full traffic", showgrid=False, tickformat=","),
    }
    return Picture(f"How much traffic to allow in year {year}", reading, traces, layout)


def rules_picture(value: RoadValue) -> Picture:
    outcomes = value.operation.outcomes
    special = {"learned": theme.BLUE, "no floor": theme.ORANGE}
    trace = bars(
        "Earnings",
        [
            f"{rule_name(rule)}<br>{known_deaths(value, one.deaths)} deaths, "
            f"{share(one.chance_below_floor)} dip"
            for rule, one in outcomes.items()
        ],
        [outcome.value for outcome in outcomes.values()],
        [special.get(rule, "#b4c0c6") for rule in outcomes],
    )
    errors = np.array([2 * outcome.value_se / 1e6 for outcome in outcomes.values()])
    trace |= {"error_x": {"array": errors, "color": theme.INK}, "insidetextanchor": "middle"}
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
    layout = {
        "xaxis": axis("Earnings in today's money ($ million)"),
        "yaxis": axis("", autorange="reversed", ticklabelstandoff=6),
        "showlegend": False,
    }
    return Picture("What each way of running the road earns", reading, [trace], layout)
