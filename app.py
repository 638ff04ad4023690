"""Entry point for ``panel serve app.py``."""

from ecoleeway.dashboard.components.panel_serve import admit_visitor
from ecoleeway.dashboard.shell import Shell

if admit_visitor():
    Shell().servable()
