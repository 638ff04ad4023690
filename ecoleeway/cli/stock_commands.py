"""The ``fit`` and ``rules`` commands."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ecoleeway.cli import common
from ecoleeway.cli.viability_commands import HorizonOption
from ecoleeway.models.documents import parse_assignments

if TYPE_CHECKING:
    from ecoleeway.compute.stocks.fit import StockFit
    from ecoleeway.compute.viability.analysis.rules.rule_results import RuleComparison

_YEARS_SHOWN = 7


def fit(
    data: Annotated[
        list[Path], typer.Argument(help="Tables of catches and indices: CSV or Excel.")
    ],
    se: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The indices' standard errors, in logs.")
    ] = None,
    bycatch: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FIT.toml", help="A fitted stock that the same effort takes. Repeatable."
        ),
    ] = None,
    name: Annotated[str | None, typer.Option(help="The stock's. By default, the file's.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FIT.toml", help="Write the scenario.")
    ] = None,
    settings: common.SetOption = None,
    seed: common.SeedOption = 0,
    as_json: common.JsonOption = False,
) -> None:
    """Fit a production model to a stock's catches and indices."""
    from ecoleeway import stocks

    common.check_out(out, [".toml"], None, data, se, bycatch)
    priors = parse_assignments(settings or [])
    with common.shown_progress() as progress:
        result = stocks.fit(
            data, se=se, bycatch=bycatch, name=name, settings=priors, seed=seed, progress=progress
        )
    common.print_notes(result.notes)
    if out is not None:
        result.save(out)
    if as_json:
        common.print_json(result.to_dict())
    else:
        typer.echo(_describe_fit(result))


def rules(
    scenario: common.ScenarioArgument,
    futures: Annotated[int, typer.Option(help="How many futures every rule meets.")] = 10_000,
    risk: Annotated[
        float | None, typer.Option(help="Tune each rule to this chance of breaking a limit.")
    ] = None,
    aim: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What tuning gives most of. By default, catch."),
    ] = None,
    horizon: HorizonOption = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write the table.")] = None,
    settings: common.SetOption = None,
    device: common.DeviceOption = "auto",
    seed: common.SeedOption = 0,
    as_json: common.JsonOption = False,
) -> None:
    """Compare a scenario's harvest rules with each other, and with the safest policy."""
    from ecoleeway import stocks

    common.check_out(out, [".csv"], scenario)
    with common.shown_progress() as progress:
        result = stocks.rules(
            scenario,
            settings=parse_assignments(settings or []),
            horizon=horizon,
            futures=futures,
            risk=risk,
            aim=aim,
            device=device,
            seed=seed,
            progress=progress,
        )
    common.print_notes(result.notes)
    if out is not None:
        result.save(out)
    if as_json:
        common.print_json(result.to_dict())
    else:
        typer.echo(_describe_rules(result))


def _number(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{float(f'{value:.3g}'):,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def _aligned(rows: Iterable[Sequence[str]]) -> str:
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
    return "\n".join(lines)


def _describe_fit(result: "StockFit") -> str:
    first, last = result.to_dict()["years"]
    rows = [["", "Median", "95%", "Prior 95%"]]
    for name, estimate in result.estimates.items():
        prior = result.priors.get(name)
        before = f"{_number(prior['low'])} to {_number(prior['high'])}" if prior else ""
        after = f"{_number(estimate.low)} to {_number(estimate.high)}"
        rows.append([name, _number(estimate.median), after, before])
    used = (f"{name}={value}".replace(" ", "") for name, value in result.settings.items())
    verdict = "The chains agree" if result.converged else "The chains do NOT agree"
    weak = "" if result.informative else " The data say little: see the notes."
    return (
        f"Catches from {first} to {last}, and the indices {', '.join(result.indices)}.\n"
        f"Priors: {' '.join(used)}\n\n{_aligned(rows)}\n\n"
        f"Depletion and the ratios are at the start of {last}. "
        f"{verdict}, after {result.seconds:.1f} s.{weak}"
    )


def _describe_rules(result: "RuleComparison") -> str:
    aim, limits = result.aim, list(result.best.limits)
    rows = [["Rule", "Keeps all", *limits, f"Mean {aim}", "Its change", ""]]
    for rule in (*result.rules, result.best):
        chances = (f"{chance:.1%}" for chance in (rule.chance, *rule.limits.values()))
        own = " ".join(f"{name}={value:.6g}" for name, value in rule.settings.items())
        rows.append(
            [rule.name, *chances, _number(rule.means[aim]), _number(rule.changes[aim]), own]
        )
    error = max(rule.chance_se for rule in (*result.rules, result.best))
    text = (
        f"{_aligned(rows)}\n\nEach chance is within about {200 * error:.1f} points, from "
        f"{result.futures:,} futures on {result.device} in {result.seconds:.2f} s."
    )
    if table := result.decisions:
        shown = range(0, len(result.times), max(len(result.times) // (_YEARS_SHOWN - 1), 1))
        rows = [[table["setting"], *(f"{result.times[k]:g}" for k in shown)]]
        for value, chances in zip(table["values"], table["chances"], strict=True):
            rows.append([_number(value), *(f"{chances[k]:.0%}" for k in shown)])
        heading = f"Chance of {table['chance_of']} under “{table['rule']}”, by time from the start:"
        text += f"\n\n{heading}\n{_aligned(rows)}"
    return text
