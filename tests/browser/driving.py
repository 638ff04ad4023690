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


def plotted(page, chart, expression="data"):
    """Evaluates JavaScript on the `data` and `layout` of the Plotly chart with this CSS class."""
    plot = page.locator(f".{chart} .js-plotly-plot")
    return plot.evaluate(f"({{_fullData: data, _fullLayout: layout}}) => {expression}")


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
