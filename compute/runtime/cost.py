"""What a job is expected to take, before it starts."""

from dataclasses import dataclass

from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.threads import THREADS

# A guess at a laptop's GPU in float64. A data centre's is many times faster.
_CORES_IN_A_GPU = 32


@dataclass(frozen=True)
class Cost:
    """The wait, without compiling, and the most memory held."""

    seconds: float = 0
    bytes: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, self.bytes + other.bytes)

    def repeated(self, times: float) -> "Cost":
        """One run after another, each freeing its memory."""
        return Cost(times * self.seconds, self.bytes)

    def exceeds(self, other: "Cost") -> bool:
        return self.seconds > other.seconds or self.bytes > other.bytes

    def raised_to(self, other: "Cost") -> "Cost":
        return Cost(max(self.seconds, other.seconds), max(self.bytes, other.bytes))


def cores_of(device: Device) -> int:
    """How many CPU cores it is worth."""
    return max(THREADS, _CORES_IN_A_GPU) if device.is_gpu else THREADS
