"""The ways to find a kernel, each a `solver.Solver` in a file of its own."""

from typing import TYPE_CHECKING

from ecoleeway.models.registry import Registry

if TYPE_CHECKING:
    from ecoleeway.compute.viability.methods.solver import Solver

METHODS: "Registry[type[Solver]]" = Registry(
    __name__,
    {
        "margin": "margin:MarginSolver",
        "witness": "witness:WitnessSolver",
        "nearest": "nearest:NearestSolver",
    },
)
CHOICES = "auto", *METHODS.names
