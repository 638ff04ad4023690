"""The room that is left under a container's limit on memory, and under the process's own.

Only Linux enforces them. The host's free memory, which is all that psutil tells, may be far more.
"""

import sys
from collections.abc import Iterator
from functools import cache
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
# For no limit, version 1 gives nearly 2⁶³, and version 2 "max".
_UNLIMITED = 2**62


def rooms_in_process() -> Iterator[int]:
    """Bytes left under ``ulimit -v`` and ``ulimit -d``, where they are set."""
    if sys.platform != "linux":
        return
    process = psutil.Process()
    for kind, held in ((psutil.RLIMIT_AS, "vms"), (psutil.RLIMIT_DATA, "data")):
        limit, _ = process.rlimit(kind)
        if limit != psutil.RLIM_INFINITY:
            yield limit - getattr(process.memory_info(), held)


def rooms_in_container(root: Path = Path("/")) -> Iterator[int]:
    """Bytes left in the process's control group and in each one above it that has a limit."""
    for folder, layout in _limited_groups(root):
        limit, usage = (_bytes_in(folder / name) for name in (layout.limit, layout.usage))
        if limit is not None and usage is not None:
            yield limit - usage + _cached_bytes(folder, layout)


@cache  # Looking for them takes a tenth as long as a small job on a GPU.
def _limited_groups(root: Path) -> list[tuple[Path, _Layout]]:
    try:
        memberships = (root / "proc/self/cgroup").read_text("utf-8", "replace").splitlines()
    except OSError:
        return []
    groups = []
    for membership in memberships:
        _, controllers, name = membership.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        layout, group = _V1 if controllers else _V2, Path(name.lstrip("/"))
        # A container may be told its group's name on the host, and see that group at the top.
        folders = (root / layout.mount / level for level in (group, *group.parents))
        groups += [(one, layout) for one in folders if _bytes_in(one / layout.limit) is not None]
    return groups


def _bytes_in(file: Path) -> int | None:
    """None if the group is out of sight, or has no limit."""
    try:
        count = int(file.read_text("ascii"))
    except (OSError, ValueError):
        return None
    return count if count < _UNLIMITED else None


def _cached_bytes(folder: Path, layout: _Layout) -> int:
    """Files in the page cache count as used, but give way to a job."""
    try:
        figures = map(str.split, (folder / "memory.stat").read_text("ascii").splitlines())
    except OSError:  # Some sandboxes keep none.
        return 0
    return sum(int(count) for name, count in figures if name in layout.cached)
