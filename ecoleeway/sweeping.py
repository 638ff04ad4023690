"""The public function for sweeps. It mirrors ``ecoleeway sweep``."""

from collections.abc import Iterable, Mapping
from pkgutil import resolve_name
from typing import Any

from ecoleeway.argument_types import checking_arguments
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.sweeps.result import Sweep
from ecoleeway.compute.sweeps.running import run_sweep
from ecoleeway.compute.sweeps.varied import Request, read_varied
from ecoleeway.models.documents import ScenarioSource, read_document
from ecoleeway.models.errors import refusal
from ecoleeway.models.io.files import FilePath
from ecoleeway.models.roads.settings import NO_SEED
from ecoleeway.models.viability.scenario import KINDS


@checking_arguments
def sweep(
    scenario: ScenarioSource,
    vary: Mapping[str, Iterable[Any] | str],
    *,
    settings: Mapping[str, Any] | None = None,
    checkpoint: FilePath | None = None,
    device: str = "auto",
    seed: int = NO_SEED,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Sweep:
    """Find a scenario's kernel, or value its road, for every combination of some settings.

    `vary` maps each setting to its values, or to the text "LOW:HIGH:COUNT". `options` are those of
    `kernel`, or the inputs of `road_value`; with ``search=True``, each run is a `road_search`.
    Given a `state` (a mapping), `chance` or an `aim`, each run is instead a `check` of one state.
    Each run is saved to `checkpoint`, and the sweep goes on from that file if it exists. Given the
    address of a Dask `scheduler`, its workers do the runs.
    """
    varied, settings = read_varied(vary), settings or {}
    options = {key: value for key, value in options.items() if value is not None}
    if both := sorted(varied.keys() & {*settings, *options}):
        raise refusal("varied_and_fixed", name=both[0])
    first = {key: values[0] for key, values in varied.items()}

    name = "kernel_study:KernelStudy"
    if read_document(scenario, [*KINDS, "road"])["kind"] == "road":
        name = "road_study:RoadStudy"
    elif options.keys() & {"state", "chance", "aim"}:
        name = "state_study:StateStudy"
    # Imported by name, so that neither tool waits for the other's libraries.
    kind = resolve_name(f"ecoleeway.compute.sweeps.{name}")
    study = kind(Request(scenario, settings, first, seed, options))
    return run_sweep(study, varied, device, scheduler, checkpoint, progress or Progress())
