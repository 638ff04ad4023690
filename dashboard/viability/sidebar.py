"""The levers. They follow from the scenario's settings and its model's states."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import panel as pn
import panel_material_ui as pmui

from ecoleeway.compute.viability.analysis.sensitivity import level_of, setting_at
from ecoleeway.compute.viability.methods import METHODS
from ecoleeway.dashboard.charts.markup import tag
from ecoleeway.dashboard.components.levers import Lever, lever_for
from ecoleeway.dashboard.components.widgets import (
    button,
    column,
    folded,
    on_choice,
    put_in,
    select,
    text_pane,
)
from ecoleeway.dashboard.viability.question import FEWEST_POINTS, MOST_POINTS, Question
from ecoleeway.dashboard.viability.tabs import Edit
from ecoleeway.models.quantity import Quantity
from ecoleeway.models.viability import fishery
from ecoleeway.models.viability.description import State
from ecoleeway.models.viability.scenario import DEFAULT_HORIZON, FOREVER

_FISHERY_FIRST = "bycatch_ratio", "species", "fixed_cost", "safe_fraction", "max_effort_change"
_LEVERS_UP_FRONT = 5
_UNCERTAINTIES = {"Ignore it": "none", "Chance of success": "chance", "Worst case": "worst"}
_METHODS = {"Accurate (automatic)": "auto"} | {METHODS[name].label: name for name in METHODS.names}
_COLOURINGS = {"Time until a limit breaks": "years", "Which limit breaks first": "limit"}
_CONFIDENCE = Quantity(
    "confidence", 0.9, "Confidence", "", "The least chance of keeping every limit that counts.",
    0.01, 1, (0.5, 0.99, 0.01), source="",
)  # fmt: skip

_HORIZON = Quantity("horizon", DEFAULT_HORIZON, "Horizon", help="How long every limit must hold.")
_HORIZON = replace(_HORIZON, low=0, slider=(1, 100, 1), source="")
Read = Callable[[Question], Any]
Write = Callable[[Question, Any], Question]


class Sidebar(pn.viewable.Viewer):
    """Built for one model. `display` brings every widget into line with a question."""

    def __init__(
        self, question: Question, edit: Edit, set_baseline: Callable[[], None], downloads: Any
    ) -> None:
        super().__init__()
        self._edit, self._question = edit, question
        self._updates: list[Callable[[Question, Question], None]] = []
        self._state_names: list[str] = []
        self._here, self._axes, self._each_species = column(), column(), column()

        levers = {lever.name: self._setting(lever) for lever in question.scenario.levers}
        noise = [name for name in levers if name in question.model.noise_settings]
        others = [name for name in levers if name not in noise]
        first = _FISHERY_FIRST if question.is_fishery else others[:_LEVERS_UP_FRONT]
        rest = [levers[name] for name in others if name not in first]
        front = [*(levers[name] for name in first), *self._horizon(question)]
        sections: list[tuple[str, Any]] = [("We are here", self._here)]
        if question.is_fishery:
            front.append(self._state_lever(question.model.states[-1]))
            sections += [("Growth, prices and costs", column(*rest))]
            sections += [("Each bycatch species", self._each_species)]
        elif rest:
            sections += [("More parameters", column(*rest))]
        self.resolution = self._resolution(question)
        front.append(self.resolution)
        if question.model.noises:
            uncertainty = self._uncertainty()
            sections += [("Uncertainty", column(*uncertainty, *(levers[name] for name in noise)))]
        colouring = self._choice("Colour the slice by", _COLOURINGS, "colour_by")
        sections += [("View", column(self._axes, colouring))]
        method = self._choice("Method", _METHODS, "method")
        sections += [("Numerical settings", column(method))]
        sections += [("Downloads", downloads)]
        pin = button("Make this the baseline", set_baseline)
        heading = text_pane(tag("h4", "What if…"))
        self._lasting = len(self._updates)  # Later ones are for the levers of the present states.
        self._layout = column(heading, *front, pin, folded(*sections))

    def __panel__(self) -> pn.Column:
        return self._layout

    def display(self, question: Question, baseline: Question) -> None:
        self._question = question
        if question.model.state_names != self._state_names:
            self._state_names = question.model.state_names
            self._rebuild_for_states(question)
        for update in self._updates:
            update(question, baseline)

    def _lever(self, quantity: Quantity, read: Read, write: Write, compared: bool = False) -> Lever:
        """If `compared`, it marks the baseline's value."""
        value = read(self._question)
        lever = lever_for(quantity, value, lambda new: self._edit(lambda q: write(q, new)))

        def update(now: Question, before: Question) -> None:
            is_marked = compared and now.structure == before.structure
            put_in(lever, read(now), baseline=read(before) if is_marked else None)

        self._updates.append(update)
        return lever

    def _bound(self, widget: Any, read: Read, write: Write) -> Any:
        put_in(widget, read(self._question))  # In the browser, it can miss a change as it appears.
        self._updates.append(lambda now, _: put_in(widget, read(now)))
        return on_choice(widget, lambda new: self._edit(lambda question: write(question, new)))

    def _choice(self, label: str, options: dict[str, str], field: str) -> pmui.Select:
        def write(question: Question, value: str) -> Question:
            if field == "uncertainty":
                return question.with_uncertainty(value)
            return replace(question, **{field: value})  # type: ignore[arg-type]

        return self._bound(select(label, options), lambda q: getattr(q, field), write)

    def _setting(self, quantity: Quantity) -> Lever:
        def write(question: Question, level: float) -> Question:
            """A parameter given year by year keeps its pattern. Species become equal."""
            value = level if question.is_fishery else setting_at(question.scenario, quantity, level)
            return question.with_settings(**{quantity.name: value})

        return self._lever(quantity, lambda q: level_of(q.scenario, quantity), write, compared=True)

    def _horizon(self, question: Question) -> list[Any]:
        unit, whole = f"{question.model.time_unit}s", not question.model.continuous
        quantity = replace(_HORIZON, unit=unit, whole=whole)
        lever = self._lever(quantity, lambda q: q.finite_horizon, Question.with_horizon, True)
        forever = self._bound(
            pmui.Switch(label="Forever", size="small", margin=(0, 20)),
            lambda q: q.scenario.horizon == FOREVER,
            lambda q, on: q.with_horizon("forever" if on else q.finite_horizon),
        )
        self._updates.append(lambda *_: setattr(lever, "disabled", forever.value))
        return [lever, forever]

    def _uncertainty(self) -> list[Any]:
        confidence = self._lever(
            _CONFIDENCE, lambda q: q.confidence, lambda q, value: replace(q, confidence=value)
        )
        self._updates.append(
            lambda now, _: setattr(confidence, "disabled", now.uncertainty != "chance")
        )
        return [self._choice("Good and bad years", _UNCERTAINTIES, "uncertainty"), confidence]

    def _resolution(self, question: Question) -> Lever:
        most = {1: 2001, 2: 401}.get(len(question.model.states), 100)
        quantity = Quantity(
            "points", question.points, "Grid resolution", "points an axis",
            "More points give a finer answer and picture, and take longer.",
            FEWEST_POINTS, MOST_POINTS, (8, most, 1), whole=True, source="",
        )  # fmt: skip
        return self._lever(quantity, lambda q: q.points, lambda q, n: replace(q, points=n))

    def _state_lever(self, state: State) -> Lever:
        def current(question: Question) -> tuple[State, float]:
            k = question.model.state_names.index(state.name)
            return question.model.states[k], float(question.state[k])

        step = 10.0 ** (math.floor(math.log10(state.view[1] - state.view[0]) + 0.1) - 2)
        quantity = Quantity(
            state.name, state.start, state.label, state.unit,
            "Where we are now. Views that lack this axis are cut at this value.",
            slider=(*state.view, 1 if state.whole else step), source="",
        )  # fmt: skip
        lever = self._lever(
            quantity, lambda q: current(q)[1], lambda q, value: q.moved_to({state.name: value})
        )

        def follow_range(now: Question, _: Question) -> None:
            lever.start, lever.end = current(now)[0].view

        self._updates.append(follow_range)
        return lever

    def _rebuild_for_states(self, question: Question) -> None:
        del self._updates[self._lasting :]
        states = question.model.states
        listed = states[:-1] if question.is_fishery else states
        self._here[:] = [self._state_lever(state) for state in listed]
        names = {state.label: state.name for state in states}
        self._axes[:] = [
            self._bound(
                select(label, names),
                lambda q, k=k: q.shown[k].name,  # type: ignore[misc]
                lambda q, name, k=k: q.with_axis(k, name),  # type: ignore[misc]
            )
            for k, label in enumerate(("First axis", "Second axis", "Third axis")[: len(states)])
        ]
        if question.is_fishery:
            self._each_species[:] = self._species_levers(question)

    def _species_levers(self, question: Question) -> list[Any]:
        species = question.scenario.settings["species"]
        if species <= 1:
            return [text_pane(tag("p", "Add bycatch species to set them one by one.", "muted"))]
        which = select("Species", {f"Species {k + 1}": k for k in range(species)})
        which.param.watch(lambda _: self._edit(lambda question: question), "value")

        def lever(quantity: Quantity) -> Lever:
            def values(question: Question) -> list[float]:
                return list(fishery.per_species(question.scenario.settings, quantity.name))

            def write(question: Question, value: float) -> Question:
                changed = values(question)
                changed[which.value] = value
                return question.with_settings(**{quantity.name: changed})

            own = replace(
                quantity, label=f"Its {quantity.label.split()[-1]}", source="",
                help=f"For this species alone. Moving “{quantity.label}” makes all equal again.",
            )  # fmt: skip
            return self._lever(own, lambda q: values(q)[which.value], write)

        return [which, *(lever(q) for q in fishery.SETTINGS if q.name in fishery.PER_SPECIES)]
