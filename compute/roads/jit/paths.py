"""One path's years: animals move, die and breed, and the operator picks a flow.

These are the initial and the optimal forward paths of Davey, Dunstall and Halgamuge (Algorithms 3
and 4), written once for both devices. Each entry point takes a variant, the path's column in the
shared tables, a `Seat` and its job. Flows are numbered by level, from 0 (closed).
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.roads.jit.counts import next_count
from ecoleeway.compute.roads.jit.draws import as_bell, as_fraction, draw, path_key
from ecoleeway.compute.roads.jit.simd import (
    LANES,
    any_lane,
    first_column,
    greater,
    lesser,
    load,
    look_up_pair,
    store,
    uniform,
    where,
    whole_part,
)
from ecoleeway.compute.runtime.compiling import shared
from ecoleeway.models.roads.processes import MAX_SPECIES

# Rows of `work`. The populations follow, twice over: this year's and next year's.
_STATE = 0
_FRACTION = _STATE + MAX_SPECIES + 1
_TOTAL = _FRACTION + MAX_SPECIES + 1
_ALLOWED = _TOTAL + MAX_SPECIES
_LEVEL = _ALLOWED + MAX_SPECIES
_ANIMALS = _LEVEL + 1

# Rows of the series of prices and growth rates, in units of years. Each species has a growth rate.
FUEL, ORE, GROWTH = 0, 1, 2
# Columns of a table of rules.
LEARNED, TOP_LEVEL, NEEDS_PROFIT, KEEPS_FLOOR = range(4)
# What each rule comes to on a path, for each species. `HELD_BACK` counts the years in which its
# floor set the limit on traffic that would have paid.
KILLED, LOWEST_MARGIN, FINAL, HELD_BACK = range(4)
OUTCOMES = 4
# Rows of an ecosystem's tables of patches and of species.
_START, _CROWDING, _NOISE, _COUNTED = range(4)
_FLOOR, _TURNOVER = range(2)
GROUP = 4

# Scratch rows `work` and the path's column `at` there; then this member's number in a team, the
# team's size, and a function that waits for all of them. A team shares out the patches, and member
# 0 leads: it alone decides and keeps the accounts. On the CPU a team has one member.
Seat = tuple[Any, Any, int, int, Callable[[], None]]

Step = Callable[..., None]
Report = Callable[[float], None]
Shape = tuple[int, int, int]  # Variants, paths and scratch rows.

_ZERO, _ONE, _TINY = np.float32(0), np.float32(1), np.float32(1e-20)
# A year's draws are numbered by patch, and from here by species.
_HERD_DRAWS = 1 << 20


class Ecosystem(NamedTuple):
    """Every species' patches in one list, and a sparse matrix of all that is linear in them.

    With L flow levels, line p·L of the matrix gives the animals that head for patch p, and line
    p·L + level those of them that die. A band counts as a patch here. After the patches, each
    species has 2L lines: the animals that its floor counts, and their deaths at each level; then
    those that join them from outside the study area, and all its deaths at each level.

    Lines are padded to whole groups of entries, whose loads can all be in flight at once. A group's
    sources are packed into one 64-bit number.
    """

    line_starts: np.ndarray
    sources: np.ndarray
    weights: np.ndarray
    patches: np.ndarray  # Rows: starting animals, 1/capacity, noise, the share counted.
    first_patches: np.ndarray  # For each species, and one more.
    species: np.ndarray  # Rows: floor, turnover.
    levels: int


class Future(NamedTuple):
    """A set of paths: their prices and growth rates, and what turns prices into payoffs."""

    series: np.ndarray
    seed: int
    years: int
    discount: np.float32
    flow_step: np.float32
    profit: tuple[np.float32, np.float32, np.float32]


class Policy(NamedTuple):
    """Each flow's estimated value from next year on, on a grid over each year's states."""

    estimates: np.ndarray  # A row for each year and level, and a column for each grid point.
    frames: np.ndarray  # [year, axis]: the state at the grid's low edge, and 1/its span.
    side: int


def work_rows(patches: int) -> int:
    return _ANIMALS + 2 * patches


@shared
def _animals_from(ecosystem: Ecosystem, year: int) -> int:
    return (_ANIMALS + (year & 1) * ecosystem.patches.shape[1]) * LANES


@shared
def _line(ecosystem: Ecosystem, line: int, animals: Any, at: Any) -> Any:
    total = uniform(0, at)
    group, stop = ecosystem.line_starts[np.uintp(line)], ecosystem.line_starts[np.uintp(line + 1)]
    while group < stop:
        sources = ecosystem.sources[np.uintp(group)]
        for entry in range(GROUP):
            weight = ecosystem.weights[np.uintp(GROUP * group + entry)]
            total += weight * load(animals, (sources >> (16 * entry)) & 0xFFFF, at)
        group += 1
    return total


@shared
def _summary_line(ecosystem: Ecosystem, species: int) -> int:
    return (ecosystem.patches.shape[1] + 2 * species) * ecosystem.levels


@shared
def _deaths(ecosystem: Ecosystem, line: int, level: Any, animals: Any, at: Any) -> Any:
    """The one of the lines after `line` that is for each path's level."""
    deaths = uniform(0, at)
    for option in range(1, ecosystem.levels):
        chosen = level == np.float32(option)
        if any_lane(chosen):
            deaths = where(chosen, _line(ecosystem, line + option, animals, at), deaths)
    return deaths


@shared
def _draw_herd(
    ecosystem: Ecosystem, species: int, key: Any, level: Any, now: Any, then: Any, at: Any
) -> None:
    """Draw how many of the counted animals there are next year. They keep their expected spread."""
    line = _summary_line(ecosystem, species)
    total, grown = _line(ecosystem, line, now, at), _line(ecosystem, line, then, at)
    incoming = _line(ecosystem, line + ecosystem.levels, now, at)
    arrived = uniform(0, at)
    first, stop = ecosystem.first_patches[species], ecosystem.first_patches[species + 1]
    for patch in range(first, stop):
        moved = _line(ecosystem, patch * ecosystem.levels, now, at)
        moved -= _deaths(ecosystem, patch * ecosystem.levels, level, now, at)
        arrived += greater(moved, _ZERO) * ecosystem.patches[_COUNTED, patch]
    turnover = ecosystem.species[_TURNOVER, species]
    count = next_count(draw(key, _HERD_DRAWS + species), total, arrived, incoming, grown, turnover)
    scale = count / greater(grown, _TINY)
    for patch in range(first, stop):
        if ecosystem.patches[_COUNTED, patch] > 0:
            store(then, patch, at, load(then, patch, at) * scale)


@shared
def _advance(
    ecosystem: Ecosystem, future: Future, year: int, level: Any, path: Any, seat: Seat
) -> None:
    """m = (T∘S)ᵀn, then n′ = m·(1 + r·(1 − m/K)), at the leader's `level`."""
    work, at, member, members, meet = seat
    if member == 0:
        store(work, _LEVEL, at, level)
    meet()
    level = load(work, _LEVEL, at)
    now, then = work[_animals_from(ecosystem, year) :], work[_animals_from(ecosystem, year + 1) :]
    levels, starts = ecosystem.levels, ecosystem.line_starts
    key = draw(path_key(future.seed, path), year)
    for species in range(ecosystem.species.shape[1]):
        growth = load(future.series, (GROWTH + species) * future.years + year, path)
        patch, stop = (
            ecosystem.first_patches[species] + member,
            ecosystem.first_patches[species + 1],
        )
        while patch < stop:
            line = patch * levels
            arrived = _line(ecosystem, line, now, at)
            if starts[np.uintp(line + 1)] != starts[np.uintp(line + levels)]:
                arrived -= _deaths(ecosystem, line, level, now, at)
            spread = growth * ecosystem.patches[_NOISE, np.uintp(patch)]
            rate = growth + spread * as_bell(draw(key, np.int64(patch)))
            room = _ONE - arrived * ecosystem.patches[_CROWDING, np.uintp(patch)]
            store(then, patch, at, greater(arrived + arrived * rate * room, _ZERO))
            patch += members
    meet()
    for species in range(ecosystem.species.shape[1]):
        if ecosystem.species[_TURNOVER, species] > 0:
            if member == 0:
                _draw_herd(ecosystem, species, key, level, now, then, at)
            meet()


@shared
def _survey(ecosystem: Ecosystem, future: Future, year: int, path: Any, work: Any, at: Any) -> Any:
    """Note the year's state and each species' total and limit in `work`. Return the top level."""
    animals, levels = work[_animals_from(ecosystem, year) :], ecosystem.levels
    highest = uniform(levels - 1, at)
    for species in range(ecosystem.species.shape[1]):
        line, allowed = _summary_line(ecosystem, species), uniform(levels - 1, at)
        adjusted = total = _line(ecosystem, line, animals, at)
        for option in range(1, levels):
            adjusted = total - _line(ecosystem, line + option, animals, at)
            forbidden = adjusted < ecosystem.species[_FLOOR, species]
            allowed = where(forbidden, lesser(allowed, np.float32(option - 1)), allowed)
        highest = lesser(highest, allowed)
        store(work, _ALLOWED + species, at, allowed)
        store(work, _TOTAL + species, at, total)
        store(work, _STATE + 1 + species, at, adjusted)
    fixed, per_fuel, per_ore = future.profit
    priced = min(year, future.years - 1)
    fuel = load(future.series, FUEL * future.years + priced, path)
    ore = load(future.series, ORE * future.years + priced, path)
    store(work, _STATE, at, fixed + per_fuel * fuel + per_ore * ore)
    return highest


@shared
def _payoff(future: Future, level: Any, work: Any, at: Any) -> Any:
    return load(work, _STATE, at) * future.flow_step * level


@shared
def _best_level(policy: Policy, future: Future, year: int, highest: Any, work: Any, at: Any) -> Any:
    """The allowed level with the best sum of this year's payoff and the estimate of the rest."""
    axes, last = policy.frames.shape[1], np.float32(policy.side - 1)
    levels = policy.estimates.shape[0] // future.years
    lowest_corner = uniform(0, at)
    for axis in range(axes):
        low, scale = policy.frames[year, axis, 0], policy.frames[year, axis, 1]
        place = lesser(greater((load(work, _STATE + axis, at) - low) * scale, _ZERO), _ONE) * last
        cell = lesser(whole_part(place), last - _ONE)
        store(work, _FRACTION + axis, at, place - cell)
        lowest_corner = lowest_corner * np.float32(policy.side) + cell

    best, best_worth = uniform(0, at), uniform(-np.inf, at)
    for option in range(levels):
        if not any_lane(highest >= np.float32(max(option, 1))):
            break
        worth = _payoff(future, np.float32(option), work, at)
        last_fraction = load(work, _FRACTION + axes - 1, at)
        for edge in range(1 << (axes - 1)):
            weight, offset = uniform(1, at), 0
            for axis in range(axes - 1):
                upper, fraction = (edge >> axis) & 1, load(work, _FRACTION + axis, at)
                weight *= fraction if upper else _ONE - fraction
                offset = (offset + upper) * policy.side
            below, above = look_up_pair(
                policy.estimates, year * levels + option, lowest_corner, offset
            )
            worth += weight * (below + last_fraction * (above - below))
        worth = where(highest < np.float32(option), best_worth, worth)
        best = where(worth > best_worth, np.float32(option), best)
        best_worth = greater(worth, best_worth)
    return best


@shared
def _begin(ecosystem: Ecosystem, seat: Seat) -> None:
    work, at, member, members, meet = seat
    for patch in range(member, ecosystem.patches.shape[1], members):
        store(work, _ANIMALS + patch, at, uniform(ecosystem.patches[_START, patch], at))
    meet()


@shared
def explore(_: int, path: Any, seat: Seat, job: tuple[Any, ...]) -> None:
    """Run to `last_year` under random allowed flows, each path with its own taste for traffic.

    Every year's state goes to `states`. `saved` keeps the populations of as many of the last years
    as it has room for.
    """
    ecosystem, future, last_year, states, saved = job
    work, at, member, members, _meet = seat
    patches, axes = ecosystem.patches.shape[1], ecosystem.species.shape[1] + 1
    slots = max(saved.shape[0] // max(patches, 1), 1)
    key = draw(path_key(future.seed, path), future.years)
    taste = as_fraction(key)
    _begin(ecosystem, seat)
    for year in range(last_year + 1):
        if year > last_year - slots:
            animals = work[_animals_from(ecosystem, year) :]
            for patch in range(member, patches, members):
                store(saved, (year % slots) * patches + patch, path, load(animals, patch, at))
        level = uniform(0, at)
        if member == 0:
            for option in range(1, ecosystem.levels):
                chance = as_fraction(draw(key, year * ecosystem.levels + option))
                level += where(chance < taste, _ONE, _ZERO)
            level = lesser(level, _survey(ecosystem, future, year, path, work, at))
            for axis in range(axes):
                store(states, year * axes + axis, path, load(work, _STATE + axis, at))
        _advance(ecosystem, future, year, level, path, seat)


@shared
def recompute(first_level: int, path: Any, seat: Seat, job: tuple[Any, ...]) -> None:
    """What the years after `year` pay under the policy, if `year` itself takes `first_level`."""
    ecosystem, future, policy, year, saved, returns = job
    work, at, member, members, _meet = seat
    patches, animals = ecosystem.patches.shape[1], work[_animals_from(ecosystem, year) :]
    slot = year % max(saved.shape[0] // max(patches, 1), 1)
    for patch in range(member, patches, members):
        store(animals, patch, at, load(saved, slot * patches + patch, path))
    level, value, discount = uniform(first_level, at), uniform(0, at), _ONE
    for later in range(year + 1, future.years):
        _advance(ecosystem, future, later - 1, level, path, seat)
        if member == 0:
            highest = _survey(ecosystem, future, later, path, work, at)
            level = _best_level(policy, future, later, highest, work, at)
            discount *= future.discount
            value += discount * _payoff(future, level, work, at)
    if member == 0:
        store(returns, first_level, path, value)


@shared
def _ruled_level(rule: Any, highest: Any, work: Any, at: Any) -> Any:
    top = uniform(rule[TOP_LEVEL], at)
    level = lesser(highest, top) if rule[KEEPS_FLOOR] else top
    return where(load(work, _STATE, at) > _ZERO, level, _ZERO) if rule[NEEDS_PROFIT] else level


@shared
def _tally(
    ecosystem: Ecosystem, year: int, level: Any, limit: Any, path: Any, seat: Seat, outcomes: Any
) -> None:
    """Add a surveyed year to each species' outcomes. Floors held paying traffic to any `limit`."""
    work, at, _member, _members, _meet = seat
    animals = work[_animals_from(ecosystem, year) :]
    for species in range(ecosystem.species.shape[1]):
        row, total = species * OUTCOMES, load(work, _TOTAL + species, at)
        killed = _deaths(
            ecosystem, _summary_line(ecosystem, species) + ecosystem.levels, level, animals, at
        )
        margin = total - ecosystem.species[_FLOOR, species]
        held = where(load(work, _ALLOWED + species, at) == limit, _ONE, _ZERO)
        if year:
            killed += load(outcomes, row + KILLED, path)
            margin = lesser(margin, load(outcomes, row + LOWEST_MARGIN, path))
            held += load(outcomes, row + HELD_BACK, path)
        store(outcomes, row + KILLED, path, killed)
        store(outcomes, row + LOWEST_MARGIN, path, margin)
        store(outcomes, row + FINAL, path, total)
        store(outcomes, row + HELD_BACK, path, held)


@shared
def follow(rule: int, path: Any, seat: Seat, job: tuple[Any, ...]) -> None:
    """Run a whole life under one of `rules`.

    `outcomes` gets, for each rule, a row for its value and then each species' `OUTCOMES`. For as
    many paths as it has columns, `history` gets a row for each rule, year (with one after the last)
    and item: the flow level, then each species' total.
    """
    ecosystem, future, policy, rules, outcomes, history = job
    work, at, member, _members, _meet = seat
    count, recorded = ecosystem.species.shape[1], first_column(path) < history.shape[1]
    value, discount, first_row = uniform(0, at), _ONE, rule * (1 + count * OUTCOMES)
    _begin(ecosystem, seat)
    for year in range(future.years + 1):
        level, limit = uniform(0, at), uniform(-1, at)
        if member == 0:
            highest = _survey(ecosystem, future, year, path, work, at)
            if year < future.years:
                if rules[rule, LEARNED]:
                    level = _best_level(policy, future, year, highest, work, at)
                else:
                    level = _ruled_level(rules[rule], highest, work, at)
                forgone = _payoff(future, np.float32(ecosystem.levels - 1) - highest, work, at)
                limit = where(forgone > _ZERO, highest, limit)
            value += discount * _payoff(future, level, work, at)
            discount *= future.discount
            _tally(ecosystem, year, level, limit, path, seat, outcomes[first_row + 1 :])
            if recorded:
                row = (rule * (future.years + 1) + year) * (count + 1)
                store(history, row, path, level)
                for species in range(count):
                    store(history, row + 1 + species, path, load(work, _TOTAL + species, at))
        if year < future.years:
            _advance(ecosystem, future, year, level, path, seat)
    if member == 0:
        store(outcomes, first_row, path, value)
