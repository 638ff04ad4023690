"""A model compiled for one device, with the arrays and launches that solvers need."""

import math
from collections.abc import Collection
from functools import cached_property, lru_cache, partial
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ecoleeway.compute.runtime.backends import Backend, DeviceArray
from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.progress import COMPILING, Progress, uncounted
from ecoleeway.compute.runtime.threads import THREADS, run_on_cores
from ecoleeway.compute.viability.codes import THREADS_PER_BLOCK
from ecoleeway.compute.viability.controls import is_gentle, survey_controls
from ecoleeway.compute.viability.jit import codegen
from ecoleeway.compute.viability.jit.build import LOOPS, load_loops, loop_named
from ecoleeway.compute.viability.jit.packing import Packed, pack
from ecoleeway.compute.viability.noise import exposed_limits
from ecoleeway.compute.viability.probes import slack_scales
from ecoleeway.compute.viability.timing import Timing
from ecoleeway.models.viability.description import Floats, Model
from ecoleeway.models.viability.dynamics import values_at
from ecoleeway.models.viability.evaluation import evaluate

_THREADS_TO_FILL = 2**17
# Work between progress reports, in steps of one state variable: some tens of milliseconds.
_WORK_PER_CORE, _WORK_ON_GPU = 3e7, 3e10
_LEAST_WORK_FOR_THREADS = 3e4
_LINE, _MOST_BYTES_KEPT = 64, 2**17
_compiled: set[tuple[Any, ...]] = set()
_launched: set[tuple[str, str]] = set()


class Detail(NamedTuple):
    """How many times more finely than usual controls are scanned, and disturbances weighed.

    `keeps_layers` keeps every sweep's outlook, so that a margin can be followed in time.
    """

    controls: int = 1
    noise: int = 1
    long_search: bool = False
    keeps_layers: bool = False


class Phase(NamedTuple):
    """The name of some work, and the part of the progress bar that it covers."""

    label: str = "Computing"
    start: float = 1
    end: float = 1


USUAL, STARTING, FINISHING = Detail(), Phase(start=0, end=0), Phase()


def has_run(model: Model, *loop_names: str) -> bool:
    """Whether this process has run any of these loops, for a model of the same form."""
    form = repr(codegen.generate(model).layout)
    return any((form, name) in _launched for name in loop_names)


class ModelBackend(Backend):
    """`p` holds the model's constants, as every kernel takes them.

    A limit named in `dropped` is scaled by zero, and so always holds.
    """

    def __init__(
        self,
        model: Model,
        timing: Timing,
        device: Device,
        progress: Progress,
        dropped: Collection[str] = (),
        detail: Detail = USUAL,
    ) -> None:
        self.model, self.timing, self.device, self.progress = model, timing, device, progress
        self.detail, self._queued_work = detail, 0.0
        self.useful, self._intervals, self.landmarks = survey_controls(model)
        self.generated = codegen.generate(model)
        self.searches: bool = self.generated.layout["searches"]
        self.gentle = is_gentle(model, timing.held)
        kept = [limit.name not in dropped for limit in model.limits]
        self.scales = slack_scales(model, self.useful) * kept
        self.p = self._constants(self.scales)
        if device.is_gpu:  # If it cannot be used, that shows before any array is put on it.
            self.loops = self._load()

    @cached_property
    def loops(self) -> ModuleType:
        """A preview never asks for them."""
        return self._load()

    def _load(self) -> ModuleType:
        with uncounted(self.progress):
            return load_loops(self.generated.layout, self.device.is_gpu)

    def _constants(self, scales: Floats) -> tuple[float, ...]:
        model, points = self.model, self._intervals * self.detail.controls + 1
        values = values_at(model, model.lows) | {
            codegen.TIME_STEP: self.timing.step,
            codegen.SCAN_POINTS: points,
        }
        values |= zip(map(codegen.scale_name, model.limits), scales, strict=True)
        for k in range(model.level_count):
            values |= zip(codegen.useful_names(k), self.useful[:, k], strict=True)
        for control in model.controls:
            values |= zip(codegen.value_names(control), control.values, strict=True)
        return tuple(float(evaluate(constant, values)) for constant in self.generated.constants)

    def constants_at(self, steps: int) -> tuple[float, ...]:
        """`p` some steps on. If the model has the time in it, that is the first."""
        return (self.p[0] + steps * self.timing.step, *self.p[1:]) if self.model.timed else self.p

    @cached_property
    def sure(self) -> tuple[float, ...]:
        """`p` without the limits that noise can move."""
        exposed = exposed_limits(self.model)
        return self._constants(self.scales * [x.name not in exposed for x in self.model.limits])

    @property
    def work_of_a_choice(self) -> int:
        """About how many actions are tried to find the best."""
        acting = len(self.model.acting)
        return 4**acting if self.gentle else 20 * max(acting, 1) ** 2

    def upload(self, value: ArrayLike, dtype: DTypeLike = np.float64) -> DeviceArray:
        """A flat copy on the device."""
        return super().upload(np.array(value, dtype, order="C").ravel())

    def constant(self, value: ArrayLike, dtype: DTypeLike = np.float64) -> DeviceArray:
        """As `upload`, for an array that no loop writes to. A GPU keeps the small ones."""
        flat = np.array(value, dtype, order="C").ravel()
        if self.device.is_gpu and flat.nbytes <= _MOST_BYTES_KEPT:
            return _kept_on_gpu(flat.tobytes(), flat.dtype)
        return super().upload(flat)

    def count_viable(self, fates: DeviceArray) -> int:
        slots_on_gpu = 2**18 if fates.size > 2**30 else 2**17
        slots = min(slots_on_gpu if self.device.is_gpu else 2**10, fates.size)
        run, counts = math.ceil(fates.size / slots), self.empty(slots, np.uint32)
        # Neighbouring GPU threads read neighbouring fates; a CPU core reads a long run of them.
        gap = slots if self.device.is_gpu else 1
        self.run("count_viable", slots, fates, gap, run, counts, each=run / 50)
        return int(self.download(counts).sum())

    def run(
        self, loop_name: str, count: int, *job: Any, each: float = 1, phase: Phase = FINISHING
    ) -> None:
        """Run a loop over `count` states, `each` about so many model steps. It can be cancelled."""
        label, *span = phase
        loop = loop_named(self.loops, loop_name)
        variant = (loop, *(getattr(argument, "dtype", None) for argument in job))
        if variant not in _compiled:
            self.progress.report(span[0], COMPILING)
            with uncounted(self.progress):
                self._launch(loop_name, 0, 0, job, grain=1)
            _compiled.add(variant)
            _launched.add((repr(self.generated.layout), loop_name))

        work_each = max(each, 1) * len(self.model.states)
        budget = _WORK_ON_GPU if self.device.is_gpu else _WORK_PER_CORE * THREADS
        grain = max(64, math.ceil(_LEAST_WORK_FOR_THREADS / work_each))
        slab = max(int(budget / work_each), 2**15 if self.device.is_gpu else grain * THREADS)
        for first in range(0, count, slab):
            self.progress.report(span[0] + (span[1] - span[0]) * first / count, label)
            self._launch(loop_name, first, min(first + slab, count), job, grain)
            # Small launches are left to queue, which hides the cost of making the next one.
            self._queued_work += work_each * min(slab, count - first)
            if self.device.is_gpu and self._queued_work >= budget:
                self.wait()
                self._queued_work = 0.0

    def _launch(self, name: str, first: int, last: int, job: tuple[Any, ...], grain: int) -> None:
        loop = loop_named(self.loops, name)
        if self.device.is_gpu:
            from ecoleeway.compute.runtime.gpu import launch

            threads = max(
                min(last - first, _THREADS_TO_FILL), (last - first) / LOOPS[name].per_thread, 1
            )
            launch(
                loop, math.ceil(threads / THREADS_PER_BLOCK), THREADS_PER_BLOCK, first, last, job
            )
            return
        if home := LOOPS[name].on_cpu:
            loop = partial(_with_scratch, loop, getattr(self.loops, home).SCRATCH)
        if first == last:
            loop(first, last, pack(job))
        else:
            run_on_cores(loop, first, last, pack(job), grain=grain)


@lru_cache(maxsize=64)
def _kept_on_gpu(content: bytes, dtype: np.dtype) -> DeviceArray:
    from ecoleeway.compute.runtime.gpu import to_device

    return to_device(np.frombuffer(content, dtype).copy())


def _with_scratch(loop: Any, size: int, first: int, last: int, packed: Packed) -> None:
    """The scratch begins on a cache line, so that no vector straddles two."""
    room = np.zeros(size + _LINE // 8)
    loop(first, last, packed, room[-room.ctypes.data % _LINE // 8 :])
