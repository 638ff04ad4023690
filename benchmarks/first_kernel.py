"""Times a preview and then the first kernel of each model, in one process with an empty cache.

The first model also pays for Numba's own start.
"""

import os
import tempfile
import time
from collections.abc import Callable
from functools import partial

import ecoleeway
from ecoleeway.compute.viability.analysis.previewing import preview_kernel
from ecoleeway.compute.viability.methods.options import Options, slice_grid
from ecoleeway.models.viability.scenario import Scenario, load_scenario
from tests.compute.viability.harvests import KNOWN

MODELS = {
    "Fishery": ("fishery", {}),
    "Fishery, four bycatch species": ("fishery", {"species": 4}),
    "Lake": ("lake", {}),
    "Population": ("population", {}),
    "Choke species, whose control is searched for": (KNOWN["choke species"].document, {}),
}


def previewed_share(scenario: Scenario) -> float:
    """With a slice, as a page draws it."""
    found = preview_kernel(scenario, Options().settled(scenario), ecoleeway.Progress())
    assert found is not None
    solver, kernel = found
    solver.judge(slice_grid(scenario.model, scenario.model.state_names[:2], None, None))
    return kernel.viable_share


def solved_share(source: object, settings: dict[str, int]) -> float:
    return ecoleeway.kernel(source, settings=settings, device="cpu").viable_share


def described(share_of: Callable[[], float]) -> str:
    wall, processor = time.perf_counter(), time.process_time()
    share = share_of()
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    return f"{wall:.2f} s ({processor:.2f} s) | {share:.1%}"


def main() -> None:
    print("| Model | Preview (processor time) | Its share | First kernel | Its share |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["ECOLEEWAY_CACHE_DIR"] = cache
        for label, (source, settings) in MODELS.items():
            preview = described(partial(previewed_share, load_scenario(source, settings)))
            solved = described(partial(solved_share, source, settings))
            print(f"| {label} | {preview} | {solved} |", flush=True)


if __name__ == "__main__":
    main()
