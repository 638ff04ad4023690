"""The bycatch fishery of Brias, Mathias and Deffuant (2016), with up to 12 bycatch species.

    x' = x + r·x·(1 − x/L) − h,    yᵢ' = yᵢ + rᵢ·yᵢ·(1 − Σy/L_y) − αᵢ·h,    e' = e + u

with harvest h = q·e·x. The defaults are that paper's Table 1, calibrated by Krawczyk et al. (2013).
"""

from collections.abc import Mapping
from typing import Any

from ecoleeway.models.errors import refusal
from ecoleeway.models.quantity import Quantity

PAPER = "Brias et al. (2016), Table 1"
MAX_SPECIES = 12
PER_SPECIES = ("bycatch_ratio", "bycatch_growth", "bycatch_price")
# The paper's quantities have no units: these name the kind of each.
BIOMASS, MONEY = "biomass", "money"

SETTINGS = (
    Quantity("species", 1, "Bycatch species", "",
             "How many other species the nets catch. They share one habitat.",
             0, MAX_SPECIES, (0, MAX_SPECIES, 1), whole=True, source=PAPER),
    Quantity("bycatch_ratio", 0.2, "Bycatch ratio", "per unit of target catch",
             "Bycatch landed with each unit of the target species, over all bycatch species.",
             0, 10, (0, 0.6, 0.01), allows_list=True, source=PAPER),
    Quantity("bycatch_growth", 0.2, "Bycatch growth", "per year",
             "How fast a small bycatch stock grows back.",
             0, 3, (0.02, 0.6, 0.01), allows_list=True, source=PAPER),
    Quantity("bycatch_price", 1.9, "Bycatch price", f"{MONEY} per {BIOMASS}",
             "What the fleet gets for bycatch. Below zero it is a fine.",
             slider=(-4, 8, 0.1), allows_list=True, source=PAPER),
    Quantity("bycatch_capacity", 300, "Bycatch capacity", BIOMASS,
             "The total bycatch stock that the sea holds with no fishing.",
             1e-6, slider=(100, 900, 10), source=PAPER),
    Quantity("target_capacity", 600, "Target capacity", BIOMASS,
             "The target stock that the sea holds with no fishing.",
             1e-6, slider=(200, 1500, 10), source=PAPER),
    Quantity("target_growth", 0.4, "Target growth", "per year",
             "How fast a small target stock grows back.", 0, 3, (0.05, 1, 0.01), source=PAPER),
    Quantity("target_price", 4, "Target price", f"{MONEY} per {BIOMASS}",
             "What the fleet gets for the target species.", 0, slider=(1, 10, 0.1), source=PAPER),
    Quantity("catchability", 0.5, "Catchability", "per year at full effort",
             "The share of the target stock that full effort catches in a year.",
             0, 10, (0.1, 1, 0.01), source=PAPER),
    Quantity("effort_cost", 10, "Cost of effort", f"{MONEY} a year at full effort",
             "Fuel, crew and other costs that grow with effort.",
             0, slider=(0, 200, 1), source=PAPER),
    Quantity("fixed_cost", 150, "Fixed cost", f"{MONEY} a year",
             "What the fleet pays however little it fishes.", 0, slider=(0, 400, 5), source=PAPER),
    Quantity("max_effort_change", 0.01, "Fastest effort change", "per year",
             "The most that effort may rise or fall in one year. Full effort is 1.",
             0, 1, (0, 0.1, 0.001), source=PAPER),
    Quantity("safe_fraction", 0.1, "Safe biomass", "share of capacity",
             "No stock may fall below this share of its unfished level.",
             0, 0.95, (0.02, 0.5, 0.01), source=PAPER),
    Quantity("target_noise", 0.2, "Target growth swings", "share of usual growth",
             "Standard deviation of the target's growth from year to year. "
             "Used only when uncertainty is asked for.", 0, 2, (0, 0.6, 0.01)),
    Quantity("bycatch_noise", 0.2, "Bycatch growth swings", "share of usual growth",
             "Standard deviation of bycatch growth from year to year, the same draw for all "
             "species. Used only when uncertainty is asked for.", 0, 2, (0, 0.6, 0.01)),
)  # fmt: skip


def per_species(settings: Mapping[str, Any], name: str) -> tuple[float, ...]:
    """One value for each species. A single ratio is the total, shared equally."""
    value, species = settings[name], settings["species"]
    if not isinstance(value, tuple):
        return tuple(value / species if name == "bycatch_ratio" else value for _ in range(species))
    if len(value) != species:
        raise refusal("values_for_bycatch", name=name, count=len(value), species=species)
    return value


def describe(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The fishery in the format of a user's own model."""
    numbers = range(1, settings["species"] + 1)
    parameters = {name: value for name, value in settings.items() if name not in PER_SPECIES}
    for name in PER_SPECIES:
        parameters |= {f"{name}_{i}": v for i, v in enumerate(per_species(settings, name), 1)}
    bycatch = {
        f"bycatch_{i}": {
            "label": "Bycatch stock" if len(numbers) == 1 else f"Bycatch stock {i}",
            "unit": BIOMASS,
            "min": "safe_fraction*bycatch_capacity/species",
            "max": "bycatch_capacity",
            "open": "max",
            # Only a sliver around equal stocks is viable when species are many.
            "start": "(0.7 + 0.3*safe_fraction)*bycatch_capacity/species",
            "view_max": "3*bycatch_capacity/species",
            "next": f"bycatch_{i} + bycatch_growth_{i}*bycatch_{i}*bycatch_room"
            f" - bycatch_ratio_{i}*catch",
        }
        for i in numbers
    }
    landed_price = " + ".join(f"bycatch_price_{i}*bycatch_ratio_{i}" for i in numbers) or "0"
    all_bycatch = " + ".join(bycatch) or "0"
    return {
        "time": "discrete",
        "parameters": parameters,
        "states": {
            "target": {
                "label": "Target stock",
                "unit": BIOMASS,
                "min": "safe_fraction*target_capacity",
                "max": "target_capacity",
                "open": "max",
                "start": "(0.5 + 0.5*safe_fraction)*target_capacity",
                "next": "target + target_growth*(1 + target_shock)*target"
                "*(1 - target/target_capacity) - catch",
            },
            **bycatch,
            "effort": {
                "label": "Fishing effort",
                "unit": "share of full",
                "min": 0.1,
                "max": 1,
                "start": 0.3,
                "next": "effort + effort_change",
            },
        },
        "controls": {
            "effort_change": {
                "label": "Effort change",
                "unit": "per year",
                "min": "-max_effort_change",
                "max": "max_effort_change",
            }
        },
        "noise": {"target_shock": {"sd": "target_noise"}, "bycatch_shock": {"sd": "bycatch_noise"}},
        "quantities": {
            "catch": "catchability*effort*target",
            "bycatch_room": f"(1 + bycatch_shock)*(1 - ({all_bycatch})/bycatch_capacity)",
        },
        "limits": {
            "profit": {
                "label": "Profit",
                "unit": f"{MONEY} a year",
                "soft": True,
                "rule": f"(target_price + {landed_price})*catch"
                " - effort_cost*effort - fixed_cost >= 0",
            }
        },
    }
