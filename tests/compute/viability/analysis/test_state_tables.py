"""A long table of states is read with reports, and refused whole if its answers would not fit."""

import tracemalloc

import numpy as np
import pytest

import ecoleeway
from ecoleeway.compute.runtime import memory
from ecoleeway.compute.viability.analysis.state_tables import bytes_a_row, read_cases
from ecoleeway.models.viability.scenario import load_scenario

FISHERY = load_scenario("fishery")


def states(count):
    model = FISHERY.model
    values = np.random.default_rng(0).uniform(model.lows, model.highs, (count, 3)).round(3)
    return dict(zip(model.state_names, values.T, strict=True))


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ",")])
def test_a_long_file_is_read_exactly_and_with_reports(separator, mark, tmp_path):
    table, reports = states(41_000), []
    rows = np.column_stack([*table.values()])
    lines = (separator.join(map(str, row)).replace(".", mark) for row in [table, *rows.tolist()])
    (path := tmp_path / "states.csv").write_text("\n".join(lines))
    (case,) = read_cases(FISHERY, path, ecoleeway.Progress(lambda done, _: reports.append(done)))
    assert (case.states == rows).all()
    assert reports == pytest.approx([20 / 41, 40 / 41], abs=0.01)


def test_rows_with_their_own_parameters_are_refused_together(monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda _: 50e6)
    table = states(5000) | {"fixed_cost": np.linspace(100, 200, 5000)}
    with pytest.raises(ecoleeway.InputError, match=r"^5000 states would need"):
        ecoleeway.check("fishery", table)


@pytest.mark.slow
@pytest.mark.parametrize("horizon", [1, 30])
def test_the_estimate_of_memory_is_near_the_truth(horizon):
    """With four species no grid is solved, whose memory would hide that of the rows."""
    scenario = load_scenario("fishery", {"species": 4}, horizon)
    model = scenario.model
    values = np.random.default_rng(0).uniform(model.lows, model.highs, (600, len(model.states)))

    def peak_of(count):
        table = dict(zip(model.state_names, values[:count].T, strict=True))
        tracemalloc.start()
        ecoleeway.check(scenario.document, table)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak

    ecoleeway.check(scenario.document, dict(zip(model.state_names, values[:50].T, strict=True)))
    truth = (peak_of(600) - peak_of(200)) / 400
    assert truth < bytes_a_row(scenario) < 4 * truth
