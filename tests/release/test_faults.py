"""Kills, full disks, damaged caches and failing GPUs."""

import os
import re
import subprocess
import sys
from inspect import isfunction, signature

import pytest

import ecoleeway
from ecoleeway.compute.roads import valuation
from ecoleeway.compute.runtime import devices, memory
from ecoleeway.compute.runtime.job_queue import JobQueue
from ecoleeway.compute.viability.jit import model_backend
from ecoleeway.compute.viability.jit.rule_backend import RuleBackend
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.models.viability.scenario import load_scenario
from tests.conftest import ROOT

ROUNDED = {"method": "nearest", "points": 8}
STATE = {"target": 330, "bycatch_1": 220, "effort": 0.7}
QUICK_ROAD = {"paths": 64, "years": 2, "queries": 4}


def test_a_kill_while_writing_leaves_the_old_file(tmp_path):
    (path := tmp_path / "result.txt").write_text("old")
    program = (
        "import sys; from ecoleeway.models.io.files import replacing\n"
        "with replacing(sys.argv[1]) as draft:\n"
        "    draft.write_text('half'); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, path], cwd=ROOT, **pipes) as writer:
        assert writer.stdout.readline()
        writer.kill()
    assert path.read_text() == "old"


FILLING_THE_DISK = """
import resource, sys, ecoleeway
swept = ecoleeway.sweep("fishery", {"fixed_cost": "100:200:40"}, method="nearest", points=8)
results = {
    "kernel.nc": ecoleeway.kernel("fishery", method="nearest", points=30),
    "road.gpkg": ecoleeway.road_value("koala", settings={"paths": 64, "years": 2}),
    **dict.fromkeys(["sweep.nc", "sweep.csv", "sweep.json"], swept),
}
for name, result in results.items():
    result.save(f"whole-{name}")
    size = len(open(f"whole-{name}", "rb").read())
    for room in (100, size // 2, size - 100):
        open(name, "w").write("old")
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, -1))
        try:
            result.save(name)
        except ecoleeway.InputError as error:
            print(str(error).startswith(f"Cannot write {name}"), open(name).read())
        resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a cap on the size of files")
def test_a_full_disk_leaves_the_old_file_in_every_format(tmp_path):
    finished = subprocess.run(
        [sys.executable, "-c", FILLING_THE_DISK], cwd=tmp_path, capture_output=True, text=True,
        env=os.environ | {"PYTHONPATH": str(ROOT)}, check=False,
    )  # fmt: skip
    assert (finished.returncode, finished.stderr) == (0, "")
    assert finished.stdout.splitlines() == ["True old"] * 15
    assert not list(tmp_path.glob(".*"))


@pytest.mark.slow
def test_compiled_code_is_kept_and_rebuilt_where_it_is_damaged(command, tmp_path):
    env = {"ECOLEEWAY_CACHE_DIR": str(tmp_path)}

    def entries():
        return {file: file.stat().st_mtime_ns for file in tmp_path.glob("compiled/*")}

    def solve(*more):
        rounded = "--method", "nearest", "--points", 20, "--horizon", "forever"
        before = entries()
        printed = command("kernel", "fishery", *rounded, "--device", "cpu", *more, env=env).stdout
        assert more or "4,959 of 8,000" in printed
        saved = len(entries().items() - before.items())
        return len(entries()) - saved, saved

    assert solve() == (0, 2)
    for pattern in ("mark_outside-*", "sweep_nearest-*", "model.py", "*.pyc"):
        for file in tmp_path.rglob(pattern):
            file.write_bytes(file.read_bytes()[:40])
    assert solve() == (0, 2)
    for file in tmp_path.glob("compiled/*"):  # Still whole and readable, but for one bit.
        content = bytearray(file.read_bytes())
        content[len(content) // 8] ^= 1
        file.write_bytes(content)
    assert solve()[1] == 2
    assert solve("--set", "fixed_cost=90") == (2, 0)


class DriverError(Exception):
    __module__ = "numba.cuda.cudadrv.driver"


@pytest.fixture
def failing_gpu(monkeypatch):
    """A GPU that passes its trial, and fails with the given message once work reaches it."""

    def make(message):
        def failing(function, is_gpu):
            def call(*arguments):
                if is_gpu(*arguments):
                    raise DriverError(message)
                return function(*arguments)

            return call

        monkeypatch.setattr(devices, "gpu_problem", lambda: "")
        monkeypatch.setattr(
            model_backend, "load_loops", failing(model_backend.load_loops, lambda _, gpu: gpu)
        )
        monkeypatch.setattr(
            valuation, "backend_for", failing(valuation.backend_for, lambda d: d.is_gpu)
        )
        monkeypatch.setattr(valuation, "_compile", lambda *_: None)
        upload = failing(RuleBackend.upload, lambda backend, _: backend.device.is_gpu)
        monkeypatch.setattr(RuleBackend, "upload", upload)

    return make


JOBS = {
    "kernel": lambda **how: ecoleeway.kernel("fishery", **ROUNDED, **how).to_dict(),
    "road": lambda **how: ecoleeway.road_value("koala", settings=QUICK_ROAD, **how).to_dict(),
    "sweep": lambda **how: ecoleeway.sweep("fishery", {"seed": [0]}, **ROUNDED, **how).runs[0],
}


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
@pytest.mark.parametrize(
    ("message", "reason"),
    [("CUDA_ERROR_OUT_OF_MEMORY", "ran out of memory"), ("CUDA_ERROR_ECC", "failed .*ERROR_ECC")],
)
def test_a_failing_gpu_gives_way_under_auto_and_is_named_under_cuda(
    failing_gpu, job, message, reason
):
    expected = job(device="cpu")
    failing_gpu(message)
    found = job()
    aside = {"seconds": 0, "notes": [], "coded_notes": []}
    assert found | aside == expected | aside
    assert any(re.match(f"Using the CPU: the GPU {reason}", note) for note in found["notes"])
    with pytest.raises(ecoleeway.InputError, match=f"Cannot use CUDA: the GPU {reason}"):
        job(device="cuda")


OTHER_JOBS = {
    **dict.fromkeys(["check", "recover"], ("fishery", [STATE])),
    **dict.fromkeys(["safe_controls", "futures"], ("fishery", STATE)),
    "convergence": ("fishery",),
    **dict.fromkeys(["road_search", "road_compare"], ("koala",)),
    "rules": (ROOT / "tests/release/stored/format-1/stock.toml",),
}


def test_every_function_that_takes_a_device_names_a_gpus_fault(failing_gpu, tmp_path):
    roads = {"road": tmp_path / "line.geojson"}
    roads["road"].write_text('{"type": "LineString", "coordinates": [[400, 400], [4000, 4000]]}')
    public = (getattr(ecoleeway, name) for name in ecoleeway.__all__)
    on_a_device = {
        f.__name__ for f in public if isfunction(f) and "device" in signature(f).parameters
    }
    assert on_a_device == {*OTHER_JOBS, "kernel", "road_value", "sweep"}
    failing_gpu("CUDA_ERROR_ECC")
    for name, arguments in OTHER_JOBS.items():
        with pytest.raises(ecoleeway.InputError, match=r"^Cannot use CUDA: the GPU failed"):
            getattr(ecoleeway, name)(
                *arguments, device="cuda", **roads if "compare" in name else {}
            )


def test_a_search_goes_on_from_where_its_gpu_fails(monkeypatch):
    settings = QUICK_ROAD | {"population": 16, "search_paths": 64, "generations": 4}
    expected = ecoleeway.road_search("koala", settings=settings, device="cpu")
    on_cpu, asked = valuation.backend_for(devices.Device("cpu")), []

    def backend_for(device):
        asked.append(device.kind)
        if device.is_gpu and len(asked) > 12:
            raise DriverError("CUDA_ERROR_ECC")
        return on_cpu

    monkeypatch.setattr(devices, "gpu_problem", lambda: "")
    monkeypatch.setattr(valuation, "backend_for", backend_for)
    monkeypatch.setattr(valuation, "_compile", lambda *_: None)
    found = ecoleeway.road_search("koala", settings=settings)
    assert (found.device, found.failures) == ("cpu+cuda", 0)
    assert found.roads[0].net_value == expected.roads[0].net_value
    assert asked.count("cuda") == asked.count("cpu") + 12  # No road was valued twice.
    assert any("ERROR_ECC" in note for note in found.notes)


def test_a_page_lets_go_of_what_it_kept_on_a_failed_gpu():
    pytest.importorskip("panel")
    from ecoleeway.dashboard.viability import answers
    from ecoleeway.dashboard.viability.question import Question

    answers._solve.cache.clear()
    question = Question.about(load_scenario("fishery", horizon=2))

    def solver(progress):
        return answers.solve(question.text, Options(**ROUNDED, device="cpu"), progress).solver

    def slice_of_it(progress):
        if solver(progress).device.is_gpu:
            raise DriverError("CUDA_ERROR_ECC")
        return solver(progress).device.kind

    solver(ecoleeway.Progress())
    next(iter(answers._solve.cache.values())).solver.device = devices.Device("cuda")
    assert JobQueue().submit(slice_of_it).future.result() == "cpu"


def test_a_job_too_large_for_the_gpu_runs_on_the_cpu(monkeypatch):
    monkeypatch.setattr(devices, "gpu_problem", lambda: "")
    monkeypatch.setattr(memory, "ALWAYS_FITS", 0)
    monkeypatch.setattr(memory, "free_memory", lambda device: 500 if device.is_gpu else 1e9)
    kernel = JobQueue().submit(lambda _: ecoleeway.kernel("fishery", **ROUNDED)).future.result()
    assert kernel.device == "cpu" and "of GPU memory" in kernel.notes[0]
    with pytest.raises(ecoleeway.InputError, match="Use at most 5 points"):
        ecoleeway.kernel("fishery", device="cuda", **ROUNDED)


@pytest.mark.gpu
def test_a_real_gpu_that_runs_out_of_memory(monkeypatch):
    empty = model_backend.ModelBackend.empty
    monkeypatch.setattr(
        model_backend.ModelBackend, "empty",
        lambda self, size, dtype: empty(self, 10**13 if self.device.is_gpu else size, dtype),
    )  # fmt: skip
    kernel = ecoleeway.kernel("fishery", **ROUNDED)
    assert (kernel.device, kernel.notes[0]) == ("cpu", "Using the CPU: the GPU ran out of memory.")
    monkeypatch.undo()
    assert ecoleeway.kernel("fishery", **ROUNDED).device == "cuda"


def test_output_is_utf8_whatever_the_systems_code_page(command):
    printed = command("examples", "lake", env={"PYTHONIOENCODING": "cp1252"}).stdout
    assert printed == ecoleeway.examples()["lake"]
    refused = command("examples", "łódź", env={"PYTHONIOENCODING": "cp1252"})
    assert "Unknown example 'łódź'" in refused.stderr
