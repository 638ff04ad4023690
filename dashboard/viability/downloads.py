"""The kernel's files, for a visitor to take away."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.viability.surfaces import closed_surface, image_of
from ecoleeway.dashboard.charts.viability.view import along_axes, view_grid
from ecoleeway.dashboard.components.download_buttons import Downloads, written
from ecoleeway.dashboard.viability.answers import answer
from ecoleeway.dashboard.viability.question import Question
from ecoleeway.models.errors import InputError
from ecoleeway.models.io.spreadsheets import to_csv

_MOST_POINTS = {1: 2001, 2: 401, 3: 128}


def netcdf(question: Question, progress: Progress) -> bytes:
    return written("kernel.nc", answer(question, progress).kernel.save)


def mesh(suffix: str, question: Question, progress: Progress) -> bytes:
    """The view along the shown axes, in the states' own units: a ".vtp" skin or a ".vti" grid."""
    dimensions = len(question.shown)
    if suffix == ".vtp" and dimensions < 3:
        raise InputError("A surface needs three states. Take the grid for ParaView instead.")
    grid = view_grid(question, dimensions, min(question.points, _MOST_POINTS[dimensions]))
    judged = answer(question, progress).solver.judge(grid)
    axes, viable = along_axes(question, grid, judged.viable)
    if suffix == ".vtp":
        if not viable.any():
            raise InputError("No state in this view is viable, so there is no surface to save.")
        dataset = closed_surface(axes, viable)
        dataset.clear_data()
    else:
        times = along_axes(question, grid, judged.breaks_after)[1]
        dataset = image_of(axes, viable=viable.astype(np.uint8), breaks_after=times)
    dataset.field_data["axes"] = [state.name for state in question.shown]
    return written(f"kernel{suffix}", dataset.save)


def scenario_file(question: Question, _: Progress) -> bytes:
    """A scenario holds no method or resolution, so a comment gives the commands that do."""
    commands = ["ecoleeway check scenario.toml here.csv"]
    with suppress(InputError):  # Settings that cannot be solved can still be saved.
        commands.insert(0, question.command("scenario.toml"))
    comment = "".join(f"#   {command}\n" for command in commands)
    return f"# For the page's figures:\n{comment}{question.text}".encode()


def state_file(question: Question, _: Progress) -> bytes:
    return to_csv(question.model.state_names, [question.state.tolist()])


FILES: dict[str, tuple[str, Callable[[Question, Progress], bytes]]] = {
    "kernel.nc": ("Whole kernel (NetCDF)", netcdf),
    "kernel.vtp": ("Surface, for ParaView (VTP)", partial(mesh, ".vtp")),
    "kernel.vti": ("Grid, for ParaView (VTI)", partial(mesh, ".vti")),
    "scenario.toml": ("Scenario, to run again (TOML)", scenario_file),
    "here.csv": ("Where we are, to check again (CSV)", state_file),
}


def kernel_downloads(question: Callable[[], Question]) -> Downloads:
    return Downloads({name: (label, write, question) for name, (label, write) in FILES.items()})
