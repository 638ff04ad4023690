"""Entry point for ``panel serve app.py``."""

from ecoleeway.dashboard.shell import Shell

Shell().servable()
