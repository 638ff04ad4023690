"""Independent pieces of work, done here one after another or spread over a cluster."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Protocol

from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.progress import Piece, Progress, Result, Work
from ecoleeway.models.errors import refusal


class Workers(Protocol):
    def map(
        self, work: Work[Piece, Result], pieces: Sequence[Piece], progress: Progress, stage: str
    ) -> Iterator[tuple[int, Result]]:
        """Each piece's index and ``work(piece, progress)``, in the order that they finish.

        `work` may run in another process, and more than once for a piece. So it must be picklable,
        read no files, and choose its device when it is called.
        """


class ThisMachine:
    """One piece at a time, since each already uses every core."""

    def map(
        self, work: Work[Piece, Result], pieces: Sequence[Piece], progress: Progress, stage: str
    ) -> Iterator[tuple[int, Result]]:
        def report(share: float, _: str) -> None:
            progress.report((index + share) / len(pieces), stage)

        for index, piece in enumerate(pieces):
            report(0, stage)
            yield index, work(piece, Progress(report))


def joint_device(used: Collection[Device]) -> Device:
    """What workers used between them, to report: "cpu", "cuda" or "cpu+cuda"."""
    kinds = sorted({device.kind for device in used})
    return Device("+".join(kinds), max((one.note for one in used if one.note), default=None))


@contextmanager
def workers_at(scheduler: str | None) -> Iterator[Workers]:
    """The workers of the Dask scheduler at an address, or with None, this machine."""
    if scheduler is None:
        yield ThisMachine()
        return
    if find_spec("distributed") is None:
        raise refusal("no_dask")
    from ecoleeway.compute.runtime.cluster import connect

    with connect(scheduler) as cluster:
        yield cluster
