"""The `population` model in hj_reachability, on the points of our grid."""

from collections.abc import Callable

import hj_reachability as hj
import jax
import jax.numpy as jnp
import numpy as np

ACCURACIES = "low", "medium", "high", "very_high"
# It needs room beyond the limits. No viable state takes longer than this to stop growing.
_PADDING, _TIME = 8, 4.0


class Population(hj.ControlAndDisturbanceAffineDynamics):
    def __init__(self) -> None:
        control = hj.sets.Box(jnp.array([-0.5]), jnp.array([0.5]))
        super().__init__("max", "min", control, hj.sets.Box(jnp.zeros(1), jnp.zeros(1)))

    def open_loop_dynamics(self, state: jax.Array, time: float) -> jax.Array:
        return jnp.array([state[0] * state[1], 0.0])

    def control_jacobian(self, state: jax.Array, time: float) -> jax.Array:
        return jnp.array([[0.0], [1.0]])

    def disturbance_jacobian(self, state: jax.Array, time: float) -> jax.Array:
        return jnp.zeros((2, 1))


def solver(accuracy: str, points: int) -> Callable[..., np.ndarray]:
    """A function that gives the viable points."""
    lows, highs = np.array([0.2, -2]), np.array([3, 2])
    margin = _PADDING * (highs - lows) / (points - 1)
    grid = hj.Grid.from_lattice_parameters_and_boundary_conditions(
        hj.sets.Box(lows - margin, highs + margin), (points + 2 * _PADDING,) * 2
    )
    slack = jnp.minimum(grid.states - lows, highs - grid.states).min(axis=-1)
    settings = hj.SolverSettings.with_accuracy(
        accuracy, hamiltonian_postprocessor=hj.solver.backwards_reachable_tube
    )
    dynamics, inside = Population(), slice(_PADDING, -_PADDING)

    def solve(time: float = _TIME) -> np.ndarray:
        values = hj.step(settings, dynamics, grid, 0.0, slack, -time, progress_bar=False)
        # Points on a limit have a value of zero, less whatever the scheme smears.
        return np.asarray(values[inside, inside] >= -1e-4)

    return solve
