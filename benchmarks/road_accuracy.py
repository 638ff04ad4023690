"""How far road answers lie from naive calculations, and how far they move with numerical choices.

    python -m benchmarks.road_accuracy [--data FOLDER]

The folder holds `lolo/` and `sagehen/`. It takes about five minutes.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np

from tests.compute.roads.habitat import accuracy


def against_cells(data: Path | None) -> None:
    print("Worst error against every pair of cells: deaths in the first year, and in 30 years")
    for name in ("koala", "Lolo", "Sagehen") if data else ("koala",):
        small = accuracy.cut_small(accuracy.whole_landscape(name, data))
        errors = [
            accuracy.errors_against_cells(accuracy.case(small, *case))
            for case in product(accuracy.ROADS, accuracy.CELLS_A_MOVE)
        ]
        print("  {:<10}{:8.2%}{:8.2%}".format(name, *np.abs(errors).max(axis=0)))


def holding_still() -> None:
    for name in ("koala", "mine", "deer"):
        scenario = accuracy.whole_landscape(name)
        usual = accuracy.valued(scenario)
        print(
            f"{name}, with a stated error of {usual.numerical_error:.2%}: the change in net value "
            "as a share of the operating value, and in deaths"
        )
        for label, variation in accuracy.variations(scenario).items():
            value = accuracy.valued(variation)
            moved = (value.net_value - usual.net_value) / usual.operating_value
            deaths = value.expected_deaths / usual.expected_deaths - 1
            print(f"  {label:<26}{moved:+8.2%}{deaths:+8.2%}")


def dying_out() -> None:
    print("The chance of dying out: ours, and one animal at a time")
    for label, herd in accuracy.SMALL_HERDS.items():
        print("  {:<34}{:8.1%}{:8.1%}".format(label, *accuracy.chances_of_dying_out(*herd, 40_000)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    against_cells(parser.parse_args().data)
    holding_still()
    dying_out()


if __name__ == "__main__":
    main()
