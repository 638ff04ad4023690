"""Everything that the page has been asked: the scenario, how to solve it and what to show."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from ecoleeway.compute.viability.methods import CHOICES, METHODS
from ecoleeway.compute.viability.methods.options import (
    MOST_STATES_FOR_AUTO_GRID,
    UNCERTAINTIES,
    Options,
    slice_points,
)
from ecoleeway.dashboard.charts.viability.view import KernelView
from ecoleeway.dashboard.components.tool_page import damaged
from ecoleeway.models.errors import InputError, refuse_unknown
from ecoleeway.models.viability import fishery
from ecoleeway.models.viability.aims import read_aim
from ecoleeway.models.viability.description import Floats
from ecoleeway.models.viability.scenario import (
    DEFAULT_HORIZON,
    FOREVER,
    Horizon,
    Scenario,
    load_scenario,
)
from ecoleeway.models.viability.states import read_one_state

MOST_CHARACTERS = 200_000
COLOURINGS = "years", "limit"
FEWEST_POINTS, MOST_POINTS = 2, 10**5
_FEW_SAMPLES = 4096
_HALF_A_PIXEL = 0.005  # As a share of an axis.


@dataclass(frozen=True)
class Question(KernelView):
    method: str = "auto"
    last_horizon: float = DEFAULT_HORIZON  # The one to go back to from "forever".

    @classmethod
    def about(cls, scenario: Scenario) -> "Question":
        question = cls(scenario.to_toml())
        return replace(question, points=question.default_points)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"axes": list(self.axes)}

    @property
    def structure(self) -> dict[str, Any]:
        """The scenario without what levers set. Questions that share it share a sidebar."""
        moving = "settings", "horizon", "soft"
        return {key: part for key, part in self.scenario.document.items() if key not in moving}

    @property
    def form(self) -> tuple[object, ...]:
        """Questions that share it share their compiled code."""
        return self.structure, self.model.state_names

    @property
    def options(self) -> Options:
        """For the solver. Where they hold no points, `points` only sets the detail of pictures."""
        asked = Options(self.method, None, None, self.uncertainty, self.confidence)
        asked = asked.settled(self.scenario)
        # The worst case has no gridless method, so beyond three states it takes what is affordable.
        forced = self.method == "auto" and len(self.model.states) > MOST_STATES_FOR_AUTO_GRID
        takes_points = METHODS[asked.method].fills_grid and not forced
        return replace(asked, points=self.points) if takes_points else asked

    @property
    def fills_grid(self) -> bool:
        return METHODS[self.options.method].fills_grid

    @property
    def default_points(self) -> int:
        """The command line's: for the grid, or else for a slice along the axes shown."""
        options = self.options
        if options.points is None:
            return slice_points(len(self.shown))
        return replace(options, points=None).grid_points(self.model)

    @property
    def spot(self) -> Floats:
        """Where we are, and then the corners of the patch of a flat map that is drawn under it."""
        names, here = self.model.state_names, self.state
        reach = np.zeros((2, len(names)))
        for row, state in zip(reach, self.shown, strict=False):
            row[names.index(state.name)] = 0 if state.whole else _HALF_A_PIXEL * np.ptp(state.view)
        corners = here + np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]]) @ reach
        lows, highs = np.minimum(self.model.lows, here), np.maximum(self.model.highs, here)
        return np.vstack([here, corners.clip(lows, highs)])

    def following(self, before: "Question") -> "Question":
        """A resolution that was left at its default takes that of the new method and states."""
        if self.points != before.points:
            return self
        # The default of settings that cannot be solved is unknown, and their fault is told later.
        with suppress(InputError):
            if before.points == before.default_points:
                return replace(self, points=self.default_points)
        return self

    def command(self, file: str) -> str:
        """What gives the same kernel from the scenario, saved as `file`."""
        options = self.options
        flags: dict[str, object] = {"method": options.method}
        if options.points is not None:
            flags["points"] = options.points
        if options.uncertainty != "none":
            flags["uncertainty"] = options.uncertainty
        if options.uncertainty == "chance":
            flags["confidence"] = options.confidence
        return " ".join([f"ecoleeway kernel {file}", *(f"--{k} {x}" for k, x in flags.items())])

    def differs(self, other: "Question") -> bool:
        """Whether the two ask for different kernels."""
        asks = [(q.text, q.uncertainty, q.confidence) for q in (self, other)]
        return asks[0] != asks[1]

    def coarser(self) -> "Question":
        return replace(_Coarse(**vars(self)), points=min(max(self.points * 2 // 5, 8), self.points))

    def with_horizon(self, horizon: Horizon) -> "Question":
        """The time to look ahead, even where a parameter is called "horizon"."""
        changed = self.scenario.changed(horizon=horizon)
        last = self.finite_horizon if changed.horizon == FOREVER else DEFAULT_HORIZON
        return replace(self, text=changed.to_toml(), last_horizon=last)

    @property
    def finite_horizon(self) -> float:
        return self.last_horizon if self.scenario.horizon == FOREVER else self.scenario.horizon

    def revised(self, typed: Scenario, typed_before: Scenario) -> "Question":
        """For an edited model. Levers stay where they were moved, unless the edit was to them."""
        before, now = typed_before.settings, self.scenario.settings
        kept = {k: now[k] for k, x in typed.settings.items() if k in now and before.get(k) == x}
        horizon = self.scenario.horizon if typed.horizon == typed_before.horizon else None
        same_states = typed.model.state_names == self.model.state_names
        start = self if same_states else Question.about(typed)
        uncertainty = start.uncertainty if typed.model.noises else "none"
        for attempt in (kept, horizon), ({}, None):  # A lever may now be out of its bounds.
            with suppress(InputError):
                text = typed.changed(*attempt).to_toml()
                question = replace(start, text=text, uncertainty=uncertainty)
                question.options.settled(question.scenario)
                read_aim(question.model, question.aim)
                return question.following(start)
        return Question.about(typed)

    def with_settings(self, /, **changes: Any) -> "Question":
        """Also takes `soft`. What was chosen for states that have gone waits for their return."""
        document = {**self.scenario.document}
        document["settings"] = settings = {**document["settings"]}
        if self.is_fishery and "species" in changes:
            settings |= _resized_lists(settings, changes["species"])
            document.pop("soft", None)
        return replace(self, text=load_scenario(document, changes).to_toml())

    def with_uncertainty(self, uncertainty: str) -> "Question":
        needs_horizon = uncertainty == "chance" and self.scenario.horizon == FOREVER
        base = self.with_horizon(self.last_horizon) if needs_horizon else self
        return replace(base, uncertainty=uncertainty)

    def with_axis(self, place: int, name: str) -> "Question":
        """Puts a state on an axis. If it was on another, the two swap."""
        axes = [state.name for state in self.shown]
        if name in axes:
            axes[axes.index(name)] = axes[place]
        axes[place] = name
        return replace(self, axes=tuple(axes))

    def moved_to(self, values: dict[str, float]) -> "Question":
        counts = {state.name for state in self.model.states if state.whole}
        moved = {name: float(round(x)) if name in counts else x for name, x in values.items()}
        return replace(self, here=self.here | moved)


class _Coarse(Question):
    """For a preview. With the usual samples, measuring its share would be most of its work."""

    @property
    def options(self) -> Options:
        options = super().options
        if options.points is None:
            return options
        return replace(options, samples=min(_FEW_SAMPLES, options.sample_count(self.model)))


class _Stored(BaseModel):
    """A page's snapshot."""

    scenario: Question
    baseline: Question
    tab: Annotated[int, Field(ge=0, strict=True)]
    draft: Annotated[str, Field(max_length=MOST_CHARACTERS)] = ""
    solved: Annotated[str, Field(max_length=2 * MOST_CHARACTERS)] = ""


def questions_in(snapshot: dict[str, Any]) -> tuple[Question, Question]:
    """The scenario and the baseline of a snapshot, which may have come from anywhere."""
    try:
        stored = _Stored.model_validate(snapshot)
    except ValidationError as error:
        raise damaged("The scenario", error) from None
    for question in (stored.scenario, stored.baseline):
        is_in_range = FEWEST_POINTS <= question.points <= MOST_POINTS
        if len(question.text) > 2 * MOST_CHARACTERS or not is_in_range:
            raise InputError("The scenario's model is too long, or its resolution is out of range.")
        known = question.model.state_names
        known += [f"bycatch_{k + 1}" for k in range(fishery.MAX_SPECIES * question.is_fishery)]
        refuse_unknown("state", [*question.axes, *question.here], known)
        question.scenario.changed(horizon=question.last_horizon)
        read_one_state(question.model, question.present)
        refuse_unknown("method", [question.method], CHOICES)
        refuse_unknown("uncertainty", [question.uncertainty], UNCERTAINTIES)
        read_aim(question.model, question.aim)
        refuse_unknown("colouring", [question.colour_by], COLOURINGS)
    return stored.scenario, stored.baseline


def _resized_lists(settings: dict[str, Any], species: int) -> dict[str, Any]:
    """New species copy the last one. The total bycatch ratio stays as it was."""
    resized = {}
    for name in fishery.PER_SPECIES:
        if isinstance(values := settings[name], list):
            longer = (values + values[-1:] * species)[:species]
            scale = sum(values) / sum(longer) if name == "bycatch_ratio" and sum(longer) else 1
            # With no species, one number keeps the setting for when there are some again.
            overall = sum(values) / (1 if name == "bycatch_ratio" else len(values) or 1)
            resized[name] = [value * scale for value in longer] or overall
    return resized
