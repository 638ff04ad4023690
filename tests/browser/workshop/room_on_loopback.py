"""The ``ecoleeway`` command, on a computer whose only network is its loopback."""

import os

from ecoleeway.cli import main, serve_command
from ecoleeway.dashboard import shell
from ecoleeway.dashboard.workshop import tools

if __name__ == "__main__":
    serve_command.network_addresses = lambda: ["127.0.0.1"]
    serve_command._EVERY_INTERFACE = "127.0.0.1"
    if "IMPORT_TOOLS_AS_USUAL" not in os.environ:  # None is imported before a visitor opens it.
        shell.warm_up = tools.load_tools = lambda: None
    main()
