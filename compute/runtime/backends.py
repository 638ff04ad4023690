"""What both engines call a backend: compiled loops on one device, and the arrays that they read."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ecoleeway.compute.runtime.devices import Device

# A NumPy array on the CPU, a device array on the GPU.
DeviceArray = Any


class Backend:
    device: Device

    def upload(self, value: Any) -> Any:
        """An array, or a named tuple with arrays, where the loops can read it."""
        if self.device.is_gpu and isinstance(value, np.ndarray):
            return _gpu().to_device(value)
        return value._make(map(self.upload, value)) if hasattr(value, "_make") else value

    def empty(self, shape: int | tuple[int, ...], dtype: DTypeLike = np.float32) -> DeviceArray:
        return (_gpu().cuda.device_array if self.device.is_gpu else np.empty)(shape, dtype)

    @staticmethod
    def download(array: DeviceArray) -> np.ndarray:
        """The array in main memory. On the CPU that is the array itself."""
        return array if isinstance(array, np.ndarray) else array.copy_to_host()

    def copy(self, source: DeviceArray, target: DeviceArray) -> DeviceArray:
        if self.device.is_gpu:
            target.copy_to_device(source)
        else:
            target[:] = source
        return target

    def wait(self) -> None:
        """Until all that was launched has run."""
        if self.device.is_gpu:
            _gpu().cuda.synchronize()


def _gpu() -> Any:
    from ecoleeway.compute.runtime import gpu

    return gpu
