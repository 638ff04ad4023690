"""The ``panel`` command on loopback alone, with each peer's address read from ``$PEER_FILE``."""

import os
from pathlib import Path

from panel.command import main
from tornado import netutil
from tornado.httpserver import HTTPServer

if __name__ == "__main__":
    bind, handle = netutil.bind_sockets, HTTPServer.handle_stream
    netutil.bind_sockets = lambda port, address: bind(port, "127.0.0.1")
    HTTPServer.handle_stream = lambda server, stream, peer: handle(
        server, stream, (Path(os.environ["PEER_FILE"]).read_text(), peer[1])
    )
    main()
