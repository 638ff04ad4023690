"""Movement as Davey et al. published it: between the centres of patches.

A move from patch i to j has the share Tᵢⱼ ∝ Aⱼ·exp(βⱼ − λ·dᵢⱼ), staying included. Its answers
depend on the blocks, and its populations fall with no road. It is kept for comparison.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ecoleeway.compute.roads.geometry.construction import Construction
from ecoleeway.compute.roads.habitat.herd import Encounter, Herd, Links, Toll
from ecoleeway.compute.roads.habitat.movement import Habitat, MovementModel
from ecoleeway.compute.roads.habitat.patches import Patches, Patchwork, find_pairs
from ecoleeway.compute.roads.jit.cpu_backend import CpuBackend
from ecoleeway.compute.roads.jit.crossings import index_road, locate
from ecoleeway.compute.roads.jit.targets import RoadBackend
from ecoleeway.models.errors import refusal
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.species import Species

MAX_PATCHES = 8000
MAX_MOVES = 2_000_000


class Pairs(NamedTuple):
    """Patches within an animal's reach of each other, each pair once."""

    first: np.ndarray
    second: np.ndarray
    distance: np.ndarray


class Crossings(NamedTuple):
    """`counts` has an entry for each pair of patches, and the others for each crossing."""

    counts: np.ndarray
    pair: np.ndarray
    segment: np.ndarray


class Published(MovementModel):
    depends_on_blocks = True

    def __init__(self, habitat: Habitat) -> None:
        super().__init__(habitat)
        grid = habitat.landscape.grid
        self._reach = max(species.reach for species in habitat.species)
        typical_move = min(species.move_range for species in habitat.species)
        size = max(habitat.block, grid.cell)
        _refuse_too_many(grid.rows * grid.columns * (grid.cell / size) ** 2 / 4, 0, size)
        self._patchwork = Patchwork(habitat.classes, grid, size, habitat.smallest_patch)
        patches = self.patchwork.cut()
        in_reach = np.pi * self._reach**2 / (grid.rows * grid.columns * grid.cell**2)
        _refuse_too_many(len(patches), len(patches) ** 2 * min(in_reach, 1), size)
        if (block := self.patchwork.block_size) > typical_move * 1.001:
            self.notes = (Message("large_blocks", block=block, move=typical_move),)

    @property
    def patchwork(self) -> Patchwork:
        return self._patchwork

    def meet(self, built: Construction, backend: RoadBackend) -> "PatchEncounter":
        patches = self.patchwork.cut(built)
        *pairs, lines = find_pairs(patches.centres, self._reach)
        index = index_road(built.vertices)
        counts = backend.count_crossings(lines, index)
        crossings = Crossings(counts, *locate(lines, index, counts))
        return PatchEncounter(self, built, patches, Pairs(*pairs), crossings, built.exposed)

    def estimate(self, built: Construction) -> "PatchEncounter":
        return self.meet(built, CpuBackend())


def _refuse_too_many(patches: float, moves: float, block_size: float) -> None:
    if patches > MAX_PATCHES or moves > MAX_MOVES:
        raise refusal("too_many_patches", block_size=block_size, most=MAX_PATCHES, moves=MAX_MOVES)


@dataclass(frozen=True, eq=False)
class PatchEncounter(Encounter):
    """A move stands for animals from all over its patches. So its deaths spread along the road for
    half a block each way, and mitigation, bridges and tunnels act on the same stretch."""

    model: Published
    built: Construction
    cut: Patches
    pairs: Pairs
    crossings: Crossings
    danger_left: np.ndarray

    def mitigated(self, danger_left: np.ndarray) -> Self:
        return replace(self, danger_left=danger_left * self.built.exposed)

    @property
    def patches(self) -> Patches:
        return self.cut

    @property
    def herds(self) -> list[Herd]:
        return [herd for herd, _ in self._settled]

    @property
    def animals_by_patch(self) -> np.ndarray:
        return np.array([herd.start for herd in self.herds])

    @property
    def transitions(self) -> int:
        return sum(2 * len(near) for _, near in self._settled)

    @cached_property
    def tolls(self) -> list[Toll]:
        return [
            Toll(h.animals, float(h.killed[-1] @ h.start[h.source]), h.risks[-1] * h.animals)
            for h in self.herds
        ]

    @cached_property
    def links(self) -> list[Links]:
        found = []
        for herd, near in self._settled:
            pairs = near[crossing := self.crossings.counts[near] > 0]
            animals, deaths = (
                _by_pair(herd, near, shares)[crossing] for shares in (herd.share, herd.killed[-1])
            )
            ends = self.pairs.first[pairs], self.pairs.second[pairs]
            found.append(Links(*ends, 2 * self.crossings.counts[pairs], animals, deaths))
        return found

    @cached_property
    def hot_spots_by_species(self) -> np.ndarray:
        pair, segment, segments = self.crossings.pair, self.crossings.segment, len(self.danger_left)
        sizes = self._window_sums(np.ones(segments))[segment]
        spread = sizes * np.maximum(self._danger_by_pair[pair], 1e-300)
        spots = []
        for herd, near in self._settled:
            deaths = np.bincount(near, _by_pair(herd, near, herd.killed[-1]), len(self.pairs.first))
            spots.append(self._window_sums(np.bincount(segment, deaths[pair] / spread, segments)))
        return np.array(spots) * self.danger_left

    @cached_property
    def _danger_by_pair(self) -> np.ndarray:
        """The number of road crossings, less what mitigation takes off."""
        counts, pair, segment = self.crossings
        if (self.danger_left == 1).all():
            return counts.astype(float)
        whole = np.ones_like(self.danger_left)
        left = self._window_sums(self.danger_left) / self._window_sums(whole)
        return np.bincount(pair, left[segment], len(counts))

    def _window_sums(self, by_segment: np.ndarray) -> np.ndarray:
        half = round(self.model.patchwork.block_size / 2 / self.built.step)
        return np.convolve(by_segment, np.ones(2 * half + 1))[half : half + len(by_segment)]

    @cached_property
    def _counted(self) -> np.ndarray:
        """The share of each patch that lies in the study area."""
        if (studied := self.model.habitat.studied) is None:
            return np.ones(len(self.cut))
        labels, size = self.model.patchwork.label(self.built) + 1, len(self.cut) + 1
        inside, cells = (
            np.bincount(part, minlength=size) for part in (labels[studied], labels.ravel())
        )
        return inside[1:] / np.maximum(cells[1:], 1)

    @cached_property
    def _settled(self) -> list[tuple[Herd, np.ndarray]]:
        return [self._settle(species) for species in self.model.habitat.species]

    def _settle(self, species: Species) -> tuple[Herd, np.ndarray]:
        """A herd, and the pairs that it moves between. Its moves are staying, there, and back.

        The animals of the habitat without the road share out what is left of it.
        """
        pairs, counted = self.pairs, self._counted
        capacity, pull = self.cut.areas @ species.density, self.cut.areas @ species.appeal
        homes = np.flatnonzero(capacity)
        lived_in = (capacity[pairs.first] > 0) & (capacity[pairs.second] > 0)
        near = np.flatnonzero(lived_in & (pairs.distance <= species.reach))
        first, second = pairs.first[near], pairs.second[near]
        source = np.concatenate([homes, first, second])
        destination = np.concatenate([homes, second, first])
        distance, danger = (
            np.concatenate([np.zeros(len(homes)), by_pair[near], by_pair[near]])
            for by_pair in (pairs.distance, self._danger_by_pair)
        )
        weight = pull[destination] * np.exp(-species.decay * distance)
        share = weight / np.bincount(source, weight)[source]
        crowded = capacity * (self.model.patchwork.areas @ species.density / (capacity.sum() or 1))
        start = crowded * species.starting_share(crowded @ counted)
        survivals = [math.log1p(-species.kill_chance(q)) for q in self.model.habitat.flows]
        killed = share * -np.expm1(np.outer(survivals, danger))
        noise = np.full(len(capacity), species.patch_noise)
        return Herd(
            species, capacity, start, counted, noise, source, destination, share, killed
        ), near


def _by_pair(herd: Herd, near: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The starting animals that these shares of each move come to, there and back."""
    moving = (herd.start[herd.source] * shares)[len(shares) - 2 * len(near) :]
    return moving.reshape(2, -1).sum(axis=0)


MODEL = Published
