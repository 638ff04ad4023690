"""Entry point for ``panel serve app.py``."""

from ecoleeway.compute.runtime.sharing.ahead import compile_ahead
from ecoleeway.dashboard.components.panel_serve import admit_visitor
from ecoleeway.dashboard.shell import Shell

if admit_visitor():
    compile_ahead()
    Shell().servable()
