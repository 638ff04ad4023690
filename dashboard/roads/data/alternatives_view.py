"""The roads of an uploaded file as buttons, and one to pin them all."""

from collections.abc import Callable

from ecoleeway.dashboard.charts.markup import tag
from ecoleeway.dashboard.components.widgets import button, column, styled, text_pane
from ecoleeway.dashboard.roads.question import Question
from ecoleeway.dashboard.roads.searching.choice_list import ChoiceList


class AlternativesView:
    """It is hidden while there are none. The one that is the question's road is pressed."""

    def __init__(self, take: Callable[[str], object], pin_all: Callable[[], object]) -> None:
        self.choices = ChoiceList(take, **styled("alternatives", margin=(2, 10)))
        self._pin = button("Pin them all and compare", pin_all)
        title = text_pane(tag("h4", "Roads in your file"))
        self.view = column(title, self.choices, self._pin, visible=False)

    def display(self, question: Question, can_pin: bool) -> None:
        names = [one.name for one in question.alternatives]
        listed = [[name, f"{number}. {name}"] for number, name in enumerate(names, start=1)]
        self.choices.param.update(choices=listed, current=question.taken_alternative)
        self._pin.visible, self.view.visible = can_pin, bool(names)
