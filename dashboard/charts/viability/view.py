"""What a chart of a kernel shows: which scenario, along which axes, and cut where."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from ecoleeway.compute.viability.grids import Grid
from ecoleeway.compute.viability.methods.options import slice_grid
from ecoleeway.models.documents import parse_document
from ecoleeway.models.viability.aims import SAFEST, STEADIEST
from ecoleeway.models.viability.description import Floats, Model, State
from ecoleeway.models.viability.scenario import FOREVER, Scenario, load_scenario
from ecoleeway.models.viability.states import read_one_state


@lru_cache(maxsize=64)
def scenario_of(text: str) -> Scenario:
    return load_scenario(parse_document(text))


@dataclass(frozen=True)
class KernelView:
    """`text` is the scenario as TOML. `here` holds the states that the user has moved."""

    text: str
    points: int = 40
    uncertainty: str = "none"
    confidence: float = 0.9
    axes: tuple[str, ...] = ()
    here: dict[str, float] = field(default_factory=dict)
    colour_by: str = "years"
    aim: str = STEADIEST

    @property
    def scenario(self) -> Scenario:
        return scenario_of(self.text)

    @property
    def model(self) -> Model:
        return self.scenario.model

    @property
    def is_fishery(self) -> bool:
        return bool(self.scenario.document["kind"] == "fishery")

    @property
    def present(self) -> dict[str, float]:
        """`here`, less any species that the scenario does not have just now."""
        return {name: x for name, x in self.here.items() if name in self.model.state_names}

    @property
    def state(self) -> Floats:
        """Where "we are"."""
        return read_one_state(self.model, self.present)

    @property
    def shown(self) -> list[State]:
        """The states on the axes, up to three."""
        by_name = {state.name: state for state in self.model.states}
        chosen_first = dict.fromkeys([*self.axes, *by_name])
        return [by_name[name] for name in chosen_first if name in by_name][:3]

    def span(self, state: State) -> tuple[float, float]:
        """The range that is shown, which reaches to where "we are"."""
        here = float(self.state[self.model.state_names.index(state.name)])
        return min(state.view[0], here), max(state.view[1], here)

    @property
    def aims(self) -> dict[str, str]:
        """What a plan may be chosen for, by label."""
        model, aims = self.model, {"Steadiest": STEADIEST, "Safest": SAFEST}
        if self.is_fishery:
            return aims | {"Most profitable": "profit", "Most catch": "catch"}
        quantities = [one for one in model.quantities if one.name not in self.scenario.settings]
        aims |= {f"Most {one.label.lower()}": one.name for one in (*quantities, *model.controls)}
        return aims | {f"Most room in “{x.label}”": x.name for x in model.limits if not x.edge_of}


def view_grid(view: KernelView, dimensions: int, points: int) -> Grid:
    """The slice through "we are here" along the first `dimensions` axes."""
    axes = {state.name: view.span(state) for state in view.shown[:dimensions]}
    at = dict(zip(view.model.state_names, view.state.tolist(), strict=True))
    return slice_grid(view.model, axes, {k: v for k, v in at.items() if k not in axes}, points)


def along_axes(view: KernelView, grid: Grid, flat: np.ndarray) -> tuple[list[Floats], np.ndarray]:
    """A slice's coordinates and values, with its axes in the order shown."""
    names = view.model.state_names
    order = [k for state in view.shown if grid.shape[k := names.index(state.name)] > 1]
    values = np.moveaxis(flat.reshape(grid.shape), order, range(len(order)))
    return [grid.axes[k] for k in order], values.reshape(values.shape[: len(order)])


def goal(view: KernelView) -> str:
    """Such as "stay profitable and safe for 30 years"."""
    horizon = view.scenario.horizon
    aim = "stay profitable and safe" if view.is_fishery else "keep every limit"
    lasting = "forever" if horizon == FOREVER else f"for {view.model.duration(horizon)}"
    return f"{aim} {lasting}{condition(view)}"


def condition(view: KernelView) -> str:
    return {
        "none": "",
        "chance": f", {view.confidence:.0%} sure",
        "worst": ", even with the worst luck",
    }[view.uncertainty]


def held_states(view: KernelView, dimensions: int) -> str:
    """Such as ", at fishing effort 0.3": where a view along `dimensions` axes is cut."""
    shown = view.shown[:dimensions]
    pairs = zip(view.model.states, view.state, strict=True)
    held = [(state, value) for state, value in pairs if state not in shown]
    if not held:
        return ""
    state, value = held[-1]
    return f", at {state.label.lower()} {value:.3g}{', all else as here' if len(held) > 1 else ''}"
