"""Entry point for ``panel serve app.py``."""

from ecoleeway.dashboard.components.root_redirect import keep_query_in_redirect
from ecoleeway.dashboard.shell import Shell

keep_query_in_redirect()
Shell().servable()
