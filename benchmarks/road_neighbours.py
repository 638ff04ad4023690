"""The value of the learned policy on fresh paths, for several numbers of neighbours.

    python -m benchmarks.road_neighbours [--example mine] [--paths 50000] [--device cuda]

Every row is judged on the same paths, so the differences are far more exact than the values.
"""

import argparse

from ecoleeway.compute.roads.valuation import value_scenario
from ecoleeway.compute.runtime.devices import choose_device
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.models.roads.reader import load_scenario


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--example", default="mine")
    parser.add_argument("--paths", type=int, default=50_000)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    for neighbours in (8, 32, 128, 0, 2048, 8192):
        scenario = load_scenario(
            options.example, {"paths": options.paths, "neighbours": neighbours}
        )
        result = value_scenario(scenario, choose_device(options.device), 0, Progress())
        myopic = result.operation.outcomes["myopic"]
        gain, error = myopic.shortfall / myopic.value, myopic.shortfall_se / myopic.value
        print(f"k = {neighbours or 'default':>7}: {gain:+.2%} ± {error:.2%} over the myopic rule")


if __name__ == "__main__":
    main()
