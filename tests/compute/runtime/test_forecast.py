"""Notices of long jobs. The clock is one that only the jobs here move."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

import ecoleeway
from ecoleeway.cli import app
from ecoleeway.compute.runtime import forecast
from ecoleeway.compute.runtime import progress as reporting
from ecoleeway.compute.runtime.forecast import Trial, foretold, lower, seconds_by_pilot
from ecoleeway.compute.runtime.progress import COMPILING, Progress, uncounted
from ecoleeway.compute.sweeps import running
from ecoleeway.compute.sweeps.kernel_study import KernelStudy
from ecoleeway.compute.viability.analysis.pilots import futures_pilot, kernel_pilot, table_pilot
from ecoleeway.compute.viability.analysis.state_tables import read_cases
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.models.viability.scenario import load_scenario

ADVICE = lower(paths=50_000, years=30)
STATE = {"target": 300, "bycatch_1": 300, "effort": 0.3}


class Clock:
    now = 0.0

    def work(self, progress, seconds, fraction=lambda done: done):
        pieces = int(min(seconds, 200) * 10) + 1
        for piece in range(pieces):
            progress.report(fraction(piece / 10 / seconds), "Working")
            self.now += min(seconds, 200) / pieces

    def pilot(self, fixed, varying, smallest=1e-7):
        def trial(share):
            share = max(share, smallest)
            return Trial(share, lambda progress: self.work(progress, fixed + share * varying))

        return trial


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    for module in (reporting, running):
        monkeypatch.setattr(module, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    return clock


@pytest.mark.parametrize(
    ("seconds", "words"),
    [(90, "90 seconds"), (1500, "25 minutes"), (11_000, "3 hours"), (4e7, "460 days")],
)
def test_a_steady_job_says_once_and_early_how_long_it_is(seconds, words, clock, caplog):
    told_at = []
    progress = foretold(Progress(lambda *_: caplog.messages or told_at.append(clock.now)), ADVICE)
    clock.work(progress, seconds)
    advice = "To shorten it, lower paths (now 50000) or years (now 30)."
    assert caplog.messages == [f"This will take about {words}. {advice}"]
    assert told_at[-1] < 4


def test_a_short_job_is_silent_however_long_it_compiles(clock, caplog):
    progress = foretold(None, ADVICE)
    progress.report(0, COMPILING)
    with uncounted(progress):
        clock.now += 100
        progress.report(0, COMPILING)
    clock.work(progress, 50)
    clock.work(foretold(None, ADVICE, lambda share: pytest.fail("It ran a pilot")), 4)
    assert not caplog.messages


def test_a_stages_set_up_is_not_taken_for_its_pace(clock, caplog):
    progress = foretold(None, ADVICE)
    clock.work(progress, 5, lambda _: 0)
    clock.work(progress, 20)
    assert not caplog.messages


@pytest.mark.parametrize(
    "job",
    [
        partial(ecoleeway.road_value, settings={"paths": 400_000, "years": 100}),
        partial(ecoleeway.road_search, settings={"population": 2000, "generations": 2000}),
    ],
)
def test_a_large_road_job_gives_its_notice_at_once(job, monkeypatch, caplog):
    def stop(fraction, _):
        if caplog.messages:
            assert fraction < 0.01
            raise ecoleeway.Cancelled

    monkeypatch.setattr(forecast, "LONG", 0.1)  # On any number of cores.
    monkeypatch.setattr(forecast, "clock", lambda _: 0)
    with pytest.raises(ecoleeway.Cancelled):
        job("koala", device="cpu", progress=Progress(stop))


def test_a_job_that_cannot_be_timed_says_so_after_a_minute(clock, caplog):
    clock.work(foretold(None, ADVICE, clock.pilot(10, 100)), 110, lambda _: 0)
    assert [record.msg.code for record in caplog.records] == ["long_job_of_unknown_length"]


@pytest.mark.parametrize("fixed", [0.001, 0.05, 0.3])
@pytest.mark.parametrize("varying", [10, 100, 1e4, 1e6])
def test_a_pilot_tells_what_grows_with_size_from_what_does_not(fixed, varying, clock):
    estimate = seconds_by_pilot(clock.pilot(fixed, varying), lambda: None)
    assert estimate == pytest.approx(fixed + varying)
    assert clock.now < 4.2


def test_a_pilot_is_left_out_of_the_jobs_time_and_can_be_cancelled(clock, caplog):
    progress = foretold(None, ADVICE, clock.pilot(0.01, 600))
    clock.work(progress, 10, lambda _: 1)
    assert "about 10 minutes" in caplog.text
    assert reporting.clock(progress) == pytest.approx(10) and clock.now > 10.3

    outer = Progress()
    with pytest.raises(ecoleeway.Cancelled):
        seconds_by_pilot(
            lambda _: outer.cancel() or clock.pilot(1, 1)(0), lambda: outer.report(0, "")
        )


@pytest.mark.parametrize("pilot_tells", [True, False])
def test_a_sweep_is_timed_by_its_first_run_or_its_pace(pilot_tells, clock, caplog, monkeypatch):
    def run(_, changes, device, progress):
        clock.work(progress, 30 if pilot_tells else 2)
        return {"told": bool(caplog.messages)}

    monkeypatch.setattr(KernelStudy, "run", run)
    monkeypatch.setattr(KernelStudy, "pilot", lambda *_: clock.pilot(0, 30))
    runs = ecoleeway.sweep("fishery", {"fixed_cost": f"100:200:{6 if pilot_tells else 90}"}).runs
    (notice,) = caplog.messages
    assert "about 3 minutes" in notice and f"(now {len(runs)} runs)" in notice
    assert runs[0 if pilot_tells else 3]["told"]


def test_each_pilot_does_the_share_that_it_states():
    scenario, none = load_scenario("fishery", horizon=1000), Progress()
    options = Options("witness", samples=10**6).settled(scenario)
    trial = kernel_pilot(scenario, options, lambda small, _: small.samples)(0.01)
    assert (trial.share, trial.run(none)) == (0.01, 10**4)

    options, axes = Options("witness", points=1000), ["target", "effort"]
    trial = kernel_pilot(scenario, options, lambda small, _: small.points, axes)(0.01)
    assert (trial.share, trial.run(none)) == (0.01, 100)

    trial = futures_pilot(scenario, 10**6, lambda small, count, _: small.horizon * count)(3e-5)
    assert trial.run(none) == pytest.approx(trial.share * 1e9) == pytest.approx(3e4)

    for costs in (100, np.arange(400) % 2 + 100, np.arange(400) // 4 + 100):
        cases = read_cases(scenario, STATE | {"effort": np.zeros(400), "fixed_cost": costs})
        for share in (0.1, 0.002):
            done = []
            trial = table_pilot(
                cases,
                lambda case, _, done=done: done.append(len(case.states) * case.scenario.horizon),
            )(share)
            trial.run(none)
            assert sum(done) == pytest.approx(trial.share * 400_000) == pytest.approx(share * 4e5)


@pytest.fixture
def every_job_is_long(monkeypatch):
    for name in ("LONG", "_SECONDS_BEFORE_PILOT", "_SECONDS_OF_PACE"):
        monkeypatch.setattr(forecast, name, 1e-9)
    monkeypatch.setattr(forecast, "_CLEAR_SECONDS", 0)


@pytest.mark.parametrize(
    ("job", "setting"),
    [
        (lambda: ecoleeway.kernel("fishery", points=24, horizon=5), "points (now 24)"),
        (lambda: ecoleeway.kernel("fishery", method="witness", samples=9000), "samples (now 9000)"),
        (lambda: ecoleeway.check("fishery", [STATE] * 300, horizon=2)[0], "states (now 300)"),
        (lambda: ecoleeway.road_value("koala", settings={"paths": 640}), "paths (now 640)"),
        pytest.param(
            lambda: ecoleeway.rules(
                {"format": 1, "kind": "fishery", "rules": {"steady": 0}}, futures=12_000, horizon=6
            ),
            "futures (now 12000)",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            lambda: ecoleeway.futures("fishery", {}, runs=12_000, horizon=5),
            "runs (now 12000)",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_pilot_in_the_midst_of_a_job_changes_no_answer(job, setting, request, caplog):
    usual = job().to_dict()
    assert not caplog.messages
    request.getfixturevalue("every_job_is_long")
    assert job().to_dict() | {"seconds": 0} == usual | {"seconds": 0}
    assert setting in caplog.messages[0]


@pytest.mark.parametrize(
    "job",
    [
        partial(ecoleeway.kernel, "fishery", points=100),
        partial(ecoleeway.kernel, "fishery", method="witness", axes=list(STATE), points=200),
        partial(ecoleeway.check, "fishery", [STATE] * 2000),
        partial(ecoleeway.futures, "fishery", {}, runs=200_000),
    ],
)
def test_a_large_job_gives_its_notice_before_any_of_its_work(job, monkeypatch, caplog):
    progress, fractions = Progress(lambda fraction, _: fractions.append(fraction)), []
    monkeypatch.setattr(forecast, "seconds_by_pilot", lambda *_: progress.cancel() or 600)
    monkeypatch.setattr(forecast, "clock", lambda _: 0)
    monkeypatch.setattr(forecast, "LONG", 0.03)  # On any number of cores.
    with pytest.raises(ecoleeway.Cancelled):
        job(progress=progress, device="cpu")
    assert "about 10 minutes" in caplog.text and fractions[-1] < 0.05


@pytest.mark.usefixtures("every_job_is_long")
def test_a_command_gives_the_notice_as_a_note_and_goes_on():
    done = CliRunner().invoke(app, "kernel fishery --points 24 --horizon 5 --json")
    assert done.exit_code == 0 and done.stdout.startswith("{")
    assert "Note: This will take about" in done.stderr
