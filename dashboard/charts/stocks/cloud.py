"""The kernel of fitted stocks, with today's draws on it."""

from dataclasses import replace

import numpy as np

from ecoleeway.compute.viability.methods.solver import Solver
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.marks import dots
from ecoleeway.dashboard.charts.markup import share
from ecoleeway.dashboard.charts.picture import Picture
from ecoleeway.dashboard.charts.viability.slices import Map, draw_fates
from ecoleeway.dashboard.charts.viability.view import KernelView
from ecoleeway.models.viability.scenario import Scenario


def todays_states(scenario: Scenario) -> np.ndarray:
    """A row for each draw. It keeps its share of its own K, since the floor is such a share."""
    draws, columns = scenario.uncertainty.draws, []
    for name in scenario.model.state_names:
        capacity = name.replace("biomass", "K", 1)
        columns.append(draws[name] / draws[capacity] * scenario.settings[capacity])
    return np.column_stack(columns)


def cloud_picture(view: KernelView, solver: Solver, states: np.ndarray) -> Picture:
    sheet = Map(view)
    _, reading = draw_fates(sheet, solver.judge(sheet.grid), None)
    inside = float(solver.viable(states.clip(view.model.lows, view.model.highs)).mean())
    up = np.linspace(0.2, 0.8, len(states)) if states.shape[1] == 1 else states[:, 1]
    cloud = dots("Today's draws", states[:, 0], up, theme.INK, size=6, opacity=0.6)
    reading += (
        f" Of today's draws, {share(inside)} lie in the blue. The blue uses point values only: the "
        "median parameters, average years and a stock that is seen exactly. The rules' chances "
        "allow for all three. Each draw is placed by its share of the unfished biomass."
    )
    picture = sheet.picture("The safe space, at point values", reading, marked=False)
    (frame,) = picture.frames
    return replace(picture, frames=[replace(frame, marks=[*frame.marks, cloud])])
