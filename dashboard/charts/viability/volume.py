"""The kernel in three dimensions (Figs. 8 and 9 of Brias et al. 2016)."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ecoleeway.compute.viability.grids import Grid, as_table
from ecoleeway.compute.viability.methods.solver import Solver
from ecoleeway.dashboard.charts import theme
from ecoleeway.dashboard.charts.scene import Scene, Trace, plain
from ecoleeway.dashboard.charts.viability.surfaces import closed_surface, zero_surface
from ecoleeway.dashboard.charts.viability.view import (
    KernelView,
    along_axes,
    goal,
    held_states,
    view_grid,
)
from ecoleeway.models.viability import dynamics
from ecoleeway.models.viability.description import Floats

if TYPE_CHECKING:
    import pyvista

_MOST_POINTS, _MOST_POINTS_WHEN_SIMULATED, _POINTS_FOR_LIMITS = 96, 20, 20
_LOW_TO_HIGH = [[0, theme.BLUE], [0.6, theme.SKY], [1, "#b5e0f7"]]
_LIMIT_COLOURS = theme.ORANGE, theme.PURPLE


def volume_picture(view: KernelView, solver: Solver) -> Scene:
    simulated = view.uncertainty == "chance"
    points = min(view.points, _MOST_POINTS_WHEN_SIMULATED if simulated else _MOST_POINTS)
    grid = view_grid(view, 3, points)
    known = None if simulated else _from_own_grid(solver, grid)
    axes, viable = along_axes(view, *(known or (grid, solver.viable(as_table(grid)))))
    solid = _mesh(closed_surface(axes, viable), "Viable", theme.SKY)
    # Shading by height shows the shape even on a projector that washes out the lighting.
    solid |= {"intensity": solid["z"], "colorscale": _LOW_TO_HIGH, "showscale": False}
    traces = [solid]

    model, coarse = view.model, view_grid(view, 3, _POINTS_FOR_LIMITS)
    slacks = dynamics.slacks(model, as_table(coarse))
    inner = [(k, limit) for k, limit in enumerate(model.limits) if limit.edge_of is None]
    for (k, limit), colour in zip(inner, _LIMIT_COLOURS, strict=False):
        sheet = zero_surface(*along_axes(view, coarse, slacks[:, k]))
        name = "Zero profit" if view.is_fishery else f"Limit: {limit.label}"
        flat = {"opacity": 0.4, "lighting": {"ambient": 1, "diffuse": 0, "specular": 0}}
        traces.append(_mesh(sheet, name, colour) | flat)

    here = dict(zip(model.state_names, view.state.tolist(), strict=True))
    x, y, z = (here[state.name] for state in view.shown)
    # The pole shows where the marker is when the solid hides it.
    traces.append(
        {"type": "scatter3d", "name": "We are here", "x": [x] * 3, "y": [y] * 3,
         "z": [z, *view.span(view.shown[2])], "line": {"color": theme.INK, "width": 3},
         "marker": {"size": [14, 0, 0], "color": theme.INK, "symbol": "diamond", "opacity": 1}}
    )  # fmt: skip
    held = held_states(view, 3)
    reading = f"Any start inside the blue solid can {goal(view)}."
    if held:  # Else the headline has its share, and measures it better.
        reading += f" It fills about {viable.mean():.0%} of this cut."
    invitation = "Drag to turn it."
    if not viable.any():
        reading = "No state in this view is viable."
        invitation = "Move “We are here” to cut it elsewhere."
    return Scene(f"The safe space{held}", reading, traces, volume_layout(view), invitation)


def _from_own_grid(solver: Solver, wanted: Grid) -> tuple[Grid, np.ndarray] | None:
    """Points that have been judged already, if some lie much as the `wanted` ones do."""
    own, judged = solver.grid, solver.on_grid
    if own is None or judged is None or (own.lows, own.highs) != (wanted.lows, wanted.highs):
        return None
    gaps, wanted_gaps = np.array(own.shape) - 1, np.array(wanted.shape) - 1
    strides = np.rint(gaps / wanted_gaps.clip(min=1)).astype(int)
    if not strides.all() or (gaps % strides).any():
        return None
    viable = judged.viable.reshape(own.shape)[tuple(slice(None, None, one) for one in strides)]
    return replace(own, shape=viable.shape), viable.ravel()


def volume_layout(view: KernelView) -> dict[str, Any]:
    scene = {
        f"{key}axis": {
            "title": {"text": plain(state.label), "font": {"size": 13}},
            # Faces that lie exactly on a range's end flicker.
            "range": (span + np.ptp(span) * np.array([-0.01, 0.01])).tolist(),
            "tickfont": {"size": 11},
            "nticks": 5,
            "gridcolor": "#b4c0c6",
        }
        for key, state, span in zip("xyz", view.shown, map(view.span, view.shown), strict=True)
    }
    camera = {"eye": {"x": 1.4, "y": -1.67, "z": 0.65}, "center": {"x": 0, "y": 0, "z": -0.2}}
    return {
        "scene": {**scene, "aspectmode": "cube", "camera": camera},
        "uirevision": "keep",
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
    }


def solid_trace(
    view: KernelView, holds: Callable[[Floats], np.ndarray], points: int, name: str, colour: str
) -> Trace:
    """The skin around the states of the view for which `holds`."""
    grid = view_grid(view, 3, points)
    return _mesh(closed_surface(*along_axes(view, grid, holds(as_table(grid)))), name, colour)


def _mesh(surface: "pyvista.PolyData", name: str, colour: str) -> Trace:
    corners = surface.regular_faces.astype(np.int32) if surface.n_cells else np.empty((0, 3), int)
    vertices = np.asarray(surface.points, np.float32)
    return {
        "type": "mesh3d",
        "name": plain(name),
        **{key: np.ascontiguousarray(vertices[:, k]) for k, key in enumerate("xyz")},
        **{key: np.ascontiguousarray(corners[:, k]) for k, key in enumerate("ijk")},
        "color": colour,
        "showlegend": True,
        "hoverinfo": "skip",
        "lighting": {"ambient": 0.55, "diffuse": 0.7, "specular": 0.1, "roughness": 0.8,
                     "facenormalsepsilon": 0, "vertexnormalsepsilon": 0},
        "lightposition": {"x": -1e4, "y": 3e4, "z": 1e4},
    }  # fmt: skip
