"""The viability methods beside their peers. Each function yields rows, and checks the answers."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import ecoleeway
from benchmarks import plain_search
from benchmarks import stored_successors as paper
from benchmarks.ceilings import floor
from benchmarks.measuring import OURS, Row, measure, median_seconds, timed
from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.memory import free_memory
from ecoleeway.compute.viability.jit.codegen import generate
from ecoleeway.compute.viability.methods.plan_search import QUICK
from ecoleeway.models.viability.scenario import load_scenario
from tests.compute.viability.oracles import UNEQUAL, population_kernel

CPU = Device("cpu")
SLICE = ["target", "bycatch_1", "bycatch_2"]


def step_operations(scenario: str, settings: dict[str, Any]) -> int:
    """In one evaluation of the model's formulas and limits."""
    layout = generate(load_scenario(scenario, settings).model.without_noise()).layout
    return len(layout["dynamics"].lines) + len(layout["on_state"].lines)


def ours(scenario: str, device: Device, **options: Any) -> tuple[ecoleeway.Kernel, Row]:
    solve = partial(ecoleeway.kernel, scenario, device=device.kind, **options)
    kernel, row = measure(solve, device, small=partial(solve, points=3))
    answer = f"{kernel.viable_states:,} of {kernel.states:,}"
    return kernel, row | {"by": OURS, "answer": answer}


def nearest(device: Device) -> Iterator[Row]:
    settings = {"species": 4}
    model = load_scenario("fishery", settings).model
    operations = step_operations("fishery", settings) + 6 * len(model.states)
    for points in (20, 32, 47) if device.is_gpu else (20, 32):
        work = {"work": f"`nearest`, fishery, {points}⁶, forever"}
        options = {"method": "nearest", "points": points, "horizon": "forever"}
        kernel, row = ours("fishery", device, settings=settings, **options)
        # Each point is written and read once, and stepped and rounded once.
        yield work | row | floor(device, 2 * kernel.states, operations * kernel.states)
        if kernel.states > 2**32:
            _check_beyond_32_bits(kernel, points)

        for where in dict.fromkeys([device, CPU]) if points == 20 else [device]:
            if points > 32 or 23 * kernel.states > 0.8 * free_memory(where):
                continue
            solve = partial(paper.solve, paper.fishery, model.lows, model.highs, gpu=where.is_gpu)
            (alive, _), row = measure(partial(solve, points), where, small=partial(solve, 3))
            count = paper.count_viable(alive)
            assert abs(count - kernel.viable_states) <= 1e-6 * count, "the peer disagrees"
            by = f"Stored successors, {'CUDA' if where.is_gpu else 'one thread'}"
            yield work | row | {"by": by, "answer": f"{count:,}"}


def _check_beyond_32_bits(kernel: ecoleeway.Kernel, points: int) -> None:
    """Random points all over the grid must have the fate that their successors imply."""
    model, fates = kernel._scenario.model, kernel._judged.stored_fates
    spacing, after = (model.highs - model.lows) / (points - 1), np.empty(6)
    shape = (points,) * 6

    def viable(place: np.ndarray) -> bool:
        inside = ((place >= -1e-9) & (place <= points - 1 + 1e-9)).all()
        return inside and fates[int(np.ravel_multi_index((place + 0.5).astype(int), shape))] < 2

    seen = set()
    for place in np.random.default_rng(0).integers(0, points, (600, 6)):
        expected = any(
            paper.fishery(model.lows + place * spacing, control, after)
            and viable((after - model.lows) / spacing)
            for control in np.linspace(-1, 1, paper.CONTROLS)
        )
        assert viable(place) == expected, f"wrong at {place}"
        seen.add((expected, int(np.ravel_multi_index(place, shape)) >> 32))
    assert len(seen) == 6, "both verdicts must be seen in each stretch of 2³² indices"


def population(device: Device) -> Iterator[Row]:
    from benchmarks import level_set

    work = {"work": "`population`, 201²"}
    kernel, row = ours("population", device, points=201)
    viable = kernel.to_xarray().viable
    truth = population_kernel(viable.x.values[:, None], viable.y.values)
    our_errors = int((viable.values != truth).sum())
    # One action for each point, held for 16 Runge–Kutta steps, in each of ten sweeps.
    least = floor(device, 8 * 10 * kernel.states, 10 * 16 * 30 * kernel.states)
    yield work | row | least | {"answer": f"{our_errors} misjudged"}

    chosen: Row = {}
    for accuracy in reversed(level_set.ACCURACIES):
        solve = level_set.solver(accuracy, 201)
        found, row = measure(solve, CPU, small=partial(solve, 0.01))
        errors = int((found != truth).sum())
        assert errors < 0.02 * truth.size, "the peer disagrees"
        if chosen and errors > our_errors:
            break
        by = f"hj_reachability, `{accuracy}`"
        chosen = row | {"by": by, "answer": f"{errors} misjudged", "megabytes": None}
        if errors > our_errors:
            break
    yield work | chosen


def margin(device: Device) -> Iterator[Row]:
    cases = [("one species, 48² × 91", {}, 48), ("one species, 115² × 181", {}, 115)]
    for label, settings, points in [*cases, ("four unequal species, 20⁵ × 91", UNEQUAL, 20)]:
        kernel, row = ours("fishery", device, method="margin", points=points, settings=settings)
        # Each of 30 sweeps reads and writes a float32 for each point.
        least = floor(device, 30 * 8 * kernel.states, 0)
        answer = f"{kernel.viable_share:.2%} of the box"
        yield {"work": f"`margin`, {label}, 30 years"} | row | least | {"answer": answer}


def witness(device: Device) -> Iterator[Row]:
    for points in (48, 128) if device.is_gpu else (48, 104):
        work = {"work": f"`witness`, four unequal species, {points}³ slice, 30 years"}
        options = {"settings": UNEQUAL, "axes": SLICE, "points": points}
        kernel, row = ours("fishery", device, **options)
        # A viable state needs one whole plan. Any other needs the fewest trials, each to its end.
        lasted = kernel.to_xarray().breaks_after
        steps = 30 * kernel.viable_states + QUICK[0] * float(lasted.sum())
        yield (
            work
            | row
            | floor(
                device, 4 * kernel.states, steps * step_operations("fishery", UNEQUAL), "float32"
            )
        )
        if points == 48 and not device.is_gpu:
            search = plain_search.prepare(**options)
            years, row = measure(search, CPU)
            assert np.array_equal(years, lasted.values.ravel(), equal_nan=True), (
                "the peer disagrees"
            )
            answer = f"{np.isnan(years).sum():,}"
            yield work | row | {"by": "Plain scalar search, one thread", "answer": answer}


def speed_ups(device: Device) -> Iterator[Row]:
    """The studies of Figs. 5 to 7 of Brias et al. (2016), on `populations`. They need a GPU."""
    for dimensions in range(2, 8) if device.is_gpu else ():
        settings = {"populations": dimensions - 1}
        model = load_scenario("populations", settings).model
        for points in sorted({round(10 ** (power / dimensions)) for power in (4, 5, 6, 7, 7.5)}):
            row: Row = {"dimensions": dimensions, "points": points}
            solve = partial(ecoleeway.kernel, "populations", settings=settings, method="nearest")
            count = solve(points=points, device="cuda").viable_states
            row["ours_cuda"] = median_seconds(partial(solve, points=points, device="cuda"), 0.02)
            for name, gpu in (("cpu", False), ("cuda", True)):
                stored = partial(paper.solve, paper.populations, model.lows, model.highs, gpu=gpu)
                stored(3)
                (alive, storing), seconds = _median_run(partial(stored, points))
                assert paper.count_viable(alive) == count, "the peer disagrees"
                row |= {f"storing_{name}": storing, f"sweeping_{name}": seconds - storing}
            yield row


def _median_run(work: Any) -> tuple[Any, float]:
    runs = [timed(work)]
    while len(runs) < 3 and runs[0][1] < 0.3:
        runs.append(timed(work))
    return sorted(runs, key=lambda run: run[1])[len(runs) // 2]
