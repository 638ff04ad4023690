"""Runs a page's computations on the worker, and shows only the newest one's results."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic
from weakref import WeakSet

import panel as pn
import panel_material_ui as pmui
from markupsafe import Markup
from panel.io.state import set_curdoc

from ecoleeway.compute.runtime.job_queue import JOBS, Job, Urgency
from ecoleeway.compute.runtime.progress import COMPILING, Cancelled, Progress, Result
from ecoleeway.dashboard.charts.markup import joined, notice, tag
from ecoleeway.dashboard.components.action_html import ActionHtml, render
from ecoleeway.dashboard.components.consent import UNASKED, LongJob, within
from ecoleeway.dashboard.components.widgets import text_pane
from ecoleeway.models.errors import InputError

_SECONDS_BETWEEN_REPORTS = 0.25
_OTHERS_IN_A_CROWD = 3
# A change of `visible` has the browser lay out and paint every chart again.
_HIDDEN, _SHOWN = {"display": "none"}, {"display": "flex"}
_log = logging.getLogger(__name__)
_have_asked: "WeakSet[Runner]" = WeakSet()


@dataclass(frozen=True)
class Stage(Generic[Result]):
    """`work` runs on the worker. `show` gets its result on the page, and may return a footnote."""

    work: Callable[[Progress], Result]
    show: Callable[[Result], str | None]
    urgency: Urgency = Urgency.FULL
    is_preview: bool = False


class Runner(pn.viewable.Viewer):
    """Runs stages in turn. As a view it is a status line, with progress, Stop and any error.

    It asks before a `LongJob`, and offers that job's shortcut if there is a `take_shortcut`.
    """

    def __init__(
        self,
        name: str = "status",
        take_shortcut: Callable[[Mapping[str, Any]], object] | None = None,
    ) -> None:
        super().__init__()
        self._take_shortcut, self._agreed = take_shortcut, UNASKED
        self._waiting: tuple[LongJob, Sequence[Stage[Any]]] | None = None
        self._question: ActionHtml | None = None  # Made when first needed, which few runners do.
        self._document = pn.state.curdoc
        self._job: Job | None = None
        self._jobs: WeakSet[Job] = WeakSet()  # One that was cancelled may still be compiling.
        self._run = 0
        self._label, self._footnote = "", ""
        self._line = text_pane(name=name)
        button = pmui.Button(
            label="Stop", size="small", variant="text", margin=0, on_click=lambda _: self.stop()
        )
        self._stop = pn.Row(button, styles=_HIDDEN, height=28, margin=(0, 10))
        self._layout = pn.Row(self._line, self._stop, sizing_mode="stretch_width", min_height=30)

    def __panel__(self) -> pn.Row:
        return self._layout

    @property
    def is_crowded(self) -> bool:
        """Whether a full answer would wait behind so many others that a preview should go first."""
        return JOBS.others_served(self._document) >= _OTHERS_IN_A_CROWD

    def start(self, *stages: Stage[Any], label: str = "Updating") -> None:
        """Cancel what is running, and run `stages` in its place."""
        self.cancel()
        self._label, self._agreed = label, UNASKED
        self._begin(stages)

    def cancel(self) -> None:
        """Drop what is running, without a word on the page."""
        self._run += 1
        self._waiting = None
        if self._job is not None:
            self._job.cancel()
            self._job = None

    def pause(self, footnote: str) -> None:
        """Drop what is running, and say why."""
        self.cancel()
        self._rest("", footnote)

    def forget(self) -> None:
        """Take away an error, a question or a footnote whose subject has changed. Work goes on."""
        if self._job is None:
            self.cancel()
            self._footnote = ""
            self._show_line("", is_busy=False)

    def stop(self) -> None:
        self.cancel()
        for job in list(self._jobs):
            job.stop()
        self._rest("Stopped", "What is shown may be a preview or out of date.")

    def fail(self, message: str | InputError) -> None:
        """Say what is wrong, and mark the last result as out of date."""
        self.cancel()
        self._rest("Out of date", "Any result is the last good one.", notice(message, "error"))

    def on_page(self, callback: Callable[[], object]) -> None:
        """Call back on the page's event loop, from any thread, unless a newer run has begun."""
        self._later(self._run, callback)

    def _later(self, run: int, callback: Callable[[], object]) -> None:
        def if_current() -> None:
            if run == self._run:
                with set_curdoc(self._document), pn.io.hold():
                    callback()

        def once_loaded() -> None:
            # Panel drops held changes that are made while the browser is still loading the page.
            with set_curdoc(self._document):
                if pn.state.loaded:
                    if_current()
                else:
                    pn.state.onload(if_current)

        if run != self._run:
            return
        if self._document is None or self._document.session_context is None:
            if_current()
        else:
            self._document.add_next_tick_callback(once_loaded)

    def _begin(self, stages: Sequence[Stage[Any]]) -> None:
        if not stages:
            self._job = None
            self._rest("", self._footnote)
            return
        run, stage = self._run, stages[0]
        last_report, compiling, finished = time.monotonic(), False, False

        def report(fraction: float, step: str) -> None:
            nonlocal last_report, compiling
            was_compiling, compiling = compiling, step == COMPILING
            due = time.monotonic() - last_report > _SECONDS_BETWEEN_REPORTS
            if due or compiling > was_compiling:
                last_report = time.monotonic()
                # The page's callbacks need not run in order, and a late one would stay for good.
                self._later(run, lambda: None if finished else self._show_progress(fraction, step))

        def finish(future: Future[Any]) -> None:
            nonlocal finished
            finished = True
            self._later(run, lambda: self._finish(future, stages))

        self._show_progress(0, "")
        work = partial(within, self._agreed, stage.work)
        self._job = job = JOBS.submit(work, stage.urgency, report, visitor=self._document)
        self._jobs.add(job)
        job.future.add_done_callback(finish)

    def _finish(self, future: Future[Any], stages: Sequence[Stage[Any]]) -> None:
        run = self._run
        try:
            self._footnote = stages[0].show(future.result()) or self._footnote
        except Cancelled:
            self.stop()
        except LongJob as job:
            self._ask(job, stages)
        except InputError as error:
            self.fail(error)
        except Exception as error:
            _log.exception("A computation failed")
            self.fail(f"The computation failed ({type(error).__name__}: {error}).")
        else:
            if self._agreed is not UNASKED:
                self._wake_the_others()
            if run == self._run:  # `show` may have started a newer run.
                self._label = "Preview" if stages[0].is_preview else "Working"
                self._begin(stages[1:])

    def _ask(self, job: LongJob, stages: Sequence[Stage[Any]]) -> None:
        self.pause("")
        self._waiting = job, stages
        if self._question is None:
            self._question = ActionHtml({"answer": self._answer}, "long-job")
            self._layout.insert(0, self._question)
            _have_asked.add(self)
        shortcut = job.shortcut if self._take_shortcut else None
        self._question.display(render("long_job", question=job.question, shortcut=shortcut))
        self._question.visible, self._line.visible = True, False

    def _answer(self, choice: str, _: Any) -> None:
        if self._waiting is None:  # The question has been overtaken, or clicked twice.
            return
        (job, stages), self._waiting = self._waiting, None
        if choice == "go":
            self._agreed = self._agreed.raised_to(job.cost)
            # Other visitors' sliders go first.
            self._begin([replace(s, urgency=max(s.urgency, Urgency.BACKGROUND)) for s in stages])
        elif choice == "shorten" and job.shortcut and self._take_shortcut:
            self._take_shortcut(job.shortcut.changes)
        else:
            self._rest("Not started", "Any result is from earlier settings.")

    def _wake_the_others(self) -> None:
        """Another view of this page may be asking about the job that has just been done."""
        for other in list(_have_asked):
            if other._waiting is not None and other._document is self._document:
                (_, stages), other._waiting = other._waiting, None
                other._begin(stages)

    def _show_progress(self, fraction: float, step: str) -> None:
        bar = Markup('<progress value="{:.2f}" aria-label="Progress"></progress>').format(fraction)
        parts = tag("span", self._label, "tag"), bar, tag("span", step)
        self._show_line(tag("div", joined(parts), "status busy"), is_busy=True)

    def _rest(self, label: str, footnote: str, above: str = "") -> None:
        parts = tag("span", label, "tag") if label else "", tag("span", footnote)
        self._show_line(joined([above, tag("div", joined(parts), "status idle")]), is_busy=False)

    def _show_line(self, content: str, is_busy: bool) -> None:
        if self._question is not None:
            self._question.visible, self._line.visible = False, True
        self._line.object, self._stop.styles = content, _SHOWN if is_busy else _HIDDEN
