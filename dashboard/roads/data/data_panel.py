"""Where the landscape comes from: an example, or the visitor's own files."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ecoleeway.compute.runtime.job_queue import Urgency
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.markup import tag
from ecoleeway.dashboard.components import widgets
from ecoleeway.dashboard.components.runner import Runner, Stage
from ecoleeway.dashboard.roads.data.choices import Choice, choices_for
from ecoleeway.dashboard.roads.data.importing import SLOTS, Stated, Upload, uploads_in
from ecoleeway.dashboard.roads.data.reading import Reading, read_uploads
from ecoleeway.dashboard.roads.data.slot_view import SlotView
from ecoleeway.dashboard.roads.data.uploads import Uploads
from ecoleeway.models.errors import InputError
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.sources import Sources

_EXAMPLES = {
    "Koala country (made up)": "koala",
    "Mine road (real terrain)": "mine",
    "Forty deer (made up)": "deer",
}
_SAMPLE_EXAMPLES = {"hills": "koala", "jacksboro": "mine"}
_DEER_SEED = 8
_OWN = {"Your own data": "own"}
_GROUPS = {
    "The land": ("terrain", "cover", "classes", "density"),
    "The road": ("road", "no_go", "study_area", "features", "roadkill"),
    "All at once": ("scenario",),
}
# Reading one of these again replaces what it gave, so its choices stay open.
_READ_AGAIN = {"road", "study_area", "roadkill"}
# Each takes the place of the others.
_RIVALS = {"cover": ("density",), "density": ("cover", "classes")}
_HELP = (
    "Choose a terrain's tiles together, or their ZIP, and any file with its .prj, .shx and .dbf."
)


class _StoppableReading(Runner):
    def __init__(self, on_stop: Callable[[], object]) -> None:
        super().__init__("reading")
        self._on_stop = on_stop

    def stop(self) -> None:
        self.pause("Stopped. Nothing was changed.")
        self._on_stop()


class DataPanel:
    """`examples` and `view` are its two parts on the page.

    A file that cannot go in yet waits, and is tried again with the next file or choice.
    """

    def __init__(
        self,
        uploads: Uploads,
        on_example: Callable[[RoadScenario], None],
        on_reading: Callable[[Reading], None],
        remove_features: Callable[[], None],
    ) -> None:
        self._uploads, self._on_example, self._on_reading = uploads, on_example, on_reading
        self.runner, self._offering = _StoppableReading(self._drop_waiting), Runner()
        self._scenario: RoadScenario | None = None
        self._own: RoadScenario | None = None
        self._waiting: dict[str, dict[str, bytes] | Upload] = {}
        self._problems: dict[str, InputError] = {}
        self._placed: dict[str, Upload] = {}
        self._early_classes: Upload | None = None  # A table that came before its cover.
        self.examples = widgets.select("Landscape", _EXAMPLES, margin=(10, 10, 0, 10))
        widgets.on_choice(self.examples, self._open_example)
        self.slots = {
            key: SlotView(key, partial(self.receive, key), partial(self._restate, key))
            for key in SLOTS
        }
        self.remove_features = widgets.button("Remove them", remove_features, "text")
        self.slots["features"].view.append(self.remove_features)
        self._summary = widgets.text_pane(name="data-summary")
        parts: list[Any] = [widgets.text_pane(tag("p", _HELP, "muted")), self.runner]
        for title, keys in _GROUPS.items():
            parts += [widgets.text_pane(tag("h4", title)), *(self.slots[key].view for key in keys)]
        self.view = widgets.column(*parts, self._summary)

    def receive(self, key: str, files: dict[str, bytes]) -> None:
        for rival in _RIVALS.get(key, ()):
            self._waiting.pop(rival, None)
        self._waiting[key] = files
        self._read_waiting()

    def _current(self) -> dict[str, Upload]:
        """By slot, the upload that a choice is about."""
        in_use = uploads_in(self._scenario.sources) if self._scenario else {}
        latest = in_use | self._placed | self._waiting
        return {key: upload for key, upload in latest.items() if isinstance(upload, Upload)}

    def _restate(self, key: str, fact: str, value: Any) -> None:
        if (upload := self._current().get(key)) is not None:
            # Features that were chosen within one layer or field mean nothing in another.
            dropped: Any = {"values": ()} if fact in ("layer", "field") else {}
            stated = replace(upload.stated, **{fact: value}, **dropped)
            self._waiting[key] = replace(upload, stated=stated)
            self._read_waiting()

    def _read_waiting(self) -> None:
        assert self._scenario is not None
        before, waiting = self._scenario, dict(self._waiting)
        if self._early_classes is not None and "cover" in waiting:
            waiting.setdefault("classes", self._early_classes)

        def read(progress: Progress) -> Reading:
            return read_uploads(before, waiting, self._uploads, progress.report)

        def show(reading: Reading) -> None:
            if self._scenario is not before:  # A lever moved meanwhile, and must not be undone.
                self._read_waiting()
            else:
                self._take(reading)

        self.runner.start(Stage(read, show, Urgency.PREVIEW), label="Reading")

    def _take(self, reading: Reading) -> None:
        uploads, taken = reading.uploads, reading.taken
        self._waiting = {key: uploads[key] for key in uploads.keys() - taken - {"scenario"}}
        self._problems = reading.problems
        if taken & {"terrain", "scenario"}:
            self._placed = {}
        self._placed |= {key: uploads[key] for key in taken & _READ_AGAIN}
        if reading.scenario.sources.cover or "scenario" in taken:
            self._early_classes = None
        elif "classes" in taken:
            self._early_classes = uploads["classes"]
        self._on_reading(reading)
        self._offer()

    def settle_road(self) -> None:
        """One of a file's roads has been taken, so that it holds several is no problem now."""
        if isinstance(upload := self._waiting.pop("road", None), Upload):
            self._placed["road"] = upload
        self._problems.pop("road", None)
        self._offer()

    def _offer(self) -> None:
        """The choices are read from the files, and so follow a moment after the problems."""
        current, problems = self._current(), dict(self._problems)
        for key, slot in self.slots.items():
            slot.show_problem(problems.get(key))

        def read(_: Progress) -> dict[str, dict[str, Choice]]:
            return {key: choices_for(key, one, problems.get(key)) for key, one in current.items()}

        def show(choices: dict[str, dict[str, Choice]]) -> None:
            for key, slot in self.slots.items():
                slot.offer(
                    choices.get(key, {}), current[key].stated if key in current else Stated()
                )

        self._offering.start(Stage(read, show, Urgency.PREVIEW))

    def _open_example(self, name: str) -> None:
        def read(_: Progress) -> RoadScenario:
            return self._own if name == "own" and self._own else load_scenario(name)

        self.forget_waiting()
        self.runner.start(Stage(read, self._on_example, Urgency.PREVIEW))

    def _drop_waiting(self) -> None:
        self._waiting, self._problems = {}, {}
        self._offer()

    def forget_waiting(self) -> None:
        self.runner.pause("")
        self._placed, self._early_classes = {}, None
        self._drop_waiting()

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
        if before and before.sources != sources:
            self._offer()
        self._summary.object = tag("p", _in_use(sources), "muted")
        self.remove_features.visible = bool(scenario.features)

    def close(self) -> None:
        self.runner.cancel()
        self._offering.cancel()


def _in_use(sources: Sources) -> str:
    names = [Path(name).name for name in (sources.terrain, sources.cover) if name]
    if sources.tiles:
        names[0] = f"{len(sources.terrain_files)} tiles"
    return f"In use: {' and '.join(names) or 'an example'}. The “Data” tab shows what was read."
