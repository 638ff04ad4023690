"""The CUDA kernels with the argument types of real solves, and with no GPU."""

from contextlib import contextmanager
from unittest.mock import patch

from ecoleeway.compute.viability.jit import build
from ecoleeway.compute.viability.jit.codegen import generate
from ecoleeway.compute.viability.jit.model_backend import ModelBackend
from tests.compute.roads.jit.ptx import to_ptx


@contextmanager
def recorded_launches():
    """Each loop's last model and job. Of the sweeps, one for each kind of model."""
    launches, run = {}, ModelBackend.run

    def recording_run(self, name, count, *job, **options):
        model = self.model
        kind = (model.continuous, len(model.states), model.noises) if name == "sweep_values" else ()
        launches[name, kind] = model, job
        run(self, name, count, *job, **options)

    with patch.object(ModelBackend, "run", recording_run):
        yield launches


def ptx_of(name, model, job):
    loops = build.load_loops(generate(model).layout, gpu=True)
    return to_ptx(build.loop_named(loops, name), (0, 0, job))
