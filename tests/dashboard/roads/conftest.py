import panel as pn
import pytest

from ecoleeway.dashboard.roads.page import RoadPage
from tests.conftest import settle
from tests.dashboard.roads.page_files import ascii_grid


def text_in(view):
    return " ".join(str(pane.object) for pane in view.select(pn.pane.HTML))


@pytest.fixture
def files(tmp_path):
    """The bytes of a terrain, its cover and a class table, by slot and name."""
    terrain = ascii_grid(tmp_path / "dem.asc", lambda row, column: 100 + row)
    cover = ascii_grid(tmp_path / "cover.asc", lambda row, column: 7 + (column > 19))
    return {
        "terrain": {"dem.asc": terrain.read_bytes()},
        "cover": {"cover.asc": cover.read_bytes()},
        "classes": {"classes.csv": b"code,habitat\n7,primary\n8,other\n"},
    }


@pytest.fixture
def new_page():
    pages = []

    def make(**settings):
        pages.append(page := RoadPage())
        for name, value in ({"paths": 600} | settings).items():
            page.question = page.baseline = page.question.with_setting(name, value)
        page.edit(lambda question: question)
        settle()
        return page

    yield make
    for page in pages:
        page.close()
