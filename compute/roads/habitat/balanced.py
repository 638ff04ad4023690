"""Balanced movement: defined on the cells, and at rest where there is no road.

The moves that cross a road give its first year. A run on a mesh then sorts the land into the few
bands that the valuation simulates. Patches are only drawn. The footprint's animals are not counted.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.spatial import KDTree

from ecoleeway.compute.roads.geometry.construction import Construction
from ecoleeway.compute.roads.geometry.footprint import taken_from_cells
from ecoleeway.compute.roads.habitat.bands import Losses, Residents, banded
from ecoleeway.compute.roads.habitat.flows import Flows, flows_on
from ecoleeway.compute.roads.habitat.flux import Flux
from ecoleeway.compute.roads.habitat.herd import Encounter, Estimate, Herd, Links, Toll
from ecoleeway.compute.roads.habitat.mesh import Mesh
from ecoleeway.compute.roads.habitat.movement import Habitat, MovementModel, RiskMap
from ecoleeway.compute.roads.habitat.moves import Moves, crossing_moves
from ecoleeway.compute.roads.habitat.patches import Patches, Patchwork, find_pairs
from ecoleeway.compute.roads.jit.targets import RoadBackend
from ecoleeway.models.io.raster_grid import RasterGrid
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.species import Species

_MOST_BLOCKS = 900
_MOST_RISK_CELLS = 1_000_000
_NOTED_BIAS = 0.015

_flux_of = lru_cache(maxsize=8)(Flux.of)


class Population:
    """One species on a habitat, before any road."""

    def __init__(self, habitat: Habitat, species: Species) -> None:
        self.species, classes = species, tuple(sorted(habitat.class_table.items()))
        own = tuple(species.density), species.move_range, species.code_weights
        self.flows = flows_on(habitat.landscape, classes, *own)
        self.studied = None if habitat.studied is None else self.flows.onto_cells(habitat.studied)
        self.counted = (
            self.flows.capacity if self.studied is None else self.flows.capacity * self.studied
        )
        self.counted_capacity = float(self.counted.sum())
        self.kill_chances = [species.kill_chance(flow) for flow in habitat.flows[1:]]
        # A study area's losses come from a part of the road, which needs more moves and nodes.
        self.detail = max(habitat.habitat_detail, 1 if self.studied is None else 2)

    @cached_property
    def flux(self) -> Flux:
        return _flux_of(self.flows)

    @cached_property
    def counted_flux(self) -> Flux:
        return self.flux if self.studied is None else Flux.of(self.flows, self.studied)

    def coarseness(self) -> Message:
        bias, cell, name = self.flows.cell_bias, self.flows.grid.cell, self.species.name
        move, way = self.species.move_range, "lower" if bias < 0 else "higher"
        return Message("coarse_cells", cell=cell, species=name, move=move, bias=abs(bias), way=way)

    def roadbed(self, built: Construction) -> tuple[np.ndarray, np.ndarray]:
        """Cells under a road's footprint, and the counted capacity that it takes from each."""
        line = built.vertices, built.step, built.widths_taken
        return taken_from_cells(self.counted, self.flows.grid, *line)

    def beside(self, built: Construction) -> tuple[float, float]:
        """The counted capacity that a road leaves, and how full the habitat starts."""
        left = max(self.counted_capacity - float(self.roadbed(built)[1].sum()), 0)
        return left, self.species.starting_share(left)

    def on(self, mesh: Mesh, built: Construction) -> Residents:
        capacity, species = self.flows.capacity, self.species
        inside = mesh.capacity if self.studied is None else mesh.sums(self.counted)
        whole, squares = capacity.sum(), mesh.sums(capacity**2)
        far = whole - mesh.capacity.sum(), self.counted_capacity - inside.sum()
        beyond = np.array([far[1], far[0] - far[1]])
        beyond[beyond < 1e-9 * whole] = 0
        studied = np.append(inside, [beyond[0], 0])
        cells, taken = self.roadbed(built)
        counted = studied - np.bincount(mesh.node_of(cells), taken, len(studied))
        # Noise is stated for a square one move wide, or for all the habitat if that is smaller.
        all_squares = np.square(capacity).sum()
        cells_alike = min(self.flows.cells_a_move**2, whole**2 / all_squares)
        squares = np.append(
            squares, beyond * max(all_squares - squares.sum(), 0) / (beyond.sum() or 1)
        )
        start, variance = self.beside(built)[1], species.patch_noise**2 * cells_alike * squares
        capacity = np.append(mesh.capacity, beyond)
        return Residents(species, start, capacity, studied, counted, variance)


class Balanced(MovementModel):
    def __init__(self, habitat: Habitat) -> None:
        super().__init__(habitat)
        self.populations = [Population(habitat, species) for species in habitat.species]
        self.notes = tuple(
            one.coarseness()
            for one in self.populations
            if abs(one.flows.cell_bias) >= _NOTED_BIAS and one.counted_capacity
        )

    @cached_property
    def patchwork(self) -> Patchwork:
        habitat, grid = self.habitat, self.habitat.landscape.grid
        least = grid.cell * math.ceil(math.sqrt(grid.rows * grid.columns / _MOST_BLOCKS))
        return Patchwork(habitat.classes, grid, max(habitat.block, least), 0)

    @cached_property
    def risk_map(self) -> RiskMap:
        land = self.habitat.landscape.grid
        finest = min(one.flux.grid.cell for one in self.populations)
        side = max(finest / land.cell, math.sqrt(land.rows * land.columns / _MOST_RISK_CELLS), 1)
        side = int(side)
        grid = RasterGrid(
            land.west, land.north, side * land.cell, -(-land.rows // side), -(-land.columns // side)
        )
        points = np.stack(np.meshgrid(grid.x, grid.y), axis=-1).reshape(-1, 2)
        deaths = [
            1000 * one.species.start_share * one.kill_chances[-1] * one.flux.at(points)[:, 0]
            for one in self.populations
        ]
        return RiskMap(grid, np.array(deaths, np.float32).reshape(-1, grid.rows, grid.columns))

    def meet(self, built: Construction, backend: RoadBackend) -> "CellEncounter":
        moves = [
            crossing_moves(one.flows, built.vertices, one.kill_chances[-1], one.detail)
            for one in self.populations
        ]
        return CellEncounter(self, built, moves, built.exposed)

    def estimate(self, built: Construction) -> "FluxEstimate":
        animals, deaths, counted = [], [], []
        for one in self.populations:
            left, start = one.beside(built)
            animals.append(left * start)
            crossing = one.flux.across(built.vertices) * built.exposed
            deaths.append(start * one.kill_chances[-1] * crossing)
            if one.studied is not None:
                crossing = one.counted_flux.across(built.vertices) * built.exposed
            counted.append(start * one.kill_chances[-1] * crossing)
        return FluxEstimate(animals, np.array(deaths), np.array(counted))


@dataclass(frozen=True, eq=False)
class FluxEstimate(Estimate):
    """The arrays have a row for each species and a column for each segment."""

    animals: list[float]
    deaths: np.ndarray
    counted_deaths: np.ndarray

    @property
    def tolls(self) -> list[Toll]:
        return list(
            map(Toll, self.animals, self.deaths.sum(axis=1), self.counted_deaths.sum(axis=1))
        )

    @property
    def hot_spots_by_species(self) -> np.ndarray:
        return self.deaths

    def mitigated(self, danger_left: np.ndarray) -> Self:
        deaths, counted = self.deaths * danger_left, self.counted_deaths * danger_left
        return replace(self, deaths=deaths, counted_deaths=counted)


@dataclass(frozen=True, eq=False)
class CellEncounter(Encounter):
    model: Balanced
    built: Construction
    moves: Sequence[Moves]
    danger_left: np.ndarray

    def mitigated(self, danger_left: np.ndarray) -> Self:
        return replace(self, danger_left=danger_left * self.built.exposed)

    @cached_property
    def _species(self) -> list[tuple[Population, Moves, np.ndarray, float]]:
        """With each one's moves, their deaths each way at capacity, and how full it starts."""
        left = self.danger_left
        return [
            (one, moves, moves.killed(one.kill_chances[-1], left), one.beside(self.built)[1])
            for one, moves in zip(self.model.populations, self.moves, strict=True)
        ]

    @cached_property
    def tolls(self) -> list[Toll]:
        tolls = []
        for one, moves, killed, start in self._species:
            deaths = counted = 2 * start * float(killed.sum())
            if one.studied is not None:
                inside = one.studied.ravel()
                counted = start * float(
                    killed[inside[moves.first]].sum() + killed[inside[moves.second]].sum()
                )
            tolls.append(Toll(start * one.beside(self.built)[0], deaths, counted))
        return tolls

    @cached_property
    def hot_spots_by_species(self) -> np.ndarray:
        """Smoothed over an eighth of a typical move, which evens out the sample."""
        spots = []
        for (one, moves, *_), toll in zip(self._species, self.tolls, strict=True):
            crossing = np.bincount(moves.segment, moves.flow[moves.move], len(self.danger_left))
            half = round(min(one.species.move_range / 16, 100) / self.built.step)
            smooth = uniform_filter1d(crossing.astype(float), 2 * half + 1)
            deaths = np.where(smooth > 1e-12 * smooth.max(), smooth, 0) * self.danger_left
            spots.append(deaths * toll.deaths / (deaths.sum() or 1))
        return np.array(spots)

    @cached_property
    def herds(self) -> list[Herd]:
        years, detail, herds = self.model.habitat.years, self.model.habitat.habitat_detail, []
        for one, moves, killed, _ in self._species:
            if not one.flows.capacity.any():
                herds.append(Herd.absent(one.species, len(one.kill_chances) + 1))
                continue
            mesh = Mesh.around_road(one.flows, self.built.vertices, years, one.detail)
            lighter = [moves.killed(chance, self.danger_left) for chance in one.kill_chances[:-1]]
            losses = Losses(*mesh.between(moves), [*lighter, killed])
            herd = banded(mesh, one.on(mesh, self.built), losses, years, detail)
            herds.append(replace(herd, error=herd.error + moves.error + abs(one.flows.cell_bias)))
        return herds

    @cached_property
    def patches(self) -> Patches:
        return self.model.patchwork.cut(self.built)

    @cached_property
    def animals_by_patch(self) -> np.ndarray:
        return np.array(
            [start * self.patches.areas @ one.species.density for one, *_, start in self._species]
        )

    @cached_property
    def links(self) -> list[Links]:
        labels, count = self.model.patchwork.label(self.built), len(self.patches)
        found = []
        for one, moves, killed, start in self._species:
            ends = [self._patches_of(one.flows, labels, cells) for cells in moves[:2]]
            keys = np.minimum(*ends).astype(np.intp) * count + np.maximum(*ends)
            used = np.zeros(count**2, bool)
            used[keys] = True
            pairs = np.flatnonzero(used)
            link = np.empty(count**2, np.intp)
            link[pairs] = np.arange(len(pairs))
            animals, deaths = (
                2 * start * np.bincount(link[keys], w, len(pairs)) for w in (moves.flow, killed)
            )
            found.append(
                Links(*np.divmod(pairs, max(count, 1)), np.full(len(pairs), 2), animals, deaths)
            )
        return found

    def _patches_of(self, flows: Flows, labels: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """A scrap of habitat that the roadbed has taken whole goes with the nearest patch."""
        patches = flows.onto_cells(labels).ravel()[cells]
        if (lost := patches < 0).any() and len(self.patches):
            row, column = np.divmod(cells[lost], flows.grid.columns)
            places = np.column_stack([flows.grid.x[column], flows.grid.y[row]])
            patches[lost] = KDTree(self.patches.centres).query(places)[1]
        return patches

    @cached_property
    def transitions(self) -> int:
        """Between patches whose centres are within reach, or that a crossing move joins."""
        count, total = len(self.patches), 0
        for one, links in zip(self.model.populations, self.links, strict=True):
            first, second, *_ = find_pairs(self.patches.centres, one.species.reach)
            apart = links.first != links.second
            total += len(
                np.union1d(first * count + second, (links.first * count + links.second)[apart])
            )
        return 2 * total


MODEL = Balanced
