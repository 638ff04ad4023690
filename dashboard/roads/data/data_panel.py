"""Where the landscape comes from: an example, or the visitor's own files."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import panel_material_ui as pmui

from ecoleeway.compute.runtime.job_queue import Urgency
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.markup import joined, notice, tag
from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.components import widgets
from ecoleeway.dashboard.components.runner import Runner, Stage
from ecoleeway.dashboard.roads.data.importing import SLOTS, Stated, take_in
from ecoleeway.dashboard.roads.data.uploads import MAX_UPLOAD_BYTES, Uploads, rasters_of
from ecoleeway.models.errors import InputError
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.scenario import RoadScenario

_EXAMPLES = {
    "Koala country (made up)": "koala",
    "Mine road (real terrain)": "mine",
    "Forty deer (made up)": "deer",
}
_SAMPLE_EXAMPLES = {"hills": "koala", "jacksboro": "mine"}
_DEER_SEED = 8
_OWN = {"Your own data": "own"}
_HEIGHT_UNITS = {"As in the file": "", "Metres": "m", "Feet": "ft", "US survey feet": "us-ft"}
_SLOT_OF_FACT = {
    "terrain_crs": "terrain", "height_unit": "terrain", "cover_crs": "cover", "vector_crs": "road"
}  # fmt: skip
_HELP = (
    "Rasters: GeoTIFF, ESRI ASCII or IMG. Roads and areas: GeoPackage, GeoJSON, shapefile, KML or "
    "GPX. Choose a file together with its .prj, .shx and .dbf, and a scenario with its rasters."
)


class DataPanel:
    """`examples` and `view` are its two parts on the page.

    A file that cannot go in yet waits, and is tried again with the next file or stated fact.
    """

    def __init__(self, uploads: Uploads, on_load: Callable[[RoadScenario, bool], None]) -> None:
        """`on_load` gets each new scenario, and whether it is a fresh start."""
        self._uploads, self._on_load = uploads, on_load
        self._runner = Runner("reading")
        self._scenario: RoadScenario | None = None
        self._own: RoadScenario | None = None
        self._waiting: dict[str, dict[str, bytes] | Path] = {}
        self._road_batch: Path | None = None
        self.examples = widgets.select("Landscape", _EXAMPLES, margin=(10, 10, 0, 10))
        widgets.on_choice(self.examples, self._open_example)
        self._facts = {
            "terrain_crs": widgets.text_box("Terrain CRS, if missing or wrong", "EPSG:32611"),
            "height_unit": widgets.select("Height unit", _HEIGHT_UNITS),
            "cover_crs": widgets.text_box("Cover CRS, if missing or wrong", "EPSG:32611"),
            "vector_crs": widgets.text_box("Road or area CRS, if missing", "EPSG:4326"),
        }
        for fact, widget in self._facts.items():
            widgets.on_choice(widget, partial(self._restate, _SLOT_OF_FACT[fact]))
        self._problems = {
            key: widgets.text_pane(name=f"problem-{key}", margin=(0, 10)) for key in SLOTS
        }
        self._summary = widgets.text_pane(name="data-summary")
        parts: list[Any] = [widgets.text_pane(tag("p", _HELP, "muted"))]
        for key in [*list(SLOTS)[1:], "scenario"]:
            facts = [self._facts[fact] for fact, slot in _SLOT_OF_FACT.items() if slot == key]
            parts += [self._chooser(key), self._problems[key], *facts]
        self.view = widgets.column(*parts, self._runner, self._summary)

    def _chooser(self, key: str) -> pmui.FileInput:
        slot = SLOTS[key]
        chooser = pmui.FileInput(
            label=slot.label, uploaded_label=slot.label, multiple=True, variant="outlined",
            accept=",".join(slot.suffixes + slot.companions), max_total_file_size=MAX_UPLOAD_BYTES,
            css_classes=[f"upload-{key}"], sizing_mode="stretch_width", margin=(5, 10),
        )  # fmt: skip

        def chosen(event: Any) -> None:
            if event.new:
                self.receive(key, dict(zip(chooser.filename, event.new, strict=True)))
                chooser.clear()

        chooser.param.watch(chosen, "value", onlychanged=False)
        return chooser

    def receive(self, key: str, files: dict[str, bytes]) -> None:
        self._waiting[key] = files
        self._read_waiting()

    def _restate(self, key: str, _: object) -> None:
        if self._scenario is None:
            return
        in_use = {key: path.parent for key, path in rasters_of(self._scenario).items()}
        if batch := (in_use | {"road": self._road_batch}).get(key):
            self._waiting.setdefault(key, batch)
        if self._waiting:
            self._read_waiting()

    def _read_waiting(self) -> None:
        assert self._scenario is not None
        before, waiting = self._scenario, dict(self._waiting)
        stated = Stated(*(self._facts[f.name].value.strip() or None for f in fields(Stated)))

        def read(progress: Progress) -> tuple[RoadScenario, dict[str, Path], dict[str, str]]:
            progress.report(0, "Reading")
            batches, refused = {}, {}
            for key, files in waiting.items():
                try:
                    batches[key] = files if isinstance(files, Path) else self._uploads.store(files)
                except InputError as error:
                    refused[key] = worded(error)
            scenario, problems = take_in(before, batches, stated)
            return scenario, batches, refused | problems

        def show(result: tuple[RoadScenario, dict[str, Path], dict[str, str]]) -> None:
            scenario, batches, problems = result
            if self._scenario is not before:  # A lever moved meanwhile, and must not be undone.
                self._read_waiting()
                return
            taken = batches.keys() - problems.keys()
            self._waiting = {k: batches[k] for k in batches.keys() - taken - {"scenario"}}
            if taken & {"terrain", "scenario", "road"}:
                self._road_batch = batches["road"] if "road" in taken else None
            self._show_problems(problems)
            if taken:
                self._on_load(scenario, bool(taken - {"road", "no_go", "study_area"}))

        self._runner.start(Stage(read, show, Urgency.PREVIEW))

    def _show_problems(self, problems: dict[str, str]) -> None:
        for key, pane in self._problems.items():
            message = problems.get(key, "")
            pane.object = notice(message, "error") if message else ""

    def _open_example(self, name: str) -> None:
        def read(_: Progress) -> RoadScenario:
            return self._own if name == "own" and self._own else load_scenario(name)

        self.forget_waiting()
        self._runner.start(Stage(read, lambda one: self._on_load(one, True), Urgency.PREVIEW))

    def forget_waiting(self) -> None:
        self._runner.start()
        self._waiting, self._road_batch = {}, None
        self._show_problems({})

    def show(self, scenario: RoadScenario) -> None:
        before, self._scenario = self._scenario, scenario
        sources = scenario.sources
        if sources.sample is None:
            self._own = scenario
        example = _SAMPLE_EXAMPLES.get(sources.sample or "", "own")
        options = _EXAMPLES | (_OWN if self._own else {})
        widgets.put_in(
            self.examples, "deer" if sources.seed == _DEER_SEED else example, options=options
        )
        for fact in ("terrain_crs", "height_unit", "cover_crs"):
            if getattr(sources, fact) != getattr(before and before.sources, fact, None):
                widgets.put_in(self._facts[fact], getattr(sources, fact) or "")
        if not before or (before.landscape, before.notes) != (scenario.landscape, scenario.notes):
            notes = map(notice, scenario.notes)
            self._summary.object = joined([tag("p", _describe(scenario)), *notes])

    def close(self) -> None:
        self._runner.cancel()


def _describe(scenario: RoadScenario) -> str:
    landscape, grid = scenario.landscape, scenario.landscape.grid
    files = " and ".join(path.name for path in rasters_of(scenario).values()) or "an example"
    crs = landscape.crs or "local metres"
    size = f"{grid.columns * grid.cell / 1000:.1f} × {grid.rows * grid.cell / 1000:.1f} km"
    heights = f"{np.nanmin(landscape.heights):,.0f} to {np.nanmax(landscape.heights):,.0f} m high"
    return (
        f"In use: {files}, {size} in cells of {grid.cell:.3g} m, {heights}, in "
        f"{crs if len(crs) < 20 else 'its own CRS'}."
    )
