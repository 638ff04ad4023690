"""All that follows at once from where a road goes: its cost, patches, crossings and first year."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ecoleeway.compute.roads.construction import Builder, Construction
from ecoleeway.compute.roads.habitat.crossings import index_road, locate
from ecoleeway.compute.roads.habitat.patches import Patches, Patchwork, find_pairs
from ecoleeway.compute.roads.jit.backends import Backend
from ecoleeway.compute.roads.jit.cpu_backend import CpuBackend
from ecoleeway.models.errors import InputError
from ecoleeway.models.roads.habitat import classify
from ecoleeway.models.roads.mitigation import Measures
from ecoleeway.models.roads.money import Economy, Fleet, UnitProfit
from ecoleeway.models.roads.road import Mitigation, Road
from ecoleeway.models.roads.scenario import RoadScenario
from ecoleeway.models.roads.species import Herd, Pairs, settle

MAX_PATCHES = 8000
MAX_MOVES = 2_000_000
_CPU = CpuBackend()


class Crossings(NamedTuple):
    """`counts` has an entry for each pair of patches, and the others for each crossing."""

    counts: np.ndarray
    pair: np.ndarray
    segment: np.ndarray


class Site:
    """A scenario made ready to assess any number of roads."""

    def __init__(self, scenario: RoadScenario) -> None:
        settings, grid = scenario.settings, scenario.landscape.grid
        self.scenario = scenario
        self.habitat = classify(scenario.landscape, scenario.classes)
        self.builder = Builder(scenario, self.habitat)
        self.economy = Economy.from_settings(settings)
        self.fleet = Fleet(settings, scenario.benefit)
        self.measures = Measures.from_settings(settings)
        self.reach = max(species.reach for species in scenario.species)
        typical_move = min(species.move_range for species in scenario.species)
        size = max(settings["block_size"] or typical_move, grid.cell)
        _refuse_too_many(grid.rows * grid.columns * (grid.cell / size) ** 2 / 4, 0, size)
        self.patchwork = Patchwork(
            self.habitat, grid, size, settings["smallest_patch"], settings["road_width"]
        )
        patches = self.patchwork.cut()
        in_reach = np.pi * self.reach**2 / (grid.rows * grid.columns * grid.cell**2)
        _refuse_too_many(len(patches), len(patches) ** 2 * min(in_reach, 1), size)
        self.notes = scenario.notes
        if self.patchwork.block_size > typical_move * 1.001:
            self.notes += (
                f"Blocks of {self.patchwork.block_size:.0f} m are larger than the typical move of "
                f"{typical_move:.0f} m, so deaths are underestimated.",
            )

    def assess(
        self, road: Road, mitigation: Mitigation | None = None, backend: Backend = _CPU
    ) -> "Assessment":
        """With no `mitigation`, the scenario's budget for it is spent in the best places."""
        return self.assess_built(road, self.builder.build(road), mitigation, backend)

    def assess_built(
        self,
        road: Road,
        built: Construction,
        mitigation: Mitigation | None = None,
        backend: Backend = _CPU,
    ) -> "Assessment":
        patches = self.patchwork.cut(built.vertices)
        first, second, distance, lines = find_pairs(patches.centres, self.reach)
        index = index_road(built.vertices)
        counts = backend.count_crossings(lines, index)
        pairs, crossings = (
            Pairs(first, second, distance),
            Crossings(counts, *locate(lines, index, counts)),
        )
        profit = self.fleet.unit_profit(built.step, built.grade, built.speed)
        bare = Assessment(self, road, built, patches, pairs, crossings, profit, Mitigation())
        if not mitigation and (budget := self.scenario.settings["mitigation_budget"]):
            mitigation = bare.suggest_mitigation(budget)
        return bare.mitigated(mitigation) if mitigation else bare


def _refuse_too_many(patches: float, moves: float, block_size: float) -> None:
    if patches > MAX_PATCHES or moves > MAX_MOVES:
        raise InputError(
            f"Blocks of {block_size:.0f} m cut this landscape into more than the {MAX_PATCHES:,} "
            f"patches or {MAX_MOVES:,} moves allowed. Clip the terrain to the road's surroundings, "
            "or raise block_size."
        )


@dataclass(frozen=True, eq=False)
class Assessment:
    """One road on a site. Deaths are those expected in the first year at full traffic."""

    site: Site
    road: Road
    built: Construction
    patches: Patches
    pairs: Pairs
    crossings: Crossings
    profit: UnitProfit
    mitigation: Mitigation

    def mitigated(self, mitigation: Mitigation) -> "Assessment":
        return Assessment(
            self.site, self.road, self.built, self.patches, self.pairs, self.crossings,
            self.profit, mitigation.within(self.built.length),
        )  # fmt: skip

    def suggest_mitigation(self, budget: float) -> Mitigation:
        """The fences and crossings within `budget` that save most animals on the bare road."""
        bare = self.mitigated(Mitigation()) if self.mitigation else self
        return self.site.measures.suggest(bare.hot_spots, self.built.step, budget)

    @cached_property
    def herds(self) -> tuple[Herd, ...]:
        exposure = self.crossings.counts.astype(float)
        if self.mitigation:
            left = self._window_sums(self._danger_left) / self._window_sums(np.ones(self._segments))
            exposure = np.bincount(self.crossings.pair, left[self.crossings.segment], len(exposure))
        areas, before = self.patches.areas, self.site.patchwork.areas
        return tuple(
            settle(species, areas, before, self.pairs, exposure)
            for species in self.site.scenario.species
        )

    @cached_property
    def deaths_by_move(self) -> tuple[np.ndarray, ...]:
        """For each herd."""
        return tuple(herd.first_year_deaths(self.site.economy.flows[-1]) for herd in self.herds)

    @cached_property
    def deaths_by_pair(self) -> np.ndarray:
        """Of all species, in both directions."""
        moves = zip(self.herds, self.deaths_by_move, strict=True)
        slots = len(self.pairs.first) + 1
        return np.sum([np.bincount(h.pair + 1, deaths, slots) for h, deaths in moves], axis=0)[1:]

    @cached_property
    def hot_spots(self) -> np.ndarray:
        """Deaths on each segment.

        A move stands for animals from all over its patches, so its deaths spread along the road
        for half a block each way. Mitigation acts on the same stretch.
        """
        pair, segment = self.crossings.pair, self.crossings.segment
        sizes = self._window_sums(np.ones(self._segments))[segment]
        exposure = np.bincount(pair, self._window_sums(self._danger_left)[segment] / sizes)[pair]
        density = self.deaths_by_pair[pair] / (sizes * np.maximum(exposure, 1e-300))
        return self._window_sums(np.bincount(segment, density, self._segments)) * self._danger_left

    @property
    def deaths(self) -> float:
        return float(sum(deaths.sum() for deaths in self.deaths_by_move))

    @property
    def risk_by_species(self) -> list[float]:
        moves = zip(self.herds, self.deaths_by_move, strict=True)
        return [float(deaths.sum() / (herd.start.sum() or 1)) for herd, deaths in moves]

    @property
    def animals(self) -> float:
        return float(sum(herd.start.sum() for herd in self.herds))

    @property
    def animals_at_risk(self) -> float:
        return self.deaths / (self.animals or 1)

    @property
    def transitions(self) -> int:
        """Moves from one patch to another, for all species."""
        return sum(int((herd.pair >= 0).sum()) for herd in self.herds)

    @property
    def crossing_count(self) -> int:
        """Road crossings over all those moves."""
        return sum(int(self.crossings.counts[h.pair[h.pair >= 0]].sum()) for h in self.herds)

    @property
    def unit_profit(self) -> float:
        return self.site.economy.at_start(self.profit)

    @property
    def costs(self) -> dict[str, float]:
        return {**self.built.costs, "mitigation": self.site.measures.cost(self.mitigation)}

    @property
    def construction_cost(self) -> float:
        return sum(self.costs.values())

    def patch_raster(self) -> np.ndarray:
        """Each cell's patch, or −1."""
        return self.site.patchwork.label(self.built.vertices)

    @property
    def _segments(self) -> int:
        return len(self.built.speed)

    @cached_property
    def _danger_left(self) -> np.ndarray:
        return self.site.measures.danger_left(self.mitigation, self.built.step, self._segments)

    def _window_sums(self, by_segment: np.ndarray) -> np.ndarray:
        half = round(self.site.patchwork.block_size / 2 / self.built.step)
        return np.convolve(by_segment, np.ones(2 * half + 1))[half : half + self._segments]
