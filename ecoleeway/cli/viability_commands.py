"""The ``kernel`` and ``check`` commands."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ecoleeway.cli import common
from ecoleeway.compute.runtime.devices import surviving_gpu_faults
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.viability.methods import CHOICES, METHODS
from ecoleeway.models.documents import parse_assignments
from ecoleeway.models.io.netcdf import check_netcdf_name
from ecoleeway.models.messages import notes_to_dict

if TYPE_CHECKING:
    from ecoleeway.compute.viability.analysis.convergence import Convergence
    from ecoleeway.compute.viability.analysis.kernel import Kernel
    from ecoleeway.models.viability.scenario import Scenario

HorizonOption = Annotated[
    str | None, typer.Option(metavar="T|forever", help="How long the limits must be kept.")
]
MethodOption = Annotated[str, typer.Option(metavar="|".join(CHOICES))]
PointsOption = Annotated[int | None, typer.Option(help="Grid points on each axis.")]
SamplesOption = Annotated[int | None, typer.Option(help="States drawn to measure a share.")]
AxesOption = Annotated[str | None, typer.Option(metavar="A,B,C", help="Slice along these.")]
AtOption = Annotated[
    list[str] | None, typer.Option(metavar="STATE=VALUE", help="Where to slice. Repeatable.")
]
AimOption = Annotated[
    str | None,
    typer.Option(
        metavar="EXPRESSION",
        help="The plan with the greatest total of this, or 'safest'. By default, 'steadiest'.",
    ),
]
_STRETCHES_SHOWN = 6


def axis_names(axes: str | None) -> list[str] | None:
    return None if axes is None else [name.strip() for name in axes.split(",")]


@surviving_gpu_faults
def kernel(
    scenario: common.ScenarioArgument,
    method: MethodOption = "auto",
    points: PointsOption = None,
    samples: SamplesOption = None,
    horizon: HorizonOption = None,
    axes: AxesOption = None,
    at: AtOption = None,
    uncertainty: Annotated[
        str, typer.Option(metavar="none|chance|worst", help="How to treat the model's noise.")
    ] = "none",
    confidence: Annotated[float, typer.Option(help="The least chance that counts.")] = 0.9,
    convergence: Annotated[
        bool, typer.Option("--convergence", help="Solve again, to say how far to trust it.")
    ] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE.nc", help="Write NetCDF.")] = None,
    settings: common.SetOption = None,
    device: common.DeviceOption = "auto",
    seed: common.SeedOption = 0,
    scheduler: common.SchedulerOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Find the states from which every limit can be kept."""
    from ecoleeway.compute.viability.analysis.convergence import check_convergence
    from ecoleeway.compute.viability.analysis.kernel import solve_kernel
    from ecoleeway.compute.viability.analysis.pilots import foretold_kernel
    from ecoleeway.compute.viability.methods.options import Options
    from ecoleeway.models.viability.scenario import load_scenario

    common.check_out(out, (), scenario)
    if out is not None:
        check_netcdf_name(out)
    loaded = load_scenario(scenario, parse_assignments(settings or []), horizon)
    options = Options(method, points, samples, uncertainty, confidence, device, seed)
    names, held = axis_names(axes), parse_assignments(at or [])

    def solve(options: Options, progress: Progress) -> "tuple[Kernel, Convergence | None]":
        result = solve_kernel(loaded, options, progress, names, held, out is not None, scheduler)
        if scheduler is not None and device == "cuda":
            options = replace(options, device="auto")  # The GPUs may all be the workers'.
        return result, check_convergence(loaded, options, progress) if convergence else None

    with common.shown_progress() as shown:
        here = solve if scheduler is None else None
        result, trust = solve(options, foretold_kernel(shown, loaded, options, here, names, held))
    common.print_notes(result.notes)
    if out is not None:
        result.save(out)
    if as_json:
        common.print_json(result.to_dict() | ({"convergence": trust.to_dict()} if trust else {}))
        return
    typer.echo(_describe_kernel(result, loaded, is_slice=bool(names or held)))
    if trust:
        typer.echo(trust.summary)


def _describe_kernel(result: "Kernel", scenario: "Scenario", is_slice: bool) -> str:
    facts, method = result.to_dict(), METHODS[result.method]
    whole = "the slice" if is_slice else "the grid" if method.is_as_published else "the box"
    error = f" (± {result.viable_share_se:.2%})" if result.viable_share_se else ""
    finite = facts["horizon"] != "forever"
    lasting = f"for {scenario.model.duration(result.horizon)}" if finite else "forever"
    condition = {
        "none": "",
        "chance": f" with a chance of {facts.get('confidence', 0):.0%} or more",
        "worst": " in the worst case",
    }[facts["uncertainty"]]
    opening = "At least " if method.is_lower_bound else ""
    return (
        f"{opening}{result.viable_share:.2%}{error} of {whole} is viable {lasting}{condition}.\n"
        f"{result.viable_states:,} of {result.states:,} states, by the {result.method} method, "
        f"on {result.device} in {result.seconds:.2f} s."
    )


@surviving_gpu_faults
def check(
    scenario: common.ScenarioArgument,
    states: Annotated[Path, typer.Argument(help="A CSV file whose columns are state names.")],
    horizon: HorizonOption = None,
    aim: AimOption = None,
    chance: Annotated[
        bool, typer.Option("--chance", help="Add the chance of staying viable under noise.")
    ] = False,
    recover: Annotated[
        bool, typer.Option("--recover", help="Add the way back into the kernel.")
    ] = False,
    settings: common.SetOption = None,
    device: common.DeviceOption = "auto",
    seed: common.SeedOption = 0,
    as_json: common.JsonOption = False,
) -> None:
    """Give a verdict and a plan for each state in a table."""
    from ecoleeway.compute.viability.analysis.futures import chance_solver, futures_of
    from ecoleeway.compute.viability.analysis.recovery import find_recoveries
    from ecoleeway.compute.viability.analysis.state_tables import answer_cases, read_cases
    from ecoleeway.compute.viability.analysis.verdicts import check_states, plan_device
    from ecoleeway.compute.viability.methods.options import Options
    from ecoleeway.compute.viability.timing import reach_notes, within_reach
    from ecoleeway.models.viability.aims import read_aim
    from ecoleeway.models.viability.scenario import load_scenario
    from ecoleeway.models.viability.states import Case

    loaded = load_scenario(scenario, parse_assignments(settings or []), horizon)
    options = Options(device=device, seed=seed)

    def rows_of(case: Case, progress: Progress) -> list[dict[str, Any]]:
        wanted = read_aim(case.scenario.model, aim)
        verdicts = check_states(case.scenario, case.states, options, progress, wanted)
        rows = [verdict.to_dict() for verdict in verdicts]
        if chance:
            solver = chance_solver(case.scenario, options, progress)
            simulated = futures_of(solver, case.states, verdicts.__getitem__)
            for row, futures in zip(rows, simulated, strict=True):
                row |= futures.to_dict()
        if recover:
            recoveries = find_recoveries(case.scenario, verdicts, options, progress)
            for row, recovery in zip(rows, recoveries, strict=True):
                row["recovery"] = recovery.to_dict()
        return [row | {"settings": case.settings} for row in rows] if case.settings else rows

    with common.shown_progress() as shown:
        cases = read_cases(loaded, states, shown)
        rows = answer_cases(cases, rows_of, shown)
    used = plan_device(options, max(len(case.rows) for case in cases))
    notes = [used.note] if used.note else []
    notes += reach_notes(model := loaded.model.without_noise(), within_reach(model))
    common.print_notes(notes)
    if as_json:
        about = {"horizon": loaded.document["horizon"], "device": used.kind}
        common.print_json({"results": rows} | about | notes_to_dict(notes))
    else:
        typer.echo("\n".join(_describe_row(number, row) for number, row in enumerate(rows, 1)))


def _describe_row(number: int, row: dict[str, Any]) -> str:
    given = row["state"] | row.get("settings", {})
    state = ", ".join(f"{name} = {value:g}" for name, value in given.items())
    lines = [f"{number}. {state}", row["summary"], *_describe_plan(row)]
    if row["aim_total"] is not None:
        lines.append(f"Total of {row['aim']}: {row['aim_total']:.6g}.")
    if "chance" in row:
        bound = "at least " if row["chance_is_lower_bound"] else ""
        lines.append(
            f"Chance under noise: {bound}{row['chance']:.1%} (± {row['chance_se']:.1%}) by "
            f"reacting as it comes, and {row['plan_chance']:.1%} by following this plan blindly."
        )
        if row["rule"] and row["chance"]:
            lines.append(f"A simple rule has a chance of {row['rule_chance']:.1%}:")
            lines += [f"  {line}" for line in row["rule"]]
    if "recovery" in row and not row["viable"]:
        lines += [row["recovery"]["summary"], *_describe_plan(row["recovery"])]
    return "\n   ".join(lines)


def _describe_plan(result: dict[str, Any]) -> list[str]:
    """Each control as stretches of one value, such as "-0.01 ×12"."""
    lines = []
    for name, values in result["plan"].items():
        rounded = (f"{round(value, 7) + 0:.3g}" for value in values)
        stretches = [f"{text} ×{len(list(run))}" for text, run in groupby(rounded)]
        more = ", … (--json has all)" if len(stretches) > _STRETCHES_SHOWN else ""
        if stretches:
            shown = ", ".join(stretches[:_STRETCHES_SHOWN])
            lines.append(f"{name}, in steps of {result['step']:g}: {shown}{more}")
    return lines
