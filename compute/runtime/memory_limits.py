"""The room that is left under a container's limit on memory, and under the process's own.

Only Linux enforces them. The host's free memory, which is all that psutil tells, may be far more.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil


class _Layout(NamedTuple):
    """Where one version of control groups keeps its figures."""

    mount: str
    limit: str
    usage: str
    cached: tuple[str, ...]


_V1 = _Layout(
    "sys/fs/cgroup/memory",
    "memory.limit_in_bytes",
    "memory.usage_in_bytes",
    ("total_inactive_file", "total_active_file"),
)
_V2 = _Layout("sys/fs/cgroup", "memory.max", "memory.current", ("inactive_file", "active_file"))


def rooms_in_process() -> Iterator[int]:
    """Bytes left under ``ulimit -v`` and ``ulimit -d``, where they are set."""
    if sys.platform != "linux":
        return
    process = psutil.Process()
    held = process.memory_info()
    for kind, used in ((psutil.RLIMIT_AS, held.vms), (psutil.RLIMIT_DATA, held.data)):
        limit, _ = process.rlimit(kind)
        if limit != psutil.RLIM_INFINITY:
            yield limit - used


def rooms_in_container(root: Path = Path("/")) -> Iterator[int]:
    """Bytes left in the process's control group and in each one above it that has a limit."""
    try:
        memberships = (root / "proc/self/cgroup").read_text("utf-8", "replace").splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, name = membership.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        layout, group = _V1 if controllers else _V2, Path(name.lstrip("/"))
        # A container may be told its group's name on the host, and see that group at the top.
        for level in (group, *group.parents):
            if (room := _room_in(root / layout.mount / level, layout)) is not None:
                yield room


def _room_in(folder: Path, layout: _Layout) -> int | None:
    try:
        limit = int((folder / layout.limit).read_text("ascii"))
        usage = int((folder / layout.usage).read_text("ascii"))
    except (OSError, ValueError):  # The group is out of sight, or its limit is "max".
        return None
    return limit - usage + _cached_bytes(folder, layout)


def _cached_bytes(folder: Path, layout: _Layout) -> int:
    """Files in the page cache count as used, but give way to a job."""
    try:
        figures = map(str.split, (folder / "memory.stat").read_text("ascii").splitlines())
    except OSError:  # Some sandboxes keep none.
        return 0
    return sum(int(count) for name, count in figures if name in layout.cached)
