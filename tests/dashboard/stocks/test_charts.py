"""The charts of a stock show what was fitted, and the simulated stock's truth."""

import numpy as np
import pytest

import ecoleeway
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.charts.rendering.plots import plot_of
from ecoleeway.dashboard.charts.stocks.fit_charts import CHARTS, fit_picture
from ecoleeway.dashboard.charts.stocks.fit_tables import check_table
from ecoleeway.dashboard.charts.stocks.stock_plots import STOCK_PICTURES
from ecoleeway.dashboard.stocks import answers
from ecoleeway.dashboard.stocks.case import Case
from ecoleeway.dashboard.stocks.question import example
from ecoleeway.models.errors import InputError
from ecoleeway.models.stocks import simulated
from tests.dashboard.stocks.tables import telling_nothing


@pytest.fixture(scope="module")
def case():
    return Case.of(example(), {}, Progress())


def test_the_history_holds_the_simulated_truth(case):
    series, biomass = simulated.simulated_stock()
    truths = biomass / (simulated.CAPACITY / 2), series.catches / biomass / (simulated.R / 2)
    for frame, truth in zip(fit_picture(case.summary(0), "history").frames, truths, strict=True):
        interval = frame.marks[0]
        assert ((interval["y"] <= truth) & (truth <= interval["y2"])).mean() >= 0.9


def test_the_kobe_track_ends_in_the_middle_of_its_cloud(case):
    fit = case.summary(0)
    picture = fit_picture(fit, "kobe")
    for along, name in (("x", "b_over_bmsy"), ("y", "f_over_fmsy")):
        assert picture["2024"][along][0] == pytest.approx(fit.estimates[name].median, rel=1e-3)
        cloud = picture["Draws of 2024"][along]
        assert np.median(cloud) == pytest.approx(fit.estimates[name].median, rel=0.02)


def test_fishing_far_above_that_at_msy_does_not_hide_the_rest(case):
    fit = case.summary(0)
    collapsed = fit.model_copy(update={"f_over_fmsy": [[*x[:-1], 900] for x in fit.f_over_fmsy]})
    for chart in ("kobe", "history"):
        picture = fit_picture(collapsed, chart)
        assert picture.frames[-1].limits("y")[1] < 12 and "drawn at 10" in picture.reading
        assert "drawn at" not in fit_picture(fit, chart).reading


def test_an_index_is_only_scaled_to_be_drawn_on_the_fit(case):
    series, _ = simulated.simulated_stock()
    drawn = fit_picture(case.summary(0), "indices")["Survey"]
    assert drawn["x"].tolist() == list(range(2000, 2025))
    assert series.indices[1, 15:] / drawn["y"] == pytest.approx(250, rel=0.15)
    assert np.ptp(np.log(series.indices[1, 15:] / drawn["y"])) < 0.03


def test_each_posterior_is_a_density_that_peaks_near_its_median(case):
    fit = case.summary(0)
    for frame, name in zip(fit_picture(fit, "priors").frames, ("r", "K", "msy"), strict=True):
        values, density = frame.marks[1]["x"], frame.marks[1]["y2"]
        assert np.trapezoid(density, np.log(values)) == pytest.approx(1, abs=0.03)
        assert values[density.argmax()] == pytest.approx(fit.estimates[name].median, rel=0.12)


@pytest.mark.slow
def test_the_kernels_edge_is_where_the_stock_just_replaces_the_least_catch(case):
    case = case.with_settings({"floor": 0.05, "least_catch": 95}).under(horizon=100)
    r, capacity = case.settings["r"], case.settings["K"]
    edge = capacity / 2 * (1 - np.sqrt(1 - 4 * 95 / (r * capacity)))
    picture = answers.kernel_picture(case, Progress())
    viable, cloud = picture["Viable"], picture["Today's draws"]["x"]
    assert viable["x"][viable["z"] == 1].min() == pytest.approx(edge, abs=0.02 * capacity)
    assert f"{(cloud > edge).mean():.0%} lie in the blue" in picture.reading
    assert "point values" in picture.title


def test_every_chart_of_a_fit_that_knows_little_says_so():
    fit = ecoleeway.fit(telling_nothing())
    for chart in CHARTS:
        picture = STOCK_PICTURES[type(fit)](fit, chart)
        assert picture.title.endswith("(the fit knows little)")
        assert len(plot_of(picture)) > 1
    with pytest.raises(InputError, match="kobe"):
        STOCK_PICTURES[type(fit)](fit, "kobi")


def test_a_fit_that_has_not_converged_fails_its_first_check(case):
    doubts = [("chains_disagree", "They differ.")]
    fit = case.summary(0).model_copy(update={"converged": False, "doubts": doubts})
    (_, answer, why), *others = check_table(fit).rows
    assert (answer.tone, why) == ("bad", "They differ.")
    assert {row[1].tone for row in others} == {"good"}
    assert fit_picture(fit, "kobe").title == "Kobe plot (the fit has not converged)"


def test_the_rules_are_drawn_under_the_best_policy(case):
    result = answers.comparison_of(case, Progress())
    picture = STOCK_PICTURES[type(result)](result)
    for rule in result.rules:
        assert picture[rule.name]["x"].tolist() == [rule.means["catch"]]
        assert picture[rule.name]["y"].tolist() == [100 * rule.chance]
    assert set(picture[result.best.name]["y"]) == {100 * result.best.chance}
