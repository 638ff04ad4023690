"""A sweep's runs on a viability scenario: each finds a kernel."""

from dataclasses import asdict, fields, replace
from functools import partial
from typing import Any

from ecoleeway.compute.runtime.devices import surviving_gpu_faults
from ecoleeway.compute.runtime.forecast import Pilot
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.sweeps.result import ERROR
from ecoleeway.compute.sweeps.running import Study
from ecoleeway.compute.sweeps.varied import Changes, Request
from ecoleeway.compute.viability.analysis.kernel import Kernel, solve_kernel
from ecoleeway.compute.viability.analysis.pilots import kernel_pilot
from ecoleeway.compute.viability.methods.options import Options, slice_grid
from ecoleeway.models.documents import read_document
from ecoleeway.models.errors import refusal, refuse_unknown
from ecoleeway.models.identity import that_count
from ecoleeway.models.viability.reader import read_parameters
from ecoleeway.models.viability.scenario import KINDS, Scenario, load_scenario
from ecoleeway.models.viability.states import refuse_text_as_axes

OPTIONS = "method", "points", "samples", "uncertainty", "confidence", "horizon", "axes", "at"
_VARIABLE_OPTIONS = "method", "points", "samples", "uncertainty", "confidence", "seed"
_RESULT_KEYS = {ERROR, "uncertainty", "confidence", *(field.name for field in fields(Kernel))}


class KernelStudy(Study):
    """Besides settings and the horizon, the solver's options and the seed may vary."""

    def __init__(self, request: Request) -> None:
        source, settings, first, seed, options = request
        refuse_unknown("option for a viability scenario", options, OPTIONS)
        document, given = read_document(source, KINDS), dict(options)
        parameters = {parameter.name for parameter in read_parameters(document)}
        if clashes := sorted(first.keys() & parameters & _RESULT_KEYS):
            raise refusal("named_as_result", name=clashes[0])
        self._option_keys = (first.keys() - parameters) & set(_VARIABLE_OPTIONS)
        self._axes, self._at = given.pop("axes", None), given.pop("at", None)
        horizon = given.pop("horizon", None)
        self._options = Options(**given, seed=seed)
        scenario = load_scenario(document, {**settings, **self._settings_in(first)}, horizon)
        refuse_text_as_axes(scenario.model, self._axes)
        self.document = scenario.document
        self.quantities = {lever.name: lever for lever in scenario.levers}
        chosen = asdict(self._options) | {"axes": self._axes, "at": self._at}
        self.options = {k: v for k, v in chosen.items() if k not in ("device", *self._option_keys)}

    def facts(self) -> object:
        options = that_count("options", self.options, asdict(Options()))
        return [load_scenario(self.document).document_that_counts, options]

    def check(self, changes: Changes) -> None:
        scenario, options = self._changed(changes)
        if self._axes is not None or self._at:
            slice_grid(scenario.model, self._axes, self._at, options.points)

    @surviving_gpu_faults
    def run(self, changes: Changes, device: str, progress: Progress) -> dict[str, Any]:
        scenario, options = self._changed(changes)
        options = replace(options, device=device)
        return solve_kernel(scenario, options, progress, self._axes, self._at).to_dict()

    def pilot(self, changes: Changes, device: str) -> Pilot:
        scenario, options = self._changed(changes)
        solve = partial(solve_kernel, scenario, axes=self._axes, at=self._at)
        return kernel_pilot(scenario, replace(options, device=device), solve, self._axes, self._at)

    def _changed(self, changes: Changes) -> tuple[Scenario, Options]:
        scenario = load_scenario(self.document, self._settings_in(changes))
        options = replace(self._options, **{key: changes[key] for key in self._option_keys})
        return scenario, options.settled(scenario)

    def _settings_in(self, changes: Changes) -> Changes:
        return {key: value for key, value in changes.items() if key not in self._option_keys}
