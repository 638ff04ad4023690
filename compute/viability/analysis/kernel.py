"""A viability kernel as a result: its counts, its arrays and its NetCDF file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ecoleeway import __version__
from ecoleeway.compute.runtime.devices import DEVICES, choose_device
from ecoleeway.compute.runtime.memory import refuse_if_too_large
from ecoleeway.compute.runtime.plotting import plot_result
from ecoleeway.compute.runtime.progress import Progress, clock, uncounted
from ecoleeway.compute.runtime.workers import workers_at
from ecoleeway.compute.viability import grids
from ecoleeway.compute.viability.analysis.relaxing import what_to_relax
from ecoleeway.compute.viability.methods import METHODS
from ecoleeway.compute.viability.methods.cluster_witness import SharedWitnessSolver
from ecoleeway.compute.viability.methods.options import Axes, Options, slice_grid
from ecoleeway.compute.viability.methods.solver import Judged, Solver, open_solver
from ecoleeway.compute.viability.timing import reach_notes
from ecoleeway.models.errors import refusal, refuse_unknown
from ecoleeway.models.io.files import FilePath
from ecoleeway.models.io.netcdf import write_netcdf
from ecoleeway.models.messages import Message, notes_to_dict
from ecoleeway.models.viability.description import Model
from ecoleeway.models.viability.scenario import Scenario

if TYPE_CHECKING:
    import xarray

    from ecoleeway.compute.runtime.plotting import Plot

NETCDF_FORMAT = 1
# For each grid point: `viable`, `breaks_after`, and the writer's copies of them.
BYTES_TO_EXPORT = 8
# For each state that workers search: its results, and their copies while they are joined.
_BYTES_TO_GATHER = 32
_WORTH_COUNTING_IN_PLACE = 2**21


@dataclass(frozen=True, eq=False)
class Kernel:
    """The states from which every limit can be kept.

    `states` and `viable_states` count grid points, samples or the points of a slice.
    `viable_share` is their ratio, except for a whole `margin` kernel, where it is the share of the
    box's volume. `viable_share_se` is its sampling error. `seconds` leaves out compiling.
    """

    viable_share: float
    viable_share_se: float
    viable_states: int
    states: int
    method: str
    device: str
    seconds: float
    horizon: float
    notes: tuple[Message, ...]
    _scenario: Scenario = field(repr=False)
    _options: Options = field(repr=False)
    _starts: grids.States = field(repr=False)
    _judged: Judged = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """What ``ecoleeway kernel --json`` prints."""
        summary = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        summary |= {"horizon": self._scenario.document["horizon"]} | notes_to_dict(self.notes)
        summary["uncertainty"] = self._options.uncertainty
        if self._options.uncertainty == "chance":
            summary["confidence"] = self._options.confidence
        return summary

    def to_xarray(self) -> "xarray.Dataset":
        """`viable` and `breaks_after`, with `breaking_limit` and `chance` where they are known."""
        import xarray

        model, judged = self._scenario.model, self._judged
        sizes, coordinates = _coordinates(model, self._starts)
        names = model.culprit_names
        variables: dict[str, tuple[Any, dict[str, Any]]] = {
            "viable": (judged.viable, {"long_name": "Every limit can be kept", "units": "1"}),
            "breaks_after": (
                judged.breaks_after,
                {"long_name": "Time until a limit breaks", "units": model.time_unit},
            ),
            "breaking_limit": (
                judged.culprits,
                {
                    "long_name": "The limit that the best plan breaks",
                    "flag_values": np.arange(-1, len(names), dtype=np.int16),
                    "flag_meanings": " ".join(["none", *names]),
                },
            ),
            "chance": (
                judged.chances,
                {"long_name": "Chance of keeping every limit", "units": "1"},
            ),
        }
        attributes = self.to_dict() | {
            "title": model.title,
            "notes": "\n".join(self.notes),
            "format": NETCDF_FORMAT,
            "version": __version__,
            "seed": self._options.seed,
            "scenario": self._scenario.to_toml(),
        }
        del attributes["coded_notes"]
        if self._options.points is not None:
            attributes["points"] = self._options.points
        data = {
            name: (tuple(sizes), values.reshape(tuple(sizes.values())), described)
            for name, (values, described) in variables.items()
            if values is not None
        }
        return xarray.Dataset(data, coordinates, attributes)

    def plot(
        self, axes: Sequence[str] | None = None, at: Mapping[str, float] | None = None
    ) -> "Plot":
        """A slice along one or two `axes`, with the other states `at` these values or their start.
        If `at` also gives the axes' states, that place is marked. A whole kernel is solved again
        for the slice, except by "nearest". That, like a slice, is cut at its nearest grid points.
        """
        return plot_result(self, axes=axes, at=at)

    def save(self, path: FilePath) -> None:
        """Write `to_xarray` as NetCDF. An existing file is replaced only by a whole one."""
        dataset = self.to_xarray()
        encoding = {name: {"zlib": True, "complevel": 1} for name in dataset.data_vars}
        write_netcdf(dataset, path, encoding)


def _coordinates(model: Model, starts: grids.States) -> tuple[dict[str, int], dict[str, Any]]:
    sizes: dict[str, int] = {}
    coordinates: dict[str, Any] = {}
    for k, state in enumerate(model.states):
        described = {"long_name": state.label, "units": state.unit or "1"}
        if not isinstance(starts, grids.Grid):
            sizes["sample"] = len(starts)
            coordinates[state.name] = "sample", starts[:, k], described
        elif starts.shape[k] > 1:
            sizes[state.name] = starts.shape[k]
            coordinates[state.name] = state.name, starts.axes[k], described
        else:
            coordinates[state.name] = (), starts.lows[k], described
    return sizes, coordinates


def solve_kernel(
    scenario: Scenario,
    options: Options,
    progress: Progress,
    axes: Axes | None = None,
    at: Mapping[str, float] | None = None,
    for_export: bool = False,
    scheduler: str | None = None,
) -> Kernel:
    """The whole kernel, or with `axes` or `at` a slice of it."""
    options, model = options.settled(scenario), scenario.model
    bytes_each = 64 + 32 * len(model.states) + 24 * model.level_count
    if scheduler is not None:
        if options.method != "witness":
            raise refusal("method_not_shared", method=options.method)
        refuse_unknown("device", [options.device], DEVICES)
        bytes_each = _BYTES_TO_GATHER + (0 if axes is not None or at else 24 * len(model.states))
    device = choose_device(options.device if scheduler is None else "cpu")
    starts: grids.States | None = None
    if axes is not None or at:
        starts = slice_grid(model, axes, at, options.points)
        free = sum(count > 1 for count in starts.shape)
        refuse_if_too_large(
            max(starts.shape), "points along a slice", lambda n: bytes_each * n**free, device
        )
    elif not METHODS[options.method].is_as_published:
        samples = options.sample_count(scenario.model)
        refuse_if_too_large(samples, "samples", lambda n: bytes_each * n, device)

    if scheduler is not None:
        with workers_at(scheduler) as workers:
            shared = SharedWitnessSolver(scenario, options, progress, workers)
            return kernel_of(shared, starts, clock(progress))
    began = clock(progress)
    solver = open_solver(scenario, options, progress, spare_bytes=BYTES_TO_EXPORT * for_export)
    return kernel_of(solver, starts, began)


def kernel_of(solver: Solver, part: grids.States | None, began: float) -> Kernel:
    """A solver's whole kernel, or its answer for `part`, timed from `began`."""
    options, progress = solver.options, solver.backend.progress
    starts = part if part is not None else solver.grid
    judged = solver.on_grid if part is None else solver.judge(part)
    measured = None
    if part is None and not solver.is_as_published:
        sample_count = options.sample_count(solver.model)
        with uncounted(progress):  # These are drawn once, and the first draw loads a library.
            grids.unit_samples(len(solver.model.states), sample_count, options.seed)
        samples = grids.sample_box(solver.model, sample_count, options.seed)
        if judged is None:
            starts, judged = samples, solver.judge(samples)
        measured = grids.share_with_error(
            judged.viable if starts is samples else solver.viable(samples)
        )
    assert starts is not None and judged is not None

    fates = judged.stored_fates
    on_device = isinstance(fates, np.ndarray) != solver.device.is_gpu
    in_place = part is None and on_device and fates.size > _WORTH_COUNTING_IN_PLACE
    count = solver.backend.count_viable(fates) if in_place else int(judged.viable.sum())
    share, error = measured or (count / fates.size, 0.0)
    notes = [solver.device.note, *judged.notes, *reach_notes(solver.scenario.model, solver.model)]
    notes += [Message("is_a_count", state=s.label) for s in solver.model.states if s.whole]
    notes += [Message("uncertainty_unused")] * bool(solver.scenario.uncertainty)
    if count == 0 and part is None:
        with uncounted(progress):
            notes.append(
                Message("nothing_viable", advice=what_to_relax(solver.scenario, options, progress))
            )
    if not solver.fills_grid and options.points is not None and part is None:
        notes.append(Message("points_unused", method=options.method))
    return Kernel(
        viable_share=share,
        viable_share_se=error,
        viable_states=count,
        states=fates.size,
        method=options.method,
        device=solver.device.kind,
        seconds=clock(progress) - began,
        horizon=solver.scenario.horizon,
        notes=tuple(filter(None, notes)),
        _scenario=solver.scenario,
        _options=options,
        _starts=starts,
        _judged=judged,
    )
