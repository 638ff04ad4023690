"""The server lets go of each visit that has ended, whatever results it keeps."""

import asyncio
import gc
import logging
import weakref

import panel as pn
import pytest
from bokeh.document import Document
from bokeh.models import ImportedStyleSheet
from panel.io.server import get_server
from panel.io.state import set_curdoc
from tornado.ioloop import IOLoop

from ecoleeway.compute.runtime.job_queue import JOBS
from ecoleeway.dashboard.shell import Shell
from ecoleeway.dashboard.workshop.tools import TOOLS
from tests.dashboard.workshop.remote_visitor import RemoteVisitor


async def visit_and_leave(page):
    """Weak references to what the visit was made of."""
    parts = []

    def open_dashboard():
        shell = Shell()
        parts.extend(map(weakref.ref, (shell, shell._frame.page, shell._visitor.workspace._page)))
        return shell

    server = get_server({"/app": open_dashboard}, 0, "127.0.0.1", loop=IOLoop.current())
    server.start()
    try:
        visitor = RemoteVisitor()
        await visitor.arrive(f"http://localhost:{server.port}/app", page)
        visitor.leave()
        while server.get_sessions() or JOBS.others_served("nobody"):
            await asyncio.sleep(0.02)
            await server._tornado.applications["/app"]._cleanup_sessions(0)
    finally:
        server.stop(wait=False)
    return parts


@pytest.mark.parametrize("page", TOOLS)
def test_a_closed_visit_is_collected(page, caplog):
    caplog.set_level(logging.WARNING, "panel")  # Or else pytest keeps events, and what they hold.
    watchers = len(pn.state.param.watchers.get("busy", {}).get("value", []))
    parts = asyncio.run(visit_and_leave(page))
    gc.collect()
    assert [part() for part in parts] == [None] * 3
    assert len(pn.state.param.watchers.get("busy", {}).get("value", [])) == watchers


def test_a_visit_for_which_no_html_was_written_asks_no_other_host():
    """A browser gets one if it connects after the server has dropped its first as unused."""
    with set_curdoc(document := Document()):
        pn.panel(Shell()).server_doc(document)
    styles = [sheet.url for sheet in document.select({"type": ImportedStyleSheet})]
    assert styles and not [url for url in styles if "//" in url]
