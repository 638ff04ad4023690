"""Every setting of a road scenario, with its unit, bounds and source."""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from importlib.resources import files
from typing import Any

from ecoleeway.models.errors import refuse_unknown
from ecoleeway.models.quantity import Quantity, resolve_settings

MAX_FLOW_LEVELS = 5
# The habitat models, with their labels on the page. Each has its file in compute/roads/habitat.
MOVEMENTS = {
    "balanced": "Balanced (corrected)",
    "published": "As published",
}
# The settings that each `road_class` stands for.
NO_CLASS = "none"
ROAD_CLASSES: dict[str, dict[str, float]] = {NO_CLASS: {}} | tomllib.loads(
    (files("ecoleeway.assets") / "road_class_presets.toml").read_text("utf-8")
)

_switch = partial(Quantity, low=0, high=1, slider=(0, 1, 1), whole=True, source="a choice")
_published = partial(Quantity, source="N. Davey, TransportOptimiser (2019)")
_paper = partial(Quantity, source="Davey, Dunstall and Halgamuge")
_numerical = partial(Quantity, source="numerical")

# fmt: off


def _process(
    name: str, label: str, volatility: float, reversion: float, jumps: float, size: float
) -> tuple[Quantity, ...]:
    return (
        _published(f"{name}_volatility", volatility, f"{label} volatility", "per year",
                   "The standard deviation of a year's relative change.", 0, 1, (0, 0.4, 0.005)),
        _published(f"{name}_reversion", reversion, f"{label} reversion", "per year",
                   "The share of the gap to the long-run mean that closes each year.", 0, 1),
        _published(f"{name}_jump_chance", jumps, f"{label} jump chance", "per year",
                   "The chance of a sudden change in any year.", 0, 1),
        _published(f"{name}_jump_size", size, f"{label} jump size", "",
                   "The standard deviation of a jump's logarithm.", 0, 1),
    )


def _habitat(name: str, density: float, preference: float) -> tuple[Quantity, ...]:
    return (
        _published(f"{name}_density", density, f"Animals in {name} habitat", "per km²",
                   "How many animals this habitat can carry.", 0, 1e6),
        _published(f"{name}_preference", preference, f"Preference for {name} habitat", "",
                   "The logarithm of how strongly it draws a moving animal. Counts only under "
                   "published movement.", -20, 20),
    )


def _vehicle(
    name: str, share: float, load: float, fuel: tuple[float, ...], time_cost: float
) -> tuple[Quantity, ...]:
    title = f"{name.capitalize()} vehicles"
    formula = "Fuel in mL/km is a + b·grade − c·speed + d·speed²."
    units = ("mL/km", "mL/km per %", "mL/km per km/h", "mL/km per (km/h)²")
    return (
        _published(f"{name}_share", share, f"{title}: share", "",
                   "Their part of the traffic. The three shares are scaled to add up to 1.", 0, 1),
        _published(f"{name}_load", load, f"{title}: load", "t", "Carried one way.", 0, 1000),
        _published(f"{name}_time_cost", time_cost, f"{title}: time", "$/h",
                   "The cost of an hour on the road.", 0, 1e5),
        *(_published(f"{name}_fuel_{term}", value, f"{title}: fuel term {term}", unit, formula,
                     0, 1e6)
          for term, value, unit in zip("abcd", fuel, units, strict=True)),
    )


# Each takes one number for all species, or a list with one for each.
SPECIES = tuple(replace(quantity, allows_list=True) for quantity in (
    _published("floor", 0.9, "Population floor", "of the starting population",
               "Traffic that would take the population below this is forbidden.",
               0, 1, (0.3, 1, 0.01)),
    _published("growth", 0.014, "Population growth", "per year",
               "The growth rate of a small population, at the start and in the long run. Below 0, "
               "the population declines at this rate whatever its size.",
               -0.9, 1, (-0.05, 0.1, 0.001)),
    _published("move_range", 794, "Typical move", "m",
               "The mean distance moved in a year, 2/λ. No move is over 1.5 times as long.",
               10, 1e5, (100, 2000, 2)),
    Quantity("start_share", 1, "Starting population", "of capacity",
             "How full the habitat is before the road is built.", 0.01, 2, (0.2, 1.2, 0.05)),
    *_habitat("primary", 172.8, 0),
    *_habitat("marginal", 86.4, -0.262),
    *_habitat("other", 43.2, -0.396),
    _published("animal_length", 0.7, "Animal length", "m", "Nose to tail.", 0, 10),
    _published("crossing_speed", 2.78, "Crossing speed", "m/s",
               "How fast an animal crosses the road.", 0.001, 30),
    Quantity("exposure", 0.75, "Crossings in operating hours", "of all crossings",
             "The share of crossings made while the road carries traffic. Unless set, it is the "
             "share of the year in which it does, or 1 under published movement.",
             0, 1, (0, 1, 0.01)),
    Quantity("turnover", 0, "Births and deaths", "per animal and year",
             "Above 0, births, deaths and road kills are whole animals drawn by chance, and a "
             "small herd can die out.", 0, 2, (0, 1, 0.01)),
    *_process("growth", "Growth", 0.015, 0.02, 0.1, 0.1),
    _published("patch_noise", 0.5, "Growth differences between patches", "",
               "The standard deviation of the growth rate over a square one typical move wide, "
               "relative to the mean.", 0, 3),
))

MONEY = (
    _published("traffic", 400, "Full traffic", "vehicles/h",
               "The highest flow, counting both directions.", 1, 1e4, (50, 1200, 10)),
    _paper("years", 30, "Operating life", "years", "How long the road is valued over.",
           1, 100, (5, 50, 1), whole=True),
    _published("discount_rate", 7, "Discount rate", "% per year",
               "How much less next year's money counts.", 0, 100, (0, 15, 0.25)),
    _published("operating_hours", 6570, "Operating hours", "h per year",
               "How long the road carries its flow.", 0, 8784),
    _published("fuel_price", 1.2, "Fuel price", "$/L", "At the start and in the long run.",
               0, 1e3, (0.5, 3, 0.05)),
    *_process("fuel", "Fuel price", 0.1, 0.05, 0.05, 0.05),
    _published("ore_price", 30, "Ore price", "$/t",
               "At the start and in the long run. Counts only on an ore road.",
               0, 1e6, (20, 50, 0.25)),
    *_process("ore", "Ore price", 0.05, 0.05, 0.05, 0.05),
    Quantity("extraction_cost", 27, "Extraction cost", "$/t",
             "The cost of mining a tonne. Counts only on an ore road.", 0, 1e6, (15, 40, 0.25)),
    _published("existing_road", 15, "Existing road", "km",
               "The level road whose use a shortcut saves.", 0, 1e4, (5, 40, 0.5)),
    Quantity("existing_speed", 100, "Speed on the existing road", "km/h",
             "How fast the road that a shortcut saves is driven. Under published movement it is "
             "the design speed, unless set.", 10, 130, (30, 120, 5)),
    Quantity("loaded_fuel", 1.3, "Fuel when loaded", "times that when empty",
             "Loaded vehicles go from the road's start to its end.", 0.1, 10),
)

VEHICLE_NAMES = ("small", "medium", "large")
VEHICLES = (
    _published("vehicle_width", 2.02, "Vehicle width", "m", "The strip that kills.", 0, 20),
    *_vehicle("small", 0.6, 0.5, (171.4, 9.86, 2.531, 0.0219), 13.23),
    *_vehicle("medium", 0.3, 5, (620.5, 30.95, 9.035, 0.061), 30.87),
    *_vehicle("large", 0.1, 20, (1198.9, 70.23, 14.47, 0.081), 35.28),
)

CUT_COSTS = tuple(
    _published(f"cut_cost_{band}", cost, f"Cut, band {band}", "$/m³",
               "Bands count down from the ground. The sixth has no bottom.", 0, 1e5)
    for band, cost in enumerate((40, 57.6, 72.8, 100, 120, 200), start=1)
)
_STANDARDS_AND_PRICES = (
    _published("design_speed", 100, "Design speed", "km/h",
               "Sets the radius of curves and the length of crests and sags.",
               10, 130, (30, 120, 5)),
    _published("max_grade", 5, "Greatest grade", "%", "The steepest the road may be.",
               0.1, 30, (2, 15, 0.5)),
    Quantity("min_radius", 50, "Smallest radius", "m",
             "The tightest that a curve may be, however slowly it is driven.",
             0, 5000, (15, 400, 5)),
    _published("road_width", 15, "Road width", "m", "The width of the roadbed.", 1, 100),
    _published("superelevation", 0.08, "Superelevation", "m/m", "The banking of curves.", 0, 0.2),
    _published("cut_angle", 45, "Side of a cut", "°", "From the horizontal.", 10, 89),
    _published("fill_angle", 30, "Side of a fill", "°", "From the horizontal.", 10, 89),
    _published("cut_band", 1.5, "Depth of a band of cut", "m", "Deeper bands cost more.", 0.1, 50),
    *CUT_COSTS,
    _published("fill_cost", 24.65, "Fill", "$/m³",
               "Borrowed, placed and compacted. Fill that comes from a cut is paid for there.",
               0, 1e5),
    _published("pavement_cost", 100, "Pavement", "$/m²", "Over the road's width.", 0, 1e6),
    _published("land_cost", 500, "Land", "$/m²", "The default is a suburban price.",
               0, 1e6, (0, 600, 5)),
    _published("stabilisation_cost", 50, "Stabilisation", "$/m²", "Over the road's width.", 0, 1e6),
    _published("contingency", 5, "Contingency", "%", "Added to the cost of building.", 0, 500),
)
# At their defaults, these leave a road as the first releases built and priced it.
ENGINEERING = (
    _switch("tilted_profile", 0, "Profile chosen on the side slope", "",
            "1 chooses the grades on the tilted cross-sections that are priced, and 0 on level "
            "ones. Limits of height, structures, reused cut and the footprint each imply 1."),
    _switch("footprint", 0, "Footprint to the toes", "",
            "1 counts the slopes of cut and fill in land, lost habitat, barriers and no-go areas."),
    Quantity("max_cut", 0, "Deepest cut", "m", "At the centre line. 0 sets no limit.",
             0, 1000, (0, 60, 1)),
    Quantity("max_fill", 0, "Highest fill", "m", "At the centre line. 0 sets no limit.",
             0, 1000, (0, 60, 1)),
    _switch("bridges", 0, "Bridges", "", "1 builds a bridge wherever that is cheapest."),
    Quantity("bridge_cost", 45_000, "Bridge", "$/m", "In place of fill.", 0, 1e7),
    Quantity("abutment_cost", 500_000, "Abutment", "$", "At each end of a bridge.", 0, 1e9),
    Quantity("shortest_bridge", 40, "Shortest bridge", "m", "", 0, 2000),
    _switch("tunnels", 0, "Tunnels", "", "1 builds a tunnel wherever that is cheapest."),
    Quantity("tunnel_cost", 80_000, "Tunnel", "$/m",
             "In place of cut, and with the disposal of its spoil.", 0, 1e7),
    Quantity("portal_cost", 2_000_000, "Portal", "$", "At each end of a tunnel.", 0, 1e9),
    Quantity("shortest_tunnel", 150, "Shortest tunnel", "m", "", 0, 2000),
    Quantity("tunnel_cover", 15, "Least depth of a tunnel", "m",
             "From the ground down to the road.", 2, 200),
    Quantity("unusable_share", 1, "Unusable cut", "of all cut",
             "The rest is reused as fill where that pays. At 1, all cut is wasted and all fill "
             "borrowed.", 0, 1, (0, 1, 0.05)),
    Quantity("shrinkage", 0.1, "Shrinkage", "of the volume dug",
             "What reused cut loses as it is compacted. Rock swells, and has a negative one.",
             -0.5, 0.9, (-0.3, 0.5, 0.01)),
    Quantity("haul_cost", 1.5, "Haul", "$/m³ per km",
             "Carrying cut along the road to a fill.", 0, 1e4),
    Quantity("waste_cost", 0, "Waste", "$/m³", "Disposing of cut that is not reused.",
             0, 1e5, (0, 30, 0.5)),
    _switch("already_built", 0, "The road exists", "",
            "1 values the road as it lies. Only its upgrade and its mitigation are paid for."),
    Quantity("upgrade_cost", 0, "Upgrade", "$/m", "Of a road that exists.",
             0, 1e8, (0, 2000, 10)),
)
CONSTRUCTION = (*_STANDARDS_AND_PRICES, *ENGINEERING)

MITIGATION = (
    Quantity("mitigation_budget", 0, "Mitigation budget", "$",
             "Pays for the road's own fences and crossings. The rest goes where it saves most.",
             0, 1e10, (0, 5e6, 1e5)),
    Quantity("fence_cost", 200, "Fence cost", "$/m", "For both sides of a metre of road.",
             1, 1e5, (50, 1000, 10)),
    Quantity("fence_effect", 0.55, "Fence effect", "",
             "The share of the danger that a fence removes.", 0, 1, (0, 1, 0.05)),
    Quantity("crossing_cost", 400_000, "Wildlife crossing cost", "$",
             "For one underpass or bridge.", 1000, 1e9, (5e4, 3e6, 5e4)),
    Quantity("crossing_effect", 0.6, "Wildlife crossing effect", "",
             "The share of the danger that a crossing removes within its reach.",
             0, 1, (0, 1, 0.05)),
    Quantity("crossing_reach", 300, "Wildlife crossing reach", "m",
             "How far along the road, each way, animals go to use it.", 10, 5000, (50, 1000, 50)),
)

NUMERICAL = (
    _paper("paths", 50_000, "Paths", "", "Simulated futures, counting each flow's branch.",
           64, 2_000_000, whole=True),
    _paper("flow_levels", 3, "Flows to choose from", "",
           "Evenly spaced from closed to full traffic.", 2, MAX_FLOW_LEVELS, whole=True),
    _numerical("neighbours", 0, "Neighbours", "",
               "The points in each local regression. 0 derives it from the number of paths.",
               0, 1_000_000, whole=True),
    _numerical("queries", 196, "Regression queries", "",
               "About how many grid points hold each year's regression. Unless set, it is 1,600 "
               "with several species or under published movement.", 4, 40_000, whole=True),
    _numerical("habitat_detail", 1, "Habitat detail", "",
               "Higher values follow more moves, on a finer mesh and in more bands. Counts only "
               "under balanced movement.", 1, 16, whole=True),
    _numerical("block_size", 0, "Block size", "m",
               "The greatest side of the blocks that bound patches. 0 takes the typical move. "
               "Under balanced movement, patches are only drawn.", 0, 1e6),
    _numerical("smallest_patch", 0.1, "Smallest patch", "of a block",
               "Smaller patches join the largest on their side of the road in their block. Counts "
               "only under published movement.", 0, 1),
)

SEARCH = (
    _published("intersection_points", 15, "Intersection points", "",
               "The bends of a searched road.", 2, 60, whole=True),
    Quantity("edge_margin", 1, "Margin at the terrain's edge", "typical moves",
             "Searched roads keep this far from the edge, where their ends allow. Along the edge a "
             "road would seem to kill nothing, only because the land beyond is unknown.", 0, 10),
    _numerical("population", 200, "Roads in a generation", "", "", 8, 2000, whole=True),
    _numerical("generations", 100, "Generations", "", "", 1, 10_000, whole=True),
    _numerical("search_paths", 2000, "Paths while searching", "",
               "For the valuations that train the surrogate.", 64, 2_000_000, whole=True),
    _numerical("finalists", 5, "Roads returned", "", "At most this many, each valued in full.",
               1, 30, whole=True),
    _numerical("distinct_distance", 0.04, "Gap between returned roads", "of the ends' distance",
               "Roads that are closer than this, on average, count as the same road.", 0, 1),
)
# fmt: on

GROUPS = {
    "Animals": SPECIES,
    "Money": MONEY,
    "Vehicles": VEHICLES,
    "Construction": _STANDARDS_AND_PRICES,
    "Engineering": ENGINEERING,
    "Mitigation": MITIGATION,
    "Numerical": NUMERICAL,
    "Search": SEARCH,
}
QUANTITIES = {quantity.name: quantity for group in GROUPS.values() for quantity in group}
DEFAULTS = {"road_class": NO_CLASS} | {name: one.default for name, one in QUANTITIES.items()}
_SWITCHES = {one.name for one in ENGINEERING if one.whole}
# Unless these are given, they follow other settings.
FOLLOWERS = frozenset(("exposure", "existing_speed", "queries"))
_HOURS_A_YEAR = 8760
SEED = Quantity("seed", 0, "Seed", low=0, high=2**53, whole=True)


class _Unstated(int):
    """The default seed is 0 in every signature, and must yet be told from a 0 that was given."""


NO_SEED = _Unstated(0)


def chosen_seed(asked: int, in_scenario: int | None) -> int:
    return SEED.check((in_scenario or 0) if isinstance(asked, _Unstated) else asked)


def resolve(given: Mapping[str, Any], named_species: int) -> dict[str, Any]:
    """The movement, the road's class, and every quantity's checked value."""
    refuse_unknown("setting", given, ["movement", "road_class", *QUANTITIES])
    numbers = _preset_of(given) | dict(given)
    numbers |= {name: int(x) for name, x in given.items() if name in _SWITCHES and type(x) is bool}
    road_class = numbers.pop("road_class", NO_CLASS)
    refuse_unknown("movement", [movement := numbers.pop("movement", "balanced")], MOVEMENTS)
    settings = resolve_settings(QUANTITIES.values(), numbers)
    followed: dict[str, float] = {"exposure": min(settings["operating_hours"] / _HOURS_A_YEAR, 1)}
    if movement == "published":
        followed = {"exposure": 1.0, "existing_speed": settings["design_speed"]}
    if movement == "published" or count_species(settings, named_species) > 1:
        followed["queries"] = 1600
    settings |= {name: value for name, value in followed.items() if name not in given}
    return {"movement": movement, "road_class": road_class} | settings


def _preset_of(settings: Mapping[str, Any]) -> dict[str, Any]:
    refuse_unknown("road class", [name := settings.get("road_class", NO_CLASS)], ROAD_CLASSES)
    return ROAD_CLASSES[name]


def overlaid(stated: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A saved scenario states every setting. So a new class takes the place of those that are at
    their default, or at the old class's value, and the others stay."""
    merged = {**stated, **changes}
    old, new = _preset_of(stated), _preset_of(merged)
    if new is old:
        return merged
    usual = {name: old.get(name, DEFAULTS[name]) for name in old | new if name not in changes}
    return {name: x for name, x in merged.items() if name not in usual or x != usual[name]}


def overrides_of_class(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Of resolved settings, those that differ from what their class stands for."""
    preset = _preset_of(settings)
    return {name: settings[name] for name, value in preset.items() if settings[name] != value}


def count_species(settings: Mapping[str, Any], named: int) -> int:
    """One for each name, or for each entry of the settings that are lists."""
    return max(named, *(len(value) for value in settings.values() if isinstance(value, tuple)), 1)
