"""The CUDA kernels: compiled without a GPU, run small in the simulator, and in full on a GPU."""

import inspect
import threading
from importlib.util import find_spec

import numpy as np
import pytest

import ecoleeway
from ecoleeway.compute.runtime.job_queue import JobQueue, Urgency
from ecoleeway.compute.viability.jit import build, model_backend
from ecoleeway.compute.viability.methods import chance, margin, outlook, plan_search
from tests.compute.roads.jit.ptx import count_float64
from tests.compute.viability import oracles
from tests.compute.viability.harvests import KNOWN
from tests.compute.viability.jit.launches import ptx_of, recorded_launches
from tests.compute.viability.models import (
    EIGHT_FLEETS,
    HARVEST,
    NOISY_STOCK,
    OPEN_OR_CLOSED,
    RISING,
    RUGGED,
    UNSTABLE,
)
from tests.compute.viability.oracles import UNEQUAL, Fishery
from tests.conftest import SIMULATED


@pytest.fixture(autouse=True)
def several_states_a_thread(monkeypatch):
    if SIMULATED:
        monkeypatch.setattr(model_backend, "_THREADS_TO_FILL", 1)
        monkeypatch.setattr(margin, "_SAMPLES_TO_COMPARE", 4)
        monkeypatch.setattr(chance, "_LEAST_MEASURED_FOR", 0.9)


def on_both(scenario, **options):
    kernels = [ecoleeway.kernel(scenario, device=device, **options) for device in ("cpu", "cuda")]
    assert [kernel.device for kernel in kernels] == ["cpu", "cuda"]
    assert 0 < kernels[0].viable_states < kernels[0].states
    return [kernel.to_xarray() for kernel in kernels]


def solve_in_every_way(monkeypatch):
    small = {"points": 5, "samples": 16, "device": "cpu"}
    for method in ("nearest", "margin"):
        ecoleeway.kernel("fishery", method=method, **small)
    ecoleeway.kernel("fishery", method="nearest", points=130, horizon=1, device="cpu")
    ecoleeway.kernel("fishery", settings={"species": 4}, uncertainty="chance", **small)
    ecoleeway.futures("fishery", {}, settings={"species": 4}, runs=2, device="cpu")
    assert ecoleeway.futures("fishery", {}, points=5, runs=2, device="cpu").rule
    ecoleeway.check("fishery", {"target": 330, "bycatch_1": 220, "effort": 0.7}, aim="catch")
    ecoleeway.kernel("fishery", uncertainty="chance", **small)
    ecoleeway.kernel(HARVEST, **small)
    ecoleeway.check(HARVEST, {"stock": 0.3})
    monkeypatch.setattr(plan_search, "_FLOAT32_DEVICES", {"cpu"})
    ecoleeway.kernel("fishery", method="witness", **small)
    monkeypatch.setattr(outlook, "_BYTES_OF_SUCCESSORS", 0)
    for unstored in ("fishery", "population"):
        ecoleeway.kernel(unstored, **small)
    ecoleeway.kernel("fishery", method="margin", settings={"species": 2}, **small)


@pytest.mark.slow
@pytest.mark.skipif(SIMULATED or not find_spec("numba_cuda"), reason="needs the CUDA compiler")
def test_every_kernel_compiles_to_ptx_and_the_hottest_use_no_float64(monkeypatch):
    with recorded_launches() as launches:
        solve_in_every_way(monkeypatch)
    assert {name for name, _ in launches} == set(build.LOOPS)
    for (name, _), (model, job) in launches.items():
        ptx = ptx_of(name, model, job)
        assert ".entry" in ptx
        if name in ("search_roughly", "sweep_stored"):
            assert count_float64(ptx).in_innermost_loops == 0, name


@pytest.mark.skipif(SIMULATED or not find_spec("numba_cuda"), reason="needs Numba-CUDA")
def test_numba_cuda_still_has_what_a_quick_launch_rests_on():
    from cuda import core
    from numba.cuda.dispatcher import _Kernel

    source = inspect.getsource(_Kernel.launch)
    assert "self._codelibrary.get_cufunc()" in source and "cufunc.kernel" in source
    assert core.LEGACY_DEFAULT_STREAM is not None


@pytest.mark.cuda
def test_nearest_equals_stored_successors():
    truth = Fishery(max_effort_change=0.21, bycatch_ratio=0.43)
    settings = {"max_effort_change": 0.21, "bycatch_ratio": 0.43}
    _, found = on_both("fishery", method="nearest", points=5, horizon=4, settings=settings)
    expected = oracles.stored_successor_kernel(
        truth.lows, truth.highs, 5, truth.step, truth.holds, 0.21, 4
    )
    np.testing.assert_array_equal(found.breaks_after, expected)


@pytest.mark.cuda
@pytest.mark.parametrize(
    ("scenario", "options"),
    [
        ("population", {"points": 5, "horizon": 0.8}),
        (HARVEST, {"points": 9, "horizon": 3}),
        (UNSTABLE, {"points": 13, "horizon": 3, "uncertainty": "worst"}),
        (UNSTABLE, {"points": 13, "horizon": 3, "uncertainty": "chance"}),
        (UNSTABLE, {"horizon": 2, "uncertainty": "chance", "method": "witness", "samples": 8}),
        ("fishery", {"horizon": 4, "method": "witness"}),
    ],
)
def test_small_kernels_match_the_cpu(scenario, options):
    cpu, gpu = on_both(scenario, **{"samples": 16} | options)
    np.testing.assert_array_equal(gpu.viable, cpu.viable)
    np.testing.assert_array_equal(gpu.breaks_after, cpu.breaks_after)


@pytest.mark.cuda
def test_a_policy_on_the_gpu_gives_the_same_futures():
    cpu, gpu = (
        ecoleeway.futures(UNSTABLE, {"x": 1.7}, horizon=3, points=9, runs=12, device=device)
        for device in ("cpu", "cuda")
    )
    np.testing.assert_allclose(gpu.paths["x"], cpu.paths["x"])


@pytest.mark.gpu
@pytest.mark.parametrize(("ratio", "count"), [(0.2, 32_309_407), ([0.2] * 4, 2_632_201)])
def test_six_dimensions_match_exactly(ratio, count):
    settings = {"species": 4, "bycatch_ratio": ratio}
    cpu, gpu = on_both("fishery", method="nearest", points=20, horizon="forever", settings=settings)
    assert int(gpu.viable.sum()) == count
    assert gpu.breaks_after.equals(cpu.breaks_after)


@pytest.mark.gpu
@pytest.mark.parametrize("horizon", [7, "forever"])
def test_long_chains_of_rounded_points_match_exactly(horizon):
    cpu, gpu = on_both("fishery", method="nearest", points=270, horizon=horizon)
    assert gpu.breaks_after.equals(cpu.breaks_after)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("scenario", "options"),
    [
        ("fishery", {"points": 64}),
        ("fishery", {"points": 8, "horizon": 1000, "settings": {"max_effort_change": 0.1}}),
        ("fishery", {"method": "margin", "points": 8, "settings": UNEQUAL}),
        ("fishery", {"settings": UNEQUAL}),
        ("fishery", {"settings": {"species": 12}, "axes": ["target", "bycatch_1", "bycatch_2"]}),
        ("fishery", {"uncertainty": "chance"}),
        ("fishery", {"uncertainty": "worst"}),
        ("fishery", {"uncertainty": "chance", "settings": UNEQUAL}),
        ("lake", {}),
        (KNOWN["choke species"].document, {"uncertainty": "worst"}),
        (NOISY_STOCK, {"uncertainty": "chance", "confidence": 0.4}),
        (RISING, {"settings": {"trend": 0.012}}),
        (OPEN_OR_CLOSED, {}),
        (RUGGED, {"method": "witness"}),
        (EIGHT_FLEETS, {}),
    ],
)
def test_full_kernels_match_the_cpu(scenario, options):
    cpu, gpu = on_both(scenario, **options)
    differing = int((gpu.viable != cpu.viable).sum())
    print(f"{differing} of {cpu.viable.size} differ")
    assert differing <= 5e-4 * cpu.viable.size


@pytest.mark.gpu
@pytest.mark.parametrize("method", ["margin", "witness"])
@pytest.mark.parametrize("name", KNOWN)
def test_interior_controls_are_found_on_the_gpu(name, method):
    known = KNOWN[name]
    most, horizon = known.ranges[-1], known.horizons[-1]
    asked = {"method": method, "settings": {"most": most}, "horizon": horizon}
    cpu, gpu = (ecoleeway.kernel(known.document, device=on, **asked) for on in ("cpu", "cuda"))
    differing = int((gpu.to_xarray().viable != cpu.to_xarray().viable).sum())
    print(f"{differing} of {cpu.states} differ")
    assert gpu.device == "cuda" and differing <= 5e-4 * cpu.states
    exact = known.viable(known.sample(100_000), most, horizon).mean()
    assert gpu.viable_share == pytest.approx(exact, abs=0.01)


@pytest.mark.gpu
def test_advice_from_the_gpu_matches_the_cpu():
    known = KNOWN["two controls"]
    for aim in ("steadiest", "safest", "boats"):
        cpu, gpu = (
            ecoleeway.check(known.document, {"x": [0.2, 0.35, 0.8]}, horizon=10, aim=aim, device=on)
            for on in ("cpu", "cuda")
        )
        assert [one.viable for one in gpu] == [one.viable for one in cpu] == [False, True, True]
        assert known.replays(gpu[1], 5) and known.replays(gpu[2], 5)
        assert gpu[2].aim_total == pytest.approx(cpu[2].aim_total, rel=0.01)
    cpu, gpu = (ecoleeway.futures("fishery", {"effort": 0.7}, device=on) for on in ("cpu", "cuda"))
    for key in ("chance", "plan_chance", "rule_chance"):
        assert getattr(gpu, key) == pytest.approx(getattr(cpu, key), abs=0.01)


@pytest.mark.gpu
def test_the_gpu_meets_the_closed_form_and_auto_picks_it():
    kernel = ecoleeway.kernel("population")
    viable = kernel.to_xarray().viable
    assert kernel.device == "cuda"
    assert (viable != oracles.population_kernel(viable.x, viable.y)).sum() <= 1


@pytest.mark.gpu
def test_plans_and_recoveries_from_the_gpu_replay():
    truth = Fishery(**UNEQUAL)
    states = truth.sample(600)
    recoveries = ecoleeway.recover(
        "fishery", truth.columns(states), settings=UNEQUAL, device="cuda"
    )
    assert {0, 1, 2} <= {recovery.years for recovery in recoveries}
    for state, recovery in zip(states, recoveries, strict=True):
        if recovery.years is not None:
            path = truth.replay(state, recovery.plan["effort_change"])
            assert truth.holds(path[int(recovery.years) :]).all()


@pytest.mark.gpu
def test_the_pages_worker_runs_interrupts_and_cancels_gpu_jobs():
    worker, under_way = JobQueue(), threading.Event()

    def solve(**options):
        return lambda progress: ecoleeway.kernel("fishery", progress=progress, **options)

    long = worker.submit(
        solve(points=500, horizon=20_000),
        Urgency.BACKGROUND,
        lambda _, stage: stage == "Sweep 2" and under_way.set(),
    )
    assert under_way.wait(120)
    slider = worker.submit(solve(), Urgency.PREVIEW).future.result(120)
    assert not long.future.done()
    long.cancel()
    with pytest.raises(ecoleeway.Cancelled):
        long.future.result(120)
    after = worker.submit(solve()).future.result(120)
    assert (slider.device, after.device) == ("cuda", "cuda")
    assert slider.viable_states == after.viable_states == ecoleeway.kernel("fishery").viable_states
