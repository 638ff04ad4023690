import json
import shutil
import socket
import subprocess
import sys

import numpy as np
import psutil
import pytest
import xarray

import ecoleeway
from ecoleeway import Cancelled, InputError, Progress
from ecoleeway.compute.runtime import cluster as dask_side
from ecoleeway.compute.runtime.devices import gpu_problem
from ecoleeway.compute.runtime.workers import workers_at
from ecoleeway.compute.viability.methods import cluster_witness
from tests.compute.runtime import jobs
from tests.compute.runtime.jobs import QUICK_ROAD, SHORT_SEARCH, WITNESS, untimed
from tests.compute.runtime.loopback import Loopback, wait_until
from tests.conftest import ROOT
from tests.dashboard.roads.page_files import ascii_grid

GRID = {"bycatch_ratio": "0.1:0.4:4", "fixed_cost": "100:200:6"}
SLICE = {"axes": ["target", "bycatch_1", "effort"], "points": 13}
FOUR_SPECIES = {"species": 4, "bycatch_ratio": [0.02, 0.04, 0.06, 0.08]}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    started = Loopback(tmp_path_factory.mktemp("cluster"))
    yield started
    started.close()


@pytest.fixture(scope="module")
def local_runs():
    return untimed(ecoleeway.sweep("fishery", GRID, **WITNESS).runs)


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(cluster_witness, "_FEWEST_STATES", 150)
    monkeypatch.setattr(cluster_witness, "_FEWEST_WITH_CHANCES", 20)


def assert_same_kernel(first, second):
    assert untimed(first.to_dict()) == untimed(second.to_dict())
    xarray.testing.assert_equal(first.to_xarray(), second.to_xarray())
    assert 0 < first.viable_share < 1


def killing_a_busy_worker(cluster, killed):
    """A progress that, once a result is in, kills a worker that still has work."""

    def report(fraction, _):
        if fraction > 0 and not killed:
            tasks = cluster.client.processing()
            victim = max(tasks, key=lambda worker: len(tasks[worker]))
            # Frozen, it cannot finish what it holds before it dies.
            process = psutil.Process(cluster.workers[victim].pid)
            process.suspend()
            if held := cluster.client.processing()[victim]:
                killed.append((fraction, held))
                cluster.kill_worker(victim)
            else:
                process.resume()

    return Progress(report)


def test_work_waits_for_the_first_worker(cluster, caplog):
    stages = []

    def report(_, stage):
        stages.append(stage)
        if stage.startswith("Waiting"):
            cluster.with_workers(1)

    with workers_at(cluster.with_workers(0)) as workers:
        assert dict(workers.map(jobs.doubled, [4, 5], Progress(report), "Doubling")) == {
            0: 8,
            1: 10,
        }
    assert f"Waiting for a worker to join {cluster.address}" in stages
    assert caplog.text.count("Waiting for a worker") == 1


@pytest.mark.parametrize("count", [1, 2])
def test_a_sweep_is_the_same_on_any_number_of_workers(cluster, local_runs, count):
    address, before = cluster.with_workers(count), cluster.pieces_done()
    assert (
        untimed(ecoleeway.sweep("fishery", GRID, scheduler=address, **WITNESS).runs) == local_runs
    )
    shares = [done - before[worker] for worker, done in cluster.pieces_done().items()]
    assert sum(shares) == len(local_runs)
    assert min(shares) > 0


@pytest.mark.parametrize(
    "question",
    [
        {"samples": 1000, "settings": FOUR_SPECIES},
        {**SLICE, "horizon": "forever"},
        {"samples": 70, "uncertainty": "chance", "horizon": 10},
        {**SLICE, "points": 4, "uncertainty": "chance", "horizon": 10},
    ],
    ids=["samples", "slice", "chances", "slice of chances"],
)
def test_a_shared_plan_search_equals_the_local_one(cluster, small_pieces, question):
    question = {"method": "witness", "device": "cpu", "seed": 5} | question
    local = ecoleeway.kernel("fishery", **question)
    address, before = cluster.with_workers(2), sum(cluster.pieces_done().values())
    assert_same_kernel(ecoleeway.kernel("fishery", scheduler=address, **question), local)
    assert sum(cluster.pieces_done().values()) - before >= 4


def test_workers_need_none_of_the_users_files(cluster, tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    (folder / "classes.csv").write_text("code,habitat\n1,primary\n2,clear\n")
    line = {"type": "LineString", "coordinates": [[500_200, 5_000_300], [501_700, 5_001_600]]}
    (folder / "road.geojson").write_text(json.dumps(line))
    inputs = {
        "terrain": ascii_grid(folder / "heights.asc", lambda row, column: 100 + row / 2),
        "cover": ascii_grid(folder / "cover.asc", lambda row, column: 1 + (column > 30)),
        "classes": folder / "classes.csv",
        "road": folder / "road.geojson",
        **dict.fromkeys(["terrain_crs", "cover_crs", "road_crs"], "EPSG:32611"),
    }
    arguments = {"device": "cpu", **inputs}
    expected = [
        ecoleeway.road_value("koala", settings=QUICK_ROAD | {"floor": floor}, **arguments).to_dict()
        | {"floor": floor}
        for floor in (0.5, 0.99)
    ]
    # The first report comes after the files are read, and before any worker is asked.
    progress = Progress(lambda *_: shutil.rmtree(folder, ignore_errors=True))
    swept = ecoleeway.sweep(
        "koala", {"floor": [0.5, 0.99]}, settings=QUICK_ROAD, scheduler=cluster.with_workers(2),
        progress=progress, **arguments,
    )  # fmt: skip
    assert not folder.exists()
    assert untimed(swept.runs) == untimed(expected)
    assert expected[0]["net_value"] != expected[1]["net_value"]


def test_a_road_search_is_the_same_though_a_worker_is_killed(cluster, monkeypatch):
    arguments = {"settings": SHORT_SEARCH, "device": "cpu", "seed": 2}
    local = ecoleeway.road_search("koala", **arguments)
    killed, spread = [], dask_side.Cluster.map

    def spread_under_fire(self, work, pieces, _, stage):
        return spread(self, work, pieces, killing_a_busy_worker(cluster, killed), stage)

    monkeypatch.setattr(dask_side.Cluster, "map", spread_under_fire)
    shared = ecoleeway.road_search("koala", scheduler=cluster.with_workers(2), **arguments)
    ((_, held),) = killed
    assert held
    assert untimed(shared.to_dict()) == untimed(local.to_dict())


def test_killing_a_worker_loses_no_run(cluster, local_runs, tmp_path):
    killed, checkpoint = [], tmp_path / "runs.jsonl"
    swept = ecoleeway.sweep(
        "fishery", GRID, scheduler=cluster.with_workers(2), checkpoint=checkpoint,
        progress=killing_a_busy_worker(cluster, killed), **WITNESS,
    )  # fmt: skip
    ((fraction, held),) = killed
    assert held and fraction < 1
    assert untimed(swept.runs) == local_runs
    saved = [json.loads(line)["run"] for line in checkpoint.read_text().splitlines()[1:]]
    assert sorted(saved) == list(range(len(local_runs)))


def test_a_landscape_outlives_every_worker_that_held_it(cluster):
    """Large data is sent once, so it must be possible to make it again."""
    arguments = {"settings": QUICK_ROAD, "device": "cpu"}
    vary, first_crew = {"design_speed": "60:100:9"}, []

    def replace_the_crew(fraction, _):
        if fraction > 0 and not first_crew:
            first_crew.extend(cluster.workers)
            cluster.with_workers(0)
            assert cluster.client.who_has() and not any(cluster.client.who_has().values())
            cluster.with_workers(1)

    swept = ecoleeway.sweep(
        "koala", vary, scheduler=cluster.with_workers(1), progress=Progress(replace_the_crew),
        **arguments,
    )  # fmt: skip
    assert first_crew and min(cluster.pieces_done().values()) > 1
    assert untimed(swept.runs) == untimed(ecoleeway.sweep("koala", vary, **arguments).runs)


def test_pieces_beyond_the_first_lot_are_sent_too(cluster, monkeypatch):
    monkeypatch.setattr(dask_side, "_MOST_PIECES_AHEAD", 4)
    with workers_at(cluster.with_workers(1)) as workers:
        found = dict(workers.map(jobs.doubled, [7] * 3 + [*range(10)], Progress(), "Doubling"))
    assert [found[index] for index in range(13)] == [14] * 3 + [*range(0, 20, 2)]


def test_cancelling_frees_the_workers(cluster, tmp_path):
    address, started = cluster.with_workers(1), tmp_path / "started"
    progress = Progress(lambda *_: started.exists() and progress.cancel())
    with pytest.raises(Cancelled), workers_at(address) as workers:
        next(workers.map(jobs.endless, [started] * 3, progress, "Spinning"))
    busy = lambda dask_worker: dask_worker.state.executing_count  # noqa: E731
    wait_until(lambda: not any(cluster.client.run(busy).values()))
    with workers_at(address) as workers:
        assert list(workers.map(jobs.doubled, [1], Progress(), "Doubling")) == [(0, 2)]


def test_a_workers_refusal_reaches_the_caller(cluster):
    with pytest.raises(InputError, match=r"^Piece 3 is wrong\.$"):  # noqa: SIM117
        with workers_at(cluster.with_workers(1)) as workers:
            next(workers.map(jobs.refused, [3], Progress(), "Refusing"))


def test_other_versions_are_refused(cluster, monkeypatch):
    address = cluster.with_workers(1)
    with workers_at(address) as workers:
        monkeypatch.setattr(dask_side, "__version__", "99.0")
        with pytest.raises(InputError, match=r"The worker at .* this machine has 99\.0"):
            next(workers.map(jobs.doubled, [1], Progress(), "As if it joined late"))
    with pytest.raises(InputError, match="same version everywhere"), workers_at(address):
        pass


def test_a_worker_without_ecoleeway_is_named(cluster):
    address = cluster.with_workers(1)
    cluster.client.run(lambda: sys.modules.update(hidden=__import__("ecoleeway"), ecoleeway=None))
    try:
        with pytest.raises(InputError, match=f"{next(iter(cluster.workers))} has no Ecoleeway"):
            ecoleeway.sweep("fishery", GRID, scheduler=address)
    finally:
        cluster.client.run(lambda: sys.modules.update(ecoleeway=sys.modules.pop("hidden")))


@pytest.mark.slow
def test_the_commands_take_a_scheduler(cluster, command, local_runs):
    common = "--method=witness", "--samples=512", "--device=cpu", "--json"
    common += (f"--scheduler={cluster.with_workers(1)}",)
    (before,) = cluster.pieces_done().values()
    swept = command("sweep", "fishery", *(f"--vary={k}={v}" for k, v in GRID.items()), *common)
    assert untimed(json.loads(swept.stdout)["runs"]) == local_runs
    one = command("kernel", "fishery", "--set=bycatch_ratio=0.1", "--set=fixed_cost=100", *common)
    assert untimed(json.loads(one.stdout)).items() <= local_runs[0].items()
    assert [*cluster.pieces_done().values()] == [before + len(local_runs) + 1]
    short = [f"--set={key}={value}" for key, value in SHORT_SEARCH.items()]
    found = json.loads(command("road", "search", "koala", *short, *common[2:]).stdout)
    (after,) = cluster.pieces_done().values()
    assert after - (before + len(local_runs) + 1) > found["valuations"] > 0


def test_cuda_is_required_of_the_workers(cluster):
    if not gpu_problem():
        pytest.skip("needs workers without a GPU")
    with pytest.raises(InputError, match=r"^Cannot use CUDA"):
        ecoleeway.sweep("fishery", GRID, device="cuda", scheduler=cluster.with_workers(1))
    with pytest.raises(InputError, match=r"^Cannot use CUDA"):
        ecoleeway.road_search(
            "koala", settings=SHORT_SEARCH, device="cuda", scheduler=cluster.address
        )


@pytest.mark.gpu
def test_workers_use_their_gpu_and_agree_with_the_cpu(cluster, small_pieces, local_runs):
    address, question = cluster.with_workers(2), {"method": "witness", "samples": 512}
    on_gpu = ecoleeway.kernel("fishery", scheduler=address, **question)
    assert on_gpu.device == "cuda"
    on_cpu = ecoleeway.kernel("fishery", device="cpu", **question)
    assert (on_gpu.to_xarray().viable == on_cpu.to_xarray().viable).all()

    runs = ecoleeway.sweep("fishery", GRID, scheduler=address, **question).runs
    assert {run["device"] for run in runs} == {"cuda"}
    assert [run["viable_states"] for run in runs] == [run["viable_states"] for run in local_runs]

    vary = {"design_speed": [80, 100]}
    gpu, cpu = (
        ecoleeway.sweep("koala", vary, settings=QUICK_ROAD, **where).to_xarray()
        for where in ({"scheduler": address}, {"device": "cpu"})
    )
    assert (gpu.device == "cuda").all()
    np.testing.assert_allclose(gpu.operating_value, cpu.operating_value, rtol=1e-3)

    found = ecoleeway.road_search("koala", settings=SHORT_SEARCH, scheduler=address)
    assert found.device == found.roads[0].device == "cuda"
    again = ecoleeway.road_value(found.roads[0].scenario.to_document(), device="cpu")
    assert found.roads[0].operating_value == pytest.approx(again.operating_value, rel=1e-3)


def test_a_piece_that_kills_its_workers_is_given_up(cluster):
    with pytest.raises(InputError, match=r"2 workers died .* --memory-limit"):  # noqa: SIM117
        with workers_at(cluster.with_workers(2)) as workers:
            next(workers.map(jobs.fatal, [0], Progress(), "Dying"))
    cluster.with_workers(0)


def test_a_lost_scheduler_is_explained_and_the_sweep_resumes(
    cluster, local_runs, tmp_path, monkeypatch
):
    """This ends the module's cluster, so it comes after every test that uses it."""
    monkeypatch.setattr(dask_side, "SECONDS_TO_CONNECT", 1)
    monkeypatch.setattr(dask_side, "_MOST_PIECES_AHEAD", 4)
    address, checkpoint = cluster.with_workers(1), tmp_path / "runs.jsonl"
    cluster.client.close()
    progress = Progress(lambda fraction, _: fraction > 0 and cluster.scheduler.kill())
    with pytest.raises(InputError, match="was lost"):
        ecoleeway.sweep(
            "fishery", GRID, scheduler=address, checkpoint=checkpoint, progress=progress, **WITNESS
        )
    resumed = ecoleeway.sweep("fishery", GRID, checkpoint=checkpoint, **WITNESS)
    assert "runs were read from" in resumed.notes[0]
    assert untimed(resumed.runs) == local_runs


def test_an_address_where_nothing_answers(monkeypatch):
    monkeypatch.setattr(dask_side, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            ecoleeway.sweep("fishery", GRID, scheduler=address)


@pytest.mark.parametrize("address", ["", "127.0.0.1", "127.0.0.1:port", "ftp://127.0.0.1:1", 8786])
def test_a_malformed_address(address):
    with pytest.raises(InputError, match=r"as a scheduler's address|scheduler must be an address"):
        ecoleeway.sweep("fishery", GRID, scheduler=address)


def test_only_a_scheduler_needs_dask():
    script = """
import sys
sys.modules["dask"] = sys.modules["distributed"] = None
import ecoleeway
question = {"method": "witness", "samples": 16, "device": "cpu"}
print(len(ecoleeway.sweep("fishery", {"fixed_cost": [100, 120]}, **question).runs))
try:
    ecoleeway.kernel("fishery", scheduler="", **question)
except ecoleeway.InputError as error:
    print(error)
"""
    ran = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert ran.stdout.startswith("2\nA scheduler needs Dask"), ran.stderr
    assert "`cluster` extra" in ran.stdout


def test_a_grid_method_cannot_be_shared():
    with pytest.raises(InputError, match="Use the method 'witness'"):
        ecoleeway.kernel("fishery", method="margin", scheduler="")
