"""From a table to a table of rules, by command."""

import csv
import json

import pandas
from typer.testing import CliRunner

import ecoleeway
from ecoleeway.cli import app
from tests.compute.stocks.simulated import simulated_stock


def run(line):
    return CliRunner().invoke(app, line.split())


def test_a_fit_is_saved_and_its_rules_are_those_of_the_function(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pandas.DataFrame(simulated_stock(4)[0]).to_excel("hake_data.xlsx")
    printed = json.loads(run("fit hake_data.xlsx --out hake.toml --json").stdout)
    assert printed["converged"] and printed["years"] == [1990, 2019]
    assert printed["estimates"]["msy"].keys() == {"median", "low", "high", "ess", "r_hat"}

    text = run("rules hake.toml --futures 500 --horizon 8 --set floor=0.5 --out rules.csv").stdout
    found = ecoleeway.rules("hake.toml", futures=500, horizon=8, settings={"floor": 0.5})
    rows = list(csv.DictReader((tmp_path / "rules.csv").open()))
    for row, rule in zip(rows, [*found.rules, found.best], strict=True):
        assert (row["rule"], float(row["mean catch"])) == (rule.name, rule.means["catch"])
        assert f"{rule.chance:.1%}" in next(x for x in text.splitlines() if x.startswith(rule.name))
    assert json.dumps(found.to_dict(), allow_nan=False)


def test_an_output_that_would_replace_the_data_is_refused_before_the_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("fit stock.csv --out stock.csv").exception.code == "out_is_an_input"
    assert run("rules fit.toml --out fit.toml").exception.code == "unknown_out_format"
    assert run("fit stock.csv --out other.csv").exception.code == "unknown_out_format"
