"""The one place that imports Dask. Import this only once a scheduler is named.

Work travels as bytes inside the task graph, never by `Client.scatter`. The scheduler then holds
all that is needed to redo what a lost worker had.
"""

import asyncio
import logging
import pickle
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any

import dask
from distributed import Client, Future, KilledWorker, get_worker
from distributed.comm import get_address_host_port

from ecoleeway import __version__
from ecoleeway.compute.runtime.progress import Piece, Progress, Result, Work
from ecoleeway.models.errors import refusal

SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_REPORTS, _SECONDS_BETWEEN_HEAD_COUNTS = 0.1, 1
# Larger work is sent once. Smaller work goes with each piece, which ties it to no worker.
_MOST_BYTES_REPEATED = 2**16
# What the scheduler is given ahead of the workers.
_MOST_BYTES_AHEAD, _MOST_PIECES_AHEAD = 2**28, 4096

# A piece uses all of a worker's cores or its GPU, however many threads Dask gave that worker.
_one_at_a_time = threading.Lock()


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    """Leaving the block withdraws whatever work is left."""
    try:
        get_address_host_port(address, strict=False)
        client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (ValueError, TypeError, AttributeError, RuntimeError) as error:
        raise refusal("bad_scheduler_address", address=address, error=error) from None
    except OSError:
        raise refusal("no_scheduler", address=address) from None
    try:
        cluster = Cluster(client, address)
        cluster.check_installations()
        yield cluster
    finally:
        # Closing while it tries to reconnect makes Dask log a traceback that explains nothing.
        log = logging.getLogger("distributed.client")
        level = log.level
        log.setLevel(logging.CRITICAL)
        try:
            client.close()
        finally:
            log.setLevel(level)


class Cluster:
    """`Workers` on a Dask scheduler. They may join and leave at any time."""

    def __init__(self, client: Client, address: str) -> None:
        self._client, self._address = client, address
        self._waiting = ""

    def check_installations(self) -> None:
        question = resolve_name, "ecoleeway:__version__"  # Any Python can be asked this.
        with self._explaining_losses():
            answers = self._client.run(*question, on_error="return")
            answers = {f"The worker at {address}": found for address, found in answers.items()}
            try:
                answers["The scheduler"] = self._client.run_on_scheduler(*question)
            except ImportError as error:
                answers["The scheduler"] = error
        for who, found in answers.items():
            if isinstance(found, ImportError):
                raise refusal("not_installed_there", who=who, version=__version__)
            if isinstance(found, str):
                _refuse_other_version(who, found, __version__)

    def map(
        self, work: Work[Piece, Result], pieces: Sequence[Piece], progress: Progress, stage: str
    ) -> Iterator[tuple[int, Result]]:
        with self._explaining_losses():
            batch = _Batch(self._client, work, pieces)
            counted = time.monotonic()
            for done in range(len(pieces)):
                while True:
                    progress.report(done / len(pieces), self._waiting or stage)
                    batch.send_more()
                    if finished := batch.take_result():
                        break
                    if time.monotonic() - counted > _SECONDS_BETWEEN_HEAD_COUNTS:
                        self._count_heads()
                        counted = time.monotonic()
                yield finished
                self._waiting = ""

    def _count_heads(self) -> None:
        """Queued or elastic workers may come much later, so their absence is no error."""
        if self._client.nthreads():
            self._waiting = ""
        elif not self._waiting:
            self._waiting = f"Waiting for a worker to join {self._address}"
            # A script may follow no progress, and would seem to hang.
            logging.getLogger("ecoleeway").warning("%s (`dask worker` starts one).", self._waiting)

    @contextmanager
    def _explaining_losses(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise refusal(
                "workers_died", count=error.allowed_failures + 1, address=error.last_worker.address
            ) from None
        except (CancelledError, asyncio.CancelledError, OSError) as error:
            if isinstance(error, OSError) and error.errno:  # Dask's own errors have no number.
                raise
            raise refusal("scheduler_lost", address=self._address) from None


class _Batch:
    """Keeps the scheduler supplied with pieces, and fetches each result as it appears."""

    def __init__(self, client: Client, work: Callable[..., Any], pieces: Sequence[Any]) -> None:
        self._client, self._unsent = client, deque(enumerate(pieces))
        self._fetched: queue.SimpleQueue[tuple[int, bytes | BaseException]] = queue.SimpleQueue()
        self._sizes: dict[int, int] = {}
        self._work: bytes | Future = pickle.dumps(work)
        if len(self._work) > _MOST_BYTES_REPEATED:
            (self._work,) = self._submit(bytes, [self._work])

    def send_more(self) -> None:
        """Nothing goes until half of the last lot is done: Dask spreads large lots best."""
        ahead = sum(self._sizes.values())
        if ahead > _MOST_BYTES_AHEAD / 2 or len(self._sizes) > _MOST_PIECES_AHEAD / 2:
            return
        lot: dict[int, bytes] = {}
        while self._unsent and ahead < _MOST_BYTES_AHEAD and len(self._sizes) < _MOST_PIECES_AHEAD:
            index, piece = self._unsent.popleft()
            lot[index] = pickle.dumps(piece)
            self._sizes[index] = len(lot[index])
            ahead += len(lot[index])
        if lot:
            futures = self._submit(_do_piece, [*lot.values()], work=self._work, version=__version__)
            assert self._client.loop is not None
            for index, future in zip(lot, futures, strict=True):
                self._client.loop.add_callback(self._fetch, index, future)

    def take_result(self) -> tuple[int, Any] | None:
        """The next result, or None if none comes in a moment."""
        try:
            index, result = self._fetched.get(timeout=_SECONDS_BETWEEN_REPORTS)
        except queue.Empty:
            return None
        if isinstance(result, BaseException):
            raise result
        del self._sizes[index]
        return index, pickle.loads(result)

    async def _fetch(self, index: int, future: Future) -> None:
        # Dask's own `as_completed` logs tracebacks if the client closes during a fetch.
        try:
            self._fetched.put((index, await future))
        except (Exception, asyncio.CancelledError) as error:
            self._fetched.put((index, error))

    def _submit(self, task: Callable[..., Any], each: list[bytes], **common: Any) -> list[Future]:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            return list(self._client.map(task, each, pure=False, **common))


def _do_piece(piece: bytes, work: bytes, version: str) -> bytes:
    """Runs on a worker, which may have joined after the installations were checked."""
    worker = get_worker()
    _refuse_other_version(f"The worker at {worker.address}", __version__, version)
    task = worker.state.tasks[worker.get_current_task()]

    def stop_if_withdrawn(*_: object) -> None:
        # Dask cannot interrupt a running task: it only marks it.
        if task.state == "cancelled":
            progress.cancel()

    progress = Progress(stop_if_withdrawn)
    with _one_at_a_time:
        progress.report(0, "Starting")
        return pickle.dumps(pickle.loads(work)(pickle.loads(piece), progress))


def _refuse_other_version(who: str, found: str, wanted: str) -> None:
    if found != wanted:
        raise refusal("other_version", who=who, found=found, wanted=wanted)
