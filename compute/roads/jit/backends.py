"""The kernels for a device."""

from typing import TYPE_CHECKING, TypeAlias

from ecoleeway.compute.devices import Device
from ecoleeway.compute.roads.jit.cpu_backend import CpuBackend

if TYPE_CHECKING:
    from ecoleeway.compute.roads.jit.cuda_backend import CudaBackend

Backend: TypeAlias = "CpuBackend | CudaBackend"


def backend_for(device: Device) -> Backend:
    if not device.is_gpu:
        return CpuBackend()
    from ecoleeway.compute.roads.jit.cuda_backend import CudaBackend

    return CudaBackend()
