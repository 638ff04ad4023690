"""The sidebar's controls for what kind of road it is, and how it may be built."""

from functools import partial

from ecoleeway.dashboard.charts.markup import tag
from ecoleeway.dashboard.components.widgets import column, on_choice, put_in, select, text_pane
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.dashboard.roads.setting_levers import Edit, SettingLevers
from ecoleeway.models.roads.settings import NO_CLASS, QUANTITIES, ROAD_CLASSES, overrides_of_class

_STATES = {"A new road, to be built": 0, "An existing road, as it lies": 1}
_OF_A_NEW_ROAD = "max_grade", "min_radius", "land_cost"
# Each switch, with the levers that count only while it is on.
_STRUCTURES = {"bridges": ("bridge_cost",), "tunnels": ("tunnel_cost",)}
_EARTH = "max_cut", "max_fill", "unusable_share", "footprint"


def _label_of(name: str) -> str:
    return "No class" if name == NO_CLASS else name.capitalize()


class RoadStandards:
    def __init__(self, edit: Edit, levers: SettingLevers) -> None:
        def change(name: str, value: str | int) -> None:
            edit(lambda question: question.with_setting(name, value))

        self._state = select("New or existing", _STATES)
        self._class = select("Road class", {_label_of(name): name for name in ROAD_CLASSES})
        on_choice(self._state, partial(change, "already_built"))
        on_choice(self._class, partial(change, "road_class"))
        self._remark = text_pane(name="class-remark", margin=(0, 10))
        self._upgrade = levers.add("upgrade_cost")
        self._prices = {name: column(*map(levers.add, own)) for name, own in _STRUCTURES.items()}
        structures = (column(levers.add(name), own) for name, own in self._prices.items())
        limits, earth = map(levers.add, _OF_A_NEW_ROAD), map(levers.add, _EARTH)
        self._building = column(*limits, *structures, *earth)
        self.kind = column(self._state, self._class, self._remark)
        self.view = column(levers.add("design_speed"), self._upgrade, self._building)

    def display(self, question: Question) -> None:
        settings = question.scenario.settings
        put_in(self._state, settings["already_built"])
        put_in(self._class, settings["road_class"])
        self._upgrade.visible = bool(settings["already_built"])
        self._building.visible = not settings["already_built"]
        for name, prices in self._prices.items():
            prices.visible = bool(settings[name])
        remark = "Its standards and prices are illustrative."
        if own := [QUANTITIES[name].label for name in overrides_of_class(settings)]:
            remark += f" This scenario has its own: {'; '.join(own)}."
        self._remark.object = tag("p", remark, "muted")
        self._remark.visible = settings["road_class"] != NO_CLASS
