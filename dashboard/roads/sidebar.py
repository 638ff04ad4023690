"""A handful of levers, with the rest of the settings, the data and the downloads folded below."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import panel as pn

from ecoleeway.dashboard.charts.markup import tag
from ecoleeway.dashboard.components.levers import lever_for
from ecoleeway.dashboard.components.widgets import (
    button,
    column,
    folded,
    on_choice,
    put_in,
    select,
    text_box,
    text_pane,
)
from ecoleeway.dashboard.roads.question import SEED_LEVER, Question
from ecoleeway.dashboard.roads.road_standards import RoadStandards
from ecoleeway.dashboard.roads.setting_levers import Edit, SettingLevers
from ecoleeway.models.roads.processes import MAX_SPECIES
from ecoleeway.models.roads.settings import GROUPS, MOVEMENTS

_FIRST = "floor", "growth", "move_range", "traffic"
_ANIMALS = "start_share", "exposure", "turnover"
_PRICES = {
    "shortcut": ("fuel_price", "fuel_volatility", "existing_road", "existing_speed"),
    "ore": ("ore_price", "ore_volatility", "extraction_cost", "fuel_price", "fuel_volatility"),
}
_PRICES_UP_FRONT = 2
_BENEFITS = {"Saves a longer trip": "shortcut", "Carries ore from a mine": "ore"}


class Sidebar(pn.viewable.Viewer):
    def __init__(
        self,
        edit: Edit,
        levers: SettingLevers,
        set_baseline: Callable[[], None],
        examples: pn.viewable.Viewable,
        *sections: tuple[str, Any],
    ) -> None:
        super().__init__()
        self._edit, self._levers = edit, levers
        self._shown: tuple[Question, Question] | None = None
        self._prices, self._more_prices, self._other = column(), column(), column()
        self._species = select("Species that the levers and charts are about", {"": 0})
        self._benefit = select("What the road is for", _BENEFITS)
        self._watch(self._species, lambda question, index: replace(question, species=index))
        self._watch(self._benefit, lambda question, benefit: question.changed(benefit=benefit))
        self._name = text_box("Name of the species")
        self._watch(self._name, Question.with_species_name)
        self._movement = select("How animals move", {v: k for k, v in MOVEMENTS.items()})
        self._watch(self._movement, Question.with_movement)
        self._add = button("Add a species", lambda: edit(Question.with_another_species))
        self._remove = button("Remove this species", lambda: edit(Question.without_species))

        self._seed = lever_for(SEED_LEVER, 0, lambda seed: edit(partial(replace, seed=seed)))

        first = [levers.add(name) for name in _FIRST]
        discount = levers.add("discount_rate")
        prices = column(self._benefit, self._more_prices, levers.add("years"))
        animals = column(
            self._name, *map(levers.add, _ANIMALS), self._add, self._remove, self._movement
        )
        self._standards = RoadStandards(edit, levers)
        folds = ("Animals", animals), ("Money", prices), ("Road standards", self._standards.view)
        rest = folded(*folds, ("Every other setting", self._other_settings()), *sections)
        top = examples, text_pane(tag("h4", "What if…")), self._species, *first, self._prices
        baseline = button("Make this the baseline", set_baseline)
        self._layout = column(*top, discount, self._standards.kind, baseline, rest)

    def __panel__(self) -> pn.Column:
        return self._layout

    def _watch(self, widget: Any, write: Callable[[Question, Any], Question]) -> None:
        on_choice(widget, lambda new: self._edit(lambda question: write(question, new)))

    def _other_settings(self) -> pn.Column:
        """A lever is made only when chosen: a hundred of them would slow the first view."""
        elsewhere = {"already_built", *(name for names in _PRICES.values() for name in names)}
        options = {
            f"{group}: {quantity.label}": quantity.name
            for group, quantities in GROUPS.items()
            for quantity in quantities
            if quantity.name not in self._levers and quantity.name not in elsewhere
        }
        which = select("Setting", options, value="paths")

        def choose(name: str) -> None:
            self._other[:] = [self._levers.add(name)]
            if self._shown is not None:
                self._levers.show(*self._shown)

        which.param.watch(lambda event: choose(event.new), "value")
        choose(which.value)
        return column(which, self._other, self._seed)

    def display(self, question: Question, baseline: Question) -> None:
        scenario = question.scenario
        if self._shown is None or self._shown[0].scenario.benefit != scenario.benefit:
            prices = [self._levers.add(name) for name in _PRICES[scenario.benefit]]
            self._prices[:] = prices[:_PRICES_UP_FRONT]
            self._more_prices[:] = prices[_PRICES_UP_FRONT:]
        self._shown = question, baseline
        names = {species.name: index for index, species in enumerate(scenario.species)}
        put_in(self._species, question.species, options=names)
        put_in(self._benefit, scenario.benefit)
        put_in(self._name, scenario.species[question.species].name)
        put_in(self._movement, scenario.settings["movement"])
        self._species.visible = self._remove.visible = len(names) > 1
        self._add.disabled = len(names) == MAX_SPECIES
        self._standards.display(question)
        put_in(self._seed, question.seed)
        self._levers.show(question, baseline)
