"""A road's full valuation, and the result that users get."""

from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ecoleeway.compute.devices import Device
from ecoleeway.compute.memory import refuse_if_too_large
from ecoleeway.compute.progress import Progress, clock, uncounted
from ecoleeway.compute.roads.assessment import Assessment, Site
from ecoleeway.compute.roads.jit.backends import backend_for
from ecoleeway.compute.roads.traffic.control import Effort, Problem, bytes_needed, operate
from ecoleeway.compute.roads.traffic.operation import Operation, PolicyMap
from ecoleeway.models.errors import InputError
from ecoleeway.models.files import FilePath
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Mitigation, Road
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.settings import MOVEMENTS

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

_PREVIEW_PATHS = 4800
# Fewer paths where there are many moves, so that a preview takes about as long everywhere.
_PREVIEW_MOVES, _FEWEST_PREVIEW_PATHS = 3000, 768
# What more flows, finer grids and more neighbours can change: see benchmarks/road_accuracy.py.
_POLICY_ERROR = 0.01


@dataclass(frozen=True)
class SpeciesResult:
    """One species under the learned policy. Its counts of living animals are in the study area.

    `first_year_deaths` and `animals_at_risk` are at full traffic. `floor_binds` is the share of
    years in which this floor sets the limit on traffic that would pay.
    """

    animals: float
    floor: float
    animals_at_risk: float
    first_year_deaths: float
    expected_deaths: float
    final_population: float
    chance_below_floor: float
    chance_of_dying_out: float
    floor_binds: float


@dataclass(frozen=True, eq=False)
class RoadValue:
    """What a road costs, earns and kills. Money is in dollars, discounted to year 0.

    `numerical_error` is the share by which deaths and the operating value may move when the
    numerical settings are refined. Published movement has no such bound, and gives None.

    Public are the numbers, `movement`, `species`, `notes`, `to_dict`, `layers` and `save`.
    """

    length_m: float
    construction_cost: float
    operating_value: float
    operating_value_se: float
    net_value: float
    patches: int
    transitions: int
    crossings: int
    animals_at_risk: float
    expected_deaths: float
    chance_below_floor: float
    feasible: bool
    paths: int
    seed: int
    device: str
    seconds: float
    movement: str
    numerical_error: float | None
    first_year_deaths: float
    species: dict[str, SpeciesResult]
    notes: tuple[str, ...]
    assessment: Assessment
    operation: Operation

    def to_dict(self) -> dict[str, Any]:
        """Plain numbers and text, as ``--json`` prints them."""
        assessment, built = self.assessment, self.assessment.built
        numbers = {k: v for k, v in vars(self).items() if isinstance(v, int | float | str)}
        compared = (
            "value",
            "value_se",
            "shortfall",
            "shortfall_se",
            "deaths",
            "chance_below_floor",
        )
        return numbers | {
            "numerical_error": self.numerical_error,
            "costs": assessment.costs,
            "cut_m3": built.cut_volume,
            "fill_m3": built.fill_volume,
            "steepest_grade": float(np.abs(built.grade).max()),
            "lowest_speed": float(built.speed.min()),
            "unit_profit": assessment.unit_profit,
            "species": {name: asdict(result) for name, result in self.species.items()},
            "rules": {
                name: {key: getattr(outcome, key) for key in compared}
                for name, outcome in self.operation.outcomes.items()
            },
            "crs": assessment.site.scenario.landscape.crs,
            "points": assessment.road.coordinates.tolist(),
            "fences": [list(fence) for fence in assessment.mitigation.fences],
            "wildlife_crossings": list(assessment.mitigation.crossings),
            "notes": list(self.notes),
        }  # fmt: skip

    def layers(self) -> "dict[str, GeoDataFrame]":
        """The road, its patches, the moves that cross it and more, by layer name."""
        from ecoleeway.compute.roads.geopackage import road_layers

        return road_layers(self)

    def save(self, path: FilePath) -> None:
        """Write `layers` as a GeoPackage, with the map of risk."""
        from ecoleeway.compute.roads.geopackage import write_package

        write_package(self.layers(), self, self.scenario, path)

    @property
    def scenario(self) -> RoadScenario:
        """The scenario with this road in it."""
        road, mitigation = self.assessment.road, self.assessment.mitigation
        return replace(self.assessment.site.scenario, road=road, mitigation=mitigation)

    def policy_map(self, year: int, species: int = 0) -> PolicyMap:
        return self.operation.policy_map(year, species, self.assessment.herds[species].risks)

    def __repr__(self) -> str:
        return (
            f"RoadValue(length_m={self.length_m:.0f}, net_value={self.net_value:.0f}, "
            f"expected_deaths={self.expected_deaths:.1f})"
        )


def full_effort(scenario: RoadScenario) -> Effort:
    return Effort(*(scenario.settings[key] for key in ("paths", "neighbours", "queries")))


def preview_effort(assessment: Assessment) -> Effort:
    moves = sum(len(herd.share) for herd in assessment.herds)
    share = min(1, _PREVIEW_MOVES / max(moves, 1))
    paths = max(int(share * _PREVIEW_PATHS), _FEWEST_PREVIEW_PATHS)
    return full_effort(assessment.site.scenario).reduced_to(paths)


class Operated(NamedTuple):
    operation: Operation
    device: Device
    seconds: float


def problem_of(assessment: Assessment) -> Problem:
    return Problem(assessment.herds, assessment.site.economy, assessment.profit)


def operate_on(
    problem: Problem, effort: Effort, device: Device, seed: int, progress: Progress
) -> Operated:
    """The costly part of a valuation."""
    _compile(device, len(problem.herds), len(problem.economy.flows), progress)
    start = clock(progress)
    refuse_if_too_large(
        effort.paths, "paths", partial(bytes_needed, problem), device,
        or_else="fewer years",
    )  # fmt: skip
    operation = operate(problem, effort, seed, backend_for(device), progress)
    return Operated(operation, device, clock(progress) - start)


def value_assessed(
    assessment: Assessment, effort: Effort, device: Device, seed: int, progress: Progress
) -> RoadValue:
    operated = operate_on(problem_of(assessment), effort, device, seed, progress)
    return value_operated(assessment, effort, seed, operated)


def value_operated(
    assessment: Assessment, effort: Effort, seed: int, operated: Operated
) -> RoadValue:
    site, (operation, device, seconds) = assessment.site, operated
    learned, built, encounter = operation.learned, assessment.built, assessment.encounter
    closed = why_closed(site.scenario, operation)
    error = _POLICY_ERROR + max(herd.error for herd in assessment.herds)
    species = {
        herd.species.name: SpeciesResult(
            herd.animals, herd.floor, float(toll.risk), float(toll.deaths), *fate
        )
        for herd, toll, fate in zip(assessment.herds, encounter.tolls, learned.species, strict=True)
    }
    return RoadValue(
        length_m=built.length,
        construction_cost=assessment.construction_cost,
        operating_value=learned.value,
        operating_value_se=learned.value_se,
        net_value=learned.value - assessment.construction_cost,
        patches=len(encounter.patches),
        transitions=encounter.transitions,
        crossings=sum(int(links.crossings.sum()) for links in encounter.links),
        animals_at_risk=assessment.animals_at_risk,
        expected_deaths=learned.deaths,
        chance_below_floor=learned.chance_below_floor,
        feasible=not built.breaches,
        paths=effort.paths,
        seed=seed,
        device=device.kind,
        seconds=seconds,
        movement=site.scenario.settings["movement"],
        numerical_error=None if site.scenario.is_published else float(error),
        first_year_deaths=assessment.deaths,
        species=species,
        notes=tuple(filter(None, [*site.notes, *built.problems, closed, device.note])),
        assessment=assessment,
        operation=operation,
    )


def why_closed(scenario: RoadScenario, operation: Operation) -> str:
    """Why the road carries no traffic and what to change, or "" if it carries some."""
    if operation.learned.levels.any():
        return ""
    if operation.outcomes["no floor"].value > 0:
        fates = zip(scenario.species, operation.learned.species, strict=True)
        names = " and ".join(one.name for one, fate in fates if fate.floor_binds)
        why = f"any traffic would break the {names} population floor. Lower that, or move the road"
    elif scenario.benefit == "ore":
        why = "no trip pays. Raise ore_price, or shorten the road"
    else:
        why = (
            f"it saves nothing over the existing {scenario.settings['existing_road']:g} km. "
            "Set existing_road to the length of the route that it replaces"
        )
    return f"The road stays closed: {why}."


def value_scenario(
    scenario: RoadScenario, device: Device, seed: int, progress: Progress, preview: bool = False
) -> RoadValue:
    """Value the scenario's own road."""
    if scenario.road is None:
        raise InputError(
            "There is no road to value. Give a file (--road), two ends (--start and --end), "
            "or points under [road] in the scenario."
        )
    compile_for(scenario, device, progress)
    start = clock(progress)
    assessment = Site(scenario).assess(scenario.road, scenario.mitigation, backend_for(device))
    effort = preview_effort(assessment) if preview else full_effort(scenario)
    result = value_assessed(assessment, effort, device, seed, progress)
    return replace(result, seconds=clock(progress) - start)


def compile_for(scenario: RoadScenario, device: Device, progress: Progress) -> None:
    _compile(device, len(scenario.species), scenario.settings["flow_levels"], progress)


def _compile(device: Device, species: int, levels: int, progress: Progress) -> None:
    if not compile_kernels.cache_info().currsize:
        progress.report(0, "Loading the solver")
    with uncounted(progress):
        compile_kernels(device.kind, species, levels)


@cache
def compile_kernels(device_kind: str, species: int = 1, levels: int = 3) -> None:
    """Compile or load every kernel, by valuing a tiny problem."""
    backend = backend_for(Device(device_kind))
    settings = {"years": 2, "block_size": 5100, "flow_levels": levels, "floor": [0.9] * species}
    road, effort = Road.through([(0, 0), (4000, 5000)]), Effort(2, queries=4, comparisons=False)
    for movement in MOVEMENTS:
        site = Site(load_scenario("koala", settings | {"movement": movement}))
        assessment = site.assess(road, Mitigation(), backend)
    operate(problem_of(assessment), effort, 0, backend, Progress())
