"""Using the pages as a person does."""

from playwright.sync_api import expect


def type_into_lever(page, label, value):
    box = page.get_by_role("textbox", name=label, exact=True)
    box.fill(str(value))
    box.press("Enter")


def click_along_slider(page, label, fraction):
    slider = page.get_by_role("slider", name=label, exact=True)
    slider.scroll_into_view_if_needed()
    size = slider.bounding_box()
    slider.click(position={"x": size["width"] * fraction, "y": size["height"] / 2})


def wait_until_idle(page):
    expect(page.locator(".status.idle").first).to_be_attached()
    expect(page.locator(".status.busy")).to_have_count(0)


def in_scene(page, chart, expression):
    """Evaluates JavaScript on the `data` and `layout` of the 3D view with this CSS class."""
    plot = page.locator(f".{chart} .js-plotly-plot")
    return plot.evaluate(f"({{_fullData: data, _fullLayout: layout}}) => {expression}")


def plotted(page, chart, expression):
    """Evaluates JavaScript on the first frame of the flat chart with this CSS class.

    It sees Bokeh's `view` and `figure`, and the data of the `marks` by name. It gives None while
    the chart is being replaced.
    """
    script = """([element]) => {
        const view = element && Bokeh.index.query_one(view => view.el === element)
        if (!view?.has_finished()) return null
        const figure = view.model
        const shown = figure.renderers.filter(r => r.visible)
        const marks = Object.fromEntries(shown.map(r => [r.name, r.data_source.data]))
        return """
    return page.locator(f".{chart} .bk-Figure").evaluate_all(f"{script}{expression}}}")


def wait_for_plot(page, chart, expression, before=None):
    """What `plotted` gives, once that is something other than `before`."""

    def read():
        return before if (now := plotted(page, chart, expression)) is None else now

    return wait_for_change(page, read, before)


def place_on(page, chart, x, y):
    """Where a point of a chart is on the screen."""
    page.locator(f".{chart} .bk-Figure").first.scroll_into_view_if_needed()
    corner = "view.el.getBoundingClientRect()"
    across = f"{corner}.x + view.frame.x_scale.compute({x})"
    return wait_for_plot(page, chart, f"[{across}, {corner}.y + view.frame.y_scale.compute({y})]")


def wait_for_change(page, read, before, tries=1200):
    """Returns `read()` once it differs from `before`."""
    for _ in range(tries):
        if (now := read()) != before:
            return now
        page.wait_for_timeout(100)
    raise AssertionError(f"still {before!r}")


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    # The role depends on the version of panel-material-ui.
    page.get_by_role("option", name=option).or_(page.get_by_role("menuitem", name=option)).click()


def open_tab(page, title):
    page.get_by_role("tab", name=title, exact=True).click()
