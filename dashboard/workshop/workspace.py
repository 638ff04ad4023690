"""One tool in one visitor's workshop: its page, with history, options, story and report."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from ecoleeway.compute.runtime.job_queue import Urgency
from ecoleeway.dashboard.charts.csv_export import file_name
from ecoleeway.dashboard.components.action_html import ActionHtml, Actions, render
from ecoleeway.dashboard.components.runner import Runner, Stage
from ecoleeway.dashboard.components.tool_page import Snapshot
from ecoleeway.dashboard.components.widgets import column
from ecoleeway.dashboard.workshop.history import History
from ecoleeway.dashboard.workshop.pinned import PinnedOptions
from ecoleeway.dashboard.workshop.records import Option, Place
from ecoleeway.dashboard.workshop.report import write_report
from ecoleeway.dashboard.workshop.tools import Tool, View
from ecoleeway.dashboard.workshop.views import CompareView, LeewayView
from ecoleeway.models.errors import InputError

Guard = Callable[[Actions], Actions]


class Workspace:
    """`changed` is called after every change. `guarded` makes actions' errors reach the visitor."""

    def __init__(
        self, tool: Tool, options: PinnedOptions, changed: Callable[[], None], guarded: Guard
    ) -> None:
        self.tool, self._options, self._changed = tool, options, changed
        self._page = page = tool.page_class()
        self._example = page.snapshot()
        self.history = History(self._example, page.view_keys)
        self._place = Place(tool=tool.key, snapshot={})
        self._removed: list[Option] = []
        self._leeway = LeewayView(page.appraiser, lambda parts: self._restore(self._now() | parts))
        self._compare = CompareView(page.appraiser, guarded(self._option_actions()))
        self._story = ActionHtml(guarded({"step": lambda n, _: self.tell(int(n))}), margin=(0, 10))
        self._reporter = Runner("report-status")
        self._reporting = column()
        self._shown = column(page.main)
        self.sidebar = column(page.sidebar)
        self.main = column(self._story, self._reporting, self._shown)
        page.param.watch(self._edited, "edits")

    def _now(self) -> Snapshot:
        return self._page.snapshot()

    @property
    def place(self) -> Place:
        return self._place.model_copy(update={"snapshot": self._now()})

    @property
    def view(self) -> View:
        return self._place.view

    def go_to(self, place: Place) -> None:
        """A title and targets are kept, unless `place` has its own."""
        self._restore(place.snapshot)
        self._place.title = place.title or self._place.title
        self._place.targets = self._place.targets | place.targets
        self.open_view(place.view)

    def open_view(self, view: View) -> None:
        self._place.view = view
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
        self.history.record(self._now(), time.monotonic())
        self.refresh()

    def refresh(self) -> None:
        self._leeway.runner.cancel()
        self._compare.runner.cancel()
        if self.view == "leeway":
            self._leeway.show(self._now())
        elif self.view == "compare":
            removed = self._removed[-1] if self._removed else None
            self._compare.show(self.place, self._options.of(self.tool.key), removed)
        self._changed()

    def _restore(self, snapshot: Snapshot) -> None:
        self._page.check(snapshot)
        self._page.restore(snapshot)

    def undo(self) -> None:
        if self.history.can_undo:
            self._restore(self.history.undo())

    def redo(self) -> None:
        if self.history.can_redo:
            self._restore(self.history.redo())

    def reset(self) -> None:
        """Back to the example, as a step that can be undone."""
        now = self._now()
        self._story.display("")
        self._restore(self._example | {key: now[key] for key in self._page.view_keys})

    def tell(self, number: int) -> None:
        """Go to a step of the story. Any other number ends it."""
        story = self.tool.story
        if not 0 <= number < len(story):
            self._story.display("")
            return
        step = story[number]
        self._story.display(render("story", step=step, number=number, steps=len(story)))
        self._restore(self._page.staged(self._example, step.levers, step.tab))
        self.open_view(step.view)

    def pin(self, name: str, note: str) -> Option:
        option = self._options.pin(self.tool.key, self._now(), name, note)
        self.refresh()
        return option

    def report(self) -> None:
        place, options = self.place, [o.model_copy() for o in self._options.of(self.tool.key)]

        def send(content: bytes) -> None:
            self._story.download(file_name(f"{place.title or place.tool} report", ".html"), content)
            self._reporting[:] = []

        self._reporting[:] = [self._reporter]
        work = partial(write_report, self._page.appraiser, place, options)
        self._reporter.start(Stage(work, send, Urgency.BACKGROUND), label="Writing the report")

    def _option_actions(self) -> Actions:
        def then_refresh(action: Callable[[str, Any], object], key: str, value: Any) -> None:
            action(key, value)
            self.refresh()

        edits: Actions = {
            "rename": self._options.rename,
            "annotate": self._annotate,
            "remove": self._remove,
            "put_back": self._put_back,
            "entitle": self._entitle,
            "aim": self._aim,
        }
        return {
            **{name: partial(then_refresh, action) for name, action in edits.items()},
            "open": self._open_option,
            "make_baseline": self._make_baseline,
        }

    def _annotate(self, key: str, note: str) -> None:
        self._options[key].note = note

    def _entitle(self, _: str, title: str) -> None:
        self._place.title = title.strip()

    def _remove(self, key: str, _: Any) -> None:
        self._removed.append(self._options.remove(key))

    def _put_back(self, *_: Any) -> None:
        self._options.add(self._removed[-1:])
        del self._removed[-1:]

    def _aim(self, key: str, text: str) -> None:
        """An empty box means the baseline's figure."""
        targets = {name: value for name, value in self._place.targets.items() if name != key}
        if text:
            per = next(measure.per for measure in self._compare.measures if measure.key == key)
            if not math.isfinite(target := float(text) * per):
                raise InputError("That target is too large.")
            targets[key] = target
        self._place.targets = targets

    def _open_option(self, key: str, _: Any) -> None:
        self._restore(_against(self._options[key].snapshot, self._now(), "baseline"))
        self.open_view("explore")

    def _make_baseline(self, key: str, _: Any) -> None:
        self._restore(_against(self._now(), self._options[key].snapshot, "scenario"))

    def close(self) -> None:
        for runner in (self._leeway.runner, self._compare.runner, self._reporter):
            runner.cancel()
        self._page.close()


def _against(snapshot: Snapshot, other: Snapshot, part: str) -> Snapshot:
    """`snapshot`, with that `part` of `other` as its baseline."""
    files = {"files": snapshot["files"] | other["files"]} if "files" in snapshot else {}
    return snapshot | {"baseline": other.get(part)} | files
