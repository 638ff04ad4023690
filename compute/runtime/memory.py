"""Asking what memory is free, and refusing jobs that would not fit in it."""

from collections.abc import Callable

import psutil

from ecoleeway.compute.runtime.devices import Device, GpuTooSmall
from ecoleeway.compute.runtime.memory_limits import rooms_in_container, rooms_in_process
from ecoleeway.models.errors import InputError
from ecoleeway.models.messages import Message

# Bytes for which it is not worth asking what is free. Asking a GPU makes it wait, so it takes more.
ALWAYS_FITS, _TIMES_MORE_ON_A_GPU = 32 << 20, 8
_USABLE_SHARE = 0.8


def free_memory(device: Device) -> int:
    """Bytes that a job on `device` may still allocate."""
    if not device.is_gpu:
        rooms = psutil.virtual_memory().available, *rooms_in_container(), *rooms_in_process()
        return max(min(rooms), 0)
    from ecoleeway.compute.runtime.gpu import cuda

    context = cuda.current_context()
    # Arrays that Python has dropped are freed lazily, and would count as in use.
    if pending := getattr(context, "deallocations", None):
        pending.clear()
    return int(min(context.get_memory_info().free, 2**62))


def fits_with_ease(size: int) -> bool:
    """Whether so many bytes, which a job can do without, fit in what a refusal holds back."""
    return size <= ALWAYS_FITS or size <= (1 - _USABLE_SHARE) * free_memory(Device("cpu"))


def refuse_if_too_large(
    size: int, unit: str, bytes_for: Callable[[int], float], device: Device, or_else: str = ""
) -> None:
    """Refuse a job of `size` `unit` that would not fit, naming the largest size that would."""
    if (needed := bytes_for(size)) <= ALWAYS_FITS:
        return
    places = {"memory": free_memory(Device("cpu"))}
    if device.is_gpu and needed > _TIMES_MORE_ON_A_GPU * ALWAYS_FITS:
        places["GPU memory"] = free_memory(device)
    place = min(places, key=places.__getitem__)
    room = _USABLE_SHARE * places[place]
    if needed <= room:
        return
    fits, too_large = 1, size
    while too_large - fits > 1:
        middle = (fits + too_large) // 2
        fits, too_large = (middle, too_large) if bytes_for(middle) <= room else (fits, middle)
    facts = {"size": size, "unit": unit, "place": place, "fits": fits, "or_else": or_else}
    gigabytes = {"needed": min(needed, 10**300) / 1e9, "room": room / 1e9}
    message = Message("too_large" if fits > 1 else "nothing_fits", **facts, **gigabytes)
    raise (InputError if place == "memory" else GpuTooSmall)(message)
