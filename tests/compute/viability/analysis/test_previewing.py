"""The preview: near the truth, marked, and without compiled code."""

import numpy as np
import pytest

import ecoleeway
from ecoleeway.compute.viability.analysis.previewing import preview_kernel, wants_preview
from ecoleeway.compute.viability.grids import as_table
from ecoleeway.compute.viability.jit import model_backend
from ecoleeway.compute.viability.methods.options import Options, slice_grid
from ecoleeway.models.viability.scenario import load_scenario
from tests.compute.viability.harvests import KNOWN
from tests.compute.viability.oracles import population_kernel


@pytest.fixture
def preview(monkeypatch):
    def made(*source, **settings):
        scenario = load_scenario(*source, **settings)
        return preview_kernel(scenario, Options().settled(scenario), ecoleeway.Progress())

    monkeypatch.delattr(model_backend, "load_loops")
    return made


def test_a_fine_slice_is_near_the_closed_form_and_is_marked(preview):
    solver, kernel = preview("population")
    grid = slice_grid(solver.model, None, None, 201)
    judged = solver.judge(grid)
    assert (judged.viable != population_kernel(*as_table(grid).T)).mean() < 2 / 50, (
        "two of its cells"
    )
    np.testing.assert_array_equal(judged.culprits < 0, judged.viable)
    assert [note.code for note in kernel.notes] == ["first_sketch"]


@pytest.mark.parametrize("name", ["catch floor", "rising cost", "two peaks", "two controls"])
def test_narrow_windows_are_found_and_no_doomed_state_passes(preview, name):
    known = KNOWN[name]
    most, horizon = known.ranges[-1], known.horizons[0]
    solver, _ = preview(known.document, {"most": most}, horizon=horizon)
    states = known.sample(200)
    found, truth = solver.viable(states), known.viable(states, most, horizon)
    assert not (found & ~truth).any()
    assert found.mean() > truth.mean() - 0.05


def test_it_says_when_a_state_fails_and_by_which_limit(preview):
    solver, _ = preview("fishery")
    # Below the safe stock; at a loss; and in profit until the bycatch is gone a year later.
    judged = solver.judge(np.array([[300, 10, 0.5], [100, 200, 0.1], [600, 35, 0.9]]))
    np.testing.assert_array_equal(judged.breaks_after, [0, 0, 1])
    limits = [solver.model.limits[k] for k in judged.culprits]
    assert [limit.edge_of or limit.name for limit in limits] == ["bycatch_1", "profit", "bycatch_1"]


def test_finding_nothing_is_no_preview(preview):
    assert preview("fishery", {"fixed_cost": 1e5}) is None


def test_it_is_wanted_until_a_model_of_that_form_has_run(monkeypatch):
    monkeypatch.setattr(model_backend, "_launched", set())
    monkeypatch.setattr(model_backend, "_compiled", set())
    scenario, asked = load_scenario("fishery", {"bycatch_ratio": 0.3}), Options("margin")
    assert wants_preview(scenario, asked)
    assert not wants_preview(scenario, Options("nearest"))
    assert not wants_preview(scenario, Options("margin", uncertainty="chance"))
    ecoleeway.kernel("fishery", points=5, samples=16, device="cpu")
    assert not wants_preview(scenario, asked)
    assert wants_preview(load_scenario("fishery", {"species": 2}), asked)
