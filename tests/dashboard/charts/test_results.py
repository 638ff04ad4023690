"""Every result's `plot()` shows that result, under both backends."""

import dataclasses
import json
import pickle
import subprocess
import sys

import holoviews as hv
import numpy as np
import pytest
from bokeh.models import GlyphRenderer
from matplotlib import pyplot

import ecoleeway
from ecoleeway.dashboard.charts.results import picture_of

HERE = {"target": 330, "bycatch_1": 220, "effort": 0.7}
# Exactly the states up to 0.5 are viable: beyond it, growth outruns the cull.
PESTS = {
    "format": 1,
    "kind": "viability",
    "time": "discrete",
    "horizon": "forever",
    "states": {"pests": {"min": 0, "max": 1, "next": "1.1*pests - cull"}},
    "controls": {"cull": {"min": 0, "max": 0.05}},
}


def rendered(plot):
    """Its elements by name, once both backends have drawn it."""
    assert list(hv.render(plot, backend="bokeh").select({"type": GlyphRenderer}))
    figure = hv.render(plot, backend="matplotlib")
    figure.canvas.draw()
    pyplot.close(figure)
    return {one.label: one for one in reversed(plot.traverse(specs=[hv.Element]))}


@pytest.mark.parametrize("asked", [{}, {"method": "witness"}, {"axes": {"pests": (0.2, 0.9)}}])
def test_a_kernels_plot_ends_where_the_kernel_does(asked):
    viable = rendered(ecoleeway.kernel(PESTS, **asked).plot())["Viable"]
    inside = viable.dimension_values("x")[viable.dimension_values("z") == 1]
    assert inside.max() == pytest.approx(0.5, abs=0.012)


def test_a_published_grid_is_cut_at_its_nearest_plane_along_either_axis():
    kernel = ecoleeway.kernel("fishery", method="nearest", points=12)
    plane = kernel.to_xarray().viable.sel(bycatch_1=220, method="nearest")
    picture = picture_of(kernel, axes=["effort", "target"], at=HERE)
    viable = picture["Viable"]
    drawn = viable.element.data[::-1] == 1
    assert 0 < drawn.mean() < 1 and np.array_equal(drawn, plane.transpose("target", "effort"))
    assert picture.title.endswith(f"at bycatch stock {plane.bycatch_1:.3g}")
    assert picture["We are here"].element.array().tolist() == [[0.7, 330]]


def test_the_marker_is_in_view_even_outside_the_box():
    picture = picture_of(ecoleeway.kernel("fishery", points=12), at=HERE | {"target": 900})
    assert picture.frames[0].limits("x")[1] >= picture["We are here"]["x"][0] == 900


@pytest.mark.parametrize(
    ("asked", "said"),
    [({"axes": ["pest"]}, "Did you mean"), ({"axes": []}, "one or two"), ({"at": {"x": 1}}, "'x'")],
)
def test_a_bad_cut_is_refused(asked, said):
    with pytest.raises(ecoleeway.InputError, match=said):
        ecoleeway.kernel(PESTS).plot(**asked)


def test_a_verdict_plots_its_path_and_stays_plain_data():
    (verdict,) = ecoleeway.check("fishery", HERE)
    again = pickle.loads(pickle.dumps(verdict))
    assert again == verdict and json.dumps([dataclasses.asdict(again), again.to_dict()])
    assert rendered(again.plot())["The plan"]["y"].tolist() == verdict.path["target"]


def test_each_species_has_its_own_colour():
    state = HERE | {f"bycatch_{k}": 200 for k in range(1, 5)}
    (verdict,) = ecoleeway.check("fishery", state, settings={"species": 4})
    lines = [mark for mark in picture_of(verdict).frames[1].marks if mark.name != "Limit"]
    assert len({mark.look.colour for mark in lines}) == len(lines) == 4


@pytest.mark.parametrize(
    ("state", "name"), [({"effort": 0.8}, "Way back"), ({"bycatch_1": 1}, "From here")]
)
def test_a_recovery_starts_from_its_state(state, name):
    (way,) = ecoleeway.recover("fishery", HERE | state)
    assert picture_of(way)[name]["y"][0] == 330
    assert json.dumps(way.to_dict())


def test_the_checks_of_convergence_are_bars():
    found = ecoleeway.convergence("fishery", points=6)
    bars = rendered(found.plot())["Disagreement"]
    assert bars["x1"].max() == 100 * found.disagreement > 0


def test_a_sweep_has_a_line_for_each_other_setting():
    varied = {"fixed_cost": [150, 100], "bycatch_ratio": [0.1, 0.3]}
    swept = ecoleeway.sweep("fishery", varied, points=8, samples=256)
    line = picture_of(swept)["bycatch_ratio 0.3"]
    shares = swept.to_xarray().viable_share.sel(bycatch_ratio=0.3, fixed_cost=[100, 150])
    assert line["x"].tolist() == [100, 150] and line["y"].tolist() == shares.values.tolist()
    with pytest.raises(ecoleeway.InputError, match="viable_share"):
        swept.plot("viable share")


def test_a_roads_map_has_its_patches_its_road_and_its_crossings():
    value = ecoleeway.road_value("koala", settings={"paths": 300, "mitigation_budget": 3e6})
    plot, layers = value.plot(), value.layers()
    drawn = rendered(plot)
    assert isinstance(plot, hv.Overlay) and len(drawn["Patches"]) == value.patches
    road = drawn["Road"].array()[:-1]
    assert np.hypot(*np.diff(road, axis=0).T).sum() == pytest.approx(value.length_m, rel=1e-3)
    places = layers["wildlife_crossings"].get_coordinates().to_numpy()
    assert len(places) and drawn["Wildlife crossings"].array() == pytest.approx(places)


def test_solving_loads_no_library_for_charts():
    program = "import ecoleeway, sys; ecoleeway.Kernel, ecoleeway.RoadSearch; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "numba" in loaded and not {"holoviews", "bokeh", "matplotlib"} & set(loaded)
