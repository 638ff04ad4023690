"""A sweep's runs on one state of a viability scenario: its verdict, and maybe its chance."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from ecoleeway.compute.runtime.devices import surviving_gpu_faults
from ecoleeway.compute.runtime.forecast import Pilot
from ecoleeway.compute.runtime.progress import Progress
from ecoleeway.compute.sweeps.result import ERROR
from ecoleeway.compute.sweeps.running import Study
from ecoleeway.compute.sweeps.varied import Changes, Request
from ecoleeway.compute.viability.analysis.futures import chance_solver, futures_of
from ecoleeway.compute.viability.analysis.pilots import table_pilot
from ecoleeway.compute.viability.analysis.verdicts import Verdict, check_states
from ecoleeway.compute.viability.methods.options import Options
from ecoleeway.models.errors import refusal, refuse_unknown
from ecoleeway.models.identity import that_count
from ecoleeway.models.messages import notes_to_dict
from ecoleeway.models.viability.aims import Aim, read_aim
from ecoleeway.models.viability.description import Floats
from ecoleeway.models.viability.scenario import Scenario, load_scenario
from ecoleeway.models.viability.states import Case, read_one_state

OPTIONS = "state", "chance", "aim", "horizon"
_CHANCE_KEYS = "chance", "chance_se", "chance_is_lower_bound", "plan_chance", "rule", "rule_chance"
_RESULT_KEYS = {ERROR, "notes", *_CHANCE_KEYS, *(field.name for field in fields(Verdict))}


class StateStudy(Study):
    """Besides settings and the horizon, the state's own values and the seed may vary."""

    def __init__(self, request: Request) -> None:
        source, settings, first, seed, options = request
        refuse_unknown("option for a sweep of one state", options, OPTIONS)
        if clashes := sorted(first.keys() & _RESULT_KEYS):
            raise refusal("named_as_result", name=clashes[0])
        if not isinstance(state := options.get("state", {}), Mapping):
            raise refusal("state_not_a_mapping")
        if both := sorted(first.keys() & state.keys()):
            raise refusal("varied_and_fixed", name=both[0])
        scenario = load_scenario(source, settings, options.get("horizon"))
        self.document = scenario.document
        self.quantities = {lever.name: lever for lever in scenario.levers}
        chance, aim = bool(options.get("chance")), options.get("aim")
        self.options = {"state": dict(state), "chance": chance, "aim": aim, "seed": seed}
        self._of_the_state = first.keys() & set(scenario.model.state_names)

    def facts(self) -> object:
        options = that_count("options", self.options, {})
        return [load_scenario(self.document).document_that_counts, options]

    def check(self, changes: Changes) -> None:
        self._changed(changes, "auto")

    @surviving_gpu_faults
    def run(self, changes: Changes, device: str, progress: Progress) -> dict[str, Any]:
        return self._answer(*self._changed(changes, device), progress)

    def pilot(self, changes: Changes, device: str) -> Pilot:
        scenario, state, options, aim = self._changed(changes, device)

        def answer(case: Case, progress: Progress) -> object:
            return self._answer(case.scenario, state, options, aim, progress)

        return table_pilot([Case(scenario, {}, [0], state[None])], answer)

    def _answer(
        self, scenario: Scenario, state: Floats, options: Options, aim: Aim, progress: Progress
    ) -> dict[str, Any]:
        verdicts = check_states(scenario, state[None], options, progress, aim)
        row: dict[str, Any] = verdicts[0].to_dict() | notes_to_dict([])
        if self.options["chance"]:
            solver = chance_solver(scenario, options, progress)
            row |= next(futures_of(solver, state[None], verdicts.__getitem__)).to_dict()
        return row

    def _changed(self, changes: Changes, device: str) -> tuple[Scenario, Floats, Options, Aim]:
        settings = {key: value for key, value in changes.items() if key not in self._of_the_state}
        seed = self.options["seed"]
        if "seed" not in self.quantities:
            seed = settings.pop("seed", seed)
        scenario = load_scenario(self.document, settings)
        given = self.options["state"] | {key: changes[key] for key in self._of_the_state}
        uncertainty = "chance" if self.options["chance"] else "none"
        Options(uncertainty=uncertainty, seed=seed).settled(scenario)
        state, options = read_one_state(scenario.model, given), Options(device=device, seed=seed)
        return scenario, state, options, read_aim(scenario.model, self.options["aim"])
