"""The memory guard heeds a container's limit and the process's."""

import sys

import psutil
import pytest

import ecoleeway
from ecoleeway.compute.runtime import memory
from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.memory_limits import rooms_in_container

NO_LIMIT_IN_V1 = 9223372036854771712


def v1(folder, limit, usage):
    stat = "cache 70\ninactive_file 1\ntotal_inactive_file 30\ntotal_active_file 20\n"
    files = {"limit_in_bytes": limit, "usage_in_bytes": usage, "stat": stat}
    return {f"sys/fs/cgroup/memory/{folder}/memory.{name}": x for name, x in files.items()}


def v2(folder, limit, usage):
    stat = "anon 100\nfile 70\nshmem 20\ninactive_file 30\nactive_file 20\n"
    files = {"max": limit, "current": usage, "stat": stat}
    return {f"sys/fs/cgroup/{folder}/memory.{name}": x for name, x in files.items()}


@pytest.mark.parametrize(
    ("membership", "files", "room"),
    [
        ("0::/", v2("", 1000, 400), 650),
        ("0::/", v2("", "max", 400), None),
        ("0::/job/step", v2("job/step", "max", 100) | v2("job", 1000, 400), 650),
        ("0::/job/step", v2("job/step", 300, 100) | v2("job", 1000, 400), 250),
        ("0::/job", v2("other", 300, 100) | v2("job", 1000, 400), 650),
        ("0::/", {"sys/fs/cgroup/memory.max": 1000, "sys/fs/cgroup/memory.current": 400}, 600),
        ("5:cpu:/other\n4:memory:/docker/a:b\n0::/", v1("", 1000, 400) | v1("other", 9, 9), 650),
        ("4:cpu,memory:/job", v1("", NO_LIMIT_IN_V1, 900) | v1("job", 1000, 400), 650),
        ("0::/", {}, None),
    ],
)
def test_the_tightest_group_counts_and_cached_files_give_way(membership, files, room, tmp_path):
    assert not list(rooms_in_container(tmp_path / "bare")), "as on a system with no control groups"
    for name, content in (files | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}".rstrip() + "\n")
    assert min(rooms_in_container(tmp_path), default=None) == room


def test_a_job_is_refused_for_the_containers_room(monkeypatch):
    monkeypatch.setattr(memory, "rooms_in_container", lambda: [100_000_000])
    with pytest.raises(ecoleeway.InputError, match="Use at most 80 things"):
        memory.refuse_if_too_large(200, "things", lambda count: count * 1e6, Device("cpu"))


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's caps on a process")
@pytest.mark.parametrize(("kind", "used"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_what_is_called_free_under_a_cap_can_be_had_and_no_more(kind, used):
    process, kind = psutil.Process(), getattr(psutil, kind)
    before = process.rlimit(kind)
    process.rlimit(kind, (getattr(process.memory_info(), used) + (500 << 20), before[1]))
    try:
        free = memory.free_memory(Device("cpu"))
        assert len(bytes(int(0.8 * free))) > 300 << 20
        with pytest.raises(MemoryError):
            bytes(int(1.2 * free))
    finally:
        process.rlimit(kind, before)
