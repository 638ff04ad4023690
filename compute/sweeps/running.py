"""Carries out a sweep: checks every run first, then does those that no checkpoint holds."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from ecoleeway import __version__
from ecoleeway.compute.runtime.devices import DEVICES, choose_device
from ecoleeway.compute.runtime.forecast import Forecast, Pace, Pilot
from ecoleeway.compute.runtime.progress import Progress, Work
from ecoleeway.compute.runtime.workers import workers_at
from ecoleeway.compute.sweeps.checkpoint import Checkpoint
from ecoleeway.compute.sweeps.result import ERROR, Sweep
from ecoleeway.compute.sweeps.varied import Changes, Varied, combinations, describe
from ecoleeway.models.errors import InputError, refusal, refuse_unknown
from ecoleeway.models.io.files import FilePath, check_destination
from ecoleeway.models.messages import Message
from ecoleeway.models.quantity import Quantity


class Study(Protocol):
    """What a sweep repeats. It holds all its data, so that a worker needs no files."""

    quantities: Mapping[str, Quantity]
    document: Mapping[str, Any]  # The scenario of the first run.
    options: Mapping[str, Any]  # The seed, and the other choices that a scenario does not hold.

    def facts(self) -> object:
        """All that the results depend on, besides the varied values."""

    def as_first_released(self) -> "tuple[Study, Message] | None":
        """The study that the same call once meant, if another, and a note that says so."""
        return None

    def check(self, changes: Changes) -> None:
        """Refuse values that are wrong, without computing."""

    def pilot(self, changes: Changes, device: str) -> Pilot | None:
        """How to time a run, if the pace of its reports does not tell."""
        return None

    def run(self, changes: Changes, device: str, progress: Progress) -> dict[str, Any]:
        """What the run's own command prints as JSON."""


@dataclass(frozen=True)
class _Run:
    study: Study
    device: str

    def __call__(self, changes: Changes, progress: Progress) -> dict[str, Any]:
        choose_device(self.device)  # A missing GPU ends the whole sweep, and not only this run.
        try:
            return self.study.run(changes, self.device, progress)
        except InputError as error:
            return {ERROR: str(error)}


def _timing_the_first(
    run: _Run, pieces: list[Changes], forecast: Forecast, changes: Changes, progress: Progress
) -> dict[str, Any]:
    """One run may be too long to wait for."""
    if changes is pieces[0]:
        progress = forecast.watching(progress, run.study.pilot(changes, run.device), len(pieces))
    return run(changes, progress)


def run_sweep(
    study: Study,
    varied: Varied,
    device: str,
    scheduler: str | None,
    checkpoint: FilePath | None,
    progress: Progress,
) -> Sweep:
    refuse_unknown("device", [device], DEVICES)
    runs = combinations(varied)
    forecast, pace = Forecast(Message("sweep_fewer_values", count=len(runs))), Pace()
    checking = forecast.watching(Progress(lambda _, stage: progress.report(0, stage)))
    for number, changes in enumerate(runs):
        checking.report(number / len(runs), "Checking the values")
        study.check(changes)
    kept, notes = None, []
    if checkpoint is not None:
        check_destination(checkpoint)
        earlier = study.as_first_released()
        accepted = [study, earlier[0]] if earlier else [study]
        kept = Checkpoint(checkpoint, [[each.facts(), varied] for each in accepted])
        if earlier and kept.matched:
            study, notes = earlier[0], [earlier[1]]
    results = dict(kept.results) if kept else {}
    left = [number for number in range(len(runs)) if number not in results]
    resumed, began = len(runs) - len(left), time.perf_counter()

    def report(share: float, stage: str) -> None:
        progress.report((resumed + share * len(left)) / len(runs), stage)

    with workers_at(scheduler if left else None) as workers:
        pieces, stage = [runs[number] for number in left], f"Sweeping {len(runs):,} runs"
        work: Work[Changes, dict[str, Any]] = _Run(study, device)
        if scheduler is None and pieces:
            work = partial(_timing_the_first, _Run(study, device), pieces, forecast)
        pace.seconds_left(0, stage, 0)  # So the first run, which may compile, counts as set-up.
        finished_runs = workers.map(work, pieces, Progress(report), stage)
        for count, (index, result) in enumerate(finished_runs, start=1):
            results[left[index]] = result
            spent = time.perf_counter() - began
            if more := pace.seconds_left(count / len(left), stage, spent):
                forecast.expect(spent + more)
            # A failure may be this machine's, such as too little memory, so it is tried again.
            if kept and ERROR not in result:
                kept.add(left[index], result)

    finished = [changes | results[number] | changes for number, changes in enumerate(runs)]
    failed = [number for number in left if ERROR in results[number]]
    if resumed:
        notes.insert(0, Message("runs_resumed", count=resumed, runs=len(runs), path=checkpoint))
    if kept and kept.version != __version__:
        notes.append(Message("sweep_of_other_version", version=kept.version))
    if failed:
        first = f"With {describe(runs[failed[0]])}: {results[failed[0]][ERROR]}"
        if len(failed) == len(runs):
            raise refusal("every_run_failed", first=first)
        notes.append(Message("some_runs_failed", count=len(failed), runs=len(runs), first=first))
    seconds = time.perf_counter() - began
    made_from = study.document, study.options, study.quantities
    return Sweep(finished, varied, seconds, tuple(notes), *made_from)
