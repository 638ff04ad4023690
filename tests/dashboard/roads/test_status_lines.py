"""The Road page says that it is compiling for as long as it is, and keeps no stale error."""

import threading

from ecoleeway.compute.roads import valuation
from ecoleeway.compute.runtime.progress import COMPILING
from tests.conftest import settle
from tests.dashboard.roads.conftest import text_in


def test_the_notice_of_compiling_outlasts_a_lever_a_drag_and_restoring(new_page, monkeypatch):
    page, began, may_end = new_page(), threading.Event(), threading.Event()
    monkeypatch.setattr(valuation, "_compiled", {})
    monkeypatch.setattr(valuation, "compile_kernels", lambda *_: began.set() or may_end.wait(60))
    try:
        page.edit(lambda question: question.with_setting("paths", 201))
        assert began.wait(60)
        for act in (
            lambda: None,
            lambda: page.edit(lambda question: question.with_setting("paths", 202)),
            lambda: page._drag(page.question.road.points + 1, True),
            lambda: page.restore(page.snapshot()),
        ):
            act()
            assert COMPILING in text_in(page.main[1])
    finally:
        may_end.set()
    settle()
    assert COMPILING not in text_in(page.main[1])


def test_a_downloads_error_goes_with_its_cause(new_page):
    page = new_page()
    view, good = page._downloads.view, page.question
    assert "search.gpkg" not in view[0].html
    page.edit(lambda question: question.through([[0, 0], [9000, 0]]))
    page._downloads._make("road.gpkg", None)
    settle()
    assert "notice error" in text_in(view) and "notice error" in text_in(page.main[1])
    page.edit(lambda _: good)
    settle()
    assert "notice error" not in text_in(view) + text_in(page.main[1])
