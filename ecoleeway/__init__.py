"""How much room is left to use nature without breaking it.

The names in ``__all__`` are the public API. Every submodule is internal.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

# In a checkout, models/, compute/, dashboard/ and assets/ lie beside this package.
_root = Path(__file__).resolve().parent.parent
if (_root / "app.py").is_file() and (_root / "compute").is_dir():
    __path__.append(str(_root))

if TYPE_CHECKING:
    from ecoleeway.comparing import RoadComparison
    from ecoleeway.compute.roads.search.outcome import RoadSearch
    from ecoleeway.compute.roads.valuation import RoadValue, SpeciesResult
    from ecoleeway.compute.runtime.progress import Cancelled, Progress
    from ecoleeway.compute.stocks.diagnostics import Estimate
    from ecoleeway.compute.stocks.fit import StockFit
    from ecoleeway.compute.sweeps.result import Sweep
    from ecoleeway.compute.viability.analysis.convergence import Convergence
    from ecoleeway.compute.viability.analysis.futures import Futures
    from ecoleeway.compute.viability.analysis.kernel import Kernel
    from ecoleeway.compute.viability.analysis.recovery import Recovery
    from ecoleeway.compute.viability.analysis.rules.rule_results import RuleComparison, RuleResult
    from ecoleeway.compute.viability.analysis.verdicts import Verdict
    from ecoleeway.models.documents import examples
    from ecoleeway.models.errors import InputError
    from ecoleeway.roads import road_compare, road_search, road_summary, road_value
    from ecoleeway.stocks import fit, rules
    from ecoleeway.summarising import RoadSummary
    from ecoleeway.sweeping import sweep
    from ecoleeway.viability import check, convergence, futures, kernel, recover, safe_controls

__all__ = [
    "Cancelled",
    "Convergence",
    "Estimate",
    "Futures",
    "InputError",
    "Kernel",
    "Progress",
    "Recovery",
    "RoadComparison",
    "RoadSearch",
    "RoadSummary",
    "RoadValue",
    "RuleComparison",
    "RuleResult",
    "SpeciesResult",
    "StockFit",
    "Sweep",
    "Verdict",
    "check",
    "convergence",
    "examples",
    "fit",
    "futures",
    "kernel",
    "recover",
    "road_compare",
    "road_search",
    "road_summary",
    "road_value",
    "rules",
    "safe_controls",
    "sweep",
]

# Imported on first use, so that one tool never waits for the other's libraries.
_HOMES = {
    "models.errors": "InputError",
    "models.documents": "examples",
    "compute.runtime.progress": "Cancelled Progress",
    "viability": "Convergence Futures Kernel Recovery Verdict check convergence futures kernel "
    "recover safe_controls",
    "compute.roads.valuation": "RoadValue SpeciesResult",
    "stocks": "RuleComparison StockFit fit rules",
    "compute.stocks.diagnostics": "Estimate",
    "compute.viability.analysis.rules.rule_results": "RuleResult",
    "roads": "RoadComparison RoadSearch RoadSummary road_compare road_search road_summary "
    "road_value",
    "sweeping": "Sweep sweep",
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
