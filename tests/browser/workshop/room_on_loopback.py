"""The ``ecoleeway`` command, on a computer whose only network is its loopback."""

from ecoleeway.cli import main, serve_command
from ecoleeway.dashboard import shell

if __name__ == "__main__":
    serve_command.network_addresses = lambda: ["127.0.0.1"]
    serve_command._EVERY_INTERFACE = "127.0.0.1"
    shell.warm_up = lambda: None  # So that no tool is imported before a visitor opens it.
    main()
