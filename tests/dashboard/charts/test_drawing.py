"""A picture is the same on the page, in a notebook, in a report and as a table."""

import csv
import io
from xml.etree import ElementTree

import holoviews as hv
import numpy as np
import pytest
from matplotlib.colors import to_hex

from ecoleeway.dashboard.charts import marks, theme
from ecoleeway.dashboard.charts.picture import Axis, Frame, Picture
from ecoleeway.dashboard.charts.rendering.live import LiveFrame, form_of
from ecoleeway.dashboard.charts.rendering.plots import plot_of
from ecoleeway.dashboard.charts.rendering.svg import svg_of
from ecoleeway.dashboard.components.picture_pane import PicturePane

AWKWARD = "_<b>$1 to $2 {x} $$y$$ \\[z\\]"


def every_mark(seed):
    random = np.random.default_rng(seed)
    count = random.integers(3, 9)
    x, y = np.linspace(seed, 9 + 2 * seed, count), random.uniform(0, 5, count)
    field, tips = random.uniform(0, 3, (count, count)), [f"{value:.2f}" for value in y]
    drawn = [
        marks.backdrop(random.uniform(size=(count, 3, 4)), (0, 0, 1 + seed, 2)),
        marks.cells("Cells", x, 2 * x, field > 1, theme.SKY),
        marks.shading("Shade", x, x, field, (theme.BLUE, theme.ORANGE), 3 + seed),
        marks.regions("Region", [[np.column_stack([x, y])]], theme.INK),
        marks.band("Band", x, y - 1, y + 1, theme.GREEN),
        marks.line("Line", x, y, theme.BLUE),
        marks.strokes("Strokes", [np.column_stack([y, x])], theme.INK, tips[:1]),
        marks.dots("Dots", x, y, theme.INK, tips),
        marks.bars("Bars", np.arange(count), y, theme.BLUE, tips),
        marks.lettering(x, y, tips),
    ]
    return Picture("", "", [Frame(drawn, Axis("x"), Axis("y"))])


def ranges_of(figure):
    return [(shown.start, shown.end) for shown in (figure.x_range, figure.y_range)]


def test_refreshing_in_place_gives_what_a_new_rendering_does():
    before, after = every_mark(0), every_mark(1)
    assert form_of(before) == form_of(after)
    reused, fresh = LiveFrame(before.frames[0]), LiveFrame(after.frames[0])
    reused.refresh(after.frames[0])
    assert len(fresh.figure.renderers) == len(after.frames[0].marks)
    for one, other in zip(reused.figure.renderers, fresh.figure.renderers, strict=True):
        np.testing.assert_equal(dict(one.data_source.data), dict(other.data_source.data), one.name)
    assert reused.figure.select_one({"name": "Shade"}).glyph.color_mapper.high == 4
    assert ranges_of(reused.figure) == ranges_of(fresh.figure)


def lines(*tops, across="Year"):
    drawn = [marks.line(f"Line {k}", [0, 9], [0, top], theme.BLUE) for k, top in enumerate(tops)]
    return Picture("", "", [Frame(drawn, Axis(across, (0, 9)), Axis("Stock", padding=0))])


def test_a_zoom_lasts_until_the_axes_mean_something_else():
    pane = PicturePane(300)

    def shown(picture):
        pane.display(picture, 1)
        return pane.view[0][-1].object

    figure = shown(lines(5))
    figure.x_range.update(start=2, end=3)
    assert shown(lines(7)) is figure
    assert ranges_of(figure) == [(2, 3), (0, 7)]
    assert ranges_of(shown(lines(7, 8))) == [(2, 3), (0, 8)]
    assert ranges_of(shown(lines(7, across="Effort"))) == [(0, 9), (0, 7)]


def test_a_mark_that_goes_is_hidden_and_comes_back_without_a_new_rendering():
    pane, x = PicturePane(300), np.arange(2.0)

    def shown(*names):
        drawn = [marks.cells(name, x, x, np.eye(2) > 0, theme.BLUE) for name in names]
        pane.display(Picture("", "", [Frame(drawn, Axis(), Axis())]), 1)
        figure = pane.view[0][-1].object
        assert tuple(one.name for one in figure.renderers if one.visible) == names
        return figure

    figure = shown("A", "B", "C")
    assert shown("A", "C") is shown("B") is shown("A", "B", "C") is figure
    assert shown("C", "A") is not figure


def test_a_line_that_was_empty_appears_without_a_new_rendering():
    pane = PicturePane(300)

    def shown(*pieces):
        drawn = [marks.dots("Here", 1, 1, theme.INK), marks.strokes("Edge", pieces, theme.INK)]
        pane.display(Picture("", "", [Frame(drawn, Axis(), Axis())]), 1)
        return pane.view[0][-1].object.select_one({"name": "Edge"})

    edge = shown()
    assert not edge.visible
    assert shown([(0, 1), (2, 3)]) is edge and edge.visible
    np.testing.assert_equal(edge.data_source.data["y"], [1, 3, np.nan])


def test_an_image_lies_the_right_way_up_under_both_backends():
    x, y = np.array([0.0, 1, 2]), np.array([10.0, 20])
    values = x[:, None] + y
    shade = marks.shading("Sum", x, y, values, (theme.BLUE, theme.SKY), 30)
    plot = plot_of(Picture("", "", [Frame([shade], Axis(), Axis())]))
    data = hv.render(plot, backend="bokeh").renderers[0].data_source.data
    assert data["image"][0].tolist() == [[10, 11, 12], [20, 21, 22]]
    assert [data[key][0] for key in ("x", "y", "dw", "dh")] == [-0.5, 5, 3, 20]
    (image,) = hv.render(plot, backend="matplotlib").axes[0].images
    assert image.origin == "upper" and list(image.get_extent()) == [-0.5, 2.5, 5, 25]
    assert image.get_array().tolist() == [[20, 21, 22], [10, 11, 12]]


@pytest.mark.parametrize("name", ["Band", "Bars", "Dots", "Region"])
def test_a_mark_has_its_keys_colour_under_matplotlib(name):
    mark = every_mark(0)[name]
    figure = hv.render(plot_of(Picture("", "", [Frame([mark], Axis(), Axis())])), "matplotlib")
    assert to_hex(figure.axes[0].collections[0].get_facecolor()[0]) == mark.look.colour


def test_names_stay_text_in_a_drawing():
    drawn = [marks.bars(AWKWARD, [0], [1], theme.BLUE, [""]), marks.bar_labels([0], [1], [AWKWARD])]
    frame = Frame(drawn, Axis(AWKWARD), Axis(names=[AWKWARD + "\n"]), AWKWARD)
    root = ElementTree.fromstring(f"<div>{svg_of(Picture('', '', [frame]))}</div>")
    texts = [text.replace("\N{ZERO WIDTH SPACE}", "").strip() for text in root.itertext()]
    assert texts.count(AWKWARD) == 5


def test_a_chart_downloads_as_its_points_with_names_as_text():
    upper = [marks.line("=<b>1", [1, 2], [-3, np.nan], theme.BLUE)]
    lower = [
        marks.shading("Map", np.arange(2.0), np.array([5.0]), np.array([[7], [8]]), ("#000000",), 9)
    ]
    frames = [Frame(upper, Axis(), Axis("+A")), Frame(lower, Axis("Year"), Axis("B"))]
    text = Picture("", "", frames).to_csv().decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(text)))[1:] == [
        ["'=<b>1", "Year", "1.0", "'+A", "-3.0", "", ""],
        ["Map", "Year", "0.0", "B", "5.0", "Map", "7.0"],
        ["Map", "Year", "1.0", "B", "5.0", "Map", "8.0"],
    ]
