"""The kernels for a device."""

from typing import TYPE_CHECKING, TypeAlias

from ecoleeway.compute.roads.jit.cpu_backend import CpuBackend
from ecoleeway.compute.runtime.devices import Device

if TYPE_CHECKING:
    from ecoleeway.compute.roads.jit.cuda_backend import CudaBackend

RoadBackend: TypeAlias = "CpuBackend | CudaBackend"


def backend_for(device: Device) -> RoadBackend:
    if not device.is_gpu:
        return CpuBackend()
    from ecoleeway.compute.roads.jit.cuda_backend import CudaBackend

    return CudaBackend()
