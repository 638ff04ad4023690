"""Prints the time of a search's candidates, for `road_engineering` to set beside another's.

    python benchmarks/road_candidates.py '{"settings": {...}, "terrain": ...}'

It uses only what earlier checkouts have too, and runs on whichever `PYTHONPATH` names. Each line
of input starts one run.
"""

import json
import sys
import time
import timeit
from functools import partial

import numpy as np

from ecoleeway.compute.roads.search import routes
from ecoleeway.compute.roads.search.genetic import Search
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.models.roads.reader import load_scenario

_BOWS, _REPEATS = 100, 10


def main() -> None:
    scenario = load_scenario("koala", **json.loads(sys.argv[1]))
    for _ in sys.stdin:
        search, random = Search(scenario, "cpu"), np.random.default_rng(0)
        search.run(Progress(), deadline=0)
        start, founders = time.perf_counter(), search.state.candidates
        search.run(Progress())
        in_search = (time.perf_counter() - start) / (search.state.candidates - founders)
        bows = [routes.random_bow(search.ends, 17, random) for _ in range(_BOWS)]
        measure = partial(search._fitness.measure, np.clip(bows, *search._bounds), lambda: None)
        alone = min(timeit.repeat(measure, number=1, repeat=_REPEATS))
        print(json.dumps([in_search, alone / _BOWS]), flush=True)


if __name__ == "__main__":
    main()
