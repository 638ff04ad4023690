"""One tool in one visitor's workshop: its page, with history, options, story and report."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ecoleeway.compute.runtime.job_queue import Urgency
from ecoleeway.dashboard.charts.csv_export import file_name
from ecoleeway.dashboard.components.action_html import ActionHtml, Actions, render
from ecoleeway.dashboard.components.runner import Runner, Stage
from ecoleeway.dashboard.components.tool_page import Snapshot
from ecoleeway.dashboard.components.widgets import column
from ecoleeway.dashboard.workshop.history import History, OptionsAsWere, Trail, agree
from ecoleeway.dashboard.workshop.pinned import PinnedOptions
from ecoleeway.dashboard.workshop.records import LONGEST_NAME, Option, Place
from ecoleeway.dashboard.workshop.report import Subject, write_report
from ecoleeway.dashboard.workshop.stakes import at_stake, unless_at_stake
from ecoleeway.dashboard.workshop.tools import Step, Tool, View
from ecoleeway.dashboard.workshop.views import CompareView, LeewayView
from ecoleeway.models.errors import InputError

Guard = Callable[[Actions], Actions]
_EARLIER_BASELINE = "Earlier baseline"
_TYPED = "draft", "solved"


class Workspace:
    """`changed` is called after every change. `guarded` makes actions' errors reach the visitor."""

    def __init__(
        self, tool: Tool, options: PinnedOptions, changed: Callable[[], None], guarded: Guard
    ) -> None:
        self.tool, self._options, self._changed = tool, options, changed
        self._page = page = tool.page_class()
        self._example = page.snapshot()
        self._given = self._example  # The last that came from a link, a story or a file.
        self._awaited: Any = None  # A scenario that the page is still reading.
        self._restoring = False
        first = Trail(Place(tool=tool.key, snapshot=self._example))
        self.history = History(first, tool.page_class, options)
        self._leeway = LeewayView(page.appraiser, lambda parts: self._step_to(self._now() | parts))
        self._compare = CompareView(page.appraiser, guarded(self._option_actions()))
        steps = guarded({"step": lambda number, _: self.offer_step(int(number))})
        self._story = ActionHtml(steps, margin=(0, 10))
        self._reporter = Runner("report-status")
        self._reporting = column()
        self._shown = column(page.main)
        self.sidebar = column(page.sidebar)
        self.main = column(self._story, self._reporting, self._shown)
        page.pin_options = partial(guarded({"pin": self._pin_all})["pin"], "")
        page.param.watch(self._edited, "edits")

    def _now(self) -> Snapshot:
        return self._page.snapshot()

    def _with(self, **parts: Any) -> Place:
        return self.history.present.model_copy(update={"snapshot": self._now()} | parts)

    @property
    def place(self) -> Place:
        return self._with()

    @property
    def view(self) -> View:
        return self.history.present.view

    def resume(self, trail: Trail) -> None:
        """Go on from kept work. If its place is damaged, Undo still leads to those before."""
        self.history = History(
            replace(trail, place=self.place), self.tool.page_class, self._options
        )
        self._restore(trail.place.snapshot)
        self.history.present = trail.place.model_copy(update={"snapshot": self._now()})
        self.refresh()

    def _arriving(self, place: Place) -> Place:
        """The title stays, unless `place` has its own."""
        return place.model_copy(update={"title": place.title or self.history.present.title})

    def at_stake(self, place: Place) -> list[str]:
        """What of the visitor's own would be replaced by going to `place`."""
        pinned = [option.snapshot for option in self._options.of(self.tool.key)]
        given = [self._example, self._given, *map(self._staged, self.tool.story)]
        return at_stake(self.place, self._arriving(place), given, pinned)

    def go_to(self, place: Place) -> None:
        """A step that can be undone."""
        place = self._arriving(place)
        self._step_to(place.snapshot, title=place.title, targets=place.targets, view=place.view)
        self._given = self._now()
        self._story.display("")

    def open_view(self, view: View) -> None:
        self.history.present = self.history.present.model_copy(update={"view": view})
        self.refresh()

    def lay_out(self) -> None:
        """Once, at the end of an action. A widget that is taken off the page between two held
        changes reports the first as if the visitor had made it."""
        page, compare = self._page, self._compare
        main = {"explore": page.main, "leeway": self._leeway.main, "compare": compare.main}
        sidebar = compare.sidebar if self.view == "compare" else page.sidebar
        for holder, part in ((self._shown, main[self.view]), (self.sidebar, sidebar)):
            if holder[0] is not part:
                holder[:] = [part]

    def _edited(self, _: object) -> None:
        if self._restoring or (now := self._now())["scenario"] is self._awaited:
            return
        awaited, self._awaited = self._awaited, None
        # The page may fill in what it was given. As a step, that would come again at each Undo.
        if awaited is not None and agree(awaited, now["scenario"]):
            self._given = now if self._given["scenario"] is awaited else self._given
            self.history.present = self.place
        else:
            self.history.record_edit(self.place, time.monotonic())
        self.refresh()

    def refresh(self) -> None:
        self._leeway.runner.cancel()
        self._compare.runner.cancel()
        self._reporter.forget()
        if self.view == "leeway":
            self._leeway.show(self._now(), self.place.targets)
        elif self.view == "compare":
            options = self._options.of(self.tool.key)
            self._compare.show(self.place, options, self.history.last_removed)
        self._changed()

    def _restore(self, snapshot: Snapshot) -> None:
        """Set the page, which is no step by itself."""
        self._page.check(snapshot)
        self._restoring = True
        try:
            self._page.restore(snapshot)
        finally:
            self._restoring = False
        # Until a page has read a scenario, its snapshots hold the very one that it was given.
        is_unread = self._now()["scenario"] is snapshot["scenario"]
        self._awaited = snapshot["scenario"] if is_unread else None

    def _step_to(self, snapshot: Snapshot, were: OptionsAsWere | None = None, **parts: Any) -> None:
        self._restore(snapshot)
        self._record(were, **parts)

    def _record(self, were: OptionsAsWere | None = None, **parts: Any) -> None:
        self.history.record(self._with(**parts), were)
        self.refresh()

    def undo(self) -> None:
        if self.history.can_undo:
            self._travel(self.history.undo)

    def redo(self) -> None:
        if self.history.can_redo:
            self._travel(self.history.redo)

    def _travel(self, step: Callable[[], Place]) -> None:
        before, snapshot = self._now(), step().snapshot
        if snapshot == before:
            self.open_view("compare")  # Only there can the change be seen.
            return
        if before["scenario"] == self._given["scenario"]:
            self._story.display("")
        self._restore(snapshot)
        self.history.present = self.place
        self.refresh()

    def reset(self) -> None:
        """Back to the example, as a step that can be undone."""
        now = self._now()
        self._story.display("")
        self._step_to(self._example | {key: now[key] for key in self._page.view_keys})

    def offer_step(self, number: int) -> None:
        """`tell`, unless the visitor has to be asked first."""
        place = self._story_place(number)
        stakes = {self.tool.title: self.at_stake(place)} if place else {}
        unless_at_stake("The guided story", stakes, partial(self.tell, number))

    def tell(self, number: int) -> None:
        """Go to a step of the story. Any other number ends it."""
        story, place = self.tool.story, self._story_place(number)
        if place is None:
            self._story.display("")
            return
        self.go_to(place)
        self._story.display(render("story", step=story[number], number=number, steps=len(story)))

    def _story_place(self, number: int) -> Place | None:
        if not 0 <= number < len(self.tool.story):
            return None
        step = self.tool.story[number]
        return self._with(snapshot=self._staged(step), view=step.view)

    def _staged(self, step: Step) -> Snapshot:
        return self._page.staged(self._example, step.levers, step.tab)

    def pin(self, name: str, note: str) -> Option:
        option = self._options.pin(self.tool.key, self._now(), name, note)
        self.refresh()
        return option

    def _pin_all(self, _: str, snapshots: Mapping[str, Snapshot]) -> None:
        """All of them or none, less those that are pinned already."""
        pinned = [option.snapshot["scenario"] for option in self._options.of(self.tool.key)]
        self._options.add(
            [
                Option(tool=self.tool.key, snapshot=snapshot, name=name[:LONGEST_NAME])
                for name, snapshot in snapshots.items()
                if snapshot["scenario"] not in pinned
            ]
        )
        self.open_view("compare")

    @property
    def subject(self) -> Subject:
        """This tool's part of a report."""
        options = [option.model_copy() for option in self._options.of(self.tool.key)]
        return Subject(self._page.appraiser, self.place, options)

    def report(self, others: Sequence[Subject] = ()) -> None:
        subjects = [self.subject, *others]
        titles = (subject.place.title for subject in subjects)
        name = next(filter(None, titles), "workshop" if others else self.tool.key)

        def send(content: bytes) -> None:
            self._story.download(file_name(f"{name} report", ".html"), content)
            self._reporting[:] = []

        self._reporting[:] = [self._reporter]
        work = partial(write_report, subjects)
        self._reporter.start(Stage(work, send, Urgency.BACKGROUND), label="Writing the report")

    def _option_actions(self) -> Actions:
        return {
            "rename": partial(self._change_option, self._options.rename),
            "annotate": partial(self._change_option, self._options.annotate),
            "remove": partial(self._change_option, lambda key, _: self._options.remove(key)),
            "put_back": self._put_back,
            "entitle": self._entitle,
            "aim": self._aim,
            "open": self._open_option,
            "make_baseline": self._make_baseline,
        }

    def _change_option(self, change: Callable[[str, Any], None], key: str, value: Any) -> None:
        were = self._options.copies([key])
        change(key, value)
        self._record(None if were == self._options.copies([key]) else were)

    def _put_back(self, *_: Any) -> None:
        if (option := self.history.last_removed) is not None:
            self._options.add([option])
            self._record({option.id: None})

    def _entitle(self, _: str, title: str) -> None:
        self._record(title=title.strip()[:LONGEST_NAME])

    def _aim(self, key: str, text: str) -> None:
        """An empty box means the baseline's figure."""
        targets = {name: value for name, value in self.place.targets.items() if name != key}
        if text:
            per = next(measure.per for measure in self._compare.measures if measure.key == key)
            if not math.isfinite(target := float(text) * per):
                raise InputError("That target is too large.")
            targets[key] = target
        self._record(targets=targets)

    def _open_option(self, key: str, _: Any) -> None:
        snapshot = _against(self._options[key].snapshot, self._now(), "baseline")
        self._step_to(snapshot, view="explore")

    def _make_baseline(self, key: str, _: Any) -> None:
        """The old baseline becomes an option, unless it is one."""
        now, chosen, were = self._now(), self._options[key], {}
        pinned = [option.snapshot["scenario"] for option in self._options.of(self.tool.key)]
        if now["baseline"] not in pinned:
            # The editor's text may be of a later model than the baseline's.
            old = {name: part for name, part in now.items() if name not in _TYPED}
            note = f"The baseline until “{chosen.name}” took its place."
            old["scenario"] = now["baseline"]
            were = dict.fromkeys(
                [self._options.pin(self.tool.key, old, _EARLIER_BASELINE, note).id]
            )
        self._step_to(_against(now, chosen.snapshot, "scenario"), were)

    def close(self) -> None:
        for runner in (self._leeway.runner, self._compare.runner, self._reporter):
            runner.cancel()
        self._page.close()


def _against(snapshot: Snapshot, other: Snapshot, part: str) -> Snapshot:
    """`snapshot`, with that `part` of `other` as its baseline."""
    files = {"files": snapshot["files"] | other["files"]} if "files" in snapshot else {}
    return snapshot | {"baseline": other.get(part)} | files
