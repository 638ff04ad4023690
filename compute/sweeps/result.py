"""A sweep as a result: its runs, their table, and its files."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ecoleeway import __version__
from ecoleeway.compute.runtime.plotting import plot_result
from ecoleeway.models.documents import write_document
from ecoleeway.models.errors import refusal
from ecoleeway.models.io.files import FilePath, as_path, replacing
from ecoleeway.models.io.netcdf import write_netcdf
from ecoleeway.models.io.spreadsheets import to_csv
from ecoleeway.models.messages import Message, notes_to_dict
from ecoleeway.models.quantity import Quantity

if TYPE_CHECKING:
    import xarray

    from ecoleeway.compute.runtime.plotting import Plot

FORMAT = 1
ERROR = "error"
_SUFFIXES = ".csv", ".json", ".nc"


@dataclass(frozen=True, eq=False)
class Sweep:
    """One run for each combination of the `varied` values, with the last changing fastest.

    A run holds its values, and what its own command prints as JSON. One that failed holds its
    values and an "error". `seconds` is the time that this call took, compiling included.
    """

    runs: list[dict[str, Any]] = field(repr=False)
    varied: dict[str, list[Any]]
    seconds: float
    notes: tuple[Message, ...]
    _document: Mapping[str, Any] = field(repr=False)
    _options: Mapping[str, Any] = field(repr=False)
    _quantities: Mapping[str, Quantity] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """What ``ecoleeway sweep --json`` prints."""
        summary = {"varied": self.varied, "runs": self.runs, "seconds": self.seconds}
        return summary | notes_to_dict(self.notes)

    def to_xarray(self) -> "xarray.Dataset":
        """Each single number or text of the runs, with a dimension for each varied setting."""
        import xarray

        shape, coordinates = [len(values) for values in self.varied.values()], {}
        for key, values in self.varied.items():
            known = self._quantities.get(key)
            described = {"long_name": known.label, "units": known.unit or "1"} if known else {}
            coordinates[key] = key, _as_array(values), described
        data = {
            name: (tuple(self.varied), _as_array(column).reshape(shape))
            for name, column in columns_of(self).items()
            if name not in self.varied
        }
        attributes = self._provenance() | {"notes": "\n".join(self.notes)}
        return xarray.Dataset(data, coordinates, attributes)

    def plot(self, figure: str | None = None) -> "Plot":
        """A `figure` of the runs, by default their main one, against the first varied setting."""
        return plot_result(self, figure=figure)

    def save(self, path: FilePath) -> None:
        """Write a table (.csv), `to_xarray`'s dataset (.nc) or the whole runs (.json)."""
        check_sweep_name(path)
        if Path(path).suffix.lower() == ".nc":
            write_netcdf(self.to_xarray(), path)
            return
        with replacing(path) as draft:
            if draft.suffix.lower() == ".csv":
                columns = columns_of(self)
                rows = zip(*columns.values(), strict=True)
                draft.write_bytes(to_csv(list(columns), rows, "utf-8"))
            else:
                draft.write_text(json.dumps(self._provenance() | self.to_dict(), indent=2), "utf-8")

    def _provenance(self) -> dict[str, Any]:
        scenario = write_document(self._document)
        options = json.dumps(self._options, default=float)
        return {"format": FORMAT, "version": __version__, "scenario": scenario, "options": options}


def check_sweep_name(path: FilePath) -> None:
    if as_path(path).suffix.lower() not in _SUFFIXES:
        raise refusal("unknown_sweep_format", path=path)


def columns_of(sweep: Sweep) -> dict[str, list[Any]]:
    """The runs as a table, with None where a run has no value."""
    rows = [_as_row(run, sweep.varied) for run in sweep.runs]
    names = dict.fromkeys(name for row in rows for name in row if name != ERROR)
    names |= dict.fromkeys(ERROR for row in rows if ERROR in row)
    return {name: [row.get(name) for row in rows] for name in names}


def _as_row(run: Mapping[str, Any], varied: Mapping[str, Any]) -> dict[str, Any]:
    """A search is shown by its best road, and the net values of its baselines."""
    row = {key: str(run[key]) if isinstance(run[key], list) else run[key] for key in varied}
    best = run["roads"][0] if "roads" in run.keys() - varied.keys() else {}
    for key, value in {**best, **run}.items():
        if not isinstance(value, list | dict):
            row[key] = value
    if isinstance(species := (best or run).get("species"), dict):
        row |= {f"{key} ({name})": x for name, own in species.items() for key, x in own.items()}
    if best:
        row |= {f"{name}_net_value": road["net_value"] for name, road in run["baselines"].items()}
    return row | {"notes": " ".join(run.get("notes", ()))}


def _as_array(values: list[Any]) -> np.ndarray:
    """Numbers with NaN for gaps, or else text."""
    if any(isinstance(value, str | list) for value in values):
        return np.array(["" if value is None else str(value) for value in values])
    return np.array([np.nan if value is None else value for value in values])
