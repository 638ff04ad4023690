"""The fit finds the posterior, and says when it knows little."""

import itertools

import numpy as np
import pytest
from scipy import stats

import ecoleeway
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.stocks import diagnostics
from ecoleeway.compute.stocks.chains import sample
from ecoleeway.compute.stocks.draws import mixing, quantities
from ecoleeway.models.stocks.production import read_priors
from ecoleeway.models.stocks.reader import read_stock
from ecoleeway.models.viability.dynamics import values_at
from ecoleeway.models.viability.scenario import load_scenario
from tests.compute.stocks.simulated import (
    PRIORS,
    catches_for,
    draw_stocks,
    simulated_stock,
)


def posterior(table, settings=PRIORS, effective=1000):
    series, _ = read_stock(table)
    priors = read_priors(settings, series)
    return quantities(sample(series, priors, effective, 0, Progress()), series, priors)


def log_likelihood(index, errors, shares, tau):
    """With a flat log q integrated out."""
    taken = np.isfinite(index)
    misses, weights = (
        np.log(index[taken] / shares[:, taken]),
        1 / (tau[:, None] ** 2 + errors[taken] ** 2),
    )
    total = weights.sum(axis=1)
    squares = (weights * misses**2).sum(axis=1) - (weights * misses).sum(axis=1) ** 2 / total
    return (np.log(weights).sum(axis=1) - np.log(total) - squares) / 2


@pytest.mark.parametrize("shape", [2, 1, 3.5])
def test_it_agrees_with_weighing_draws_from_the_priors(shape):
    priors, catches, random = (
        PRIORS | {"shape": shape},
        catches_for(8, 190),
        np.random.default_rng(0),
    )
    first = np.array([2.1, 1.9, np.nan, 1.5, 1.1, 0.9, 1.0, np.nan])
    second = np.array([np.nan, np.nan, np.nan, 40, 26, 30, 24, 31])
    errors = np.linspace(0.05, 0.4, 8)
    drawn, shares = draw_stocks(random, 200_000, catches, priors)
    other_tau = random.permutation(drawn.pop("tau"))
    logs = log_likelihood(first, 0 * errors, shares, random.permutation(other_tau))
    logs += log_likelihood(second, errors, shares, other_tau)
    weights = np.exp(logs - logs.max())
    assert weights.sum() ** 2 / (weights**2).sum() > 5000

    table = {
        "year": range(8),
        "catch": catches,
        "cpue": first,
        "survey": second,
        "survey se": errors,
    }
    found = posterior(table, priors, effective=2500)
    assert_same_posterior(found, drawn, weights)


def assert_same_posterior(found, drawn, weights):
    for name, values in drawn.items():
        marks = np.quantile(values, [0.1, 0.5, 0.9], weights=weights, method="inverted_cdf")
        below = (found[name].reshape(-1, 1) < marks).mean(axis=0)
        assert below == pytest.approx([0.1, 0.5, 0.9], abs=0.03), name


@pytest.mark.parametrize(
    "index",
    [
        pytest.param([1, 0.7, 0.45, 0.2, 0.012], id="the last year may or may not be emptied"),
        pytest.param([1, 0.5, 0.012, 0.002, 0.001], id="either of two years may be the first"),
        pytest.param([1, 0.7, 0.4, np.nan, np.nan], id="it may collapse after its index ends"),
    ],
)
def test_it_weighs_the_years_of_a_collapse_as_draws_from_the_priors_do(index):
    index, catches = np.array(index), np.array([400.0, 330, 260, 200, 200])
    priors = PRIORS | {"observation_prior": [20, 12 if index[-1] > 0 else 1]}
    drawn, shares = draw_stocks(np.random.default_rng(0), 400_000, catches, priors)
    logs = log_likelihood(index, 0 * catches, shares, drawn.pop("tau"))
    weights = np.exp(logs - logs.max())
    assert weights.sum() ** 2 / (weights**2).sum() > 3000

    series, _ = read_stock({"year": range(5), "catch": catches, "cpue": index})
    read = read_priors(priors, series)
    draws = sample(series, read, 2500, 0, Progress())
    emptied = np.average(shares < 0.0013, axis=0, weights=weights)
    assert ((emptied > 0.1) & (emptied < 0.9)).any()
    assert (draws.shares < 0.0013).mean(axis=(0, 1)) == pytest.approx(emptied, abs=0.03)
    assert_same_posterior(quantities(draws, series, read), drawn, weights)


@pytest.mark.parametrize(("seed", "settings"), [(5, PRIORS), (22, PRIORS), (26, {}), (45, PRIORS)])
def test_the_chains_of_a_stock_that_collapses_converge_on_its_truth(seed, settings):
    table, truth = simulated_stock(seed)
    assert truth["depletion"] < 0.002
    for name, values in posterior(table, settings).items():
        effective, r_hat = mixing(values)
        assert effective >= 1000 and r_hat <= 1.01, name
        assert name not in truth or 0.001 < (values < truth[name]).mean() < 0.999, name


def test_an_index_that_ends_before_the_catches_begin_leaves_the_priors_as_they_were():
    index = [1, 1.1, 0.9, np.nan, np.nan]
    found = posterior({"year": range(5), "catch": [0, 0, 0, 5, 5], "cpue": index})
    assert np.log(found["K"]).mean() == pytest.approx(np.log(1000), abs=0.04)
    assert np.log(found["K"]).std() == pytest.approx(0.4, abs=0.03)


def test_the_truth_falls_evenly_within_the_posteriors_of_stocks_from_the_priors():
    stocks = map(simulated_stock, range(15))
    fits = [(posterior(table, effective=100), truth) for table, truth in stocks]
    for name in ("r", "K", "msy", "depletion"):
        ranks = [(found[name] < truth[name]).mean() for found, truth in fits]
        assert stats.kstest(ranks, "uniform").pvalue > 0.01, name


@pytest.fixture(scope="module")
def fitted():
    return ecoleeway.fit(simulated_stock(4)[0])


def test_other_units_change_only_the_units(fitted):
    table, _ = simulated_stock(4)
    scaled = posterior(table | {"catch": 1000 * table["catch"], "cpue": table["cpue"] / 70}, {})
    for name, factor in {"r": 1, "msy": 1000, "depletion": 1}.items():
        assert np.median(scaled[name]) / factor == pytest.approx(
            fitted.estimates[name].median, rel=0.04
        )


def test_a_stock_that_fell_and_recovered_is_known_and_one_that_never_moved_is_not(fitted):
    assert fitted.converged and fitted.informative
    assert fitted.estimates["msy"].low < simulated_stock(4)[1]["msy"] < fitted.estimates["msy"].high
    assert [fit["until"] for fit in fitted.retrospective["fits"]] == [2018, 2017, 2016, 2015, 2014]
    index = np.random.default_rng(0).lognormal(0, 0.2, 7)
    flat = ecoleeway.fit({"year": range(2000, 2007), "catch": [10] * 6 + [0], "index": index})
    assert flat.converged and not flat.informative
    assert {"data_say_little", "prior_barely_moved"} <= {note.code for note in flat.notes}
    assert "The data say little" in flat.scenario["description"]


@pytest.mark.parametrize("signs", ["++++-----", "+-+-+-+-+", "++--+++--"])
def test_the_runs_test_counts_the_orders_with_so_few_runs(signs):
    def runs(order):
        return len(list(itertools.groupby(order)))

    orders = [x for x in itertools.product("+-", repeat=9) if x.count("+") == signs.count("+")]
    exact = np.mean([runs(order) <= runs(signs) for order in orders])
    residuals = np.array([1 if sign == "+" else -1 for sign in signs])
    assert diagnostics.runs_test(residuals) == pytest.approx(exact)


def test_a_fits_rules_match_a_plain_simulation_of_its_draws(fitted):
    settings, count = {"steady_catch": fitted.estimates["msy"].median}, 20_000
    found = ecoleeway.rules(fitted.scenario, settings=settings, futures=count)
    point = {
        name: entry["value"] for name, entry in fitted.scenario["parameters"].items()
    } | settings
    random = np.random.default_rng(1)
    rows = random.integers(1000, size=count)
    r, k, sigma, today = (
        np.array(fitted.scenario["draws"][name])[rows]
        for name in ("r", "K", "process_error", "biomass")
    )

    def at_effort(seen, effort):
        return seen * (1 - np.exp(-point["mortality"] * effort))

    def ramp(seen):
        return at_effort(seen, point["ramp_effort"] * np.minimum(seen / point["K"] / 0.5, 1))

    quotas = lambda _: point["steady_catch"], lambda b: at_effort(b, point["steady_effort"]), ramp
    for quota, rule in zip(quotas, found.rules, strict=True):
        biomass, kept, total = today, today >= 0.2 * k, 0
        for _ in range(30):
            grown = biomass + r * biomass * (1 - biomass / k)
            catch = np.minimum(
                quota(biomass * random.lognormal(0, 0.2, count)), grown - 0.001 * k
            ).clip(0)
            biomass = np.maximum(grown - catch, 0.001 * k) * random.lognormal(0, sigma)
            kept, total = (
                kept & (biomass >= 0.2 * k) & (catch >= point["least_catch"]),
                total + catch / 30,
            )
        assert 0.02 < rule.chance < 0.99
        assert rule.chance == pytest.approx(kept.mean(), abs=4 * np.sqrt(2) * rule.chance_se)
        assert rule.means["catch"] == pytest.approx(
            total.mean(), abs=4 * total.std() * np.sqrt(2 / count)
        )
        assert rule.chance < found.best.chance
    assert (np.diff(found.decisions["chances"], axis=0) <= 0).all(), "more catch is never healthier"


def test_the_chance_from_today_allows_for_the_draws_and_the_kernel_says_that_it_does_not(fitted):
    asked = {"settings": {"floor": 0.55}, "horizon": 10}
    luck = ecoleeway.futures(fitted.scenario, {}, runs=2000, points=101, **asked)
    best = ecoleeway.rules(fitted.scenario, futures=2000, **asked).best
    assert 0.5 < best.chance < 0.98 and luck.chance == pytest.approx(best.chance, abs=0.002)
    drawn = fitted.scenario["draws"]["biomass"]
    assert luck.paths["biomass"][:, 0].std() == pytest.approx(np.std(drawn), rel=0.15)
    assert "uncertainty_unused" in {x.code for x in ecoleeway.kernel(fitted.scenario).notes}


@pytest.mark.slow
def test_check_and_sweep_take_a_fit(fitted):
    r, k = (fitted.scenario["parameters"][name]["value"] for name in ("r", "K"))
    # Below the lower biomass whose growth is the least catch, the stock can only fall.
    edge, least = 0.3 * k, r * k * 0.3 * 0.7
    asked = {"settings": {"least_catch": least}, "horizon": 100}
    verdicts = ecoleeway.check(fitted.scenario, {"biomass": [0.98 * edge, 1.02 * edge]}, **asked)
    assert [verdict.viable for verdict in verdicts] == [False, True]
    top = fitted.scenario["states"]["biomass"]["max"]
    swept = ecoleeway.sweep(fitted.scenario, {"floor": [0.2, 0.5]}, **asked)
    found = [run["viable_share"] for run in swept.runs]
    assert found == pytest.approx([1 - edge / top, 1 - 0.5 * k / top], abs=0.005)


def test_a_fit_says_when_a_catch_took_the_whole_stock_and_no_rule_then_helps(fitted):
    table, _ = simulated_stock(13, years=12, peak=260)
    first_low = int(table["year"][np.argmax(table["cpue"] < table["cpue"][0] / 200)])
    collapsed = ecoleeway.fit(table, settings=PRIORS)
    said = {note.code: note.facts for note in collapsed.notes}
    assert collapsed.converged and said["catch_empties_stock"] == {"year": first_low - 1}
    assert "catch_empties_stock" not in {note.code for note in fitted.notes}
    assert ecoleeway.rules(collapsed.scenario, futures=100, horizon=3).best.chance == 0


def test_a_bycatch_joins_under_one_effort_that_takes_each_as_lately(fitted, tmp_path):
    fitted.save(tmp_path / "marlin.toml")
    table, _ = simulated_stock(2, years=12)
    joined = ecoleeway.fit(table, bycatch=tmp_path / "marlin.toml", settings=PRIORS, name="<b>Tuna")
    assert "years_differ" in {note.code for note in joined.notes}
    assert any(one.startswith("<b>Tuna: ") for one in joined.scenario["fit"]["warnings"])
    draws = joined.scenario["draws"]
    assert draws["K_of_bycatch"] == fitted.scenario["draws"]["K"]
    scenario = load_scenario(joined.scenario)
    taken = values_at(scenario.model, scenario.model.start, np.array([1.0]))
    assert taken["catch"] == pytest.approx(table["catch"][-3:].mean(), rel=0.2)
    assert taken["catch_of_bycatch"] == pytest.approx(
        simulated_stock(4)[0]["catch"][-3:].mean(), rel=0.2
    )
    with pytest.raises(ecoleeway.InputError, match="not the fit of one stock"):
        ecoleeway.fit(table, bycatch=joined)
