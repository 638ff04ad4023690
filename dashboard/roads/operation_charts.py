"""Charts of how the road is run: population and traffic over time, the policy and its value."""

import numpy as np

from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.dashboard import theme
from ecoleeway.dashboard.charts import Picture, Trace, axis
from ecoleeway.dashboard.roads.ground_charts import band, bars, line
from ecoleeway.dashboard.roads.sentences import cost_of_the_floor, money, rule_name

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
    reading = (
        f"From {animals[0].mean():,.0f} animals to about {animals[-1].mean():,.0f}. "
        f"{_how_it_is_run(value, floor)}"
    )
    if value.chance_below_floor >= 0.005:
        reading += (
            f" Even so, {value.chance_below_floor:.0%} of futures dip below a floor; the lowest "
            f"drawn here is {animals.min():,.0f}."
        )
        closed = value.operation.outcomes["fixed 0"].populations[species].mean(axis=1)
        if closed[-1] < 0.995 * closed[0]:
            reading += f" With the road closed, they would still fall to {closed[-1]:,.0f}."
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


def _how_it_is_run(value: RoadValue, floor: float) -> str:
    outcomes, flows = value.operation.outcomes, _flows(value)
    is_full = flows == value.operation.flows[-1]
    if is_full.all():
        return f"The floor of {floor:,.0f} leaves room for full traffic in every year."
    # These two rules differ in the floor alone.
    floor_binds = outcomes["myopic"].value < outcomes["no floor"].value
    cause = f"to keep the floor of {floor:,.0f}" if floor_binds else "when it does not pay"
    return (
        f"Traffic is cut {cause}: the road is fully open in {is_full.mean():.0%} of years and "
        f"closed in {(flows == 0).mean():.0%}."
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
        [f"{rule_name(rule)}<br>{one.deaths:,.0f} deaths" for rule, one in outcomes.items()],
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
        f"{gain} Keeping the floor, as all but the orange bar do, costs "
        f"{money(cost_of_the_floor(value))}. Whiskers are two standard errors."
    )
    layout = {
        "xaxis": axis("Earnings in today's money ($ million)"),
        "yaxis": axis("", autorange="reversed", ticklabelstandoff=6),
        "showlegend": False,
    }
    return Picture("What each way of running the road earns", reading, [trace], layout)
