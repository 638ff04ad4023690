"""Values several roads at once, on this machine or on a cluster's workers."""

from collections.abc import Sequence
from dataclasses import dataclass

from ecoleeway.compute.devices import DEVICES, Device, choose_device, surviving_gpu_faults
from ecoleeway.compute.progress import Cancelled, Progress
from ecoleeway.compute.roads.control import Effort, Problem
from ecoleeway.compute.roads.valuation import Operated, operate_on
from ecoleeway.compute.spreading import Workers, joint_device
from ecoleeway.models.errors import refuse_unknown


@dataclass(frozen=True)
class _Operate:
    """A `Problem` holds a road's patches and moves, so a worker needs no landscape."""

    device: str
    seed: int

    def __call__(self, piece: tuple[Problem, Effort], progress: Progress) -> Operated | Exception:
        choose_device(self.device)  # A missing GPU is no fault of the road's.
        try:
            return self._operate(*piece, progress)
        except Cancelled:
            raise
        except Exception as error:
            return error

    @surviving_gpu_faults
    def _operate(self, problem: Problem, effort: Effort, progress: Progress) -> Operated:
        return operate_on(problem, effort, choose_device(self.device), self.seed, progress)


class Valuer:
    """Each of the `workers` resolves `device` for itself."""

    def __init__(self, workers: Workers, device: str) -> None:
        refuse_unknown("device", [device], DEVICES)
        self._workers, self._device = workers, device
        self._used: set[Device] = set()

    @property
    def device_used(self) -> Device:
        return joint_device(self._used)

    def operate(
        self, roads: Sequence[tuple[Problem, Effort]], seed: int, progress: Progress, stage: str
    ) -> list[Operated | Exception]:
        """For each road in order, how it is best run, or else what went wrong."""
        done = dict(self._workers.map(_Operate(self._device, seed), roads, progress, stage))
        self._used |= {each.device for each in done.values() if isinstance(each, Operated)}
        return [done[index] for index in range(len(roads))]
