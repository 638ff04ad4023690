"""Values several roads at once, on this machine or on a cluster's workers."""

from collections.abc import Sequence
from dataclasses import dataclass

from ecoleeway.compute.roads.traffic.control import Effort, Problem
from ecoleeway.compute.roads.valuation import Operated, compile_for, operate_on
from ecoleeway.compute.runtime import devices
from ecoleeway.compute.runtime.progress import Cancelled, Progress
from ecoleeway.compute.runtime.workers import ThisMachine, Workers, joint_device
from ecoleeway.models.errors import refuse_unknown
from ecoleeway.models.roads.scenario import RoadScenario


@dataclass(frozen=True)
class _Operate:
    """A `Problem` holds a road's patches and moves, so a worker needs no landscape."""

    device: str
    seed: int

    def __call__(self, piece: tuple[Problem, Effort], progress: Progress) -> Operated | Exception:
        try:
            return self._operate(*piece, progress)
        except (Cancelled, devices.GpuUnusable):  # These are no fault of the road's.
            raise
        except Exception as error:
            return error

    @devices.surviving_gpu_faults
    def _operate(self, problem: Problem, effort: Effort, progress: Progress) -> Operated:
        return operate_on(problem, effort, devices.choose_device(self.device), self.seed, progress)


class BatchOperator:
    """`device` is resolved for each road where it is valued, so a GPU's fault loses no other."""

    def __init__(self, workers: Workers, device: str) -> None:
        refuse_unknown("device", [device], devices.DEVICES)
        self._workers, self._device = workers, device
        self._used: set[devices.Device] = set()

    @property
    def device_used(self) -> devices.Device:
        return joint_device(self._used)

    @devices.surviving_gpu_faults
    def load_solver(self, scenario: RoadScenario, progress: Progress) -> None:
        """Compile what this machine will run."""
        here = self._device if isinstance(self._workers, ThisMachine) else "cpu"
        compile_for(scenario, devices.choose_device(here), progress)

    def operate(
        self, roads: Sequence[tuple[Problem, Effort]], seed: int, progress: Progress, stage: str
    ) -> list[Operated | Exception]:
        """For each road in order, how it is best run, or else what went wrong."""
        done = dict(self._workers.map(_Operate(self._device, seed), roads, progress, stage))
        self._used |= {each.device for each in done.values() if isinstance(each, Operated)}
        return [done[index] for index in range(len(roads))]
