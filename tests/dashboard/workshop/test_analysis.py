"""Comparisons, smallest changes, levers' effects and exports, against answers known beforehand."""

import time
from functools import partial

import numpy as np
import pytest
import pyvista
import xarray

import ecoleeway
from ecoleeway.compute.roads import sensitivity as road_leverage
from ecoleeway.compute.runtime.job_queue import JOBS, Urgency
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.analysis.sensitivity import share_swings, smallest_turns
from ecoleeway.dashboard.roads.appraiser import RoadAppraiser
from ecoleeway.dashboard.roads.data.uploads import Uploads
from ecoleeway.dashboard.viability import answers, downloads
from ecoleeway.dashboard.viability.appraiser import ViabilityAppraiser
from ecoleeway.dashboard.viability.question import Question
from ecoleeway.dashboard.workshop.comparison import Comparison, entries_of
from ecoleeway.dashboard.workshop.records import Option
from ecoleeway.dashboard.workshop.tools import TOOLS
from ecoleeway.models.errors import InputError
from ecoleeway.models.roads.reader import load_scenario as load_road
from ecoleeway.models.viability.scenario import load_scenario
from tests.dashboard.roads.page_files import ascii_grid
from tests.dashboard.workshop.conftest import PESTS, pest_snapshot


@pytest.mark.parametrize(
    ("pests", "expected"),
    [(0.705, {"gain": 1.07, "most_cull": 0.071}), (0.305, {"gain": 1.17, "most_cull": 0.03})],
)
def test_the_smallest_turn_is_the_first_stop_past_the_exact_edge(pests, expected):
    turns = smallest_turns(load_scenario(PESTS), np.array([pests]), Progress())
    assert {turn.lever.name: turn.value for turn in turns} == expected


def test_levers_effects_on_the_share_match_the_formula():
    swings = {x.name: pair for x, pair in share_swings(load_scenario(PESTS), Progress()).items()}
    assert swings["most_cull"] == pytest.approx((-0.05, 0.05), abs=0.01)
    assert swings["gain"] == pytest.approx((0.5, 0.05 / 0.21 - 0.5), abs=0.01)
    assert swings["unused"] == (0, 0)


def test_a_comparison_gives_gains_losses_and_goals():
    changes = {"More": {"most_cull": 0.075}, "Less": {"most_cull": 0.02}}
    options = [
        Option(tool="model", snapshot=pest_snapshot(**c), name=n) for n, c in changes.items()
    ]
    options.append(Option(tool="model", snapshot={}, name="Broken"))
    appraiser, entries = ViabilityAppraiser(), entries_of(pest_snapshot(), options)
    compared = Comparison.of(appraiser, entries, {"viable_share": 0.6}, Progress())

    assert compared.problems[0].startswith("“Broken” is left out.")
    assert compared.goals()["Where we are is viable"] == [True, True, False]
    assert compared.goals()["Viable share at least 60.0%"] == [False, True, False]
    assert compared.lead().startswith("“More” meets 2 of the 3 goals")
    figures, _, differences = compared.tables()
    shares = figures.rows[0][1:]
    assert [cell.value for cell in shares] == pytest.approx([0.5, 0.75, 0.2], abs=0.005)
    assert [cell.tone for cell in shares] == ["", "good", "bad"]
    assert differences.rows == [["Most cull", "0.05", "0.075", "0.02"]]
    moved = appraiser.overlay(compared.entries, Progress())[-1]
    found = [cell.value for row in moved.rows for cell in row[1:]]
    assert found == pytest.approx([0.5, 0, 0, 0.6], abs=0.01)


def test_equal_requests_share_one_solve():
    first, second = (Question.about(load_scenario(PESTS)) for _ in range(2))
    assert answers.answer(first, Progress()).kernel is answers.answer(second, Progress()).kernel


def test_one_visitors_search_holds_up_neither_anothers_levers_nor_charts():
    searching = TOOLS["road"].page_class()
    searching.edit(lambda q: q.with_setting("paths", 600).with_setting("generations", 10_000))
    searching.search.start()
    try:
        for _ in range(3000):
            if searching.search.results is not None:
                break
            time.sleep(0.05)
        assert searching.search.results is not None
        question = Question.about(load_scenario(PESTS)).with_settings(most_cull=0.03)
        for urgency in (Urgency.PREVIEW, Urgency.BACKGROUND):
            solved = JOBS.submit(partial(answers.answer, question), urgency).future.result()
            assert solved.kernel.viable_share == pytest.approx(0.3, abs=0.005)
        assert searching.search._is_breeding
    finally:
        searching.close()


def test_a_higher_floor_costs_what_two_valuations_differ_by():
    settings = {"paths": 600, "years": 10, "floor": 0.95}
    steps = road_leverage.higher_floors(load_road("koala", settings), 0, 0, Progress())
    assert [floor for floor, _ in steps] == [0.95, 0.96, 0.97, 0.98, 0.99, 1]
    for floor, worth in (steps[0], steps[-1]):
        valued = ecoleeway.road_value("koala", settings=settings | {"floor": floor})
        assert worth == pytest.approx((valued.net_value, valued.expected_deaths))
    assert steps[-1][1].net_value < steps[0][1].net_value
    assert steps[-1][1].deaths < steps[0][1].deaths


def test_the_price_of_land_moves_money_and_no_animals():
    scenario = load_road("koala", {"paths": 600, "years": 5})
    lower, higher = road_leverage.swings(scenario, 0, Progress())["Land"]
    assert lower.net_value == pytest.approx(-higher.net_value)
    assert higher.net_value < 0
    assert (lower.deaths, higher.deaths) == (0, 0)


def test_a_quarter_more_animals_means_a_quarter_more_deaths_for_the_same_money():
    scenario = load_road("koala", {"paths": 600, "years": 12, "floor": 0.97})
    usual = ecoleeway.road_value(scenario.to_document())
    swings = road_leverage.swings(scenario, 0, Progress())
    assert swings["Animals per km²"][1].deaths == pytest.approx(usual.expected_deaths / 4, rel=0.01)
    assert swings["Animals per km²"][1].net_value == pytest.approx(0, abs=0.002 * usual.net_value)
    looser = ecoleeway.road_value(scenario.to_document(), settings={"floor": 0.9625})
    gain = swings["Loss that the floor allows"][1].net_value
    assert gain == pytest.approx(looser.net_value - usual.net_value, rel=0.01)


def test_an_option_cannot_name_a_file_of_the_server(road_snapshot, tmp_path):
    outside = ascii_grid(tmp_path / "outside.asc", lambda row, column: row)
    scenario = road_snapshot["scenario"] | {"landscape": {"terrain": str(outside)}, "road": {}}
    with pytest.raises(InputError, match="Upload that file with it"):
        RoadAppraiser(Uploads()).appraise(road_snapshot | {"scenario": scenario}, Progress())


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_every_step_of_a_story_sets_real_levers(tool):
    page = tool.page_class()
    page.close()
    example = page.snapshot()
    for step in tool.story:
        staged = page.staged(example, step.levers, step.tab)
        page.check(staged)
        assert (staged["scenario"] != example["scenario"]) == bool(step.levers)


def test_the_kernels_files_agree_on_its_size(tmp_path):
    question = Question(load_scenario("fishery").to_toml(), points=24)
    for name, (_, write) in downloads.FILES.items():
        (tmp_path / name).write_bytes(write(question, Progress()))
    with xarray.open_dataset(tmp_path / "kernel.nc", engine="h5netcdf") as dataset:
        share = dataset.attrs["viable_share"]
    box = np.prod(question.model.highs - question.model.lows)
    surface, grid = (pyvista.read(tmp_path / f"kernel.{kind}") for kind in ("vtp", "vti"))
    assert surface.volume / box == pytest.approx(share, abs=0.02)
    grid["inside"] = grid["viable"].astype(float)
    assert grid.integrate_data()["inside"][0] / box == pytest.approx(share, abs=0.02)
    assert list(grid.field_data["axes"]) == question.model.state_names
