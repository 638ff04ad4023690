"""One path's years: animals move, die and breed, and the operator picks a flow.

These are the initial and the optimal forward paths of Davey, Dunstall and Halgamuge (Algorithms 3
and 4), written once for both devices. Each entry point takes a variant, the path's column in the
shared tables, and a `Seat`. Flows are numbered by level, from 0 (closed).
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.roads.jit.compiling import shared
from ecoleeway.compute.roads.jit.draws import as_bell, as_fraction, draw, path_key
from ecoleeway.compute.roads.jit.lanes import (
    LANES,
    first_column,
    greater,
    lesser,
    load,
    look_up,
    store,
    uniform,
    where,
    whole_part,
)
from ecoleeway.models.roads.settings import MAX_FLOW_LEVELS, MAX_SPECIES

# Rows of `work`. The populations follow, twice over: this year's and next year's.
_STATE = 0
_FRACTION = _STATE + MAX_SPECIES + 1
_TOTAL = _FRACTION + MAX_SPECIES + 1
_DEATHS = _TOTAL + MAX_SPECIES
_LEVEL = _DEATHS + MAX_FLOW_LEVELS
_ANIMALS = _LEVEL + 1

# Rows of the series of prices and growth rates, in units of years. Each species has a growth rate.
FUEL, ORE, GROWTH = 0, 1, 2
# Columns of a table of rules.
LEARNED, TOP_LEVEL, NEEDS_PROFIT, KEEPS_FLOOR = range(4)
# What each rule comes to on a path.
VALUE, KILLED, LOWEST_MARGIN = range(3)
OUTCOMES = 3
GROUP = 4

# Scratch rows `work` and the path's column `at` there; then this member's number in a team, the
# team's size, and a function that waits for all of them. A team shares out the patches, and member
# 0 leads: it alone decides and keeps the accounts. On the CPU a team has one member.
Seat = tuple[Any, Any, int, int, Callable[[], None]]

_ZERO, _ONE = np.float32(0), np.float32(1)


class Ecosystem(NamedTuple):
    """Every species' patches in one list, and a sparse matrix of all that is linear in them.

    With L flow levels, line p·L of the matrix gives the animals that head for patch p, and line
    p·L + level those of them that die. After the patches, each species has L lines in the same
    way: its total, and its deaths at each level.

    Lines are padded to whole groups of entries, whose loads can all be in flight at once. A group's
    sources are packed into one 64-bit number.
    """

    line_starts: np.ndarray
    sources: np.ndarray
    weights: np.ndarray
    patches: np.ndarray  # Rows: starting animals, 1/capacity.
    first_patches: np.ndarray  # For each species, and one more.
    species: np.ndarray  # Rows: floor, patch noise.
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
        spread = growth * ecosystem.species[1, species]
        patch, stop = (
            ecosystem.first_patches[species] + member,
            ecosystem.first_patches[species + 1],
        )
        while patch < stop:
            line = patch * levels
            arrived = _line(ecosystem, line, now, at)
            if starts[np.uintp(line + 1)] != starts[np.uintp(line + levels)]:
                for option in range(1, levels):
                    killed = _line(ecosystem, line + option, now, at)
                    arrived -= where(level == np.float32(option), killed, _ZERO)
            rate = growth + spread * as_bell(draw(key, np.int64(patch)))
            room = _ONE - arrived * ecosystem.patches[1, np.uintp(patch)]
            store(then, patch, at, greater(arrived + arrived * rate * room, _ZERO))
            patch += members
    meet()


@shared
def _survey(ecosystem: Ecosystem, future: Future, year: int, path: Any, work: Any, at: Any) -> Any:
    """Note the year's state, totals and deaths in `work`. Return the highest level allowed."""
    animals, levels = work[_animals_from(ecosystem, year) :], ecosystem.levels
    highest = uniform(levels - 1, at)
    for option in range(levels):
        store(work, _DEATHS + option, at, uniform(0, at))
    for species in range(ecosystem.species.shape[1]):
        line = (ecosystem.patches.shape[1] + species) * levels
        adjusted = total = _line(ecosystem, line, animals, at)
        for option in range(1, levels):
            deaths = _line(ecosystem, line + option, animals, at)
            store(work, _DEATHS + option, at, load(work, _DEATHS + option, at) + deaths)
            adjusted = total - deaths
            forbidden = adjusted < ecosystem.species[0, species]
            highest = where(forbidden, lesser(highest, np.float32(option - 1)), highest)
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
        worth = _payoff(future, np.float32(option), work, at)
        for corner in range(1 << axes):
            weight, offset = uniform(1, at), 0
            for axis in range(axes):
                upper, fraction = (corner >> axis) & 1, load(work, _FRACTION + axis, at)
                weight *= fraction if upper else _ONE - fraction
                offset = offset * policy.side + upper
            point = lowest_corner + np.float32(offset)
            worth += weight * look_up(policy.estimates, year * levels + option, point)
        worth = where(highest < np.float32(option), best_worth, worth)
        best = where(worth > best_worth, np.float32(option), best)
        best_worth = greater(worth, best_worth)
    return best


@shared
def _begin(ecosystem: Ecosystem, seat: Seat) -> None:
    work, at, member, members, meet = seat
    for patch in range(member, ecosystem.patches.shape[1], members):
        store(work, _ANIMALS + patch, at, uniform(ecosystem.patches[0, patch], at))
    meet()


@shared
def explore(
    _: int, path: Any, seat: Seat,
    ecosystem: Ecosystem, future: Future, last_year: int, states: Any, saved: Any,
) -> None:  # fmt: skip
    """Run to `last_year` under random allowed flows, each path with its own taste for traffic.

    Every year's state goes to `states`. `saved` keeps the populations of as many of the last years
    as it has room for.
    """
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
def recompute(
    first_level: int, path: Any, seat: Seat,
    ecosystem: Ecosystem, future: Future, policy: Policy, year: int, saved: Any, returns: Any,
) -> None:  # fmt: skip
    """What the years after `year` pay under the policy, if `year` itself takes `first_level`."""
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
def follow(
    rule: int, path: Any, seat: Seat,
    ecosystem: Ecosystem, future: Future, policy: Policy, rules: Any, outcomes: Any, history: Any,
) -> None:  # fmt: skip
    """Run a whole life under one of `rules`.

    For as many paths as it has columns, `history` gets a row for each rule, year (with one after
    the last) and item: the flow level, then each species' total.
    """
    work, at, member, _members, _meet = seat
    count, recorded = ecosystem.species.shape[1], first_column(path) < history.shape[1]
    value, killed, margin, discount = uniform(0, at), uniform(0, at), uniform(np.inf, at), _ONE
    _begin(ecosystem, seat)
    for year in range(future.years + 1):
        level = uniform(0, at)
        if member == 0:
            highest = _survey(ecosystem, future, year, path, work, at)
            if year < future.years and rules[rule, LEARNED]:
                level = _best_level(policy, future, year, highest, work, at)
            elif year < future.years:
                level = _ruled_level(rules[rule], highest, work, at)
            value += discount * _payoff(future, level, work, at)
            discount *= future.discount
            for option in range(1, ecosystem.levels):
                deaths = load(work, _DEATHS + option, at)
                killed += where(level == np.float32(option), deaths, _ZERO)
            row = (rule * (future.years + 1) + year) * (count + 1)
            if recorded:
                store(history, row, path, level)
            for species in range(count):
                total = load(work, _TOTAL + species, at)
                margin = lesser(margin, total - ecosystem.species[0, species])
                if recorded:
                    store(history, row + 1 + species, path, total)
        if year < future.years:
            _advance(ecosystem, future, year, level, path, seat)
    if member == 0:
        store(outcomes, rule * OUTCOMES + VALUE, path, value)
        store(outcomes, rule * OUTCOMES + KILLED, path, killed)
        store(outcomes, rule * OUTCOMES + LOWEST_MARGIN, path, margin)
