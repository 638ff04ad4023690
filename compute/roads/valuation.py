"""A road's full valuation, and the result that users get."""

from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ecoleeway.compute.roads.exports.saving import save_roads
from ecoleeway.compute.roads.geometry.design import is_engineered
from ecoleeway.compute.roads.jit.targets import backend_for
from ecoleeway.compute.roads.site import Assessment, Row, Site
from ecoleeway.compute.roads.traffic.control import Effort, Problem, bytes_needed, operate
from ecoleeway.compute.roads.traffic.operation import Operation, PolicyMap
from ecoleeway.compute.roads.traffic.rehearsal import rehearsals, rehearse_traffic
from ecoleeway.compute.runtime.compiling.helpers import helped_by
from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.memory import refuse_if_too_large
from ecoleeway.compute.runtime.plotting import plot_result
from ecoleeway.compute.runtime.progress import COMPILING, Progress, clock, uncounted
from ecoleeway.models.errors import refusal
from ecoleeway.models.io.files import FilePath
from ecoleeway.models.messages import Listed, Message, notes_to_dict
from ecoleeway.models.roads.reader import load_scenario
from ecoleeway.models.roads.road import Mitigation, Road
from ecoleeway.models.roads.scenario import RoadScenario

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

    from ecoleeway.compute.roads.roadkill import RoadkillFit
    from ecoleeway.compute.runtime.plotting import Plot


_PREVIEW_PATHS = 4800
# Fewer paths where there are many moves, so that a preview takes about as long everywhere.
_PREVIEW_MOVES, _FEWEST_PREVIEW_PATHS = 3000, 768
# What more flows, finer grids and more neighbours can change: see benchmarks/road_accuracy.py.
_POLICY_ERROR = 0.01
_COMPARED = "value", "value_se", "shortfall", "shortfall_se", "deaths", "chance_below_floor"
# The kinds of device that are ready, for each number of species and of flows.
_compiled: dict[tuple[int, int], set[str]] = {}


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
    `construction_error` is how far the cost moves when the road is built with twice the stations.
    `roadkill` says how the observed kills bear it out, if `road_value` was given any.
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
    notes: tuple[Message, ...]
    assessment: Assessment
    operation: Operation
    roadkill: "RoadkillFit | None" = None
    construction_error: float = 0.0

    def to_dict(self) -> dict[str, Any]:
        """Plain numbers and text, as ``--json`` prints them."""
        assessment, built = self.assessment, self.assessment.built
        return _numbers(self) | {
            "numerical_error": self.numerical_error,
            "costs": assessment.costs,
            "cut_m3": built.cut_volume,
            "fill_m3": built.fill_volume,
            "borrow_m3": built.mass_haul.borrow,
            "waste_m3": built.mass_haul.waste,
            "haul_m3_km": built.mass_haul.haul,
            "bridge_m": built.bridge_length,
            "tunnel_m": built.tunnel_length,
            "footprint_m2": built.footprint_area,
            "structures": [structure._asdict() for structure in built.structures],
            "new_bridges": built.new_bridges.tolist(),
            "reused_m": built.reused_length,
            "steepest_grade": float(np.abs(built.grade).max()),
            "lowest_speed": float(built.speed.min()),
            "unit_profit": assessment.unit_profit,
            "animals_crossing": assessment.animals_crossing,
            "species": {name: asdict(result) for name, result in self.species.items()},
            "rules": {
                name: {key: getattr(outcome, key) for key in _COMPARED}
                for name, outcome in self.operation.outcomes.items()
            },
            "crs": assessment.site.scenario.landscape.crs,
            "points": assessment.road.coordinates.tolist(),
            "fences": [list(fence) for fence in assessment.mitigation.fences],
            "wildlife_crossings": list(assessment.mitigation.crossings),
            **({"roadkill": self.roadkill.to_dict()} if self.roadkill else {}),
            **notes_to_dict(self.notes),
        }

    def layers(self) -> "dict[str, GeoDataFrame]":
        """The road, its patches, the moves that cross it and more, by layer name."""
        from ecoleeway.compute.roads.geopackage import road_layers

        return road_layers(self.scenario.title, row_of(self))

    def plot(self) -> "Plot":
        """The map of the habitat and its patches, with the road, its crossings and its deaths."""
        return plot_result(self)

    def save(self, path: FilePath) -> None:
        """Write the road in the format that the suffix names. A GeoPackage holds `layers`."""
        save_roads({"road": self.assessment}, self.layers, self.scenario, path)

    @property
    def scenario(self) -> RoadScenario:
        """The scenario with this road in it."""
        road, mitigation = self.assessment.road, self.assessment.mitigation
        scenario = self.assessment.site.scenario
        return replace(scenario, road=road, mitigation=mitigation, seed=self.seed)

    def policy_map(self, year: int, species: int = 0) -> PolicyMap:
        return self.operation.policy_map(year, species, self.assessment.herds[species].risks)

    def __repr__(self) -> str:
        return (
            f"RoadValue(length_m={self.length_m:.0f}, net_value={self.net_value:.0f}, "
            f"expected_deaths={self.expected_deaths:.1f})"
        )


def _numbers(value: RoadValue) -> dict[str, Any]:
    return {key: one for key, one in vars(value).items() if isinstance(one, int | float | str)}


def row_of(value: RoadValue) -> Row:
    return Row(value.assessment, _numbers(value), [asdict(one) for one in value.species.values()])


def preview_effort(assessment: Assessment) -> Effort:
    moves = sum(len(herd.share) for herd in assessment.herds)
    share = min(1, _PREVIEW_MOVES / max(moves, 1))
    paths = max(int(share * _PREVIEW_PATHS), _FEWEST_PREVIEW_PATHS)
    return assessment.site.effort.reduced_to(paths)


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
    needed = partial(bytes_needed, problem)
    refuse_if_too_large(effort.paths, "paths", needed, device, or_else=Message("or_fewer_years"))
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
    closed = why_closed(site, operation)
    notes = [*site.notes, *built.problems, *built.notes]
    is_own = assessment.road is site.scenario.road
    if is_own and (beyond := site.scenario.mitigation.count_beyond(built.length)):
        notes.append(Message("measures_beyond_the_end", count=beyond, length=built.length))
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
        numerical_error=None if site.movement.depends_on_blocks else float(error),
        first_year_deaths=assessment.deaths,
        species=species,
        notes=tuple(filter(None, [*notes, closed, device.note])),
        assessment=assessment,
        operation=operation,
        construction_error=assessment.construction_error(),
    )


def why_closed(site: Site, operation: Operation) -> Message | None:
    """Why the road carries no traffic, if it carries none."""
    if operation.learned.levels.any():
        return None
    if operation.outcomes["no floor"].value > 0:
        fates = zip(site.habitat.species, operation.learned.species, strict=True)
        binding = [one.name for one, fate in fates if fate.floor_binds]
        return Message("closed_by_floor", species=Listed(binding, " and "))
    if site.scenario.benefit == "ore":
        return Message("closed_by_ore_price")
    return Message("closed_for_saving_nothing", length=site.scenario.settings["existing_road"])


def value_scenario(
    scenario: RoadScenario, device: Device, seed: int, progress: Progress, preview: bool = False
) -> RoadValue:
    """Value the scenario's own road."""
    if scenario.road is None:
        raise refusal("no_road")
    compile_for(scenario, device, progress)
    start = clock(progress)
    assessment = Site(scenario).assess(scenario.road, scenario.mitigation, backend_for(device))
    effort = preview_effort(assessment) if preview else assessment.site.effort
    result = value_assessed(assessment, effort, device, seed, progress)
    return replace(result, seconds=clock(progress) - start)


def compile_for(scenario: RoadScenario, device: Device, progress: Progress) -> None:
    shape = len(scenario.species), scenario.settings["flow_levels"]
    _compile(device, *shape, progress, not _can_build(scenario))


def is_compiled(scenario: RoadScenario) -> bool:
    """Whether this process has valued one with as many species and flows. Any thread may ask."""
    shape = len(scenario.species), scenario.settings["flow_levels"]
    return shape in _compiled and _can_build(scenario)


def _can_build(scenario: RoadScenario) -> bool:
    return not is_engineered(scenario.settings) or bool(_compile_engineering.cache_info().currsize)


@cache
def _compile_engineering() -> None:
    """Only for the scenarios that need it, since it is slow to compile."""
    site = Site(load_scenario("koala", {"road_class": "haul"}))
    site.estimate(site.builder.build(Road.through([(0, 0), (4000, 5000)])))


def _compile(
    device: Device, species: int, levels: int, progress: Progress, engineering: bool = False
) -> None:
    if engineering or device.kind not in _compiled.get((species, levels), ()):
        report = partial(progress.report, 0, COMPILING)
        report()
        with uncounted(progress), helped_by(rehearsals(device.kind, species, levels), report):
            if engineering:
                _compile_engineering()
            compile_kernels(device.kind, species, levels)
        _compiled.setdefault((species, levels), set()).add(device.kind)


@cache
def compile_kernels(device_kind: str, species: int = 1, levels: int = 3) -> None:
    """Compile or load the kernels that most valuations need, by assessing a short road."""
    site = Site(load_scenario("koala", {"years": 2}))
    encounter = site.assess(Road.through([(0, 0), (400, 500)]), Mitigation()).encounter
    _ = encounter.herds, encounter.transitions
    rehearse_traffic(device_kind, species, levels)
