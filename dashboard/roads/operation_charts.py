"""Charts of how the road is run: population and traffic over time, the policy and its value."""

import numpy as np

from ecoleeway.compute.roads.valuation import RoadValue
from ecoleeway.dashboard import theme
from ecoleeway.dashboard.charts import Picture, axis
from ecoleeway.dashboard.roads.ground_charts import band, bars, line
from ecoleeway.dashboard.roads.sentences import cost_of_the_floor, money, rule_name

_BAND = (0.05, 0.95)
_BAND_NAME = "9 in 10 futures"
_FLOW_COLOURS = ("#e8edf0", "#b5dcf4", theme.SKY, "#2b93cd", theme.BLUE)


def _over_time(title: str, **options: object) -> dict[str, object]:
    return {
        "xaxis": axis("Year"),
        "yaxis": axis(title, hoverformat=",.0f", tickformat=",", **options),
        "hovermode": "x unified",
    }


def population_picture(value: RoadValue, baseline: RoadValue | None, species: int) -> Picture:
    animals, floor = value.operation.learned.populations[species], value.operation.floors[species]
    years, mean = np.arange(len(animals)), animals.mean(axis=1)
    name = value.assessment.herds[species].species.name
    traces = [
        band(_BAND_NAME, years, *np.quantile(animals, _BAND, axis=1), "#7fcfb9"),
        line("Average", years, mean, theme.GREEN),
        line("Floor", years, np.full(len(years), floor), theme.VERMILION, dash="dash"),
    ]
    if baseline is not None and baseline is not value:
        names = [herd.species.name for herd in baseline.assessment.herds]
        if name in names:
            before = baseline.operation.learned.populations[names.index(name)].mean(axis=1)
            traces.append(line("Baseline", np.arange(len(before)), before, theme.MUTED, dash="dot"))
    reading = (
        f"From {mean[0]:,.0f} animals to about {mean[-1]:,.0f}. Traffic is cut to keep at least "
        f"{floor:,.0f}."
    )
    return Picture(f"Population: {name}", reading, traces, _over_time("Animals"))


def traffic_picture(value: RoadValue, baseline: RoadValue | None) -> Picture:
    def flows_of(valued: RoadValue) -> np.ndarray:
        return np.array(valued.operation.flows)[valued.operation.learned.levels.astype(int)]

    flows, full = flows_of(value), value.operation.flows[-1]
    years = np.arange(len(flows))
    traces = [
        band(_BAND_NAME, years, *np.quantile(flows, _BAND, axis=1), theme.SKY),
        line("Average", years, flows.mean(axis=1), theme.BLUE),
    ]
    if baseline is not None and baseline is not value:
        before = flows_of(baseline).mean(axis=1)
        traces.append(line("Baseline", np.arange(len(before)), before, theme.MUTED, dash="dot"))
    reading = (
        f"The road is fully open in {(flows == full).mean():.0%} of years, and closed in "
        f"{(flows == 0).mean():.0%}."
    )
    return Picture("Traffic", reading, traces, _over_time("Vehicles an hour", rangemode="tozero"))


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
        gain = "Here the best policy earns about the same as opening whenever it pays."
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
        "yaxis": axis("", autorange="reversed"),
        "showlegend": False,
    }
    return Picture("What each way of running the road earns", reading, [trace], layout)
