"""Counts the float64 instructions in the viability kernels' PTX. It needs no GPU."""

from unittest.mock import patch

import ecoleeway
from ecoleeway.compute.viability.methods import plan_search
from tests.compute.roads.jit.ptx import count_float64
from tests.compute.viability.jit.launches import ptx_of, recorded_launches

HOT = {
    "search_roughly": "`witness`: the search",
    "confirm_plan": "`witness`: confirming each state's plan, once",
    "search_plans": "`witness`, where float32 will not do",
    "sweep_stored": "`margin`: a sweep of stored successors",
    "sweep_values": "`margin`: a sweep that steps the model, in the worst case",
    "retry_state": "`margin`: checking the boundary",
    "sweep_nearest": "`nearest`: a sweep",
}


def main() -> None:
    small = {"points": 5, "samples": 64, "device": "cpu"}
    with recorded_launches() as launches:
        ecoleeway.kernel("fishery", uncertainty="worst", **small)
        for method in ("nearest", "margin", "witness"):
            ecoleeway.kernel("fishery", method=method, **small)
        with patch.object(plan_search, "_FLOAT32_DEVICES", {"cpu"}):
            ecoleeway.kernel("fishery", method="witness", **small)
    jobs = {name: job for (name, _), job in launches.items()}
    print("| Kernel, for the fishery | Instructions | In float64 | Those in innermost loops |")
    print("|---|--:|--:|--:|")
    for name, label in HOT.items():
        counts = count_float64(ptx_of(name, *jobs[name]))
        print(f"| {label} | {' | '.join(f'{count:,}' for count in counts)} |", flush=True)


if __name__ == "__main__":
    main()
