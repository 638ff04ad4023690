"""The time and memory that a whole kernel will take, from the size of its work.

How soon states fail is unknown beforehand, so times are rough. ``python -m benchmarks.estimates``
sets them beside measured runs.
"""

import math

from ecoleeway.compute.runtime.cost import Cost, cores_of
from ecoleeway.compute.runtime.devices import choose_device
from ecoleeway.compute.viability.controls import is_gentle
from ecoleeway.compute.viability.grids import even_grid, lattice_grid
from ecoleeway.compute.viability.linearity import is_linear
from ecoleeway.compute.viability.methods import METHODS
from ecoleeway.compute.viability.methods.nearest import CONTROL_VALUES, fate_type
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.compute.viability.methods.outlook import grid_timing, storage_for
from ecoleeway.compute.viability.noise import chance_nodes, worst_case_nodes
from ecoleeway.compute.viability.timing import choose_timing, within_reach
from ecoleeway.models.viability.description import Model
from ecoleeway.models.viability.expressions import operations_in
from ecoleeway.models.viability.scenario import Scenario

# Seconds of one core for one state and each operation of the model, fitted to the examples.
_ROUNDED_STEP, _GRID_STEP, _INTERPOLATION, _NOISY_STEP = 0.23e-9, 0.25e-9, 1.8e-9, 0.9e-9
_SEARCH, _FUTURES_OF_A_TABLE, _FUTURES_OF_PLANS = 5.5e-9, 55e-9, 500e-9
_VERDICT, _FUTURE = 1e-6, 35e-9
_STAGES_OF_RUNGE_KUTTA = 4
# How many times the work it is to search for a control, in place of trying a few levels.
_STRONG_CONTROL = 30
# Rounding stalls after about this many sweeps for each point on an axis.
_SWEEPS_A_POINT = 0.25
_BYTES_A_SAMPLE, _BYTES_A_COORDINATE, _BYTES_TO_SIMULATE = 64, 16, 500
_BYTES_TO_COUNT = 2**21  # A larger grid's viable points are counted in place.


def estimate_cost(scenario: Scenario, options: Options) -> Cost:
    """For settled `options`, once the model is compiled."""
    method = METHODS[options.method]
    model = scenario.model.without_noise() if options.uncertainty == "none" else scenario.model
    if method.is_as_published:
        on_one_core = _by_rounding(model, scenario.horizon, options)
    else:
        estimate = _on_a_grid if method.fills_grid else _by_plans
        on_one_core = estimate(within_reach(model), scenario.horizon, options)
    return on_one_core.repeated(1 / cores_of(choose_device(options.device)))


def seconds_for_verdicts(scenario: Scenario, count: int) -> float:
    return _VERDICT * count * _work_of_a_future(scenario)


def seconds_for_futures(scenario: Scenario, count: int) -> float:
    return _FUTURE * count * _work_of_a_future(scenario)


def _work_of_a_future(scenario: Scenario) -> int:
    model = within_reach(scenario.model.without_noise())
    return _work_of_a_step(model) * choose_timing(model, scenario.horizon).steps


def _by_rounding(model: Model, horizon: float, options: Options) -> Cost:
    points = options.grid_points(model)
    size, timing = even_grid(model, points).size, grid_timing(model, horizon, points)
    sweeps = min(timing.steps / timing.hold, _SWEEPS_A_POINT * points)
    actions = CONTROL_VALUES ** (model.level_count - 1)
    each = _ROUNDED_STEP * _work_of_a_step(model) * timing.hold * sweeps * actions
    return Cost(size * each, size * fate_type(size).itemsize + min(size, _BYTES_TO_COUNT))


def _on_a_grid(model: Model, horizon: float, options: Options) -> Cost:
    points, is_chance = options.grid_points(model), options.uncertainty == "chance"
    timing = choose_timing(model, horizon) if is_chance else grid_timing(model, horizon, points)
    size, samples = lattice_grid(model, points, timing)[0].size, options.sample_count(model)
    held = _work_of_a_step(model) * timing.hold
    sweep = _GRID_STEP * held + _INTERPOLATION * _operations(model)
    if model.noises:
        nodes = chance_nodes(model) if is_chance else worst_case_nodes(model)
        sweep = _NOISY_STEP * held * nodes.shape[1]
    if not is_gentle(model, timing.held):
        sweep *= _work_of_searching(model)
    seconds = size * sweep * timing.steps / timing.hold
    if is_chance:
        seconds += (size + samples) * _FUTURES_OF_A_TABLE * _operations(model) * timing.steps
    storage = storage_for(model, timing, size, is_chance)
    stored = size * (storage.needed + storage.optional)
    return Cost(seconds, stored + samples * _bytes_a_sample(model, options))


def _by_plans(model: Model, horizon: float, options: Options) -> Cost:
    steps, samples = choose_timing(model, horizon).steps, options.sample_count(model)
    # Most plans that fail do so early, so a longer horizon adds less and less.
    each = _SEARCH * _work_of_a_step(model) * math.sqrt(steps)
    if options.uncertainty == "chance":
        each = _FUTURES_OF_PLANS * _operations(model) * steps
    if not is_linear(model):
        each *= _work_of_searching(model)
    return Cost(samples * each, samples * _bytes_a_sample(model, options))


def _operations(model: Model) -> int:
    formulas = [state.dynamics for state in model.states]
    formulas += [quantity.formula for quantity in model.quantities]
    formulas += [limit.slack for limit in model.limits]
    return sum(map(operations_in, formulas))


def _work_of_a_step(model: Model) -> int:
    return _operations(model) * (_STAGES_OF_RUNGE_KUTTA if model.continuous else 1)


def _work_of_searching(model: Model) -> int:
    return _STRONG_CONTROL * max(len(model.acting), 1) ** 2


def _bytes_a_sample(model: Model, options: Options) -> int:
    simulating = _BYTES_TO_SIMULATE if options.uncertainty == "chance" else 0
    return _BYTES_A_SAMPLE + _BYTES_A_COORDINATE * len(model.states) + simulating
