"""The ``sweep`` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ecoleeway.cli import common
from ecoleeway.cli.own_data import with_own_data
from ecoleeway.cli.viability_commands import (
    AimOption,
    AtOption,
    AxesOption,
    HorizonOption,
    PointsOption,
    SamplesOption,
    axis_names,
)
from ecoleeway.compute.viability.methods import CHOICES
from ecoleeway.models.documents import parse_assignments
from ecoleeway.models.errors import InputError
from ecoleeway.models.io.files import is_same_file

if TYPE_CHECKING:
    from ecoleeway.compute.sweeps.result import Sweep

Vary = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=LOW:HIGH:COUNT", help="Or KEY=A,B,C. Repeat it for a grid."),
]
MoreVary = Annotated[list[str] | None, typer.Argument(metavar="", hidden=True)]
Out = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write .csv, .json or .nc. The sweep resumes.")
]
Checkpoint = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save each run, and resume from here.")
]
Search = Annotated[bool, typer.Option("--search", help="Search for the best road in each run.")]
Method = Annotated[str | None, typer.Option(metavar="|".join(CHOICES))]
Uncertainty = Annotated[str | None, typer.Option(metavar="none|chance|worst")]
Confidence = Annotated[float | None, typer.Option(help="The least chance that counts.")]
State = Annotated[
    list[str] | None,
    typer.Option(metavar="STATE=VALUE", help="Check this one state in each run. Repeatable."),
]
Chance = Annotated[bool, typer.Option("--chance", help="Add that state's chance under noise.")]

_PASSED_ON = "method", "points", "samples", "horizon", "uncertainty", "confidence", "aim"
# The results shown in the terminal, with their formats.
_SHOWN = {
    "viable_share": ".2%", "length_m": ",.0f", "construction_cost": ",.0f", "net_value": ",.0f",
    "expected_deaths": ",.1f", "viable": "", "years": "g", "limit": "", "aim_total": ".6g",
    "chance": ".1%", "plan_chance": ".1%", "kills_in_hot_spots": ".0%", "kills_expected": ",.1f",
    "error": "",
}  # fmt: skip


@with_own_data
def sweep(
    context: typer.Context,
    scenario: common.ScenarioArgument,
    more_vary: MoreVary = None,
    vary: Vary = None,
    out: Out = None,
    checkpoint: Checkpoint = None,
    scheduler: common.SchedulerOption = None,
    assignments: common.SetOption = None,
    device: common.DeviceOption = "auto",
    seed: common.SeedOption = 0,
    as_json: common.JsonOption = False,
    method: Method = None,
    points: PointsOption = None,
    samples: SamplesOption = None,
    horizon: HorizonOption = None,
    axes: AxesOption = None,
    at: AtOption = None,
    uncertainty: Uncertainty = None,
    confidence: Confidence = None,
    search: Search = False,
    state: State = None,
    chance: Chance = False,
    aim: AimOption = None,
    **options: Any,
) -> None:
    """Find a kernel, check a state or value a road, for every combination of some settings."""
    from ecoleeway import sweeping
    from ecoleeway.compute.sweeps.result import ERROR, check_sweep_name
    from ecoleeway.compute.sweeps.varied import parse_vary

    options |= {key: context.params[key] for key in _PASSED_ON} | {"search": search or None}
    options |= {
        "axes": axis_names(axes),
        "at": parse_assignments(at or []) or None,
    }
    options |= {"state": parse_assignments(state or []) or None, "chance": chance or None}
    kept = checkpoint
    if out is not None:
        common.check_out(out, (), scenario, *options.values())
        check_sweep_name(out)
        kept = checkpoint or out.with_name(f"{out.name}.checkpoint")
        if is_same_file(kept, out):
            raise InputError("--out and --checkpoint name the same file. Give each its own.")
    options.update(checkpoint=kept, device=device, seed=seed, scheduler=scheduler)
    varied = parse_vary([*(vary or []), *(more_vary or [])])
    settings = parse_assignments(assignments or [])
    try:
        with common.shown_progress() as progress:
            result = sweeping.sweep(
                scenario, varied, settings=settings, progress=progress, **options
            )
    except KeyboardInterrupt:
        if kept is not None and kept.exists():
            common.print_notes(
                [f"The finished runs are in {kept}. The same command goes on from there."]
            )
        raise

    if out is not None:
        result.save(out)
    if kept is not None and checkpoint is None:
        kept.unlink(missing_ok=True)
    if as_json:
        common.print_json(result.to_dict())
    else:
        typer.echo(_describe(result))
    common.print_notes(_notes_of(result))
    if any(ERROR in run for run in result.runs):
        raise typer.Exit(2)


def _notes_of(result: "Sweep") -> list[str]:
    """The sweep's own notes, after those that every run has."""
    first, *rest = (run["notes"] for run in result.runs if "notes" in run)
    return [*(note for note in first if all(note in notes for notes in rest)), *result.notes]


def _describe(result: "Sweep") -> str:
    from ecoleeway.compute.sweeps.result import columns_of

    columns = columns_of(result)
    formats = dict.fromkeys(result.varied, "")
    formats |= {
        name: form
        for name, form in _SHOWN.items()
        if any(cell is not None for cell in columns.get(name, ()))
    }
    table = []
    for name, form in formats.items():
        cells = [name, *(_cell(value, form) for value in columns[name])]
        width = 0 if name == "error" else max(map(len, cells))
        table.append([cell.rjust(width) for cell in cells])
    lines = ["  ".join(row).rstrip() for row in zip(*table, strict=True)]
    return "\n".join([*lines, "", f"{len(result.runs):,} runs in {result.seconds:.1f} s"])


def _cell(value: Any, form: str) -> str:
    return "" if value is None else format(value, form or "g" * isinstance(value, float))
