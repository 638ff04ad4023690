"""The stock page without a browser: its uploads, its figures, and what it keeps."""

import html
import io
import re
from operator import methodcaller

import pytest

import ecoleeway
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.dashboard.components.picture_pane import PicturePane
from ecoleeway.dashboard.stocks import answers, fits, leeway
from ecoleeway.dashboard.stocks.case import Case
from ecoleeway.dashboard.stocks.importing import import_stock
from ecoleeway.dashboard.stocks.page import StockPage
from ecoleeway.dashboard.stocks.question import example, stored_in
from ecoleeway.dashboard.workshop.tools import TOOLS
from ecoleeway.models.documents import examples
from ecoleeway.models.errors import InputError
from tests.conftest import settle
from tests.dashboard.stocks.tables import as_csv, frame_of, telling_nothing
from tests.dashboard.workshop.visiting import Tab


@pytest.fixture
def tab(monkeypatch):
    """Bokeh's rendering, which would take most of the time, is left to the browser's test."""
    monkeypatch.setattr(PicturePane, "display", lambda *_: None)
    opened = Tab({}, "stock")
    yield opened
    opened.close()


def headline(tab):
    return html.unescape(tab.page._headline.object)


def upload(tab, files, place=0):
    """Gives what the page says is wrong, if anything."""
    uploader = tab.page._uploaders[place]
    uploader.receive(files)
    settle()
    return html.unescape(uploader.status.object) if uploader.status.visible else ""


def edit(tab, **parts):
    tab.page.edit(methodcaller("but", **parts))
    settle()


def download(tab, name):
    tab.page._downloads._html._send_msg = tab._receive
    tab.page._downloads._make(name, None)
    settle()
    return tab.files[name]


def test_tables_are_read_alike_in_any_arrangement():
    whole, book = frame_of(1), io.BytesIO()
    whole.to_excel(book, index=False)
    parts = {"hake_catch.csv": ["Year", "Catch"], "cpue.csv": ["Year", "CPUE", "Survey"]}
    stocks = [
        import_stock(files, {}).stock
        for files in (
            {"hake.csv": as_csv(whole)},
            {"C:\\My data\\hake.xlsx": book.getvalue()},
            {name: as_csv(whole[columns]) for name, columns in parts.items()},
        )
    ]
    assert stocks[0] == stocks[1] == stocks[2]
    assert stocks[0].name == "Hake"
    assert stocks[0].series.catches.tolist() == whole["Catch"].tolist()


def test_a_refused_upload_names_its_file_and_changes_nothing(tab):
    before, negative = tab.work(), frame_of(1)
    negative.loc[3, "Catch"] = -1
    problem = upload(tab, {"hake.csv": as_csv(negative)})
    assert re.search(r">hake\.csv.* 1988 is -1", problem)
    assert "Your own model" in upload(tab, {"lake.toml": examples()["lake"].encode()})
    assert "alone" in upload(tab, {"a.toml": b"", "b.csv": b""})
    assert tab.work() == before


def test_files_may_come_one_by_one_and_a_stopped_fit_stays_stopped(tab, monkeypatch):
    def stop(*_):
        calls.append(tab.page._fitter.stop())

    calls, whole = [], frame_of(2)
    monkeypatch.setattr(tab.page._fitter, "start", lambda *_, **__: stop())
    assert "choose it now" in upload(tab, {"cod_catch.csv": as_csv(whole[["Year", "Catch"]])})
    assert not upload(tab, {"cod_cpue.csv": as_csv(whole[["Year", "CPUE"]])})
    edit(tab, horizon=12)
    assert len(calls) == 1 and "Cod is not fitted" in headline(tab)
    assert tab.page._fitter.again.visible

    tab.page._levers._priors[0]._levers[0][1].value = 0.5
    tab.page._uploaders[0].receive_errors({"e.csv": as_csv(whole[["Year"]].assign(CPUE=0.3))})
    settle()
    (stock,) = tab.page.question.stocks
    assert set(stock.series.errors.ravel()) == {0.3}
    assert (stock.all_priors.r_prior[0], tab.page.question.horizon, len(calls)) == (0.5, 12, 3)


def test_a_fit_that_knows_little_says_so_everywhere_even_once_saved(tab):
    upload(tab, {"dab.csv": as_csv(telling_nothing())})
    assert "Do not rely on this yet: the fit of Dab knows little" in headline(tab)
    assert 'class="figure"' not in headline(tab)
    snapshot, appraiser = tab.page.snapshot(), tab.page.appraiser
    appraisal = appraiser.appraise(snapshot, Progress())
    assert appraisal.verdict.startswith("Do not rely") and not appraisal.checks["Its fit is firm"]
    titles = [content.title for content in appraiser.illustrate(snapshot, Progress())]
    plain = [title.removeprefix("Dab: ") for title in titles if "knows little" not in title]
    assert plain == ["Catches", "Indices of abundance", "What was read", "Can the fit be trusted?"]
    upload(tab, {"dab.toml": download(tab, "scenario.toml")})
    assert "Do not rely on this yet" in headline(tab)


@pytest.mark.slow
def test_the_downloaded_scenario_gives_the_pages_figures(tab, tmp_path):
    """With a bycatch that the command fitted."""
    ecoleeway.fit(frame_of(3, scale=0.1), name="Ray").save(tmp_path / "ray.toml")
    edit(tab, horizon=3, rule="Ramp")
    assert not upload(tab, {"ray.toml": (tmp_path / "ray.toml").read_bytes()}, place=1)
    tab.move(ramp_effort=0.9, ramp_top=0.4, floor_of_bycatch=0.4)
    (path := tmp_path / "both.toml").write_bytes(download(tab, "scenario.toml"))
    again = ecoleeway.rules(path, device="cpu")
    outcome = answers.outcome_of(tab.page._case_of(tab.page.question), Progress())
    assert outcome.rules == again.rules
    assert 0.05 < again.rules[2].chance < 0.95
    assert (
        f"with Ray: “Ramp” keeps every limit for 3 years in {outcome.chosen.chance:.1%}"
        in headline(tab)
    )
    assert f">{again.best.chance:.1%}<" in headline(tab)
    assert "not the fit of one stock" in upload(tab, {"both.toml": path.read_bytes()}, place=1)
    assert not upload(tab, {"both.toml": path.read_bytes()})
    assert answers.outcome_of(tab.page._case_of(tab.page.question), Progress()).rules == again.rules


def test_a_bycatch_that_cannot_be_joined_says_why_and_can_be_removed(tab):
    rested = telling_nothing().assign(Catch=[10] * 5 + [0] * 3)
    edit(tab, horizon=1)
    upload(tab, {"ray.csv": as_csv(rested)}, place=1)
    assert "no catch in its last three years" in tab.page._runner._line.object
    edit(tab, stocks=tab.page.question.stocks[:1])
    assert "Simulated stock: “Constant catch” keeps every limit for 1 year in" in headline(tab)


@pytest.mark.slow
def test_a_report_has_the_fit_once_and_each_options_rules(tab):
    edit(tab, horizon=3)
    tab.page._set_baseline()
    edit(tab, rule="Ramp")
    tab.pin("<b>Ramp</b>")
    tab.act("report")
    report = tab.files["stock-report.html"].decode()
    assert report.count("<h3>Simulated stock: Kobe plot</h3>") == 1
    assert report.count("<h3>The rules, side by side</h3>") == 2
    assert "ecoleeway rules 1-b-ramp-b.toml" in report and "This stock is simulated" in report
    assert "<b>Ramp</b>" not in report and "[draws]" not in report


def test_tuning_is_one_step_to_the_accepted_risk(tab):
    edit(tab, horizon=8, risk=0.25)
    before = tab.work()
    tab.page.tune()
    settle()
    constant = answers.outcome_of(tab.page._case_of(tab.page.question), Progress()).chosen
    assert constant.chance == pytest.approx(0.75, abs=0.02)
    tab.act("undo")
    assert tab.work() == before


def test_undo_reload_and_a_workshop_file_keep_the_fit_and_a_link_the_data(tab, monkeypatch):
    upload(tab, {"hake.csv": as_csv(frame_of(1))})
    edit(tab, horizon=5)
    shown, work = headline(tab), tab.work()
    tab.pin("Short")
    tab.act("link")
    linked = Tab({}, "stock", link=re.search(r"\?page=stock#([\w-]+)", tab.dialog)[1])
    assert headline(linked) == shown
    linked.close()

    def only_the_example(stock, progress, fitted=fits._fitted):
        assert stock.is_simulated
        return fitted(stock, progress)

    monkeypatch.setattr(fits, "_fitted", only_the_example)
    workshop = tab.shell._visitor.workshop
    tab.act("reset")
    tab.reload()
    assert "Simulated stock" in headline(tab)
    tab.act("undo")
    assert (headline(tab), tab.work()) == (shown, work)
    other = Tab({}, "stock")
    other.open_file(workshop)
    assert headline(other) == shown and list(other.options) == ["Short"]
    other.close()
    assert not (tab.problems or other.problems)


@pytest.mark.parametrize(
    "stock",
    [
        {"table": '{"first": 2000, "catches": [1,1,1,1,1], "indices": {"a": {"1990": [1, 0]}}}'},
        {"table": ""},
        {"priors": {"r_prior": [-1, 1]}},
        {"saved": "absent.fit"},
    ],
)
def test_a_damaged_snapshot_is_refused(stock):
    good = example().to_json()
    bad = good | {"stocks": [good["stocks"][0] | stock]}
    with pytest.raises(InputError, match="damaged"):
        StockPage.check({"scenario": bad, "baseline": good, "tab": 0, "stock": 0, "files": {}})


def test_a_kept_fit_that_is_damaged_or_newer_is_refused():
    newer = fits.KeptFit(format=2, scenario="").packed()
    for file, why in (("AAAA", "damaged"), (newer, "Upgrade")):
        with pytest.raises(InputError, match=why):
            fits.unpacked(file)


def chosen(question):
    return answers.outcome_of(Case.of(question, {}, Progress()), Progress()).chosen


@pytest.mark.parametrize("catch", [60, 127])
def test_each_row_of_what_it_takes_just_meets_the_goal(catch):
    question = example().but(horizon=10).with_settings(steady_catch=catch)
    table = leeway.what_it_takes(Case.of(question, {}, Progress()), {"chance": 0.8}, Progress())
    tried = [type(question)(**trial["scenario"]) for trial in table.trials.values()]
    assert [row[3].value for row in table.rows] == [chosen(one).chance for one in tried]
    assert min(row[3].value for row in table.rows) >= 0.7995
    edge = max({one.settings["steady_catch"] for one in tried} - {catch})
    assert chosen(question.with_settings(steady_catch=1.02 * edge)).chance < 0.8


def test_what_matters_has_the_signs_that_it_must():
    question = example().but(horizon=10).with_settings(steady_catch=110)
    picture = leeway.what_matters(Case.of(question, {}, Progress()), Progress())
    higher = dict(zip(picture.frames[0].y.names, picture["Lever 10% higher"]["x1"], strict=True))
    assert higher["Growth rate"] > 0 > max(higher["Floor"], higher["Constant catch"])
    assert "Constant effort" not in higher


def test_the_story(tab):
    staged = (tab.page.staged(tab.page.snapshot(), x.levers, x.tab) for x in TOOLS["stock"].story)
    first, _, _, carrying_on, _, lean = (stored_in(one).scenario for one in staged)
    case = Case.of(first, {}, Progress())
    assert not case.summary(0).doubts
    assert sum(fishing > 1 for fishing in case.summary(0).draws["f_over_fmsy"]) > 950
    recent = first.stocks[0].series.catches[-3:].mean()
    assert carrying_on.settings["steady_catch"] == round(recent)
    assert (
        chosen(carrying_on).chance
        < 0.05
        < 0.95
        < answers.comparison_of(case, Progress()).best.chance
    )
    assert chosen(lean).chance > 0.9
    assert min(rule.chance for rule in answers.outcome_of(case, Progress()).rules) > 0.85
    as_much = lean.but(rule="").with_settings(steady_catch=chosen(lean).means["catch"])
    assert chosen(as_much).chance < 0.9
