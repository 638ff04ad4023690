"""The kernel in three dimensions (Figs. 8 and 9 of Brias et al. 2016)."""

from typing import TYPE_CHECKING

import numpy as np

from ecoleeway.compute.viability.solvers import Solver
from ecoleeway.dashboard import theme
from ecoleeway.dashboard.charts import Picture, Trace, plain
from ecoleeway.dashboard.viability import sentences
from ecoleeway.dashboard.viability.answers import all_points, along_axes, view_grid
from ecoleeway.dashboard.viability.question import Question
from ecoleeway.dashboard.viability.surfaces import closed_surface, zero_surface
from ecoleeway.models.viability import dynamics

if TYPE_CHECKING:
    import pyvista

_MOST_POINTS, _MOST_POINTS_WHEN_SIMULATED, _POINTS_FOR_LIMITS = 96, 20, 20
_LIMIT_COLOURS = theme.ORANGE, theme.PURPLE


def volume_picture(question: Question, solver: Solver) -> Picture:
    simulated = solver.options.method == "witness" and question.uncertainty == "chance"
    points = min(question.points, _MOST_POINTS_WHEN_SIMULATED if simulated else _MOST_POINTS)
    grid = view_grid(question, 3, points)
    axes, viable = along_axes(question, grid, solver.judge(grid).viable)
    traces = [_mesh(closed_surface(axes, viable), "Viable", theme.SKY, 1.0)]

    model, coarse = question.model, view_grid(question, 3, _POINTS_FOR_LIMITS)
    slacks = dynamics.slacks(model, all_points(coarse))
    inner = [(k, limit) for k, limit in enumerate(model.limits) if limit.edge_of is None]
    for (k, limit), colour in zip(inner, _LIMIT_COLOURS, strict=False):
        sheet = zero_surface(*along_axes(question, coarse, slacks[:, k]))
        name = "Zero profit" if question.is_fishery else f"Limit: {limit.label}"
        traces.append(_mesh(sheet, name, colour, 0.45))

    here = dict(zip(model.state_names, question.state.tolist(), strict=True))
    position = {key: [here[state.name]] for key, state in zip("xyz", question.shown, strict=True)}
    marker = {"size": 7, "color": theme.INK, "symbol": "diamond"}
    traces.append(
        {
            "type": "scatter3d",
            "mode": "markers",
            "name": "We are here",
            "marker": marker,
            **position,
        }
    )
    scene = {
        f"{key}axis": {
            "title": {"text": plain(state.label), "font": {"size": 13}},
            "range": list(state.view),
            "tickfont": {"size": 11},
            "nticks": 5,
            "gridcolor": "#b4c0c6",
        }
        for key, state in zip("xyz", question.shown, strict=True)
    }
    camera = {"eye": {"x": -1.15, "y": -1.6, "z": 0.75}, "center": {"x": 0, "y": 0, "z": -0.2}}
    layout = {
        "scene": {**scene, "aspectmode": "cube", "camera": camera},
        "uirevision": "keep",
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
    }
    held = sentences.held_states(question, 3)
    reading = (
        f"Any start inside the blue solid can {sentences.goal(question)}. "
        f"It fills {viable.mean():.0%} of this view. Drag to turn it."
        if viable.any()
        else "No state in this view is viable. Move “We are here” to cut it elsewhere."
    )
    return Picture(f"The safe space{held}", reading, traces, layout)


def _mesh(surface: "pyvista.PolyData", name: str, colour: str, opacity: float) -> Trace:
    corners = surface.regular_faces.astype(np.int32) if surface.n_cells else np.empty((0, 3), int)
    vertices = np.asarray(surface.points, np.float32)
    return {
        "type": "mesh3d",
        "name": plain(name),
        **{key: np.ascontiguousarray(vertices[:, k]) for k, key in enumerate("xyz")},
        **{key: np.ascontiguousarray(corners[:, k]) for k, key in enumerate("ijk")},
        "color": colour,
        "opacity": opacity,
        "showlegend": True,
        "hoverinfo": "skip",
        "lighting": {"ambient": 0.55, "diffuse": 0.7, "specular": 0.1, "roughness": 0.8,
                     "facenormalsepsilon": 0, "vertexnormalsepsilon": 0},
        "lightposition": {"x": -1e4, "y": 3e4, "z": 1e4},
    }  # fmt: skip
